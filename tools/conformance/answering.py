"""Runs on the real stack: adds its answers to the rows of one file, and writes them to another.

Some calls crash it or never return, so a forked child answers. The next child starts after such a row,
which is left out.
"""

import json
import os
import resource
import signal
import sys
from pathlib import Path

import ttnn
from tools.conformance.calls import Devices, Json, answer

PATIENCE_S = 60


def answer_from(rows: list[Json], answered: Path, progress: int) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    devices = Devices()
    for row in rows:
        os.write(progress, b".")
        signal.alarm(PATIENCE_S)
        device = devices.for_row(row)
        real = answer(row, device, is_real=True)
        with answered.open("a") as file:
            print(json.dumps(row | {"real": real}, separators=(",", ":")), file=file)
        # Some calls leak L1, which would change the verdicts after them.
        device.clear_program_cache()
        if ttnn.get_memory_view(device, ttnn.BufferType.L1).total_bytes_allocated_per_bank != 0:
            return


def main(asked: Path, answered: Path) -> None:
    rows = [json.loads(line) for line in asked.read_text().splitlines()]
    rows.sort(key=lambda row: (row.get("mesh", []), row.get("fabric", "")))
    answered.write_text("")
    while rows:
        reading, writing = os.pipe()
        if (child := os.fork()) == 0:
            answer_from(rows, answered, writing)
            os._exit(0)
        os.close(writing)
        with open(reading, "rb") as progress:
            begun = len(progress.read())
        if os.waitpid(child, 0)[1] != 0:
            print(
                f"the real stack did not survive {rows[begun - 1]['op']}, call {rows[begun - 1]['id']}", file=sys.stderr
            )
        rows = rows[begun:]


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
