"""Rows of measured and estimated times, and the cards that they are from."""

import contextlib
import os
import statistics
from collections.abc import Iterator
from dataclasses import dataclass

import ttnn


@dataclass(frozen=True)
class Row:
    name: str
    measured: float
    estimated: float  # zero if it could not be replayed, which counts as an error of 100%
    launches: int = 1

    @property
    def ratio(self) -> float:
        return self.estimated / self.measured

    def __str__(self) -> str:
        return f"{self.ratio:5.2f} {self.measured:11.0f} {self.estimated:11.0f} x{self.launches} {self.name}"


class Rows(list[Row]):
    def summary(self) -> str:
        median = statistics.median(abs(row.ratio - 1) for row in self)
        near = statistics.mean(1 / 1.5 <= row.ratio <= 1.5 for row in self)
        total = sum(row.estimated * row.launches for row in self) / sum(row.measured * row.launches for row in self)
        missing = sum(row.estimated == 0 for row in self)
        return (
            f"{len(self)} rows, {missing} not replayed; median error {median:.1%}, "
            f"{near:.0%} within a factor of 1.5, total {total - 1:+.1%}"
        )


@contextlib.contextmanager
def card(board: str, columns: int, rows: int) -> Iterator[ttnn.MeshDevice]:
    os.environ["TILEWORK_BOARD"] = board
    os.environ["TT_METAL_CORE_GRID_OVERRIDE_TODEPRECATE"] = f"{columns - 1},{rows - 1}"
    device = ttnn.open_device(device_id=0, l1_small_size=32768)
    try:
        yield device
    finally:
        ttnn.close_device(device)
