"""Ops that reshape, reorder, cut, pad and join tensors."""

import math

from tools.conformance.draw import DRAM, L1, Draw, Json, call, config, tensor
from tools.conformance.families.conversion import evenly_sharded, operand, where


def reshape(draw: Draw) -> Json:
    x = operand(draw)
    *front, width = x.shape
    volume = math.prod(x.shape)
    if draw.chance(0.25):
        dim = draw.randint(0, len(x.shape))
        return draw.pick(*[call("unsqueeze", x.json, dim)] * 3, call("squeeze", x.json, dim - 1))
    heads = [*front, width // 64, 64] if width % 64 == 0 else [*front, 1, width]
    merged = [*front[:-1], math.prod(x.shape[-2:])]
    shape = draw.pick(heads, heads, merged, merged, [volume], [1, 1, volume // width, width], [x.shape[0], -1], x.shape)
    shape = [volume + 1] if draw.mistake(0.04) else shape
    return call("reshape", x.json, shape, memory_config=where(draw))


def permute(draw: Draw) -> Json:
    x = operand(draw)
    rank = len(x.shape)
    if rank > 1 and draw.chance(0.4):
        dims = draw.pick((-2, -1), tuple(draw.sample(range(rank), 2)))
        return call("transpose", x.json, *dims, memory_config=where(draw))
    order = draw.sample(range(rank), rank)
    if rank == 4 and draw.chance(0.8):
        order = draw.pick([0, 2, 1, 3], [0, 1, 3, 2], [0, 2, 3, 1], [0, 3, 1, 2])
    return call("permute", x.json, order[1:] if draw.mistake(0.04) else order, memory_config=where(draw))


def cut(draw: Draw) -> Json:
    x = operand(draw)
    rank = len(x.shape)
    axis = draw.choice([axis for axis in [*range(rank), rank - 1] if x.shape[axis] > 1])
    size = x.shape[axis]
    if draw.chance(0.35):
        return call("split", x.json, -(-size // draw.pick(2, 2, 2, 3, 4)), axis, memory_config=where(draw, 0.1))
    begins, ends, steps = [0] * rank, list(x.shape), [1] * rank
    begins[axis], ends[axis], steps[axis] = draw.pick(
        *[(0, size // 2, 1), (size // 2, size, 1)] * 2, (1, size, 1), (0, 1, 1), (size - 1, size, 1), (0, size, 2)
    )
    ends[axis] += 64 + size if draw.mistake(0.04) else 0
    return call("slice", x.json, begins, ends, steps, memory_config=where(draw))


def pad(draw: Draw) -> Json:
    x = operand(draw)
    padding = [[0, 0] for _ in x.shape]
    in_front = x.layout != "tile" or draw.mistake(0.15)
    axis = draw.pick(-1, draw.randrange(len(x.shape)))
    padding[axis] = draw.pick([0, 1], [0, 5], [0, 16], [0, 32], *[[1, 1], [3, 0]] * in_front)
    return call("pad", x.json, padding, draw.pick(0.0, 0.0, 1.0), memory_config=where(draw))


def concat(draw: Draw) -> Json:
    x = operand(draw)
    axis = draw.pick(len(x.shape) - 1, draw.randrange(len(x.shape)))
    other = x.json
    if x.memory in (DRAM, L1) and draw.chance(0.4):
        shape = [*x.shape[:axis], draw.pick(1, -(-x.shape[axis] // 2)), *x.shape[axis + 1 :]]
        other = tensor(shape, x.dtype, x.layout, x.memory)
    if draw.mistake(0.08):
        other = operand(draw, shape=x.shape).json
    count = draw.pick(1, 1, 2, 3)
    memory = where(draw)
    if x.memory is not None and "shard" in x.memory and draw.chance(0.4):
        height, width = x.memory["shard"]
        shard = [height, width * (count + 1)] if axis == len(x.shape) - 1 else [height * (count + 1), width]
        memory = config(x.memory | {"shard": shard})
    elif draw.chance(0.04):
        memory = config(evenly_sharded(draw, [*x.shape[:axis], x.shape[axis] * 4, *x.shape[axis + 1 :]], x.layout))
    return call("concat", [x.json, *[other] * count], dim=axis, memory_config=memory)


def repeat(draw: Draw) -> Json:
    x = operand(draw)
    counts = [1] * len(x.shape)
    for _ in range(draw.pick(1, 1, 1, 2)):
        counts[draw.randrange(len(counts))] = draw.pick(2, 4, 8)
    return call("repeat", x.json, counts, memory_config=where(draw, 0.15))


def generate(draw: Draw) -> Json:
    return draw.pick(*[reshape, permute, cut, concat] * 2, pad, repeat)(draw)
