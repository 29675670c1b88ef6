"""Interleaved tensors of floats, for ops that a card takes in no other form."""

import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import ttnn
from support import ROW_MAJOR, TILE, assert_matches, values_of


def for_seeds(test):
    """A property over `draw`, a source of sizes and values."""
    few = settings(max_examples=max(settings().max_examples // 15, 1))
    return few(given(draw=st.integers(0, 999).map(Draw))(test))


class Draw:
    def __init__(self, seed):
        self.seed = seed
        self.generator = torch.Generator().manual_seed(seed)

    def __repr__(self):
        return f"Draw({self.seed})"

    def pick(self, *choices):
        return choices[torch.randint(len(choices), (), generator=self.generator)]

    def values(self, *shape, low=-1, high=1):
        """In float64, and exact in bfloat16."""
        return (torch.rand(shape, generator=self.generator) * (high - low) + low).bfloat16().double()

    def whole(self, limit, *shape):
        return torch.randint(limit, shape, generator=self.generator)

    def distinct(self, *shape):
        """Each row is the numbers below its length, in an order of its own."""
        return torch.rand(shape, generator=self.generator).argsort(-1)


def tiles(values, device, dtype=ttnn.bfloat16, memory=None):
    return ttnn.from_torch(values.detach(), dtype, layout=TILE, device=device, memory_config=memory, pad_value=0)


def rows(values, device, dtype=ttnn.bfloat16, memory=None):
    return ttnn.from_torch(values.detach(), dtype, layout=ROW_MAJOR, device=device, memory_config=memory)


def shards(kind, columns, lines, shape, first_line=0):
    cores = ttnn.CoreRange(ttnn.CoreCoord(0, first_line), ttnn.CoreCoord(columns - 1, first_line + lines - 1))
    spec = ttnn.ShardSpec(ttnn.CoreRangeSet([cores]), shape, ttnn.ShardOrientation.ROW_MAJOR)
    return ttnn.MemoryConfig(ttnn.TensorMemoryLayout[f"{kind}_SHARDED"], ttnn.BufferType.L1, spec)


def assert_near(tensors, exact, share=1e-4):
    """But for its own rounding, each is off by at most that share of its largest value."""
    if isinstance(tensors, ttnn.Tensor):
        tensors, exact = [tensors], [exact]
    for tensor, right in zip(tensors, exact, strict=True):
        right = right.detach().double().reshape(values_of(tensor).shape)
        assert_matches(tensor, right, share * right.abs().max())


def gradients(function, grad, *operands):
    leaves = [operand.clone().requires_grad_() for operand in operands]
    return torch.autograd.grad(function(*leaves), leaves, grad, allow_unused=True, materialize_grads=True)
