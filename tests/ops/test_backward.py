"""The `_bw` ops, against PyTorch's gradients in float64."""

import pytest
import torch
import torch.nn.functional as F
from support.floats import assert_near, for_seeds, gradients, rows, tiles

import ttnn

ANY, UNIT, POSITIVE, LARGE = (-4.1, 4.1), (0.05, 0.9), (0.3, 4), (2, 6)
AS_IN_TORCH = {
    ANY: "abs asinh atan ceil cos cosh deg2rad erf erfc exp exp2 expm1 floor frac i0 neg rad2deg round sigmoid sign sin"
    " sinh square tanh trunc",
    UNIT: "acos asin atanh erfinv logit tan",
    POSITIVE: "digamma lgamma log log10 log1p log2 reciprocal rsqrt sqrt",
    LARGE: "acosh",
}
ACTIVATIONS = "gelu hardsigmoid hardswish relu relu6 selu silu softsign tanhshrink"

# By the op's name: the range of its operands, the function, and the arguments after the tensors.
UNARY = {
    **{name: (span, getattr(torch, name)) for span, names in AS_IN_TORCH.items() for name in names.split()},
    **{name: (ANY, getattr(F, name)) for name in ACTIVATIONS.split()},
    "assign": (ANY, torch.clone),
    "celu": (ANY, lambda x: F.celu(x, 0.5), {"alpha": 0.5}),
    "clamp": (ANY, lambda x: x.clamp(-1.01, 2.01), {"min": -1.01, "max": 2.01}),
    "clip": (ANY, lambda x: x.clamp(max=2.01), {"max": 2.01}),
    "div_no_nan": (ANY, lambda x: x / 4, {"scalar": 4.0}),
    "elu": (ANY, lambda x: F.elu(x, 0.5), {"alpha": 0.5}),
    "fill": (ANY, lambda x: x * 0),
    "fill_zero": (ANY, lambda x: x * 0),
    "hardshrink": (ANY, lambda x: F.hardshrink(x, 1.01), {"lambd": 1.01}),
    "hardtanh": (ANY, lambda x: F.hardtanh(x, -2.01, 1.01), {"min": -2.01, "max": 1.01}),
    "leaky_relu": (ANY, lambda x: F.leaky_relu(x, 0.25), {"negative_slope": 0.25}),
    "log_sigmoid": (ANY, F.logsigmoid),
    "logiteps": (UNIT, lambda x: torch.logit(x, 0.2), {"eps": 0.2}),
    "multigammaln": (LARGE, lambda x: torch.special.multigammaln(x, 4)),
    "polygamma": (POSITIVE, lambda x: torch.polygamma(2, x), {"n": 2}),
    "pow": (POSITIVE, lambda x: x**2.5, {"exponent": 2.5}),
    "rdiv": (POSITIVE, lambda x: 3 / x, {"scalar": 3.0}),
    "rpow": (ANY, lambda x: 1.5**x, {"exponent": 1.5}),
    "softplus": (ANY, lambda x: F.softplus(x, 2, 5.01), {"beta": 2.0, "threshold": 5.01}),
    "softshrink": (ANY, lambda x: F.softshrink(x, 1.01), {"lambd": 1.01}),
    "threshold": (ANY, lambda x: F.threshold(x, 0.51, 2), {"min": 0.51, "max": 2.0}),
}
BINARY = {
    **{
        name: (ANY, getattr(torch, name))
        for name in ["add", "atan2", "hypot", "logaddexp", "logaddexp2", "mul", "rsub", "sub"]
    },
    **{name: (POSITIVE, getattr(torch, name)) for name in ["div", "fmod", "remainder", "xlogy"]},
    "addalpha": (ANY, lambda a, b: a + b / 2, {"alpha": 0.5}),
    "bias_gelu": (ANY, lambda a, b: F.gelu(a + b)),
    "ldexp": (ANY, lambda a, b: a * 2**b),
    "max": (ANY, torch.maximum),
    "min": (ANY, torch.minimum),
    "squared_difference": (ANY, lambda a, b: (a - b) ** 2),
    "subalpha": (ANY, lambda a, b: a - b / 2, {"alpha": 0.5}),
}
TERNARY = {
    "addcdiv": (POSITIVE, lambda a, b, c: a + b / c / 2, {"alpha": 0.5}),
    "addcmul": (ANY, lambda a, b, c: a + b * c / 2, {"alpha": 0.5}),
    "lerp": (ANY, torch.lerp),
}
CASES = [(name, count) for count, table in enumerate((UNARY, BINARY, TERNARY), 1) for name in table]


@pytest.mark.parametrize(("name", "count"), CASES)
@for_seeds
def test_element_wise(device, name, count, draw):
    (low, high), function, *keywords = (UNARY, BINARY, TERNARY)[count - 1][name]
    shape, dtype = (2, draw.pick(1, 33), draw.pick(5, 64)), draw.pick(ttnn.bfloat16, ttnn.float32)
    grad, operands = draw.values(*shape), [draw.values(*shape, low=low, high=high) for _ in range(count)]
    operands[0][operands[0].abs() == 3] = 2.5  # a corner of the hard functions
    found = getattr(ttnn, f"{name}_bw")(*[tiles(x, device, dtype) for x in (grad, *operands)], **dict(*keywords))
    assert_near(found, gradients(function, grad, *operands), 1e-5)


@for_seeds
def test_a_choice_and_a_broadcast_product(device, draw):
    grad, a, b, row = (
        draw.values(1, 2, 33, 40),
        draw.values(1, 2, 33, 40),
        draw.values(1, 2, 33, 40),
        draw.values(1, 1, 1, 40),
    )
    found = ttnn.where_bw(*[tiles(x, device) for x in (grad, (a > 0).double(), a, b)])
    assert_near(found, [grad * (a > 0), grad * (a <= 0)])
    assert_near(ttnn.mul_bw(*[tiles(x, device) for x in (grad, a, row)]), gradients(torch.mul, grad, a, row))
    assert ttnn.mul_bw(*[tiles(x, device) for x in (grad, a, b)], are_required_outputs=[False, True])[0] is None


@for_seeds
def test_ops_that_move_or_reduce(device, draw):
    a, b, grad = draw.values(1, 2, 32, 32), draw.values(1, 3, 32, 32), draw.values(1, 5, 32, 32)
    assert_near(ttnn.concat_bw(*[tiles(x, device) for x in (grad, a, b)], 1), grad.split([2, 3], 1))
    copies = draw.values(3, 2, 32, 32)
    assert_near(ttnn.repeat_bw(tiles(copies, device), tiles(a, device), ttnn.Shape([3, 1, 1, 1])), [copies.sum(0)])
    factors, each = draw.values(1, 3, 32, 32, low=0.5, high=2), draw.values(1, 1, 32, 32)
    found = ttnn.prod_bw(tiles(each, device), tiles(factors, device), dim=1)
    assert_near(found, gradients(lambda x: x.prod(1, True), each, factors))
    ids, table, slopes = draw.whole(64, 2, 32), draw.values(64, 32), draw.values(1, 1, 64, 32)
    found = ttnn.embedding_bw(rows(ids, device, ttnn.uint32), rows(table, device), tiles(slopes, device))
    assert_near(found, gradients(lambda w: w[ids], slopes.view(2, 32, 32), table)[0])


COMPLEX = {
    "abs": torch.abs,
    "angle": torch.angle,
    "conj": torch.conj_physical,
    "imag": torch.imag,
    "polar": lambda z: torch.polar(z.real, z.imag),
    "real": torch.real,
    "reciprocal": torch.reciprocal,
}


@pytest.mark.parametrize("name", COMPLEX)
@for_seeds
def test_complex(device, name, draw):
    def on_device(z):
        return ttnn.complex_tensor(tiles(z.real, device), tiles(z.imag, device)) if z.is_complex() else tiles(z, device)

    z, grad = (torch.complex(draw.values(32, 32, low=0.5, high=2), draw.values(32, 32)) for _ in range(2))
    grad = grad if COMPLEX[name](z).is_complex() else grad.real
    (found,) = getattr(ttnn, f"{name}_bw")(on_device(grad), on_device(z), memory_config=ttnn.DRAM_MEMORY_CONFIG)
    (exact,) = gradients(COMPLEX[name], grad, z)
    assert_near([found.real, found.imag], [exact.real, exact.imag])
