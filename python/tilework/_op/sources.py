"""Which files of a tt-metal tree an op is built from."""

import functools
import re
from dataclasses import dataclass
from pathlib import Path

OPERATIONS = Path("ttnn/cpp/ttnn/operations")
BINDER = r"\bvoid (\w+)\(\s*(?:::)?\w+::module_&"


@functools.cache
def text_of(file: Path) -> str:
    return file.read_text(errors="replace")


def host_sources_in(folder: Path) -> list[Path]:
    """Without kernels, and the files in their folders."""
    return [
        file
        for file in sorted(folder.rglob("*.cpp"))
        if not any(re.fullmatch(r"kernels?(_ng)?", part) for part in file.relative_to(folder).parts)
        and not re.search(r"\bvoid (kernel_main|MAIN)\b|\bTT_KERNEL\b", text_of(file))
    ]


def is_binding(file: Path) -> bool:
    return "nanobind" in file.stem


@dataclass(frozen=True)
class OpFolder:
    path: Path

    @functools.cached_property
    def root(self) -> Path:
        """The tree that it lies in, from which its kernels' paths start; with none, the folder itself."""
        return next((parent for parent in self.path.parents if (parent / OPERATIONS).is_dir()), self.path)

    def include_paths(self) -> list[Path]:
        """The ways in which the tree's sources spell this folder in an `#include`."""
        below = self.path.relative_to(self.root)
        return [Path(*below.parts[start:]) for start in range(4)] if below.is_relative_to(OPERATIONS) else []

    def families(self) -> list[Path]:
        """The folders of ops around it, from which upstream's build also finds headers."""
        below = self.path.relative_to(self.root)
        return [folder.relative_to("ttnn/cpp") for folder in below.parents if OPERATIONS in folder.parents]

    def include_folders(self) -> list[Path]:
        tree = [
            self.root / below for below in ("", "ttnn", "ttnn/cpp", "tt_metal/hostdevcommon/api", "tt_metal/hw/inc")
        ]
        return [self.path, *tree, *(self.root / "ttnn/cpp" / family for family in self.families())]

    def sources(self) -> list[Path]:
        return host_sources_in(self.path)

    def binders(self) -> set[str]:
        """The functions that its headers offer for binding it to a module."""
        headers = [file for file in self.path.rglob("*.hpp") if is_binding(file)]
        return {name for file in headers for name in re.findall(BINDER, text_of(file))}

    def inline_binders(self) -> dict[str, Path]:
        """Those that only a header defines, by their whole names, with the header."""
        found = {}
        for header in sorted(filter(is_binding, self.path.rglob("*.hpp"))):
            if not any(f'{header.name}"' in text_of(source) for source in self.sources()):
                for binder in re.finditer(r"(?m)^inline " + BINDER, text_of(header)):
                    scopes = re.findall(r"(?m)^namespace ([\w:]+) \{", text_of(header)[: binder.start()])
                    found["::".join([*scopes, binder[1]])] = header
        return found


def sources_that_define(symbol: str, headers: set[Path]) -> list[Path]:
    """Those beside the headers that were included; failing that, those in their folders."""
    plain = re.sub(r"\[abi:\w+\]|\(anonymous namespace\)", "", symbol)
    while (shorter := re.sub(r"<[^<>]*>", "", plain)) != plain:
        plain = shorter
    name = re.escape(plain.split("(")[0].split("::")[-1].strip())
    # Upstream's style starts a definition in the first column.
    definition = re.compile(rf"^(?:[^\s/#][^\n;=(]*)?(?<!\w){name}(?:<[^\n;]*>)?\s*[({{=]", re.MULTILINE)
    declaring = sorted(header for header in headers if re.search(rf"(?<!\w){name}(?!\w)", text_of(header)))
    beside = [header.with_suffix(".cpp") for header in declaring]
    found = [file for file in beside if file.is_file() and definition.search(text_of(file))]
    if found:
        return found
    near = {file for header in declaring for file in host_sources_in(header.parent) if not is_binding(file)}
    return sorted(file for file in near if definition.search(text_of(file)))
