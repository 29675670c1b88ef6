"""Writes api/kernel/upstream_headers.txt: which of upstream's kernel headers declares which name, and includes which.

Usage: header_table.py ROOT, where ROOT holds the `tt_metal` and `ttnn` of a release, as its Python package does.
A condition that depends on the chip, the thread or the kernel counts both ways, so the table errs towards accepting.
"""

import re
import sys
import textwrap
from collections.abc import Iterable
from functools import cache
from pathlib import Path

TABLE = Path(__file__).resolve().parents[1] / "api/kernel/upstream_headers.txt"
PREAMBLE = """\
# Upstream's kernel headers, for the check on a kernel's includes. tools/header_table.py writes this.
# A row is "path: the headers that it includes; the functions and classes that it declares", and goes on in indented
# lines. What every kernel of a kind has without asking is left out. The row metal2 is what the generated headers
# of a Metal 2.0 kernel include, and one that ends in * is for all files whose names start so.
"""
SEARCHED = [
    "tt_metal/hw/inc",
    "",
    "tt_metal/hostdevcommon/api",
    "tt_metal/api",
    "tt_metal/tt-llk/common",
    "tt_metal/tt-llk/tools/include",
    "tt_metal/hw/inc/internal/tt-1xx",
    "tt_metal/hw/firmware/src/tt-1xx",
]
for chip, family in (("wormhole_b0", "wormhole"), ("blackhole", "blackhole")):
    SEARCHED += [f"tt_metal/hw/ckernels/{chip}/metal/{x}" for x in ("common", "llk_io", "llk_api", "llk_api/llk_sfpu")]
    SEARCHED += [f"tt_metal/hw/inc/internal/tt-1xx/{family}/{x}" for x in ("", f"{chip}_defines", "noc")]
    SEARCHED += [f"tt_metal/tt-llk/tt_llk_{chip}/{x}" for x in ("common/inc", "llk_lib")]

# What precedes a kernel: its firmware's source, and the headers of Metal 2.0's generated names.
FIRMWARE = {"compute": ["trisck.cc"], "dataflow": ["brisck.cc", "ncrisck.cc"]}
GENERATED = [
    "api/dataflow/dataflow_buffer.h",
    "api/dataflow/semaphore_binding_token.h",
    "api/scratchpad.h",
    "api/tensor/tensor_binding_token.h",
    "experimental/kernel_args.h",
]
INTERNAL = r"2_0/|sentinel/|dprint_tensix_|checkpoint|_impl\.h|tt_uva|blaze_|buf_rw_note"
LOW_LEVEL = ["ckernel", "cmath_", "llk_", "lltt", "sfpi"]
NOT_ITS_API = rf"^ttnn/|^\.|hw/inc/api|api/compute|(^|/)({'|'.join(LOW_LEVEL)})"
NEVER_DEFINED = "ARCH_QUASAR|COMPILE_FOR_(?:\\w*ERISC|DM|DRISC)|FW_BUILD|UDM_MODE|ALIGN_LOCAL_CBS_TO_REMOTE_CBS"
DECLARATION = re.compile(
    r"^(?:template *<.*> )?(?:(?:class|struct) +(\w+)[^;\n]*\{|using (\w+) =|#define (\w+)\(|\w[^=(\n]*[ *&](\w+)\()",
    re.MULTILINE,
)


def truth_of(condition: str, kind: str) -> bool | None:
    """None if it may be either."""
    compute = "1" if kind == "compute" else "0"
    text = re.sub(
        r"defined *\(? *(\w+)(?:(?<=\w) *\))?", lambda m: m[1] + ")" * (m[0].count(")") > m[0].count("(")), condition
    )
    text = re.sub(rf"\b(?:{NEVER_DEFINED})\b", "0", text)
    text = re.sub(r"\bCOMPILE_FOR_TRISC\b", compute, text)
    text = re.sub(r"\bCOMPILE_FOR_(?:B|NC)RISC\b" if kind == "compute" else r"\b(?:TRISC|UCK_CHLKC)_\w+", "0", text)
    text = text.replace("&&", " and ").replace("||", " or ")
    if not re.fullmatch(r"[\w ()!]*", text) or re.search(r"\w\(", text):
        return None
    unknown = sorted(set(re.findall(r"[A-Za-z_]\w*", text)) - {"and", "or", "not"})
    outcomes = {
        bool(eval(text.replace("!", " not "), {name: bits >> i & 1 for i, name in enumerate(unknown)}))
        for bits in range(1 << min(len(unknown), 10))
    }
    return outcomes.pop() if len(outcomes) == 1 and len(unknown) <= 10 else None


@cache
def text_of(file: Path, kind: str) -> str:
    """Without comments, attributes, and the lines that this kind of kernel never compiles."""
    text = re.sub(r"//[^\n]*|/\*.*?\*/", "", file.read_text(errors="replace").replace("\\\n", ""), flags=re.DOTALL)
    text = re.sub(r"\[\[.*?\]\] *|__attribute__ *\(\(.*?\)\) *", "", text, flags=re.DOTALL)
    kept: list[str] = []
    branches: list[list[bool | None]] = []  # of each open #if, so far
    for line in text.splitlines():
        word, rest = (found[1], found[2]) if (found := re.match(r"\s*#\s*(\w+)\s*(.*)", line)) else ("", "")
        if word in ("if", "ifdef", "ifndef"):
            branches.append([truth_of(f"!{rest}" if word == "ifndef" else rest, kind)])
        elif word in ("elif", "else"):
            branches[-1].append(truth_of(rest or "1", kind))
        elif word == "endif":
            branches.pop()
        elif all(one[-1] is not False and True not in one[:-1] for one in branches):
            kept.append(line)
    return "\n".join(kept)


@cache
def declared_in(file: Path, kind: str) -> set[str]:
    """Upstream's layout starts each declaration of a namespace in the first column."""
    return {"".join(groups) for groups in DECLARATION.findall(re.sub(r"(?<=ALWI void)\n", " ", text_of(file, kind)))}


def is_listed(name: str) -> bool:
    return not name.startswith("_") and not name.isupper() and not name.endswith("_impl")


class Headers:
    def __init__(self, root: Path, kind: str) -> None:
        self.root, self.kind = root.resolve(), kind
        self.includes = cache(self._includes)

    def files_of(self, path: str) -> set[Path]:
        """One for each chip, if they differ."""
        return {file.resolve() for folder in SEARCHED if (file := self.root / folder / path).is_file()}

    def paths_in(self, file: Path) -> list[str]:
        return re.findall(r'^\s*#\s*include\s*["<](.*?)[">]', text_of(file, self.kind), re.MULTILINE)

    def _includes(self, file: Path) -> set[Path]:
        found: set[Path] = set()
        for path in self.paths_in(file):
            found |= {beside.resolve()} if (beside := file.parent / path).is_file() else self.files_of(path)
        return found

    def reached_from(self, files: Iterable[Path], stops: Iterable[Path] = ()) -> set[Path]:
        reached, stopping = set(files), set(stops)
        todo = list(reached - stopping)
        while todo:
            new = self.includes(todo.pop()) - reached
            reached |= new
            todo += new - stopping
        return reached

    def names_in(self, files: Iterable[Path]) -> set[str]:
        return {name for file in files for name in declared_in(file, self.kind)}


def rows_of(root: Path, kind: str) -> list[str]:
    headers = Headers(root, kind)
    api = headers.root / "tt_metal/hw/inc"
    public = {
        str(file.relative_to(api)): file
        for file in [*api.glob("api/**/*.h"), *api.glob("experimental/*.h")]
        if not re.search(INTERNAL if kind == "compute" else f"{INTERNAL}|compute", str(file.relative_to(api)))
    }
    path_of = {file: path for path, file in public.items()}

    # The paths that upstream's own kernels use are listed too, so that including one does not turn the check off.
    kernels = [file for file in root.glob("ttnn/**/*.*") if re.search(r"/kernel.*\.(h|hpp|cpp|inl)$", str(file))]
    used = {path for file in kernels for path in headers.paths_in(file) if not re.search(NOT_ITS_API, path)}
    own_first = sorted(public, key=lambda path: (not path.startswith(f"api/{kind}"), "experimental" in path, path))
    rows = {path: files for path in own_first + sorted(used) if (files := headers.files_of(path))}
    for start in LOW_LEVEL:
        rows[f"{start}*"] = {
            file for folder in SEARCHED if "llk" in folder for file in (headers.root / folder).rglob(f"{start}*.h")
        }
    rows["metal2"] = {file for path in GENERATED for file in headers.files_of(path)}

    implicit = headers.reached_from(file for path in FIRMWARE[kind] for file in headers.files_of(path))
    others = headers.reached_from(file for files in rows.values() for file in files) - set(path_of)
    usable = set(path_of) - {api / "api/dataflow/dataflow_api.h"}  # which a compute kernel cannot include
    names = {name for name in headers.names_in(usable) - headers.names_in(implicit | others) if is_listed(name)}
    giving = {file for file in path_of if headers.names_in(headers.reached_from([file])) & names}
    lines = []
    for path, files in rows.items():
        own = files if path in public else set()
        included = headers.reached_from(files, set(path_of) - own) & giving - own
        paths, declared = sorted(path_of[file] for file in included), sorted(headers.names_in(own) & names)
        row = f"{path}: {' '.join(paths)}; {' '.join(declared)}"
        lines += textwrap.wrap(row.removesuffix("; "), 120, subsequent_indent=" ", break_on_hyphens=False)
    return lines


if __name__ == "__main__":
    sections = (f"\n[{kind}]\n" + "\n".join(rows_of(Path(sys.argv[1]), kind)) + "\n" for kind in FIRMWARE)
    TABLE.write_text(PREAMBLE + "".join(sections))
