"""The sanitizer, for part of a program."""

import contextlib
import dataclasses
import json
import os
import sys
import warnings
from collections.abc import Iterator
from typing import Any


@dataclasses.dataclass(frozen=True)
class Note:
    """Another place that has to do with a finding."""

    message: str
    file: str
    line: int
    text: str


@dataclasses.dataclass(frozen=True)
class Finding:
    """One mistake, with the fields that `tilework check --json` gives it."""

    kind: str
    message: str
    file: str
    line: int
    text: str
    kernel: str
    chip: int | None
    core: tuple[int, int] | None
    program: tuple[int, int, int] | None
    count: int
    related: list[Note]
    fix: str
    seed: int

    @staticmethod
    def from_json(fields: dict[str, Any]) -> "Finding":
        converted: dict[str, Any] = dict(fields, related=[Note(**note) for note in fields["related"]])
        for name in ("core", "program"):
            converted[name] = fields[name] and tuple(fields[name])
        return Finding(**converted)


class CheckError(RuntimeError):
    """The sanitizer found something. The message is its report."""

    def __init__(self, report: str, findings: list[Finding] | None = None) -> None:
        super().__init__(report)
        self.findings = findings or []


class CheckWarning(UserWarning):
    """A finding that may do no harm, such as a kernel that seems too large for a card's processor."""


def _marking_empty_tensors() -> contextlib.AbstractContextManager[None]:
    """Only Triton's kernels read PyTorch's memory."""
    if "torch" not in sys.modules or "triton" not in sys.modules:
        return contextlib.nullcontext()
    from tilework import _unwritten

    return _unwritten.marking()


@contextlib.contextmanager
def check(suppress: str | os.PathLike[str] | None = None) -> Iterator[None]:
    """Checks what devices do inside the block, and raises `CheckError` at its end if anything is found.

    Devices may be open already; what they hold then counts as written. `suppress` is a suppression file.
    Processes that start inside the block are checked too.
    """
    from ttnn import _native  # not above, so that the `tilework` command starts quickly

    variable = _native._spool_variable
    outer_spool = os.environ.get(variable)
    os.environ[variable] = _native._begin_checking(suppress)
    answers = True
    try:
        with _marking_empty_tensors():
            yield
    except (KeyboardInterrupt, GeneratorExit):
        answers = False  # these must not be replaced, so the findings go where they would with no block
        raise
    finally:
        os.environ.pop(variable, None)
        if outer_spool is not None:
            os.environ[variable] = outer_spool
        found, report, is_complete = _native._end_checking(answers)
        parts = json.loads(found)
        for warning in parts["warnings"]:
            place = f"{warning['file']}:{warning['line']}" if warning["line"] else warning["file"]
            warnings.warn(f"{place}: {warning['message']}", CheckWarning, stacklevel=3)
        if parts["findings"] or not is_complete:
            findings = [Finding.from_json(fields) for fields in parts["findings"]]
            raise CheckError(report.decode(errors="replace").rstrip(), findings)
