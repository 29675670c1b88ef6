"""Helpers that upstream's older models use."""

from tt_lib import fused_ops as fused_ops
from ttnn._ttnn.deprecated import operations as operations  # type: ignore[import-untyped]
