"""Builds an op's folder into an extension module, with whichever of its tree's helpers it turns out to need."""

import fcntl
import hashlib
import importlib.util
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable
from pathlib import Path

from tilework._op.sources import OpFolder, sources_that_define

COMPILER = "clang++-19"
FLAGS = ["-std=c++20", "-fPIC", "-fvisibility=hidden", "-ffunction-sections", "-fdata-sections", "-gline-tables-only"]
# Upstream's sources narrow in braces, and its own build judges their warnings.
FLAGS += ["-Wno-c++11-narrowing", "-w"]
UPSTREAMS = re.compile(r"\b(ttnn|tt|ttsl)::")


class BuildError(Exception):
    """With the compiler's messages, or what to install."""


def tool(name: str, remedy: str = "`tilework info` prints the command that gets it") -> str:
    """Looks where the library looks for the kernels' compiler."""
    elsewhere = [Path(os.environ.get("CONDA_PREFIX", "/"), "bin"), Path.home() / ".tilework/llvm/bin"]
    if found := shutil.which(name) or shutil.which(name, path=os.pathsep.join(map(str, elsewhere))):
        return found
    raise BuildError(f"{name} was not found; {remedy}")


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


def write_if_changed(file: Path, text: str) -> None:
    if not file.exists() or file.read_text() != text:
        file.write_text(text)


def link_to(link: Path, target: Path) -> None:
    link.parent.mkdir(parents=True, exist_ok=True)
    if not link.is_symlink():
        link.symlink_to(target)


def in_ninja(path: object) -> str:
    return re.sub(r"([$ :])", r"$\1", str(path))


class Ninja:
    """A build folder, whose steps are listed again for each run."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.steps: dict[Path, str] = {}

    def compile(self, source: Path, flags: Iterable[object], suffix: str = ".o", after: Path | None = None) -> Path:
        product = self.folder / f"{source.stem}-{digest(source)}{suffix}"
        command = shlex.join(
            [
                tool(COMPILER),
                *map(str, flags),
                "-MD",
                "-MF",
                f"{product}.d",
                "-c",
                str(source),
                "-o",
                str(product),
            ]
        )
        needs = f"{in_ninja(source)} | {in_ninja(after)}" if after else in_ninja(source)
        made, line = in_ninja(product), command.replace("$", "$$")
        self.steps[product] = f"build {made}: run {needs}\n  line = {line}\n  depfile = {made}.d\n"
        return product

    def run(self, products: Iterable[Path]) -> str:
        """Gives the messages of the steps that failed, whose products are then absent."""
        write_if_changed(
            self.folder / "build.ninja",
            "rule run\n  command = $line\n  description = $in\n  deps = gcc\n" + "".join(self.steps.values()),
        )
        command = [tool("ninja", "pip install ninja"), "--quiet", "-k0", *map(str, products)]
        ended = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, errors="replace")
        for failed in re.findall(r"^FAILED: (?:\[code=\d+\] )?(.*\S)", ended.stdout, re.MULTILINE):
            Path(failed).unlink(missing_ok=True)
        return re.sub(r"(?m)^FAILED: .*\n.*\n", "", ended.stdout + ended.stderr) if ended.returncode else ""

    def inputs_of(self, products: Iterable[Path]) -> set[Path]:
        lines = subprocess.check_output(["ninja", "-t", "deps", *map(str, products)], cwd=self.folder).splitlines()
        return {Path(os.fsdecode(line[4:])) for line in lines if line.startswith(b"    ")}

    def must_run(self, products: Iterable[Path]) -> None:
        if messages := self.run(products):
            raise BuildError(messages)


class OpBuild:
    def __init__(self, op: OpFolder, prefix: Path, cache: Path) -> None:
        nanobind = importlib.util.find_spec("nanobind")
        if nanobind is None or nanobind.origin is None:
            raise BuildError("an op's bindings need nanobind: pip install 'tilework[op]'")
        self.op, self.prefix, self.nanobind = op, prefix, Path(nanobind.origin).parent
        self.upstream = prefix / "include/tilework/upstream"
        ours = [prefix / "include", prefix / "include/tilework/carried"]
        system = [*ours, self.nanobind / "include", sysconfig.get_path("include")]
        self.flags: list[object] = [*FLAGS, *(f"-isystem{folder}" for folder in system)]
        self.shared = Ninja(cache / "ops" / digest(self.flags))
        self.name = "op_" + digest(op.path)
        self.ninja = Ninja(self.shared.folder / self.name)
        self.module = self.ninja.folder / f"{self.name}.so"

    def build(self) -> Path:
        with (self.shared.folder / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self.build_shared()
        with (self.ninja.folder / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self.lay_out_includes()
            if not (sources := self.op.sources()):
                raise BuildError(f"{self.op.path} has no C++ sources for the host")
            own = [self.compile(source) for source in sources]
            self.ninja.must_run(own)
            self.link_with_helpers(own)
        return self.module

    def build_shared(self) -> None:
        header = self.prefix / "include/tilework/api/ttnn/op.hpp"
        self.precompiled = self.shared.compile(
            header, [*self.flags, "-fpch-instantiate-templates", "-xc++-header"], ".pch"
        )
        maps = self.nanobind / "ext/robin_map/include"
        self.runtime = self.shared.compile(
            self.nanobind / "src/nb_combined.cpp", [*self.flags, "-O1", "-DNDEBUG", "-fno-strict-aliasing", f"-I{maps}"]
        )
        self.shared.must_run([self.precompiled, self.runtime])

    def lay_out_includes(self) -> None:
        """The op's own headers hide ours, and ours hide the tree's however their paths are spelled."""
        own, ours = self.ninja.folder / "own", self.shared.folder / "spellings"
        for path in self.op.include_paths():
            link_to(own / path, self.op.path)
        for spelling in ("api", "tt_metal/api", "ttnn/api", "cpp", "tt_stl"):
            link_to(ours / spelling, self.upstream)
        firsts = [top / below for below in [Path(), *self.op.families()] for top in (own, self.upstream)]
        self.includes = [f"-I{folder}" for folder in (*firsts, ours, *self.op.include_folders())]

    def compile(self, source: Path, *more: object) -> Path:
        # Upstream's build joins sources, and gives each a name for its private namespace.
        unique = f"-DCMAKE_UNIQUE_NAMESPACE=unique_{digest(source)}"
        flags = [*self.flags, *self.includes, "-include-pch", self.precompiled, unique]
        return self.ninja.compile(source, [*flags, *more], after=self.precompiled)

    def generate(self, name: str, text: str, headers: Iterable[Path] = ()) -> Path:
        write_if_changed(self.ninja.folder / name, text)
        product = self.compile(self.ninja.folder / name, *(word for header in headers for word in ("-include", header)))
        self.ninja.must_run([product])
        return product

    def symbols(self, objects: list[Path], *which: str) -> dict[str, str]:
        """From mangled names to readable ones."""
        command = [tool("llvm-nm-19"), "--just-symbol-name", "--no-sort", "--extern-only", *which]
        command += map(str, objects)
        mangled, readable = (
            subprocess.check_output([*command, *more], text=True).splitlines() for more in ([], ["--demangle"])
        )
        return dict(zip(mangled, readable, strict=True))

    def entry(self, own: list[Path]) -> Path:
        """Calls each of the op's binders that no other one calls."""
        called, binders = self.symbols(own, "--undefined-only"), self.op.binders()
        found = [
            mangled
            for mangled, readable in self.symbols(own, "--defined-only").items()
            if (name := re.fullmatch(r"[\w:]*?(\w+)\(nanobind::module_&\)", readable))
            and name[1] in binders
            and mangled not in called
        ]
        inline = self.op.inline_binders()
        if not found and not inline:
            print(
                f"tilework: warning: {self.op.path} has no *_nanobind.hpp that binds it, so nothing stands in",
                file=sys.stderr,
            )
        declarations = "".join(f'void bind{i}(nb::module_&) asm("{name}");\n' for i, name in enumerate(found))
        calls = "".join(f"{name}(module); " for name in [*(f"bind{i}" for i in range(len(found))), *inline])
        return self.generate(
            "entry.cpp",
            f"{declarations}NB_MODULE({self.name}, module) {{ tilework::prepare_op_module(); {calls}}}\n",
            dict.fromkeys(inline.values()),
        )

    def link(self, objects: list[Path]) -> dict[str, str]:
        """Gives upstream's symbols that are used and still undefined."""
        library = self.prefix / "lib"
        carried = sorted((library / "tilework").glob("libfmt.so*"))
        tilework = next(library.glob("libtilework.so.*"))
        draft = self.module.with_suffix(".draft")
        command: list[str | Path] = [tool(COMPILER), "-shared", "-fuse-ld=lld", "-Wl,--gc-sections"]
        command += [*objects, self.runtime, tilework, *carried]
        for folder in (library, library / "tilework"):
            command += ["-Xlinker", "-rpath", "-Xlinker", folder]
        ended = subprocess.run([*command, "-o", draft], capture_output=True, text=True, errors="replace")
        if ended.returncode:
            raise BuildError(ended.stderr)
        ours = self.symbols([tilework], "--defined-only", "--dynamic")
        used = self.symbols([draft], "--undefined-only")
        draft.replace(self.module)
        return {name: readable for name, readable in used.items() if name not in ours and UPSTREAMS.search(readable)}

    def headers_of(self, objects: list[Path]) -> set[Path]:
        """The tree's that they include."""
        files = {file.resolve() for file in self.ninja.inputs_of(objects) if file.suffix in (".hpp", ".h")}
        return {file for file in files if file.is_relative_to(self.op.root) and not file.is_relative_to(self.prefix)}

    def link_with_helpers(self, own: list[Path]) -> None:
        """A helper that cannot be found or compiled fails by name if it is called, since most are for rare paths."""
        objects, tried = [*own, self.entry(own)], set(self.op.sources())
        why: dict[Path, str] = {}
        while missing := self.link(objects):
            headers = self.headers_of(objects)
            wanted = {name: sources_that_define(readable, headers) for name, readable in missing.items()}
            helpers = {
                source: self.compile(source) for sources in wanted.values() for source in sources if source not in tried
            }
            if not helpers:
                reasons = {name: [why[file] for file in wanted[name] if file in why] for name in missing}
                self.link([*objects, self.stubs(missing, reasons)])
                return
            messages = self.ninja.run(helpers.values())
            for source, product in helpers.items():
                tried.add(source)
                if product.exists():
                    objects.append(product)
                else:
                    why[source] = f"{source} does not compile against Tilework"
            print(messages, end="", file=sys.stderr)

    def stubs(self, missing: dict[str, str], reasons: dict[str, list[str]]) -> Path:
        text = ""
        for i, (name, readable) in enumerate(missing.items()):
            message = ", and ".join([f"{readable.split('(')[0]} is not implemented in Tilework", *reasons[name]])
            if "(" not in readable:
                raise BuildError(message)
            print(f"tilework: warning: {message}", file=sys.stderr)
            literal = "".join(f"\\{byte:03o}" for byte in message.encode())
            text += f'void stub{i}() asm("{name}");\nvoid stub{i}() {{ TILEWORK_LACKS("{{}}", "{literal}"); }}\n'
        return self.generate("stubs.cpp", text)
