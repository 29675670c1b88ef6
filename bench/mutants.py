"""How many broken programs the sanitizer reports: see docs/mutants.md."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomllib

from bench.mutations import Mutant, mutants_of

TILEWORK = Path(sys.executable).with_name("tilework")
EXAMPLES = Path(__file__).parents[1] / "examples/metalium"
HARMLESS = Path(__file__).with_name("harmless_mutants.toml")
OUTSIDE_VARIABLE = "OUTSIDE_PROGRAMS"
TARGET_PERCENT = 97
PLAIN_SEED = range(1)
SHUFFLING_SEEDS = range(1, 3)
MOST_SECONDS = 60

# A kernel that several examples use is run in the simplest.
KERNELS_OF = {
    "loopback": "loopback.cpp",
    "eltwise_add": "read_pairs.cpp add.cpp write_tiles.cpp",
    "custom_sfpi": "read_tiles.cpp smoothstep.cpp",
    "untilize": "untilize.cpp write_rows.cpp",
    "sharded_add": "announce_shards.cpp",
    "matmul_single_core": "read_matmul_tiles.cpp matmul_tiles.cpp",
    "matmul_multi_core": "blocks.h read_blocks.cpp matmul_blocks.cpp write_block.cpp",
    "matmul_multicast": "share_blocks.cpp",
    "mixed_formats": "add_copies.cpp",
    "relay": "relay.cpp",
    "ring_all_gather": "ring_reader.cpp ring_writer.cpp",
}
# Its mistakes are the host's, so its own source is broken.
HOST_EXAMPLE = "two_queues"


@dataclass(frozen=True)
class Program:
    command: list[str]
    folder: Path
    sources: list[Path]
    says_right: str  # a pattern that each run prints once
    rebuild: list[str] = field(default_factory=list)
    prefix: str = ""  # of its mutants' names


@dataclass(frozen=True)
class Outcome:
    counts: bool = True
    report: str | None = None  # the first finding's kind, or "exception"
    is_right: bool = False


def build_examples(folder: Path) -> list[Program]:
    """They look for their kernels beside their sources, so the copies run the copied kernels."""
    shutil.copytree(EXAMPLES, folder, dirs_exist_ok=True)
    prefix = subprocess.check_output([TILEWORK, "info", "--cmake-prefix"], text=True).strip()
    build = folder / "build"
    subprocess.check_output(["cmake", "-S", folder, "-B", build, "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}"])
    subprocess.check_output(["cmake", "--build", build])
    right = "values are right"
    programs = [
        Program([str(build / name)], folder, [folder / "kernels" / kernel for kernel in kernels.split()], right)
        for name, kernels in KERNELS_OF.items()
    ]
    rebuild = ["cmake", "--build", str(build), "--target", HOST_EXAMPLE]
    return [*programs, Program([str(build / HOST_EXAMPLE)], folder, [folder / f"{HOST_EXAMPLE}.cpp"], right, rebuild)]


def outside_programs(listing: dict[str, Any]) -> list[Program]:
    return [
        Program(
            one["command"],
            Path(one["folder"]),
            [Path(one["folder"], kernel) for kernel in one["kernels"]],
            one["says_right"],
            prefix=f"{one['name']}/",
        )
        for one in listing.get("program", [])
    ]


def run_program(program: Program, scratch: Path, seeds: range) -> Outcome:
    report = scratch / "findings.json"
    checked = [str(TILEWORK), "check", f"--runs={len(seeds)}", f"--seed={seeds.start}", f"--json={report}"]
    result = subprocess.run(
        ["timeout", str(MOST_SECONDS), *checked, "--", *program.command],
        cwd=program.folder,
        env=os.environ | {"TILEWORK_CACHE": str(scratch / "cache")},
        capture_output=True,
        text=True,
        errors="replace",
    )
    output = result.stdout + result.stderr
    # A circular buffer that the program lacks would be refused at once, and so says nothing of the sanitizer.
    if "does not compile" in output or "which the program did not create on this core" in output:
        return Outcome(counts=False)
    if findings := json.loads(report.read_text())["findings"]:
        return Outcome(report=findings[0]["kind"])
    if re.search(r"TT_(THROW|FATAL) @ src/", output):
        return Outcome(report="exception")
    return Outcome(is_right=result.returncode == 0 and len(re.findall(program.says_right, output)) == len(seeds))


def run_mutant(program: Program, source: Path, mutant: Mutant, scratch: Path) -> Outcome:
    original = source.read_text()
    source.write_text(mutant.text)
    try:
        if program.rebuild and subprocess.run(program.rebuild, capture_output=True).returncode != 0:
            return Outcome(counts=False)
        outcome = run_program(program, scratch, PLAIN_SEED)
        return run_program(program, scratch, SHUFFLING_SEEDS) if outcome.counts and not outcome.report else outcome
    finally:
        source.write_text(original)


def harmless_names(*listings: dict[str, Any]) -> set[str]:
    return {name for listing in listings for group in listing.get("harmless", []) for name in group["mutants"]}


def print_score(outcomes: dict[str, tuple[str, Outcome]], excused: set[str]) -> None:
    """Each mutant has its name, its operator and its outcome."""
    counted = {name: (operator, outcome) for name, (operator, outcome) in outcomes.items() if outcome.counts}
    bugs = {name: entry for name, entry in counted.items() if name not in excused}
    reports = Counter(outcome.report for _, outcome in bugs.values() if outcome.report)
    print(f"{len(outcomes)} mutants, of which {len(counted)} count and {len(bugs)} are real bugs")
    for operator, count in Counter(operator for operator, _ in bugs.values()).most_common():
        reported = sum(bool(outcome.report) for its, outcome in bugs.values() if its == operator)
        print(f"  {operator:24} {reported:4} of {count:3} reported")
    outside = [outcome for name, (_, outcome) in bugs.items() if "/" in name.partition(":")[0]]
    print(f"Of outside programs: {sum(bool(outcome.report) for outcome in outside)} of {len(outside)} reported")
    print("Reported first as:", ", ".join(f"{kind} {count}" for kind, count in reports.most_common()))
    print("Real bugs that survive:")
    for name, (_, outcome) in bugs.items():
        if not outcome.report:
            print(f"  {name}{'  (the result is right here)' if outcome.is_right else ''}")
    percent = 100 * reports.total() / len(bugs)
    verdict = "met" if percent >= TARGET_PERCENT else "MISSED"
    print(f"Real bugs reported: {reports.total()} of {len(bugs)}, {percent:.1f}%, at least {TARGET_PERCENT}% {verdict}")
    if wrong := excused - {name for name, (_, outcome) in counted.items() if outcome.is_right}:
        sys.exit(
            "\n  ".join(["These are listed as harmless, but are not silent with the right result:", *sorted(wrong)])
        )


def run() -> None:
    outside = tomllib.loads(Path(os.environ[OUTSIDE_VARIABLE]).read_text()) if OUTSIDE_VARIABLE in os.environ else {}
    with tempfile.TemporaryDirectory(prefix="tilework-mutants-") as name:
        scratch = Path(name)
        programs = [*build_examples(scratch), *outside_programs(outside)]
        for program in programs:
            if not (outcome := run_program(program, scratch, SHUFFLING_SEEDS)).is_right:
                sys.exit(f"{program.command[0]} fails as it is: {outcome}")
        outcomes = {
            program.prefix + mutant.name: (mutant.operator, run_mutant(program, source, mutant, scratch))
            for program in programs
            for source in program.sources
            for mutant in list(mutants_of(source))
        }
        print_score(outcomes, harmless_names(tomllib.loads(HARMLESS.read_text()), outside))
