"""Ops that make a tensor of constants or of random numbers."""

from tools.conformance.draw import DEVICE, Draw, Json, call, config, name, tensor

LAYOUTS = {"tile": name("TILE_LAYOUT"), "row_major": name("ROW_MAJOR_LAYOUT")}


def generate(draw: Draw) -> Json:
    shape, layout = draw.shape((1, 2, 3, 4, 4), 1 << 19), draw.layout(0.7)
    dtype = draw.pick("int32", "uint32", "uint16", "uint8") if draw.chance(0.15) else draw.floats(layout)
    like = tensor(shape, dtype, layout, draw.memory(shape, layout))
    memory = draw.maybe(0.4, config(draw.memory(shape, layout)))
    spec: Json = {"dtype": name(draw.floats() if draw.mistake(0.1) else dtype), "layout": LAYOUTS[layout]}
    spec["memory_config"] = memory
    changes = {
        "dtype": draw.maybe(0.2, name(draw.pick("bfloat16", "float32", "int32"))),
        "layout": draw.maybe(0.15, LAYOUTS[draw.layout(0.5)]),
        "memory_config": memory,
    }
    rows, cols = draw.side(128), draw.side(256)
    return draw.pick(
        *[call(draw.pick("zeros", "ones", "empty"), shape, device=DEVICE, **spec)] * 3,
        *[call(draw.pick("zeros_like", "ones_like", "empty_like"), like, **changes)] * 4,
        *[call("rand", shape, DEVICE, **spec)] * 2,
        call("full", shape, 2.0, device=draw.maybe(0.8, DEVICE), **spec),
        call("full_like", like, 2.0, **changes),
        call("moreh_full", shape, 2.0, DEVICE, **spec),
        call("arange", 0, -8 if draw.mistake(0.02) else cols, 1, device=DEVICE, **spec | {"memory_config": None}),
        call("randn", shape, DEVICE, **spec),
        call("uniform", like, 0.0, 2.0, 1),
        call("bernoulli", like, 1, dtype=changes["dtype"], memory_config=memory),
        call("fill_ones_rm", 1, 2, rows, cols, rows, cols // 2, like),
    )
