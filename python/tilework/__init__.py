"""Tilework runs programs written for Tenstorrent cards on any CPU. The TT-NN API is in the `ttnn` package."""

from tilework._check import CheckError, CheckWarning, Finding, Note, check
from tilework._errors import CardRefusal, ComparisonWarning, InternalError, NotSupported
from tilework._numerics import NumericsReport, OpError, compare_numerics, numerics

__all__ = [
    "CardRefusal",
    "CheckError",
    "CheckWarning",
    "ComparisonWarning",
    "Finding",
    "InternalError",
    "NotSupported",
    "Note",
    "NumericsReport",
    "OpError",
    "check",
    "compare_numerics",
    "numerics",
]
