"""Ops that change a tensor's layout, dtype or memory."""

import math
from dataclasses import dataclass

from tools.conformance.draw import DRAM, L1, Draw, Json, call, config, name, round_up, tensor

WIDTHS = (64, 80, 96, 128, 256, 384, 576, 768, 1024, 1280, 1536, 2048, 2560, 3072, 4096)
VOCABULARIES = (1000, 8192, 14336, 32000, 50257, 128256)
LENGTHS = (1, 7, 32, 32, 50, 64, 77, 128, 128, 197, 256, 384, 512, 1024, 1500)


@dataclass
class Operand:
    shape: list[int]
    dtype: str
    layout: str
    memory: Json | None

    @property
    def json(self) -> Json:
        return tensor(self.shape, self.dtype, self.layout, self.memory)


def model_shape(draw: Draw) -> list[int]:
    """Of activations, heads, logits or an image."""
    while True:
        length, width, batch = draw.choice(LENGTHS), draw.choice(WIDTHS), draw.pick(1, 1, 2, 8)
        side, channels = draw.pick(7, 14, 20, 28, 56, 64, 112), draw.pick(3, 32, 64, 80, 128, 255, 320, 512)
        shape = draw.pick(
            *[[1, 1, length, width]] * 3,
            [batch, length, width],
            [length, width],
            *[[batch, draw.pick(4, 8, 12, 16), min(length, 512), draw.pick(64, 80, 96, 128)]] * 2,
            [*draw.pick([], [1], [1, 1]), draw.pick(1, 32), draw.choice(VOCABULARIES)],
            draw.pick([batch, side, side, channels], [batch, channels, side, side], [1, 1, side * side, channels]),
            draw.pick([width], [4, 10], [2, 8, 7, 7, 96], [1, 2, 4, 49, 32], draw.shape()),
        )
        if math.prod(shape) <= 1 << 22:
            return shape


def evenly_sharded(draw: Draw, shape: list[int], layout: str) -> Json:
    """Over as many cores as divide it, as models have it. Or else in any shards."""
    unit = 32 if layout == "tile" else 1
    *batch, height, width = [1, 1, *shape]
    height, width = math.prod(batch) * round_up(height, unit), round_up(width, unit)
    kind = draw.pick("HEIGHT", "HEIGHT", "WIDTH", "BLOCK")
    if draw.chance(0.3) or (kind != "HEIGHT" and width % 32 != 0):
        return draw.sharded(shape, layout, kind)

    def parts(units: int, most: int) -> int:
        return max(count for count in range(1, most + 1) if units % count == 0)

    by_rows = kind != "BLOCK" or draw.chance(0.7)
    down = 1 if kind == "WIDTH" else parts(height // unit, 8 if kind == "BLOCK" else 64)
    across = 1 if kind == "HEIGHT" else parts(width // 32, 8 if kind == "BLOCK" else 64)
    rows, rest = divmod(down * across, 8)
    boxes = [[0, 0, 7, rows - 1]] * (rows > 0) + [[0, rows, rest - 1, rows]] * (rest > 0)
    if kind == "BLOCK":
        boxes = [[0, 0, across - 1, down - 1] if by_rows else [0, 0, down - 1, across - 1]]
    shard = [height // down, width // across]
    memory = {"kind": f"{kind}_SHARDED", "buffer": "L1", "cores": boxes, "shard": shard}
    return memory | {"orientation": "ROW_MAJOR" if by_rows else "COL_MAJOR"} if math.prod(shard) <= 1 << 17 else DRAM


def operand(draw: Draw, layout: str | None = None, sharded: float = 0.25, shape: list[int] | None = None) -> Operand:
    shape, layout = shape or model_shape(draw), layout or draw.layout(0.7)
    dtype = draw.pick("int32", "uint32", "uint16", "uint8") if draw.mistake(0.06) else draw.floats(layout)
    memory = evenly_sharded(draw, shape, layout) if draw.chance(sharded) else draw.pick(DRAM, DRAM, L1)
    return Operand(shape, dtype, layout, memory)


def where(draw: Draw, share: float = 0.25) -> Json | None:
    """A result's memory config, if one is given."""
    left_open = {"kind": f"{draw.pick('HEIGHT', 'WIDTH', 'BLOCK')}_SHARDED", "buffer": "L1"}
    return draw.maybe(share, config(draw.pick(*[DRAM, L1] * 4, left_open)))


def some_dtype(draw: Draw) -> Json:
    return name(draw.pick("bfloat16", "bfloat16", "float32", "bfloat8_b", "bfloat8_b", "bfloat4_b", "int32", "uint32"))


def layout_call(draw: Draw) -> Json:
    x = operand(draw)
    is_tiled = (x.layout == "tile") != draw.mistake(0.05)
    options = {"memory_config": where(draw)}
    if draw.chance(0.55):
        layout = name("ROW_MAJOR_LAYOUT" if is_tiled else "TILE_LAYOUT")
        return call("to_layout", x.json, layout, dtype=draw.maybe(0.1, some_dtype(draw)), **options)
    if is_tiled:
        end = [size - 1 for size in x.shape[:-2]] + [draw.pick(size - 1, size // 2) for size in x.shape[-2:]]
        return draw.pick(*[call("untilize", x.json, **options)] * 2, call("untilize_with_unpadding", x.json, end))
    padded = x.shape[:-2] + [round_up(size, 32) for size in [1, *x.shape][-2:]]
    if padded == x.shape or draw.mistake(0.1):
        return call("tilize", x.json, dtype=draw.maybe(0.2, name("bfloat8_b")), **options)
    return draw.pick(
        call("tilize_with_zero_padding", x.json, **options),
        call("tilize_with_val_padding", x.json, padded, 1.0, **options),
    )


def memory_call(draw: Draw) -> Json:
    x = operand(draw, sharded=0.5)
    is_sharded = x.memory not in (DRAM, L1)
    shards = evenly_sharded(draw, model_shape(draw) if draw.mistake(0.08) else x.shape, x.layout)
    memory = draw.pick(DRAM, L1) if draw.chance(0.5 if is_sharded else 0.15) else shards
    if draw.chance(0.7):
        return call("to_memory_config", x.json, config(memory), dtype=draw.maybe(0.1, some_dtype(draw)))
    if memory in (DRAM, L1):
        return call("sharded_to_interleaved", x.json, config(memory))
    return call("reshard" if is_sharded != draw.mistake(0.1) else "interleaved_to_sharded", x.json, config(memory))


def copy_call(draw: Draw) -> Json:
    x = operand(draw)
    return draw.pick(
        *[call("typecast", x.json, some_dtype(draw), memory_config=where(draw, 0.15))] * 4,
        call("clone", x.json, dtype=draw.maybe(0.3, some_dtype(draw)), memory_config=where(draw)),
        call("copy", x.json, draw.pick(x.json, tensor(x.shape, draw.floats(x.layout), x.layout))),
        call("assign", x.json, memory_config=config(draw.pick(DRAM, L1))),
        call("fill_implicit_tile_padding", x.json, 1.0),
    )


def generate(draw: Draw) -> Json:
    return draw.pick(layout_call, layout_call, layout_call, memory_call, memory_call, copy_call)(draw)
