"""Layer, RMS, group and batch norm, and the two halves of a norm whose rows are cut among chips."""

import math

from tools.conformance.draw import (
    DEVICE,
    DRAM,
    L1,
    Draw,
    Json,
    call,
    config,
    make,
    name,
    pair,
    round_up,
    shards,
    tensor,
)

WIDTHS = (96, 100, 256, 576, 768, 1024, 1280, 1536, 2048, 2304, 2560, 3072, 3584, 4096, 5120, 6144, 7168, 8192, 12288)


def parameters(draw: Draw, width: int, bias: float) -> Json:
    dtype = draw.pick(*["bfloat16"] * 5, "float32")
    one = draw.pick(
        tensor([width], dtype),
        tensor([1, width], draw.floats()),
        tensor([1, 1, round_up(width, 32) // 32, 32], dtype, "row_major"),
    )
    wrong = draw.pick(tensor([width], layout="row_major"), tensor([width // 2]), tensor([64, width]))
    return {"weight": wrong if draw.mistake(0.05) else draw.maybe(0.85, one), "bias": draw.maybe(bias, one)}


def compute(draw: Draw) -> Json:
    return {"compute_kernel_config": draw.maybe(0.45, draw.compute_config())}


def reciprocals(cores: tuple[int, int], width: int) -> Json:
    shape = [math.prod(cores), width]
    return tensor(shape, "float32", "row_major", shards("HEIGHT", cores, [1, width]))


def interleaved(draw: Draw) -> Json:
    op, width = draw.pick("layer_norm", "rms_norm"), draw.choice(WIDTHS)
    shape = [*draw.pick([], [1], [2], [1, 1]), draw.pick(1, 32, 77, 197, 512), width]
    layout = draw.layout(0.9 if op == "layer_norm" or draw.mistake(0.2) else 1)
    x = tensor(shape, draw.floats(layout), layout, draw.pick(DRAM, DRAM, L1))
    more = parameters(draw, width, 0.7 if op == "layer_norm" else 0.1) | compute(draw)
    if op == "layer_norm" and draw.chance(0.15):
        more["program_config"] = make("LayerNormDefaultProgramConfig", use_welford=True)
        more["recip_tensor"] = None if draw.mistake(0.15) else reciprocals(draw.grid, width)
    residual = draw.maybe(0.25, x | {"layout": "tile"})
    memory = draw.maybe(0.3, config(draw.memory(shape, sharded=0.1)))
    return call(op, x, epsilon=1e-5, residual_input_tensor=residual, memory_config=memory, **more)


def in_shards(draw: Draw, by_width: bool) -> tuple[Json, Json]:
    """A tensor, and the program config for its shards."""
    x, y = draw.pick(1, 4, 6, 8, 8, 8), draw.pick(1, 2, 4, 7, 8, 8)
    block_h, block_w = 1 if by_width else draw.pick(1, 2, 4, 8, 12), draw.pick(1, 2, 3, 4, 5, 8, 12, 16)
    orientation = draw.pick("ROW_MAJOR", "ROW_MAJOR", "COL_MAJOR")
    down, across = (1, x * y) if by_width else (y, x) if orientation == "ROW_MAJOR" else (x, y)
    shape = [1, 1, 32 * block_h * down, 32 * block_w * across - draw.pick(*[0] * 12, 8, 24)]
    memory = shards("WIDTH" if by_width else "BLOCK", (x, y), [32 * block_h, 32 * block_w], orientation)
    blocks = make(
        "LayerNormShardedMultiCoreProgramConfig",
        compute_with_storage_grid_size=pair(x + (draw.pick(-1, 8) if draw.mistake(0.04) else 0), y),
        subblock_w=7 if draw.mistake(0.03) else math.gcd(block_w, draw.pick(1, 4, 4, 12, 8)),
        block_h=block_h + draw.mistake(0.03),
        block_w=block_w,
        inplace=draw.chance(0.3),
    )
    return tensor(shape, draw.floats(), memory=memory), blocks


def sharded(draw: Draw) -> Json:
    op = draw.pick("layer_norm", "rms_norm")
    x, blocks = in_shards(draw, draw.chance(0.35))
    if draw.chance(0.15):
        shape = draw.shape()
        x, blocks = tensor(shape, memory=draw.sharded(shape)), {}
    memory = config(draw.pick(DRAM, L1)) if draw.mistake(0.04) else draw.maybe(0.5, config(x["in"]))
    more = parameters(draw, x["tensor"][-1], 0.7 if op == "layer_norm" else 0.1) | compute(draw)
    residual = draw.maybe(0.2, x | {"in": DRAM} if draw.mistake(0.02) else x)
    given = draw.maybe(0.7, blocks or None)
    return call(op, x, residual_input_tensor=residual, memory_config=memory, program_config=given, **more)


def half(draw: Draw) -> Json:
    op = draw.pick("layer_norm", "rms_norm")
    shape = [*draw.pick(*[[1, 1]] * 8, [2, 1], [1]), draw.pick(32, 128, 77), draw.choice(WIDTHS[:16])]
    x, more = tensor(shape, draw.floats(), memory=draw.pick(DRAM, DRAM, L1)), compute(draw)
    columns = draw.pick(2, 4, 8) * (64 if op == "layer_norm" else 32)
    stats = tensor([*shape[:-1], columns])
    if draw.chance(0.3):
        x, more["program_config"] = in_shards(draw, True)
        memory = DRAM if draw.mistake(0.1) else shards("WIDTH", (1, 1), [32, columns])
        stats = tensor([1, 1, 32, columns], memory=memory)
    if op == "rms_norm":
        more["use_2d_core_grid"] = draw.maybe(0.2, True)
    more["dtype"] = draw.maybe(0.3, name(draw.pick("bfloat16", "bfloat8_b", "float32")))
    if draw.chance(0.5):
        return call(f"{op}_pre_all_gather", x, residual_input_tensor=draw.maybe(0.2, x), **more)
    more |= parameters(draw, x["tensor"][-1], 0.8 if op == "layer_norm" else 0)
    return call(f"{op}_post_all_gather", x, stats, **more)


def group(draw: Draw) -> Json:
    channels, groups = draw.pick(128, 256, 320, 512, 640, 1280), 24 if draw.mistake(0.03) else draw.pick(32, 32, 32, 8)
    shape = [draw.pick(1, 1, 1, 2, 8), 1, draw.pick(64, 256, 256, 1024, 1024, 4096, 16384, 200), channels]
    x, y = draw.pick((8, 8), (8, 8), (8, 4), (4, 8), (4, 4), (1, 1))
    dtype = "bfloat8_b" if draw.mistake(0.02) else draw.pick(*["bfloat16"] * 9, "float32")
    more: Json = {"core_grid": draw.maybe(0.8, make("CoreGrid", x=x, y=y)), "use_welford": draw.maybe(0.1, True)}
    if draw.chance(0.45):
        layout = "tile" if dtype == "bfloat8_b" else draw.layout(0.25)
        rows = shape[0] * round_up(shape[2], 32)
        memory, across = draw.pick(
            *[(shards("BLOCK", (x, y), [round_up(rows // x, 32), channels // y], "COL_MAJOR"), y)] * 2,
            (shards("BLOCK", (x, y), [round_up(rows // y, 32), channels // x]), x),
            (shards("HEIGHT", (x, y), [round_up(rows // (x * y), 32), channels]), 1),
        )
        if math.prod(memory["shard"]) > 1 << 18 or (layout == "tile" and memory["shard"][1] % 32):
            return group(draw)
        more |= {"inplace": layout != "tile" and draw.chance(0.4), "memory_config": draw.maybe(0.9, config(memory))}
    else:
        layout, memory = "tile" if dtype == "bfloat8_b" else draw.layout(0.85), DRAM
        across = max(n for n in range(1, x + 1) if groups % n == 0 and channels % (32 * n) == 0)
        more |= {"inplace": draw.mistake(0.04), "num_out_blocks": draw.pick(None, None, 1, 2, 3, 4, 8, -1)}
    if draw.chance(0.4) and channels % groups == 0:
        mask = make("create_group_norm_input_mask", channels * (8 if draw.mistake(0.1) else 1), groups, across)
        rows = round_up(channels // across, 32) // 32 * across
        weight = tensor([1, 1, 1, channels]) if draw.mistake(0.1) else tensor([1, 1, rows, 32], layout="row_major")
        more |= {"input_mask": make("to_device", mask, DEVICE), "weight": weight, "bias": weight}
    more["output_layout"] = draw.maybe(0.1, name(draw.pick("TILE_LAYOUT", "ROW_MAJOR_LAYOUT")))
    more["compute_kernel_config"] = draw.maybe(0.15, draw.compute_config())
    return call("group_norm", tensor(shape, dtype, layout, memory), num_groups=groups, **more)


def batch(draw: Draw) -> Json:
    channels, side = draw.pick(16, 64, 256), draw.pick(7, 14, 28, 56)
    dtype = "bfloat8_b" if draw.mistake(0.04) else draw.pick("bfloat16", "bfloat16", "float32")
    x = tensor([draw.pick(1, 2, 8), channels, side, side], dtype, memory=draw.pick(DRAM, DRAM, L1))
    each = tensor([1, channels, 1, 1], draw.pick(dtype, dtype, "float32"))
    wrong = draw.pick(tensor([channels]), each | {"dtype": "bfloat16"})
    return call(
        "batch_norm",
        x,
        running_mean=draw.maybe(0.9, each),
        running_var=each,
        weight=wrong if draw.mistake(0.1) else draw.maybe(0.8, each),
        bias=draw.maybe(0.8, each),
        training=draw.chance(0.4),
        **compute(draw),
    )


def generate(draw: Draw) -> Json:
    return draw.pick(*[interleaved] * 7, *[sharded] * 4, *[half] * 3, *[group] * 5, batch)(draw)
