"""Softmax along any dimension, and its scaled and masked forms for attention."""

import math

from tools.conformance.draw import DRAM, L1, Draw, Json, call, config, make, pair, round_up, shards, tensor

WIDE = (2048, 3072, 4096, 5120, 6400, 7168, 8192, 10240, 12288, 14336, 16384, 32000)


def scores(draw: Draw) -> list[int]:
    if draw.chance(0.25):
        return [draw.pick(1, 2), 1, draw.pick(1, 32, 77, 128), draw.pick(*WIDE, 5000)]
    rows = draw.side(512)
    return [draw.pick(1, 1, 2, 8), draw.pick(1, 4, 12), rows, draw.pick(rows, draw.side(1280))]


def operand(draw: Draw, shape: list[int], tiled: float) -> Json:
    layout = draw.layout(tiled)
    dtype = draw.pick("uint32", "int32") if draw.mistake(0.03) else draw.floats(layout)
    return tensor(shape, dtype, layout, draw.memory(shape, layout, 0.12))


def options(draw: Draw) -> Json:
    return {
        "compute_kernel_config": draw.maybe(0.35, draw.compute_config()),
        "numeric_stable": draw.pick(None, None, True, False),
    }


def mask_for(draw: Draw, shape: list[int], is_causal: bool) -> Json:
    batch, heads, rows, width = [1, 1, *shape][-4:]
    if draw.mistake(0.15):
        own = draw.pick([batch + 1, 1, 1, width], [batch, heads, 1, width], [batch, 1, 1, 2 * width], [1, width])
        return tensor(draw.pick(own, own, [batch, 1, rows, width]))
    if not is_causal and draw.chance(0.15):
        return tensor([batch, 1, *draw.pick([1, width], [round_up(width, 32) // 32, 32])], layout="row_major")
    return tensor(
        [batch, 1, rows if is_causal else draw.pick(1, 1, 32), width], draw.floats(), memory=draw.pick(DRAM, L1)
    )


def plain(draw: Draw) -> Json:
    shape = scores(draw)[-draw.pick(2, 3, 4, 4) :] if draw.chance(0.5) else draw.shape((1, 2, 3, 4, 4, 5))
    dim = len(shape) if draw.mistake(0.03) else draw.pick(-1, -1, draw.randrange(len(shape)))
    memory = draw.maybe(0.3, config(draw.memory(shape, sharded=0.15)))
    return call("softmax", operand(draw, shape, 0.85), dim, memory_config=memory, **options(draw))


def masked(draw: Draw) -> Json:
    shape, is_causal = scores(draw)[draw.pick(*[0] * 9, 1, 2) :], draw.chance(0.35)
    x, mask = operand(draw, shape, 0.92), mask_for(draw, shape, is_causal)
    memory = draw.maybe(0.3, config(draw.pick(DRAM, L1)))
    attention = {"head_size": 64, "attention_mask": draw.maybe(0.85, mask), "causal_mask": is_causal}
    return draw.pick(
        *[call("scale_mask_softmax", x, 0.125, mask, is_causal_mask=is_causal, memory_config=memory, **options(draw))]
        * 2,
        *[call("scale_mask_softmax_in_place", x, 0.125, mask, is_causal_mask=is_causal, **options(draw))] * 2,
        call("softmax_in_place", x, **options(draw)),
        call("transformer.attention_softmax", x, memory_config=memory, **attention),
        call("transformer.attention_softmax_", x, **attention),
    )


def sharded(draw: Draw) -> Json:
    x, y, block_h, block_w = draw.pick(4, 6, 8), draw.pick(1, 2, 7, 8), draw.pick(1, 2, 6, 12), draw.pick(2, 8, 12, 32)
    shape = [y, x, 32 * block_h, 32 * block_w]
    memory = DRAM if draw.mistake(0.04) else shards("HEIGHT", (x, y), shape[2:])
    scores = tensor(shape, draw.floats(), memory=memory)
    blocks = make(
        "SoftmaxShardedMultiCoreProgramConfig",
        compute_with_storage_grid_size=pair(x + draw.mistake(0.05), y),
        subblock_w=5 if draw.mistake(0.04) else math.gcd(block_w, draw.pick(1, 4, 8)),
        block_h=block_h + draw.mistake(0.04),
        block_w=block_w,
    )
    is_causal = draw.chance(0.4)
    mask = scores if is_causal and draw.chance(0.3) else mask_for(draw, shape, is_causal)
    more = {"program_config": blocks, **options(draw)}
    return draw.pick(
        call("softmax_in_place", scores, **more),
        *[call("scale_mask_softmax_in_place", scores, 0.125, mask, is_causal_mask=is_causal, **more)] * 2,
        call("scale_causal_mask_hw_dims_softmax_in_place", scores, 0.125, tensor([1, 1, *shape[2:]]), **more),
    )


def generate(draw: Draw) -> Json:
    return draw.pick(*[plain] * 9, *[masked] * 8, *[sharded] * 3)(draw)
