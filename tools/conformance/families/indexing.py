"""Ops that pick values by indices, cut a tensor into parts, and repeat, rotate and regroup values."""

from tools.conformance.draw import DRAM, Draw, Json, call, tensor
from tools.conformance.families.reduction import a_dim, a_memory, model_shape, operand, some_cores


def indices(draw: Draw, x: Json, dim: int) -> Json:
    shape = list(x["tensor"])
    if dim < len(shape):
        shape[dim] = min(shape[dim], draw.pick(1, 8, 32, 32, 512))
    dtype = "int32" if draw.mistake(0.1) else draw.pick("uint32", "uint16")
    return tensor(shape, dtype, draw.layout(0.5) if draw.mistake(0.08) else x["layout"])


def rows_by_index(draw: Draw, op: str) -> Json:
    batch, rows, channels, count = draw.pick(1, 2), draw.side(512), draw.side(512), draw.pick(1, 8, 32)
    x = operand(draw, [batch, rows, channels], sharded=0)
    index = tensor([batch, count], "uint32", x["layout"])
    source = x | {"tensor": [batch, count, channels]}
    return call(op, x, index, source) if op == "tosa_scatter" else call(op, x, index)


def rare(draw: Draw) -> Json:
    op = draw.pick("tosa_gather", "tosa_scatter", "index_fill", "indexed_fill", "nonzero", "fold", "fold", "write")
    if op.startswith("tosa"):
        return rows_by_index(draw, op)
    if op == "fold":
        side = draw.pick(8, 16, 32, 56)
        x = operand(draw, [draw.pick(1, 2), side, side, draw.pick(8, 16, 32, 96)], 0.3, 0.3)
        return call(op, x, 3 if draw.mistake(0.05) else 2, 2, padding=draw.maybe(0.2, [1, 1]))
    shape = draw.shape((4,), 1 << 16)
    x, dim = operand(draw, shape, 0.2, 0.05), draw.randrange(4)
    part = x | {"tensor": [1 if axis == dim else size for axis, size in enumerate(shape)], "in": DRAM}
    if op == "index_fill":
        return call(op, x, dim, tensor([2], "uint32", "row_major"), 1.5)
    if op == "indexed_fill":
        return call(op, tensor([1, 1, 1, 1], "uint32", "row_major"), x, part, dim=dim)
    if op == "write":
        return call("experimental.slice_write", part, x, [0] * 4, part["tensor"], [1] * 4)
    return call(op, x)


def generate(draw: Draw) -> Json:
    op = draw.pick(*["gather", "scatter", "chunk", "stack", "roll", "repeat_interleave"] * 2, "expand", "rare", "rare")
    if op == "rare":
        return rare(draw)
    shape = model_shape(draw)
    dim = a_dim(draw, shape)
    if op == "expand":
        wanted = [draw.pick(1, 2, 8) if size == 1 else draw.pick(size, -1) for size in shape]
        return call(op, operand(draw, shape), wanted, memory_config=a_memory(draw))
    x = operand(draw, shape, 0.7, 0.1 if op in ("gather", "scatter") else 0.25)
    if op == "gather":
        return call(op, x, dim, indices(draw, x, dim), memory_config=a_memory(draw), sub_core_grids=some_cores(draw))
    if op == "scatter":
        index = indices(draw, x, dim)
        source = index | {"dtype": x["dtype"], "layout": x["layout"]}
        return call(op, x, dim, index, source, reduce=draw.maybe(0.2, "add"), memory_config=a_memory(draw))
    if op == "chunk":
        return call(op, x, draw.pick(2, 3, 4), dim)
    if op == "stack":
        return call(op, [x] * draw.pick(2, 2, 3, 4), dim=dim)
    if op == "roll":
        return call(op, x, draw.pick(1, -3, 32), dim) if draw.chance(0.95) else call(op, x, 5)
    return call(op, x, draw.pick(2, 2, 4, 4, 1), dim, memory_config=a_memory(draw))
