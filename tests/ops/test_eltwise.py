import math
import re
from functools import partial

import pytest
import torch
import torch.nn.functional as F
from hypothesis import given, settings
from hypothesis import strategies as st
from support import (
    BLOCK_BITS,
    DTYPES,
    FLOATS,
    FP32_STEP,
    INTEGER_RANGES,
    INTEGERS,
    ROW_MAJOR,
    TILE,
    assert_matches,
    assert_moved,
    draw_partner_shape,
    shapes,
    tiled,
)
from support.operands import draw_operand, placed

import ttnn

FEW = settings(max_examples=max(settings().max_examples // 6, 1))

SAME_IN_TORCH = """abs acos acosh asin asinh atan atanh ceil cos cosh erf erfc exp exp2 expm1 floor frac isfinite isinf
    isnan isneginf isposinf log log10 log1p log2 logical_not neg reciprocal relu round rsqrt sigmoid sign sin sinh sqrt
    square tan tanh trunc"""
SAME_IN_FUNCTIONAL = "celu elu gelu hardsigmoid hardswish hardtanh mish relu6 silu softplus softsign"

# The reference, and the arguments after the tensor.
UNARY = {
    **{name: (getattr(torch, name), ()) for name in SAME_IN_TORCH.split()},
    **{name: (getattr(F, name), ()) for name in SAME_IN_FUNCTIONAL.split()},
    "cbrt": (lambda x: x.sign() * x.abs() ** (1 / 3), ()),
    "eqz": (lambda x: x == 0, ()),
    "nez": (lambda x: x != 0, ()),
    "gez": (lambda x: x >= 0, ()),
    "gtz": (lambda x: x > 0, ()),
    "lez": (lambda x: x <= 0, ()),
    "ltz": (lambda x: x < 0, ()),
    "identity": (torch.clone, ()),
    "log_sigmoid": (F.logsigmoid, ()),
    "swish": (F.silu, ()),
    "heaviside": (lambda x, value: torch.heaviside(x, x.new_tensor(value)), (0.5,)),
    "leaky_relu": (F.leaky_relu, (0.125,)),
    "relu_max": (lambda x, limit: x.clamp(0, limit), (1.5,)),
    "relu_min": (torch.clamp_min, (1.5,)),
    "threshold": (F.threshold, (0.5, 3.0)),
    "clamp": (torch.clamp, (-1.0, 2.0)),
}
# The rows of the formula table, whose routines are scalar and share one loop.
FORMULAS = {
    **{
        name: (getattr(torch, name), ())
        for name in ("deg2rad", "rad2deg", "digamma", "erfinv", "i0", "lgamma", "signbit", "logit")
    },
    **{name: (getattr(F, name), ()) for name in ("hardshrink", "softshrink", "selu", "tanhshrink")},
    "alt_complex_rotate90": (lambda x: torch.stack([-x[..., 1::2], x[..., ::2]], -1).flatten(-2), ()),
    "fill": (torch.full_like, (2.5,)),
    "hardmish": (lambda x: x * (x + 2).clamp(0, 2) / 2, ()),
    "i1": (torch.special.i1, ()),
    "multigammaln": (lambda x: torch.mvlgamma(x, 4), ()),
    "polygamma": (lambda x, k: torch.polygamma(k, x), (3,)),
    "rpow": (lambda x, base: base**x, (1.5,)),
    "sigmoid_accurate": (torch.sigmoid, ()),
    "xielu": (lambda x: x / 2 + 0.8 * torch.where(x > 0, x * x, x.clamp(max=-1e-6).expm1() - x), ()),
}
FORMULA_DOMAINS = {"erfinv": (-1, 1), "logit": (0, 1), "multigammaln": (1.6, 30), "polygamma": (0.1, 30)}
# Where these leave the positive numbers they give NaN or infinity, which a block float cannot keep apart from its row.
POSITIVE_DOMAIN = {"log", "log10", "log2", "log1p", "sqrt", "rsqrt", "reciprocal", "acos", "acosh", "asin", "atanh"}

BINARY = {
    **{
        name: getattr(torch, name)
        for name in """add subtract multiply divide atan2 eq ne ge gt le lt fmod remainder hypot maximum minimum
            logical_and logical_or logical_xor""".split()  # noqa: SIM905
    },
    "rsub": lambda a, b: b - a,
    "squared_difference": lambda a, b: (a - b) ** 2,
    "floor_div": torch.floor_divide,
    "pow": torch.pow,
}
BINARY_FORMULAS = {
    **{name: getattr(torch, name) for name in ("logaddexp", "logaddexp2", "xlogy")},
    "bias_gelu": lambda a, b: (a + b) * torch.special.ndtr(a + b),
    "div_no_nan": lambda a, b: torch.where(b == 0, 0, a / b),
    "ldexp": lambda a, b: a * 2**b,
}
DIVIDES = {"divide", "fmod", "remainder", "floor_div", "pow"}
MIXES_FLOATS = BINARY.keys() - {"atan2", "hypot", "fmod", "remainder", "maximum", "minimum", "pow"}
INTEGER_BINARY = {
    **{name: BINARY[name] for name in BINARY.keys() - {"atan2", "hypot", "divide", "pow"}},
    **{
        f"bitwise_{name}": getattr(torch, f"bitwise_{name}")
        for name in ("and", "or", "xor", "left_shift", "right_shift")
    },
    "gcd": torch.gcd,
    "lcm": lambda a, b: a.abs() // torch.gcd(a, b).clamp(min=1) * b.abs(),
    "logical_left_shift": torch.bitwise_left_shift,
    "logical_right_shift": lambda a, b: (a & 0xFFFFFFFF) >> b,
}

# How many of int32, uint32, uint16 and uint8 a card takes, where that is not three.
INTEGER_REACH = {
    **dict.fromkeys(("abs", "relu", "relu6", "eq", "ne", "lt", "le", "gt", "ge"), 4),
    **dict.fromkeys(("bitwise_not", "logical_right_shift", "maximum", "minimum", "remainder"), 2),
    **dict.fromkeys(("neg", "gtz", "fmod", "floor_div", "gcd", "lcm"), 1),
}


def wrapped(exact, dtype):
    least, most = INTEGER_RANGES[dtype]
    return ((exact.long() - least) % (most - least + 1) + least).double()


def test_every_row_of_the_table_has_a_reference():
    row = re.compile("For each (element x:|pair of elements)")
    documented = {name for name in dir(ttnn) if row.search(getattr(ttnn, name).__doc__ or "")}
    assert (
        documented - {"sub", "mul", "div", "bitwise_not", "softcap"}
        == UNARY.keys() - {"clamp"} | FORMULAS.keys() | BINARY.keys() | BINARY_FORMULAS.keys() | INTEGER_BINARY.keys()
    )


@pytest.mark.parametrize("name", UNARY)
@FEW
@given(data=st.data())
def test_unary(device, name, data):
    reference, arguments = UNARY[name]
    dtypes = [dtype for dtype in FLOATS if name not in POSITIVE_DOMAIN or dtype not in BLOCK_BITS]
    tensor, x = draw_operand(data, device, dtypes=dtypes, is_alone=True)
    result = getattr(ttnn, name)(tensor, *arguments)
    exact = reference(x, *arguments).double()
    assert (result.dtype, result.layout, result.memory_config()) == (
        tensor.dtype,
        tensor.layout,
        tensor.memory_config(),
    )
    assert_matches(result, exact, 16 * FP32_STEP * exact.abs() + 1e-7 * FP32_STEP + (name in ("sin", "cos")) * 1e-9)


@pytest.mark.parametrize("name", FORMULAS)
@FEW
@given(data=st.data())
def test_unary_formula(device, name, data):
    reference, arguments = FORMULAS[name]
    low, high = FORMULA_DOMAINS.get(name, (-4, 4))
    shape = data.draw(shapes())
    shape = [*shape[:-1], 2 * data.draw(st.integers(1, 40))] if name == "alt_complex_rotate90" else shape
    has_poles = name in FORMULA_DOMAINS or "gamma" in name
    tensor, x = draw_operand(data, device, shape, FLOATS[:2] if has_poles else FLOATS, low=low, high=high)
    exact = reference(x, *arguments).double()
    result = getattr(ttnn, name)(tensor, *arguments)
    assert (result.dtype, result.layout) == (tensor.dtype, tensor.layout)
    assert_matches(result, exact, 4 * FP32_STEP * exact.abs() + (1e-7 if name == "xielu" else 1e-9))


@pytest.mark.parametrize("name", BINARY_FORMULAS)
@FEW
@given(data=st.data())
def test_binary_formula(device, name, data):
    left, a = draw_operand(data, device, dtypes=FLOATS[:2] if name == "xlogy" else FLOATS)
    right, b = draw_operand(data, device, draw_partner_shape(data, list(a.shape)), [left.dtype])
    exact = BINARY_FORMULAS[name](a, b)
    assert_matches(getattr(ttnn, name)(left, right, **placed(left, right)), exact, FP32_STEP * exact.abs() + 1e-12)
    in_place = getattr(ttnn, f"{name}_", None) if left.layout == TILE else None
    result = (in_place or getattr(ttnn, name))(left, 1.5)
    exact = BINARY_FORMULAS[name](a, a.new_tensor(1.5))
    assert_matches(left if in_place else result, exact, FP32_STEP * exact.abs() + 1e-12)


@pytest.mark.parametrize("name", ["abs", "neg", "relu", "relu6", "square", "eqz", "gtz", "bitwise_not"])
@FEW
@given(data=st.data())
def test_unary_on_integers_wraps(device, name, data):
    tensor, x = draw_operand(data, device, dtypes=INTEGERS[: INTEGER_REACH.get(name, 3)], is_alone=True)
    reference = torch.bitwise_not if name == "bitwise_not" else UNARY[name][0]
    assert_moved(getattr(ttnn, name)(tensor), wrapped(reference(x.long()), tensor.dtype))


@pytest.mark.parametrize("name", BINARY)
@FEW
@given(data=st.data())
def test_binary_broadcasts(device, name, data):
    shape = data.draw(shapes(max_rank=6))
    domain = {"low": 1, "high": 4} if name in DIVIDES else {}
    domain["layouts"] = [TILE] if name == "floor_div" else [TILE, ROW_MAJOR]
    left, a = draw_operand(data, device, draw_partner_shape(data, shape), FLOATS, **domain)
    dtypes = FLOATS if name in MIXES_FLOATS else [left.dtype]
    right, b = draw_operand(data, device, draw_partner_shape(data, shape), dtypes, **domain)
    result = getattr(ttnn, name)(left, right, **placed(left, right))
    exact = BINARY[name](a, b).double()
    assert result.dtype == left.dtype
    assert (result.layout == TILE) == (TILE in (left.layout, right.layout))
    assert_matches(result, exact, 2 * FP32_STEP * exact.abs())


@pytest.mark.parametrize("name", sorted(INTEGER_BINARY))
@FEW
@given(data=st.data())
def test_binary_on_integers_is_exact(device, name, data):
    left, a = draw_operand(data, device, dtypes=INTEGERS[: INTEGER_REACH.get(name, 3)])
    domain = {"low": 1, "high": 31} if name in DIVIDES or "shift" in name else {}
    right, b = draw_operand(data, device, draw_partner_shape(data, list(a.shape)), [left.dtype], **domain)
    op = partial(ttnn.div, rounding_mode="floor") if name == "floor_div" else getattr(ttnn, name)
    assert_moved(op(left, right, **placed(left, right)), wrapped(INTEGER_BINARY[name](a.long(), b.long()), left.dtype))


@given(data=st.data())
def test_operators_take_numbers_on_either_side(device, data):
    tensor, x = draw_operand(data, device, dtypes=FLOATS, low=1, high=4)
    formula = data.draw(st.sampled_from("x+2 2+x x-2.5 2.5-x x*-3 3*x x/4 4/x x<2 2<x x==2".split()))  # noqa: SIM905
    exact = eval(formula, {"x": x}).double()
    assert_matches(eval(formula, {"x": tensor}), exact, 2 * FP32_STEP * exact.abs())
    for result, power in ((ttnn.pow(tensor, 2), x**2), (ttnn.pow(tensor, 0.5), x**0.5), (ttnn.pow(2.0, tensor), 2**x)):
        assert_matches(result, power, 2 * FP32_STEP * power)


@given(data=st.data())
def test_where(device, data):
    shape = data.draw(shapes(max_rank=6))

    def draw(dtypes, **domain):
        return draw_operand(data, device, draw_partner_shape(data, shape), dtypes, [TILE], **domain)

    condition, c = draw([ttnn.int32, ttnn.uint16], low=0, high=1)
    yes, a = draw(DTYPES)
    no, b = draw([yes.dtype])
    assert_moved(ttnn.where(condition, yes, no, **placed(condition, yes, no)), torch.where(c != 0, a, b))
    if yes.dtype in FLOATS + INTEGERS[:2]:
        assert_moved(ttnn.where(yes, 3, no, **placed(yes, no)), torch.where(a != 0, 3, b))
        assert_moved(ttnn.where(yes, 1, 0), (a != 0).double())


@given(data=st.data(), diagonal=st.integers(-40, 40))
def test_triangles(device, data, diagonal):
    tensor, x = draw_operand(data, device, data.draw(shapes(min_rank=2)), FLOATS + INTEGERS[:2], [TILE])
    assert_moved(ttnn.tril(tensor, diagonal=diagonal), x.tril(diagonal))
    assert_moved(ttnn.triu(tensor, diagonal=diagonal), x.triu(diagonal))


def test_activations_and_outputs(device):
    a, b = tiled([[-1.0, 4.0]], device), tiled([[9.0, 16.0]], device)
    fused = ttnn.add(
        a,
        b,
        dtype=ttnn.float32,
        input_tensor_a_activations=[ttnn.UnaryOpType.RELU],
        input_tensor_b_activations=[ttnn.UnaryWithParam(ttnn.UnaryOpType.SQRT)],
        activations=[ttnn.UnaryWithParam(ttnn.UnaryOpType.RELU_MAX, 7.0)],
    )
    assert (fused.dtype, fused.to_list()) == (ttnn.float32, [[3, 7]])
    assert ttnn.unary_chain(b, [ttnn.UnaryOpType.SQRT, ttnn.UnaryOpType.NEG]).to_list() == [[-3, -4]]
    ttnn.multiply_(a, b)
    ttnn.neg(a, output_tensor=b)
    assert (a.to_list(), b.to_list()) == ([[-9, 64]], [[9, -64]])


@pytest.mark.parametrize("name", ["add", "subtract", "multiply"])
@pytest.mark.parametrize("other", [(2, 70, 1100), (70, 1100), (2, 1, 1100), (1100,)])
def test_large_bfloat16_arithmetic_rounds_every_bit_pattern_once(device, name, other):
    generator = torch.Generator().manual_seed(0)
    x, y = (
        torch.randint(-(2**15), 2**15, shape, generator=generator).short().view(torch.bfloat16)
        for shape in ((2, 70, 1100), other)
    )
    x[..., ::2], y[..., ::2] = (torch.randn(one[..., ::2].shape, generator=generator) for one in (x, y))
    a, b = (ttnn.from_torch(one, layout=ttnn.TILE_LAYOUT, device=device) for one in (x, y))
    expected = getattr(torch, name)(x.float(), y.float()).bfloat16()
    for result in (getattr(ttnn, name)(a, b), getattr(ttnn, name)(a, b, output_tensor=a)):
        torch.testing.assert_close(ttnn.to_torch(result), expected, rtol=0, atol=0, equal_nan=True)


def test_variants_that_change_a_result(device):
    x = torch.linspace(-3, 3, 40).double().float().double()
    tensor = tiled(x, device, ttnn.float32)
    assert_matches(ttnn.gelu(tensor, variant=ttnn.GeluVariant.Tanh), F.gelu(x, approximate="tanh"), 1e-6)
    assert_matches(ttnn.round(tensor, decimals=1), x.round(decimals=1))
    assert_matches(ttnn.softplus(tensor, beta=2, threshold=1), F.softplus(x, 2, 1), 1e-6)
    assert_matches(ttnn.clamp(tensor, max=ttnn.neg(tensor)), x.clamp(max=-x))
    for mode in ("floor", "trunc"):
        assert_matches(ttnn.div(tensor, 0.75, rounding_mode=mode), torch.div(x, 0.75, rounding_mode=mode))


def test_integers_divide_to_floats_and_keep_large_scalars(device):
    tensor = tiled([7, -7], device, ttnn.int32)
    assert ((tensor / 2).dtype, (tensor / 2).to_list()) == (ttnn.float32, [3.5, -3.5])
    assert (tensor + (2**30 + 1)).to_list() == [2**30 + 8, 2**30 - 6]
    assert ttnn.pow(tensor, 3).to_list() == [343, -343]


def test_special_values_and_rounded_comparands(device):
    tensor = tiled([math.nan, math.inf, 0.1], device)
    assert (tensor == 0.1).to_list() == [0, 0, 1]
    assert str(ttnn.maximum(tensor, 1.0).to_list()) == "[nan, inf, 1.0]"
