"""Pools, and the ops that resample images."""

from tools.conformance.draw import DRAM, L1, Draw, Json, call, config, name, tensor
from tools.conformance.families.conv import KINDS, sharding, slices, spread

# An image's side and channels.
IMAGES = [
    *[(112, 64), (55, 96), (56, 128), (56, 256), (28, 512), (14, 512), (7, 2048), (7, 1280), (20, 256), (20, 512)],
    *[(26, 32), (35, 192), (64, 320), (28, 6), (224, 64), (256, 32), (13, 24), (32, 144)],
]
# The kernel, the stride and the padding.
WINDOWS = [(2, 2, 0), (2, 2, 0), (3, 2, 1), (3, 2, 0), (3, 1, 1), (5, 1, 2), (7, 1, 0), (9, 1, 4), (13, 1, 6)]


def images(draw: Draw, shape: list[int], tiled: float) -> Json:
    layout = draw.layout(tiled)
    dtype = "float32" if draw.mistake(0.07) else "bfloat8_b" if layout == "tile" and draw.chance(0.3) else "bfloat16"
    rows = shape[0] * shape[1] * (-(-shape[2] // 32) * 32 if layout == "tile" else shape[2])
    memory = spread(draw, rows, shape[3], layout) if draw.chance(0.28) else draw.pick(DRAM, DRAM, DRAM, L1)
    return tensor(shape, dtype, layout, memory)


def sampled(draw: Draw, shape: list[int]) -> Json:
    x = tensor(shape, layout="tile" if draw.mistake(0.1) else "row_major", memory=draw.pick(DRAM, L1))
    mode = draw.pick("nearest", "bilinear", "bilinear")
    if draw.chance(0.5):
        return call("rotate", x, 30.0, interpolation_mode=mode)
    return call("grid_sample", x, tensor([shape[0], 16, 16, draw.pick(2, 2, 8)], layout="row_major"), mode=mode)


def generate(draw: Draw) -> Json:
    side, channels = draw.choice(IMAGES)
    batch = draw.pick(1, 1, 1, 2, 4, 8) if side < 200 else draw.pick(1, 1, 2)
    shape = [batch, side, side, channels]
    kind = draw.choices(["max", "avg", "upsample", "global", "adaptive", "sampled"], [27, 22, 23, 14, 9, 5])[0]
    if kind == "sampled":
        return sampled(draw, shape)
    if kind == "global":
        return call("global_avg_pool2d", images(draw, shape, 0.45))
    if kind == "upsample":
        scale = draw.pick(2, 2, 2, 2, 2, 2, 3, 1.5)
        return call("upsample", images(draw, shape, 0.25), scale_factor=scale, mode=draw.maybe(0.4, "bilinear"))
    x = images(draw, shape if draw.chance(0.08) else [1, 1, batch * side * side, channels], 0.5)
    shared = {"input_tensor": x, "batch_size": batch, "input_h": side, "input_w": side, "channels": channels}
    shared["memory_config"] = draw.maybe(0.2, config(draw.pick(DRAM, L1)))
    if "shard" not in x["in"] or draw.mistake(0.05):
        shared["applied_shard_scheme"] = draw.maybe(0.25, sharding(draw.choice(KINDS)))
    if kind == "adaptive":
        op = f"adaptive_{draw.pick('avg', 'avg', 'avg', 'max')}_pool2d"
        return call(op, output_size=[draw.pick(1, 1, 6, 7)] * 2, **shared)
    kernel, stride, padding = draw.choice(WINDOWS)
    return call(
        f"{kind}_pool2d",
        kernel_size=[kernel] * 2,
        stride=[stride] * 2,
        padding=[kernel if draw.mistake(0.04) else padding] * 2,
        dilation=[1, 1] if kind == "max" else None,
        ceil_mode=draw.maybe(0.15, True),
        return_indices=draw.maybe(0.06 * (kind == "max"), True),
        count_include_pad=draw.maybe(0.15 * (kind == "avg"), False),
        output_layout=draw.maybe(0.17, name("TILE_LAYOUT")),
        dram_slice_config=draw.maybe(0.05, slices(draw)),
        deallocate_input=draw.maybe(0.1, True),
        **shared,
    )
