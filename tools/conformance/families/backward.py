"""The `_bw` ops."""

from typing import Any

from tools.conformance.draw import DRAM, L1, Draw, Json, call, config, make, tensor

UNARY = """
abs acos acosh asin asinh assign atan atanh ceil celu cos cosh deg2rad digamma elu erf erfc erfinv exp exp2 expm1 fill
fill_zero floor frac gelu hardshrink hardsigmoid hardswish hardtanh i0 leaky_relu lgamma log log10 log1p log2
log_sigmoid logit logiteps multigammaln neg rad2deg reciprocal relu relu6 round rsqrt selu sigmoid sign silu sin sinh
softplus softshrink softsign sqrt square tan tanh tanhshrink trunc"""
BINARY = """add addalpha assign atan2 bias_gelu div fmod hypot ldexp logaddexp logaddexp2 max min mul remainder rsub
squared_difference sub subalpha xlogy"""
WITH_A_NUMBER = "add bias_gelu div div_no_nan fmod mul pow rdiv remainder rpow sub"


def generate(draw: Draw) -> Json:
    shape, layout = draw.shape((4, 4, 4, 2, 3), 1 << 18), draw.layout(0.92)
    x = tensor(shape, "int32" if draw.mistake(0.02) else draw.floats(layout), layout, draw.pick(DRAM, DRAM, L1))
    forms: list[tuple[str, list[Any]]] = [(op, [x, x]) for op in UNARY.split()]
    forms += [(op, [x, x, x]) for op in BINARY.split()] + [(op, [x, x, 2.0]) for op in WITH_A_NUMBER.split()]
    forms += [(op, [x, x, -1.0, 1.0]) for op in ("clamp", "clip", "threshold")]
    forms += [(op, [x, x, x, x, 0.5]) for op in ("addcmul", "addcdiv")]
    forms += [(op, [x, x, x, x]) for op in ("where", "lerp", "clamp")] + [
        ("lerp", [x, x, x, 0.5]),
        ("polygamma", [x, x, 2]),
    ]
    forms += [(op, [x, x, x | {"tensor": [1] * (len(shape) - 1) + shape[-1:]}]) for op in ("add", "sub", "mul")]
    whole = [1, 1, *shape][-4:]
    a, twice = x | {"tensor": whole}, x | {"tensor": [2 * whole[0], *whole[1:]]}
    one = x | {"tensor": [1, *whole[1:]]}
    forms += [("concat", [twice, a, a, 0]), ("prod", [x | {"tensor": [1, 1, 32, 32]}, a])]
    forms += [("repeat", [x | {"tensor": [3, *whole[1:]]}, one, make("Shape", [3, 1, 1, 1])])]
    indices, weight = tensor([2, 64], "uint32", "row_major"), tensor([320, 128], layout="row_major")
    forms += [("embedding", [indices, weight, tensor([1, 1, 128, 128], x["dtype"])])]
    op, args = draw.choice(forms)
    return call(f"{op}_bw", *args, memory_config=draw.maybe(0.3, config(draw.pick(DRAM, L1))))
