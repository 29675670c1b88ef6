"""The commands of `./dev conformance`."""

import argparse
import collections
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from tools.conformance import draw, real_stack

ANSWERS = real_stack.ROOT / "tests/conformance/answers"
CATALOGUE = real_stack.ROOT / "python/ttnn/upstream_names.txt"


def record(options: argparse.Namespace) -> None:
    for board in options.board or draw.GRIDS:
        for family in draw.families_of(board):
            if options.family and family not in options.family:
                continue
            answered = options.folder / board / f"{family}.jsonl"
            answered.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile("w") as asked:
                asked.writelines(
                    f"{json.dumps(row)}\n" for row in draw.generate(board, family, options.seed, options.count)
                )
                asked.flush()
                command: list[str | Path] = [
                    real_stack.PYTHON,
                    "-m",
                    "tools.conformance.answering",
                    asked.name,
                    answered,
                ]
                subprocess.run(command, env=real_stack.environment(board), check=True)


def record_names(_: argparse.Namespace) -> None:
    command: list[str | Path] = [real_stack.PYTHON, "-m", "tools.conformance.names", ANSWERS / "names.txt", CATALOGUE]
    subprocess.run(command, env=real_stack.environment("n150"), check=True)


def replay(options: argparse.Namespace) -> None:
    from tools.conformance import replay  # only this command needs Tilework

    for board in options.board or draw.GRIDS:
        families = collections.defaultdict(list)
        for file in sorted((options.folder / board).glob("*.jsonl")):
            for outcome in replay.replay(file, options.family):
                families[outcome.row["family"]].append(outcome)
                for kind, how in outcome.mismatches.items() if options.verbose else ():
                    print(f"{board}/{file.stem} {outcome.row['id']} {kind} -- {outcome.row['op']}: {how}")
        for family, outcomes in sorted(families.items()):
            print(f"{board} {family}: {replay.summary(outcomes)}")
        if len(families) > 1:
            print(f"{board} in all: {replay.summary([one for outcomes in families.values() for one in outcomes])}")


def run(options: argparse.Namespace) -> None:
    environment = real_stack.environment(options.board)
    sys.exit(subprocess.run([real_stack.PYTHON, *options.arguments], env=environment, check=False).returncode)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev conformance")
    commands = parser.add_subparsers(required=True)
    recording = commands.add_parser("record", help="generate calls, and record the real stack's answers")
    replaying = commands.add_parser("replay", help="compare Tilework with recorded answers")
    for command, action in ((recording, record), (replaying, replay)):
        command.set_defaults(action=action)
        command.add_argument("--board", action="append", choices=draw.GRIDS)
        command.add_argument("--family", action="append")
        command.add_argument("--folder", type=Path, default=ANSWERS, help="of the answers; by default those of CI")
    recording.add_argument("--seed", type=int, default=0)
    recording.add_argument("--count", type=int, default=100, help="calls of each family on each board")
    replaying.add_argument("--verbose", action="store_true", help="print each mismatch")
    commands.add_parser("names", help="record the real stack's names and keywords").set_defaults(action=record_names)
    running = commands.add_parser("run", help="run Python on the real stack's mock device")
    running.set_defaults(action=run)
    running.add_argument("board", choices=draw.GRIDS)
    running.add_argument("arguments", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    options.action(options)


main()
