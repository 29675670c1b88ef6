"""Upstream's `moreh_*` ops, under their short names."""

import ttnn
from ttnn import _native
from ttnn._names import missing

SoftmaxBackwardOp = _native._SoftmaxOp
SoftmaxOp = SoftmaxOpParallelizationStrategy = SoftmaxBackwardOpParallelizationStrategy = _native._SoftmaxStrategy


def __getattr__(name: str) -> object:
    if (op := vars(ttnn).get("moreh_abs_pow" if name == "abs" else f"moreh_{name}")) is None:
        raise missing(__name__, name)
    return op
