"""Tilework runs programs written for Tenstorrent cards on any CPU. The TT-NN API is in the `ttnn` package.

PYTEST_DONT_REWRITE: under `--gpu` this is imported before pytest, which would warn of that.
"""

from tilework._check import CheckError, CheckWarning, Finding, Note, check
from tilework._errors import CardRefusal, ComparisonWarning, InternalError, NotSupported
from tilework._estimate import Estimate, OpTime, PathStep, ProgramTime, estimate
from tilework._numerics import NumericsReport, OpError, compare_numerics, numerics

__all__ = [
    "CardRefusal",
    "CheckError",
    "CheckWarning",
    "ComparisonWarning",
    "Estimate",
    "Finding",
    "InternalError",
    "NotSupported",
    "Note",
    "NumericsReport",
    "OpError",
    "OpTime",
    "PathStep",
    "ProgramTime",
    "check",
    "compare_numerics",
    "estimate",
    "numerics",
]
