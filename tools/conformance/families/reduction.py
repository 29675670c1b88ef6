"""Sums, extremes, statistics, scans and sorts."""

from tools.conformance.draw import DRAM, L1, Draw, Json, call, config, make, name, tensor

IMAGES = ([1, 56, 56, 64], [2, 28, 28, 128], [1, 14, 14, 256], [1, 64, 112, 112], [2, 8, 7, 7, 96], [1, 7, 7, 2048])
LOGITS = ([1, 1000], [1, 1, 1, 32000], [1, 50257], [1, 1, 32, 32000], [1, 1, 1, 128256], [1536], [4, 10])


def model_shape(draw: Draw) -> list[int]:
    return list(draw.choice(IMAGES + LOGITS)) if draw.chance(0.25) else draw.shape()


def operand(draw: Draw, shape: list[int], tiled: float = 0.8, sharded: float = 0.15) -> Json:
    layout = draw.layout(tiled)
    dtype = draw.pick("int32", "int32", "uint32", "uint16") if draw.mistake(0.08) else draw.floats(layout)
    return tensor(shape, dtype, layout, None if draw.mistake(0.01) else draw.memory(shape, layout, sharded))


def a_dim(draw: Draw, shape: list[int]) -> int:
    return len(shape) if draw.mistake(0.02) else draw.pick(-1, draw.randrange(len(shape)))


def a_memory(draw: Draw) -> Json | None:
    return draw.maybe(0.2, config(draw.pick(DRAM, L1)))


def some_cores(draw: Draw) -> Json | None:
    corner = make("CoreCoord", 12 if draw.mistake(0.005) else draw.pick(1, 3, 6), draw.pick(0, 3, 6))
    return draw.maybe(0.06, make("CoreRangeSet", [make("CoreRange", make("CoreCoord", 0, 0), corner)]))


def folded(draw: Draw, shape: list[int]) -> Json:
    op = draw.pick(*["sum", "mean"] * 3, "max", "max", "min", "var", "var", "std")
    several = [[-2, -1]] * (len(shape) >= 2) + [[1, 2], [0, 1]] * (len(shape) >= 3)
    layout = name(draw.pick("TILE_LAYOUT", "ROW_MAJOR_LAYOUT"))
    return call(
        op,
        operand(draw, shape),
        dim=a_dim(draw, shape) if draw.chance(0.7) else draw.pick(None, *several),
        keepdim=draw.chance(0.6),
        memory_config=a_memory(draw),
        compute_kernel_config=draw.maybe(0.2, draw.compute_config()),
        scalar=draw.maybe(0.05, draw.pick(0.5, -2.0)),
        sub_core_grids=some_cores(draw),
        output_layout=draw.maybe(0.05, layout) if op in ("sum", "mean") else None,
    )


def rare(draw: Draw) -> Json:
    shape = draw.shape((4,))
    x = operand(draw, shape, 0.9, 0.05)
    op = draw.pick("var_hw", "std_hw", "normalize_hw", "normalize_global", "l1_loss", "mse_loss", "ema", "moreh_norm")
    if op.endswith("loss"):
        return call(op, x, x, reduction=name(f"LossReductionMode.{draw.pick('NONE', 'MEAN', 'SUM')}"))
    if op == "moreh_norm":
        return call("operations.moreh.norm", x, draw.pick(2.0, 1.0, 0.0), dim=a_dim(draw, shape), keepdim=True)
    return call(op, x, 0.25) if op == "ema" else call(op, x, memory_config=a_memory(draw))


def generate(draw: Draw) -> Json:
    shape = model_shape(draw)
    op = draw.pick(*["fold"] * 11, *["argmax"] * 3, "prod", "prod", "sort", "sort", "cumsum", "cumprod", "rare")
    if op == "fold":
        return folded(draw, shape)
    if op == "rare":
        return rare(draw)
    x = operand(draw, shape, {"argmax": 0.5, "cumsum": 0.95, "cumprod": 0.95}.get(op, 0.8), 0.1)
    dim, memory = a_dim(draw, shape), a_memory(draw)
    if op in ("argmax", "prod"):
        return call(op, x, dim=draw.maybe(0.9, dim), keepdim=draw.chance(0.4), memory_config=memory)
    if op == "sort":
        return call(op, x, dim=dim, descending=draw.chance(0.5), memory_config=memory)
    return call(op, x, dim=dim, dtype=draw.maybe(0.15, name("float32")), memory_config=memory)
