"""How long part of a program would take on a card."""

import collections
import contextlib
import dataclasses
import os
from collections.abc import Iterator
from typing import Any, Literal

Bound = Literal["maths", "dram", "noc", "fabric", "fixed"]


@dataclasses.dataclass(frozen=True)
class PathStep:
    """The part of a launch's critical path that one line of a kernel takes."""

    kernel: str
    file: str
    line: int
    ns: int
    bound: Bound


@dataclasses.dataclass(frozen=True)
class ProgramTime:
    """One program that a card runs. Unless it `is_modelled`, `ns` is a lower bound."""

    name: str
    ns: int
    cores: int
    bound: Bound
    is_modelled: bool
    advice: str
    critical_path: list[PathStep]


@dataclasses.dataclass(frozen=True)
class OpTime(ProgramTime):
    """One call. `ns` is the sum of its programs', and its cores, bound and advice are those of the longest."""

    file: str
    line: int
    is_replayed: bool
    programs: list[ProgramTime]


def _with_path(fields: dict[str, Any]) -> dict[str, Any]:
    return dict(fields, critical_path=[PathStep(*step) for step in fields["critical_path"]])


def _op_time(fields: dict[str, Any]) -> OpTime:
    fields["programs"] = [ProgramTime(**_with_path(program)) for program in fields["programs"]]
    return OpTime(**_with_path(fields))


class Estimate:
    """The ops that have run so far in an `estimate` block. Printing it gives the slowest lines."""

    def __init__(self, native: Any) -> None:
        self._native = native
        self._final_ops: list[OpTime] | None = None

    @property
    def ops(self) -> list[OpTime]:
        if self._final_ops is not None:
            return self._final_ops
        return [_op_time(fields) for fields in self._native.ops()]

    @property
    def total_ns(self) -> int:
        """The sum of the kernels' times, without the gaps between them."""
        return sum(op.ns for op in self.ops)

    @property
    def is_lower_bound(self) -> bool:
        """Whether some op has no model."""
        return not all(op.is_modelled for op in self.ops)

    @property
    def gaps_ns(self) -> int:
        """For how long a chip would wait for its next program, with the traces that the block used."""
        return int(self._native.gaps()[0])

    @property
    def gaps_with_trace_ns(self) -> int:
        return int(self._native.gaps()[1])

    @property
    def gaps_without_trace_ns(self) -> int:
        return int(self._native.gaps()[2])

    def __str__(self) -> str:
        by_line = collections.defaultdict(list)
        for op in self.ops:
            by_line[op.name, op.file, op.line].append(op)
        lines = [
            f"{'At least ' if self.is_lower_bound else ''}{self.total_ns / 1e3:,.1f} us of kernels on a card, and gaps "
            f"of {self.gaps_with_trace_ns / 1e3:,.1f} us with a trace "
            f"or {self.gaps_without_trace_ns / 1e3:,.1f} without"
        ]
        for group in sorted(by_line.values(), key=lambda ops: -sum(op.ns for op in ops))[:10]:
            op = max(group, key=lambda one: one.ns)
            lines.append(
                f"{sum(one.ns for one in group) / 1e3:12,.1f} us  {len(group)} x {op.name}, "
                f"{os.path.basename(op.file)}:{op.line}, bound by {op.bound}. {op.advice}".rstrip()
            )
        if missing := sorted({op.name for op in self.ops if not op.is_modelled}):
            lines.append(f"No model, so a lower bound: {', '.join(missing)}")
        return "\n".join(lines)


@contextlib.contextmanager
def estimate() -> Iterator[Estimate]:
    """Estimates a card's time for the ops and kernels that this process runs inside the block, on any device."""
    from ttnn import _native  # not above, so that the `tilework` command starts quickly

    native = _native._Estimate.begin()
    run = Estimate(native)
    try:
        yield run
    finally:
        native.end()
        run._final_ops = run.ops
