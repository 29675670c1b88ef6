"""References for the ops that work value by value."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch.nn import functional

from ttnn.operations.activations import get_golden_function_for_activation

Reference = Callable[..., Any]


def _of_one(function: Reference) -> Reference:
    return lambda input_tensor: function(input_tensor)


def _as_tensor_like(value: Any, like: Any) -> Any:
    return value if torch.is_tensor(value) else torch.tensor(value, dtype=torch.result_type(like, value))


def _of_two(function: Reference) -> Reference:
    return lambda input_tensor_a, input_tensor_b: function(
        input_tensor_a, _as_tensor_like(input_tensor_b, input_tensor_a)
    )


def activated(x: Any, activations: Any) -> Any:
    """After each of the activations that are not None, in turn."""
    for reference in map(get_golden_function_for_activation, activations or []):
        x = reference(x) if reference else x
    return x


def _with_activations(function: Reference) -> Reference:
    def reference(
        input_tensor_a: Any,
        input_tensor_b: Any,
        activations: Any = None,
        input_tensor_a_activations: Any = None,
        input_tensor_b_activations: Any = None,
    ) -> Any:
        a = activated(input_tensor_a, input_tensor_a_activations)
        return activated(function(a, activated(input_tensor_b, input_tensor_b_activations)), activations)

    return reference


def _gated(activation: Reference) -> Reference:
    def reference(input_tensor: Any, dim: int = -1) -> Any:
        value, gate = input_tensor.chunk(2, dim)
        return value * activation(gate)

    return reference


def _standardised(x: Any, dims: tuple[int, ...]) -> Any:
    return (x - x.mean(dims, keepdim=True)) / x.std(dims, keepdim=True, correction=0)


def _xielu(x: Any, alpha_p: float = 0.8, alpha_n: float = 0.8) -> Any:
    wide = x.double()  # the terms cancel, which bfloat16 cannot bear
    below = alpha_n * (wide.clamp(max=-1e-6).expm1() - wide)
    return (torch.where(wide > 0, alpha_p * wide * wide, below) + 0.5 * wide).to(x.dtype)


def _polyval(x: Any, coeffs: list[float]) -> Any:
    result = torch.zeros_like(x)
    for coefficient in coeffs:
        result = result * x + coefficient
    return result


def _logical_right_shift(x: Any, shift: Any) -> Any:
    return ((x.long() & 0xFFFFFFFF) >> shift).to(x.dtype)


def _loss(difference: Reference) -> Reference:
    def reference(ref_tensor: Any, pred_tensor: Any, reduction: Any = "none") -> Any:
        return difference(ref_tensor, pred_tensor, reduction=getattr(reduction, "name", reduction).lower())

    return reference


_TORCH_UNARY = """abs acos acosh asin asinh atan atanh bitwise_not ceil cos cosh deg2rad digamma erf erfc erfinv exp
    exp2 expm1 floor frac i0 isfinite isinf isnan isneginf isposinf lgamma log log10 log1p log2 logical_not neg rad2deg
    reciprocal relu rsqrt sigmoid sign signbit sin sinh sqrt square tan tanh trunc real imag angle conj"""
_FUNCTIONAL_UNARY = "hardsigmoid hardswish mish relu6 silu softsign tanhshrink"
_TORCH_BINARY = """atan2 bitwise_and bitwise_or bitwise_xor bitwise_left_shift bitwise_right_shift eq ne gt ge lt le
    fmod gcd hypot lcm ldexp logaddexp logaddexp2 logical_and logical_or logical_xor maximum minimum nextafter remainder
    xlogy"""

REFERENCES: dict[str, Reference] = {
    **{name: _of_one(getattr(torch, name)) for name in _TORCH_UNARY.split()},
    **{name: _of_one(getattr(functional, name)) for name in _FUNCTIONAL_UNARY.split()},
    **{name: _of_two(getattr(torch, name)) for name in _TORCH_BINARY.split()},
    **{
        f"{name}z": _of_one(lambda x, name=name: getattr(torch, name)(x, 0))
        for name in ("eq", "ne", "gt", "ge", "lt", "le")
    },
    "add": _with_activations(torch.add),
    "subtract": _with_activations(torch.sub),
    "multiply": _with_activations(torch.mul),
    "rsub": _with_activations(torch.rsub),
    "squared_difference": _with_activations(lambda a, b: (a - b).square()),
    # Upstream's references for these three leave their first operand as it was.
    "add_": _with_activations(torch.add),
    "subtract_": _with_activations(torch.sub),
    "multiply_": _with_activations(torch.mul),
    "divide": lambda a, b, rounding_mode=None: torch.div(a, b, rounding_mode=rounding_mode),
    "div": lambda a, b, rounding_mode=None: torch.div(a, b, rounding_mode=rounding_mode),
    "rdiv": lambda x, value, rounding_mode=None: torch.div(torch.full_like(x, value), x, rounding_mode=rounding_mode),
    "div_no_nan": _of_two(lambda a, b: torch.where(b == 0, 0, a / b)),
    "floor_div": _of_two(torch.floor_divide),
    "pow": lambda x, exponent: torch.pow(x, exponent),
    "rpow": lambda x, dim: torch.pow(dim, x),
    "addalpha": lambda a, b, alpha=1: a + alpha * b,
    "subalpha": lambda a, b, alpha=1: a - alpha * b,
    "gelu": lambda input_tensor, *, variant=None: functional.gelu(
        input_tensor, approximate="tanh" if variant is not None and variant.name == "Tanh" else "none"
    ),
    "bias_gelu": lambda a, b: functional.gelu(a + b),
    "isclose": lambda a, b, rtol=1e-5, atol=1e-8, equal_nan=False: torch.isclose(a, b, rtol, atol, equal_nan),
    "outer": lambda a, b: a.unsqueeze(-1) * b.unsqueeze(-2),
    "polyval": _polyval,
    "prelu": lambda x, weight: functional.prelu(x, torch.as_tensor(weight, dtype=x.dtype).flatten()),
    "logical_left_shift": _of_two(torch.bitwise_left_shift),
    "logical_right_shift": _logical_right_shift,
    "cbrt": _of_one(lambda x: x.sign() * x.abs().pow(1 / 3)),
    "i1": _of_one(torch.special.i1),
    "identity": _of_one(torch.clone),
    "log_sigmoid": _of_one(functional.logsigmoid),
    "sigmoid_accurate": _of_one(torch.sigmoid),
    "swish": _of_one(functional.silu),
    "hardmish": _of_one(lambda x: x * (x / 2 + 1).clamp(0, 1)),
    "multigammaln": _of_one(lambda x: sum(torch.lgamma(x - i / 2) for i in range(4)) + 3 * math.log(math.pi)),
    "normalize_global": _of_one(lambda x: _standardised(x, tuple(range(x.dim())))),
    "normalize_hw": _of_one(lambda x: _standardised(x, (-2, -1))),
    "celu": lambda x, alpha=1.0: functional.celu(x, alpha),
    "elu": lambda x, alpha=1.0: functional.elu(x, alpha),
    "selu": lambda x, scale=1.0507009873554805, alpha=1.6732632423543772: scale * functional.elu(x, alpha),
    "xielu": _xielu,
    "clamp": lambda x, min=None, max=None: torch.clamp(x, min, max),
    "clip": lambda x, min=None, max=None: torch.clamp(x, min, max),
    "fill": lambda x, fill_value: torch.full_like(x, fill_value),
    "hardshrink": lambda x, lambd=0.5: functional.hardshrink(x, lambd),
    "softshrink": lambda x, lambd=0.5: functional.softshrink(x, lambd),
    "hardtanh": lambda x, min_val=-1.0, max_val=1.0: x.clamp(min_val, max_val),
    "heaviside": lambda x, value: torch.heaviside(x, torch.as_tensor(value, dtype=x.dtype)),
    "leaky_relu": lambda x, negative_slope=0.01: functional.leaky_relu(x, negative_slope),
    "logit": lambda x, eps=None: torch.logit(x, None if eps is None else min(eps, 1 - eps)),
    "polygamma": lambda x, k: torch.polygamma(k, x),
    "relu_max": lambda x, upper_limit: x.clamp(max=upper_limit).relu(),
    "relu_min": lambda x, lower_limit: x.clamp(min=lower_limit),
    "round": lambda x, decimals=None: torch.round(x, decimals=decimals or 0),
    "softcap": lambda x, beta: beta * torch.tanh(x / beta),
    "softplus": lambda x, beta=1.0, threshold=20.0: functional.softplus(x, beta, threshold),
    "threshold": lambda x, threshold, value: functional.threshold(x, threshold, value),
    "tril": lambda x, diagonal=0: x.tril(diagonal),
    "triu": lambda x, diagonal=0: x.triu(diagonal),
    "glu": _gated(torch.sigmoid),
    "geglu": _gated(functional.gelu),
    "reglu": _gated(torch.relu),
    "swiglu": _gated(functional.silu),
    "addcdiv": lambda a, b, c, value=1: torch.addcdiv(a, b, c, value=value),
    "addcmul": lambda a, b, c, value=1: torch.addcmul(a, b, c, value=value),
    "lerp": lambda input, end, weight: torch.lerp(input, end, weight),
    "mac": lambda a, b, c: a * b + c,
    "snake_beta": lambda x, alpha, beta: x + (alpha * x).sin().square() / beta,
    "where": lambda predicate, true_value, false_value: torch.where(predicate != 0, true_value, false_value),
    "situ_glu": lambda gate, up, beta1, beta2: (
        beta1 * (gate / beta1).tanh() * gate.sigmoid() * beta2 * (up / beta2).tanh()
    ),
    "alt_complex_rotate90": _of_one(lambda x: torch.stack([-x[..., 1::2], x[..., ::2]], -1).flatten(-2)),
    "is_real": _of_one(lambda z: z.imag == 0),
    "is_imag": _of_one(lambda z: z.real == 0),
    "polar": _of_one(lambda z: torch.polar(z.real, z.imag)),
    "bcast": lambda a, b, math_op, dim: {"ADD": torch.add, "SUB": torch.sub, "MUL": torch.mul}[math_op.name](a, b),
    "l1_loss": _loss(functional.l1_loss),
    "mse_loss": _loss(functional.mse_loss),
}
