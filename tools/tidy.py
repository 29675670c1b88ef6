"""Runs clang-tidy on one unity file per folder, and remembers which were clean.

Parsing the standard headers dominates a run, so this is several times quicker than one run per source file.

Usage: tidy.py BUILD [UNIT...]
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
KERNEL_API = ROOT / "api/kernel"
# These are included by a flag, or refuse to compile.
NOT_FOR_DATAFLOW = {KERNEL_API / name for name in ("bindings.h", "configured.h", "ethernet.h", "for_compute.h")}

Unit = tuple[list[Path], list[str]]


def unit_of(source: Path) -> str:
    parts = source.relative_to(ROOT).parts
    depth = 3 if parts[:2] in (("src", "ops"), ("src", "observe")) and len(parts) > 3 else 2
    return "tests" if parts[0] == "tests" else "-".join(parts[:depth])


def parsing_flags(command: str) -> list[str]:
    """The flags that decide what the code means."""
    words = iter(shlex.split(command))
    flags = []
    for word in words:
        if word == "-isystem":
            flags.append(word + next(words))
        elif word.startswith(("-D", "-I", "-std=")):
            flags.append(word)
    return flags


def own_sources(compiled: Path) -> list[Path]:
    """The project's sources behind a file that the build compiles."""
    if compiled.parent.name == "Unity":
        return [Path(name) for name in re.findall(r'#include "(.+)"', compiled.read_text())]
    return [compiled] if compiled.is_relative_to(ROOT) and not compiled.is_relative_to(ROOT / ".venv") else []


def find_units(build: Path) -> dict[str, Unit]:
    units: dict[str, Unit] = defaultdict(lambda: ([], []))
    for entry in json.loads((build / "compile_commands.json").read_text()):
        for source in own_sources(Path(entry["directory"], entry["file"]).resolve()):
            sources, flags = units[unit_of(source)]
            sources.append(source)
            flags.extend(flag for flag in parsing_flags(entry["command"]) if flag not in flags)
    # Examples are programs of their own, which users build against an installation.
    for source in ROOT.glob("examples/**/*.cpp"):
        if "kernels" not in source.parts:
            units["-".join(source.relative_to(ROOT).with_suffix("").parts)] = ([source], units["src-cli"][1])
    return units


def kernel_flags(build: Path, kind: str, *more: str) -> list[str]:
    """The flags that kernels are compiled with."""
    argument = "1" if kind == "compute" else "0"  # a count of tiles, or an interleaved tensor
    command = [str(build / "bin/tilework"), "kernel", "--type", kind, "--print-flags", *more]
    printed = subprocess.run([*command, "--args", ",".join(argument * 16)], capture_output=True, text=True, check=True)
    return printed.stdout.splitlines()


def find_kernel_units(build: Path) -> dict[str, Unit]:
    """For each kind of kernel, the API's headers and then the stock kernels and the examples'."""
    sources = {
        "dataflow": sorted({*KERNEL_API.glob("*.h"), *KERNEL_API.glob("fabric/*.h")} - NOT_FOR_DATAFLOW),
        "compute": [KERNEL_API / "compute" / name for name in ("custom.h", "division.h", "print_dst.h", "reduce.h")],
    }
    named = {}  # a kernel of Metal 2.0 has names of its own
    for kernel in [*KERNEL_API.glob("stock/*.cpp"), *ROOT.glob("examples/**/kernels/*.cpp")]:
        kind = "compute" if "api/compute/" in kernel.read_text() else "dataflow"
        if "dfb::" in kernel.read_text():
            named[f"kernel-{kernel.stem}"] = (
                [KERNEL_API / "common.h", kernel],
                kernel_flags(build, kind, "--metal2", str(kernel)),
            )
        else:
            sources[kind].append(kernel)
    return named | {f"kernel-{kind}": (files, kernel_flags(build, kind)) for kind, files in sources.items()}


def find_triton_unit(build: Path) -> dict[str, Unit]:
    """What compiled Triton kernels include."""
    return {"kernel-triton": (sorted(ROOT.glob("api/triton/*.h")), ["-std=c++20", f"-I{build / 'include'}"])}


def config_of(source: Path) -> Path:
    return next(folder / ".clang-tidy" for folder in source.parents if (folder / ".clang-tidy").exists())


def inclusion_of(source: Path, number: int) -> str:
    line = f'#include "{source}"  // NOLINT(bugprone-suspicious-include)\n'
    if source.suffix == ".cpp" and source.parent.name in ("kernels", "stock"):
        return f"#define kernel_main kernel_main_{number}\n{line}#undef kernel_main\n"
    return line


def check(unity: Path, sources: list[Path], flags: list[str]) -> bool:
    unity.write_text("".join(inclusion_of(path, number) for number, path in enumerate(sorted(sources))))
    # One SIMD target shows all the code.
    flags = [*flags, "-DHWY_COMPILE_ONLY_STATIC", *(["-march=haswell"] if os.uname().machine == "x86_64" else [])]
    config = config_of(sources[0])

    # Comments are kept, since NOLINT is one.
    text = subprocess.run(["clang++-19", "-E", "-C", "-dD", *flags, unity], capture_output=True, check=False).stdout
    fingerprint = hashlib.sha256(text + config.read_bytes() + (ROOT / ".clang-tidy").read_bytes()).hexdigest()
    clean = unity.with_suffix(".clean")
    if clean.exists() and clean.read_text() == fingerprint:
        return True
    # Upstream's buffer classes have no const methods, so kernels cannot make those objects const.
    relaxed = ["--checks=-misc-const-correctness"] if "-DTILEWORK_BINDINGS=1" in flags else []
    command = ["clang-tidy-19", "--quiet", f"--config-file={config}", *relaxed, str(unity), "--", *flags]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode == 0:
        clean.write_text(fingerprint)
    else:
        print(result.stdout or result.stderr, flush=True)
    return result.returncode == 0


def main() -> None:
    build = Path(sys.argv[1]).resolve()
    (build / "tidy").mkdir(exist_ok=True)
    known = find_units(build) | find_kernel_units(build) | find_triton_unit(build)
    asked = sys.argv[2:] or known
    if unknown := [name for name in asked if name not in known]:
        sys.exit(f"there is no unit called {', '.join(unknown)}; the units are {', '.join(sorted(known))}")
    units = sorted(((name, known[name]) for name in asked), key=lambda unit: -len(unit[1][0]))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda unit: check(build / "tidy" / f"{unit[0]}.cpp", *unit[1]), units))
    sys.exit(0 if all(results) else "clang-tidy found problems")


if __name__ == "__main__":
    main()
