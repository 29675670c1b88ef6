"""Element-wise routines over every bfloat16 value, on each SIMD target, and by each route through memory."""

import numpy as np
import pytest
import torch
from support import FP32_STEP, assert_matches, assert_moved, tiled, values_of

import ttnn
from ttnn import _native

EVERY = torch.arange(-(2**15), 2**15).short().view(torch.bfloat16).reshape(256, 256)
# Results near the denormals may be flushed.
TINY = 1e-35

AS_IN_TORCH = "acos acosh asin asinh atan atanh cos cosh erfinv exp2 expm1 log log10 log1p log2 sin sinh tan"
# The reference, and the inputs on which it is sound.
UNARY = {
    **{name: (getattr(torch, name), None) for name in AS_IN_TORCH.split()},
    "cbrt": (lambda x: x.sign() * x.abs() ** (1 / 3) + x.where(x.isnan(), 0), None),
    "digamma": (torch.digamma, None),
    "i0": (torch.i0, lambda x: x.abs() < 700),
    "i1": (torch.special.i1, lambda x: x.abs() < 700),
    "lgamma": (torch.lgamma, None),
    "logit": (torch.logit, None),
    "tanhshrink": (lambda x: torch.where(x.abs() < 1e-3, x**3 / 3 - 2 * x**5 / 15, x - x.tanh()), None),
}
BINARY = {
    **{name: getattr(torch, name) for name in ("atan2", "fmod", "hypot", "logaddexp", "pow", "xlogy")},
    "ldexp": lambda a, b: a * 2**b,
}


@pytest.fixture(params=_native._simd_targets())
def each_target(request):
    _native._use_simd_target(request.param)
    yield
    _native._use_simd_target(_native._simd_targets()[0])


def assert_float32_of(tensor, exact, steps, floor=TINY):
    exact = exact.where(exact.float().isfinite(), exact.float().double())
    assert_matches(tensor, exact, steps * FP32_STEP * exact.abs() + floor)


def shuffled(values):
    order = torch.randperm(values.numel(), generator=torch.Generator().manual_seed(0))
    return values.flatten()[order].view_as(values)


@pytest.mark.usefixtures("each_target")
@pytest.mark.parametrize("name", UNARY)
def test_unary_routines(device, name):
    reference, is_sound = UNARY[name]
    x = EVERY.double() if is_sound is None else EVERY.double().where(is_sound(EVERY), 0)
    assert_float32_of(
        getattr(ttnn, name)(tiled(x, device, ttnn.float32)), reference(x), 4, 1e-11 * ("gamma" in name) + TINY
    )


@pytest.mark.usefixtures("each_target")
@pytest.mark.parametrize("order", [2, 5, 11])
def test_polygamma(device, order):
    x = torch.logspace(-2, 6, 4096).float().double().view(64, 64)
    assert_float32_of(ttnn.polygamma(tiled(x, device, ttnn.float32), order), torch.polygamma(order, x), 2)


@pytest.mark.usefixtures("each_target")
@pytest.mark.parametrize("name", BINARY)
@pytest.mark.filterwarnings("ignore:invalid value")
def test_binary_routines(device, name):
    a, b = EVERY.double(), shuffled(EVERY).double()
    b[::2] = torch.linspace(-8, 7.9375, 256)
    exact = BINARY[name](a, b)
    if name == "fmod":  # PyTorch's vector form gives NaN for large quotients
        exact = torch.from_numpy(np.fmod(a.numpy(), b.numpy()))
    assert_float32_of(
        getattr(ttnn, name)(*(tiled(x, device, ttnn.float32) for x in (a, b))),
        exact,
        2,
        1e-10 * (name == "logaddexp") + TINY,
    )


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32])
def test_nextafter_steps_through_zero_powers_of_two_and_infinity(device, dtype):
    a, b = EVERY.to(dtype), shuffled(EVERY).to(dtype)
    tensors = (ttnn.from_torch(x, layout=ttnn.TILE_LAYOUT, device=device) for x in (a, b))
    assert_moved(ttnn.nextafter(*tensors), torch.nextafter(a, b).double())


CALLS = {
    **{name: getattr(ttnn, name) for name in ("abs", "exp", "gelu", "log", "reciprocal", "sigmoid", "tanh")},
    "a number": lambda x: x * 0.3,
    "a power": lambda x: ttnn.pow(x, 3),
    "two tensors": lambda x: ttnn.divide(x, ttnn.exp(x)),
    "a product": lambda x: x * ttnn.exp(x),
    "a sum, rectified": lambda x: ttnn.add(x, ttnn.sin(x), activations=[ttnn.UnaryOpType.RELU]),
    "a chain": lambda x: ttnn.unary_chain(x, [ttnn.UnaryOpType.NEG, ttnn.UnaryOpType.EXP]),
}


@pytest.mark.usefixtures("each_target")
@pytest.mark.parametrize("name", CALLS)
def test_dense_tiles_give_the_bits_of_sparse_ones(device, name):
    """Dense tensors are worked on where they lie, and those that are mostly padding a block at a time."""
    dense, sparse = (
        values_of(CALLS[name](tiled(shuffled(EVERY).view(shape), device))) for shape in ((256, 256), (32, 8, 256))
    )
    torch.testing.assert_close(dense.flatten(), sparse.flatten(), rtol=0, atol=0, equal_nan=True)
