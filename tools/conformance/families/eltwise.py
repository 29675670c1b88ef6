"""Element-wise ops of one, two and three operands, and those that a card composes of them."""

from tools.conformance.draw import DRAM, L1, Draw, Json, call, config, make, name, tensor

INTEGERS = ("int32", "int32", "uint32", "uint16", "uint8")
COMMON_UNARY = "relu gelu silu exp sigmoid tanh sqrt rsqrt neg abs square log reciprocal sin cos hardswish relu6"
OTHER_UNARY = "erf floor sign eqz gtz logical_not identity mish lgamma tan log_sigmoid logit multigammaln softplus"
WITH_A_PARAMETER = "leaky_relu relu_max fill rdiv rpow heaviside softcap prelu"
COMMON_BINARY = "add add add multiply multiply subtract div add_ multiply_"
OTHER_BINARY = """rsub eq gt lt ne logical_and logical_or maximum minimum pow remainder fmod squared_difference ldexp
    logaddexp xlogy bias_gelu floor_div div_no_nan subtract_ div_ gt_"""
OF_TWO_TENSORS = "hypot atan2 isclose nextafter"
OF_INTEGERS = "bitwise_and bitwise_or bitwise_left_shift logical_right_shift"


def operand(draw: Draw, shape: list[int], dtype: str | None = None, layout: str | None = None) -> Json:
    layout = layout or draw.layout(0.85)
    dtype = dtype or (draw.choice(INTEGERS) if draw.chance(0.1) else draw.floats(layout))
    return tensor(shape, dtype, "tile" if dtype.endswith("_b") else layout, draw.memory(shape, layout, 0.25))


def first_operand(draw: Draw, dtype: str | None = None) -> Json:
    x = operand(draw, draw.shape((1, 2, 3, 4, 4, 4, 5), 1 << 24 if draw.chance(0.04) else 1 << 20), dtype)
    return x | {"in": draw.memory(x["tensor"], x["layout"], 0.25)}


def partner(draw: Draw, x: Json) -> Json:
    """Mostly the first operand's twin, and otherwise of another shape, dtype, layout or place."""
    shape = x["tensor"]
    if draw.mistake(0.06):
        shape = [*shape[:-1], shape[-1] + 32]
    elif draw.chance(0.4):
        column, ones = [*shape[:-1], 1], [1] * len(shape)
        shape = draw.pick(shape[-1:], ones[1:] + shape[-1:], column, ones, ones[2:] + shape[-2:])
    dtype = draw.floats(x["layout"]) if draw.chance(0.15) else x["dtype"]
    dtype = draw.choice(INTEGERS) if draw.mistake(0.03) else dtype
    layout = draw.layout(0.5) if draw.chance(0.1) and not dtype.endswith("_b") else x["layout"]
    is_twin = shape == x["tensor"] and layout == x["layout"] and draw.chance(0.7)
    return tensor(shape, dtype, layout, x["in"] if is_twin else draw.memory(shape, layout, 0.12))


def result_memory(draw: Draw, x: Json) -> Json | None:
    if draw.chance(0.65):
        return None
    kind = x["in"]["kind"] if "shard" in x["in"] else f"{draw.pick('HEIGHT', 'WIDTH', 'BLOCK')}_SHARDED"
    return config(draw.pick(DRAM, L1, L1, x["in"], {"kind": kind, "buffer": "L1"}, draw.sharded(x["tensor"])))


def some_cores(draw: Draw) -> Json | None:
    end = (draw.grid[0], 0) if draw.mistake(0.01) else draw.maybe(0.04, (draw.randint(0, 5), draw.randint(0, 5)))
    return (end and make("CoreRangeSet", [make("CoreRange", make("CoreCoord", 0, 0), make("CoreCoord", *end))])) or None


def activations(draw: Draw, share: float) -> list[Json] | None:
    return draw.maybe(share, [make("UnaryWithParam", name(f"UnaryOpType.{draw.pick('RELU', 'SILU', 'SQUARE')}"))])


def unary(draw: Draw) -> Json:
    x = first_operand(draw)
    memory = result_memory(draw, x)
    op = draw.choice(draw.pick(COMMON_UNARY, COMMON_UNARY, OTHER_UNARY, WITH_A_PARAMETER).split())
    arguments = [2.0] if op in WITH_A_PARAMETER.split() else []
    if op in ("multigammaln", "prelu"):
        return call(op, x, *arguments, memory_config=memory)
    output = draw.maybe(0.06, partner(draw, x) if draw.mistake(0.02) else x)
    return call(op, x, *arguments, memory_config=memory, output_tensor=output, sub_core_grids=some_cores(draw))


def binary(draw: Draw) -> Json:
    op = draw.choice(draw.pick(*[COMMON_BINARY] * 7, *[OTHER_BINARY] * 5, OF_TWO_TENSORS, OF_INTEGERS).split())
    x = first_operand(draw, draw.choice(INTEGERS) if op in OF_INTEGERS.split() else None)
    number = draw.pick(2, 3) if x["dtype"] in INTEGERS else draw.pick(2, 0.5, 8.0, 1.0)
    y = number if draw.chance(0.25) and op not in OF_TWO_TENSORS.split() else partner(draw, x)
    if op.endswith("_"):
        return call(op, x, y, activations=activations(draw, 0.1))
    options = {"memory_config": result_memory(draw, x)}
    if op not in COMMON_BINARY.split():
        return call(op, x, y, **options)
    return call(
        op,
        *((y, x) if draw.chance(0.1) else (x, y)),
        dtype=draw.maybe(0.15, name(draw.floats())),
        output_tensor=draw.maybe(0.05, x),
        activations=activations(draw, 0.15),
        input_tensor_a_activations=activations(draw, 0.08),
        input_tensor_b_activations=activations(draw, 0.04),
        fast_and_approximate_mode=draw.maybe(0.06, draw.chance(0.5)),
        rounding_mode=draw.maybe(0.2 if op == "div" else 0, draw.pick("floor", "trunc")),
        sub_core_grids=some_cores(draw),
        **options,
    )


def ternary(draw: Draw) -> Json:
    x = first_operand(draw)
    op = draw.pick("where", "where", "where", "addcmul", "addcmul", "lerp", "lerp", "addcdiv", "mac")
    y = 1.0 if op in ("where", "mac") and draw.chance(0.25) else partner(draw, x)
    z = 2.0 if op in ("where", "mac", "lerp") and draw.chance(0.35) else partner(draw, x)
    draw.is_mistaken |= any(isinstance(one, dict) and one["layout"] != x["layout"] for one in (y, z))
    return call(op, x, y, z, memory_config=result_memory(draw, x))


def composite(draw: Draw) -> Json:
    x = first_operand(draw)
    rows = operand(draw, [draw.pick(1, 2), draw.pick(1, 4), draw.side(256), draw.pick(64, 128, 1024, 100)])
    shape, dtype = rows["tensor"], rows["dtype"]
    side = draw.pick("H", "W", "HW")
    edge = operand(draw, [1, 1, 1 if "H" in side else shape[2], 1 if "W" in side else shape[3]], dtype)
    row, channels = tensor(shape[-1:], dtype), tensor([shape[1]], dtype)
    levels = x | {"dtype": "int32"}
    made = draw.pick(
        *[call("clamp", x, 0.0, 6.0), call(draw.pick("tril", "triu"), x)] * 2,
        *[call(draw.pick("glu", "swiglu", "geglu", "reglu"), rows)] * 2,
        call("clamp", x, partner(draw, x), partner(draw, x)),
        call("addalpha", x, partner(draw, x), 2.0),
        call("polyval", x, [1.0, 2.0, 3.0]),
        call("outer", operand(draw, [draw.side(512)], dtype), operand(draw, [draw.side(512)], dtype)),
        call("prelu", rows, channels),
        call("snake_beta", rows, row, row),
        call("situ_glu", rows, rows, 2.0, 3.0),
        call("bcast", rows, edge, name(f"BcastOpMath.{draw.pick('ADD', 'MUL')}"), name(f"BcastOpDim.{side}")),
        call("quantize", x, 0.5, 3),
        call("dequantize", levels, 0.5, 3),
        call("requantize", levels, 0.5, 3, 0.25, 1),
        call("quantize", rows, tensor(shape[-1:], "float32"), tensor(shape[-1:], "int32"), axis=3),
        call(draw.pick("abs", "angle", "real"), make("complex_tensor", x, x), memory_config=config(DRAM)),
    )
    return call(made["op"], *made["args"], **{"memory_config": draw.maybe(0.25, config(L1))} | made["kwargs"])


def generate(draw: Draw) -> Json:
    return draw.pick(*[unary] * 3, *[binary] * 6, *[ternary] * 2, *[composite] * 2)(draw)
