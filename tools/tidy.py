"""Runs clang-tidy on one unity file per folder, and remembers which were clean.

Parsing the standard headers dominates a run, so this is several times quicker than one run per source file.
"""

import hashlib
import json
import os
import shlex
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def unit_of(source: Path) -> str:
    parts = source.relative_to(ROOT).parts
    return "tests" if parts[0] == "tests" else "-".join(parts[:2])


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


def find_units(build: Path) -> dict[str, tuple[list[Path], list[str]]]:
    units: dict[str, tuple[list[Path], list[str]]] = defaultdict(lambda: ([], []))
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = Path(entry["directory"], entry["file"]).resolve()
        if source.is_relative_to(ROOT) and not source.is_relative_to(ROOT / ".venv"):
            sources, flags = units[unit_of(source)]
            sources.append(source)
            flags.extend(flag for flag in parsing_flags(entry["command"]) if flag not in flags)
    # Examples are programs of their own, which users build against an installation.
    for source in ROOT.glob("examples/**/*.cpp"):
        if "kernels" not in source.parts:
            units["-".join(source.relative_to(ROOT).with_suffix("").parts)] = ([source], units["src-cli"][1])
    return units


def check(unity: Path, sources: list[Path], flags: list[str]) -> bool:
    unity.write_text(
        "".join(f'#include "{path}"  // NOLINT(bugprone-suspicious-include)\n' for path in sorted(sources))
    )
    # One SIMD target shows all the code.
    flags = [*flags, "-DHWY_COMPILE_ONLY_STATIC", *(["-march=haswell"] if os.uname().machine == "x86_64" else [])]
    own_config = ROOT / sources[0].relative_to(ROOT).parts[0] / ".clang-tidy"
    config = own_config if own_config.exists() else ROOT / ".clang-tidy"

    # Comments are kept, since NOLINT is one.
    text = subprocess.run(["clang++-19", "-E", "-C", "-dD", *flags, unity], capture_output=True, check=False).stdout
    fingerprint = hashlib.sha256(text + config.read_bytes() + (ROOT / ".clang-tidy").read_bytes()).hexdigest()
    clean = unity.with_suffix(".clean")
    if clean.exists() and clean.read_text() == fingerprint:
        return True
    command = ["clang-tidy-19", "--quiet", f"--config-file={config}", str(unity), "--", *flags]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode == 0:
        clean.write_text(fingerprint)
    else:
        print(result.stdout or result.stderr, flush=True)
    return result.returncode == 0


def main() -> None:
    build = Path(sys.argv[1]).resolve()
    (build / "tidy").mkdir(exist_ok=True)
    units = sorted(find_units(build).items(), key=lambda unit: -len(unit[1][0]))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda unit: check(build / "tidy" / f"{unit[0]}.cpp", *unit[1]), units))
    sys.exit(0 if all(results) else "clang-tidy found problems")


if __name__ == "__main__":
    main()
