"""Convolutions: layers of well-known models, with the settings that people try on them."""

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

# Input and output channels, the image's side, the kernel, the stride, the padding and the groups.
LAYERS = [
    *[(3, 64, 224, 7, 2, 3, 1), (3, 32, 224, 3, 2, 1, 1), (3, 16, 640, 3, 2, 1, 1), (3, 64, 227, 11, 4, 0, 1)],
    *[(3, 768, 224, 16, 16, 0, 1), (3, 96, 224, 4, 4, 0, 1), (96, 192, 56, 2, 2, 0, 1), (3, 32, 512, 7, 4, 3, 1)],
    *[(64, 64, 56, 3, 1, 1, 1), (128, 128, 28, 3, 1, 1, 1), (256, 256, 14, 3, 1, 1, 1), (512, 512, 7, 3, 1, 1, 1)],
    *[(64, 256, 56, 1, 1, 0, 1), (1024, 256, 14, 1, 1, 0, 1), (512, 2048, 7, 1, 1, 0, 1), (128, 255, 80, 1, 1, 0, 1)],
    *[(256, 512, 56, 1, 2, 0, 1), (128, 128, 56, 3, 2, 1, 1), (64, 64, 224, 3, 1, 1, 1), (512, 512, 28, 3, 1, 1, 1)],
    *[
        (32, 32, 112, 3, 1, 1, 32),
        (144, 144, 56, 3, 2, 1, 144),
        (576, 576, 14, 3, 1, 1, 576),
        (96, 96, 56, 7, 1, 3, 96),
    ],
    *[(256, 256, 28, 3, 1, 1, 32), (1, 6, 32, 5, 1, 0, 1), (6, 16, 14, 5, 1, 0, 1), (64, 64, 160, 3, 1, 1, 1)],
    *[(320, 320, 64, 3, 1, 1, 1), (1280, 640, 16, 3, 1, 1, 1), (16, 32, 320, 3, 2, 1, 1), (128, 3, 256, 3, 1, 1, 1)],
    *[(32, 32, 256, 3, 1, 1, 1), (256, 128, 40, 3, 1, 1, 1), (144, 24, 56, 1, 1, 0, 1), (640, 640, 32, 3, 1, 1, 1)],
]
TRANSPOSED = [
    *[(64, 32, 128, 2, 2, 0, 1), (128, 64, 64, 4, 2, 1, 1), (1024, 512, 16, 2, 2, 0, 1)],
    *[(512, 256, 8, 4, 2, 1, 1), (256, 128, 32, 3, 2, 1, 1), (64, 64, 28, 3, 1, 1, 1)],
]
LINES = [
    *[(1, 512, 16000, 10, 5, 0, 1), (80, 384, 3000, 3, 1, 1, 1), (512, 512, 512, 31, 1, 15, 512)],
    *[(256, 256, 256, 7, 1, 3, 1), (1536, 1536, 1024, 4, 1, 3, 1536), (384, 384, 3000, 3, 2, 1, 1)],
]
KINDS = ("HEIGHT", "HEIGHT", "HEIGHT", "BLOCK", "BLOCK", "WIDTH")


def sharding(kind: str) -> Json:
    return name(f"TensorMemoryLayout.{kind}_SHARDED")


def spread(draw: Draw, rows: int, channels: int, layout: str) -> Json:
    """Shards such as the layer before leaves, or DRAM if they would be too large."""
    (x, y), unit = draw.grid, 32 if layout == "tile" else 1
    if channels % 32 == 0 and draw.chance(0.5):
        orientation = "ROW_MAJOR" if draw.chance(0.8) else "COL_MAJOR"
        x, y = (x, y) if orientation == "ROW_MAJOR" else (y, x)
        shard = [round_up(-(-rows // y), unit), round_up(-(-channels // x), 32)]
        cores = (-(-channels // shard[1]), -(-rows // shard[0]))
        memory = shards("BLOCK", cores if orientation == "ROW_MAJOR" else (cores[1], cores[0]), shard, orientation)
    else:
        shard = [round_up(-(-rows // (x * y)), unit), round_up(channels, unit)]
        full, rest = divmod(-(-rows // shard[0]), x)
        boxes = [[0, 0, x - 1, full - 1]] * (full > 0) + [[0, full, rest - 1, full]] * (rest > 0)
        memory = shards("HEIGHT", (x, y), shard) | {"cores": boxes}
    return memory if shard[0] * shard[1] <= 1 << 17 else DRAM


def slices(draw: Draw) -> Json:
    side = name(f"Conv2dDRAMSlice{draw.pick('Height', 'Width')}")
    return draw.pick(name("Conv2dL1FullSliceConfig"), make("Conv2dSliceConfig", slice_type=side, num_slices=2))


def settings(draw: Draw) -> Json:
    fields = {
        "weights_dtype": name(draw.pick("bfloat16", "bfloat8_b")),
        "shard_layout": draw.maybe(0.45, sharding(draw.choice(KINDS))),
        "activation": draw.maybe(0.35, make("UnaryWithParam", name("UnaryOpType.RELU"))),
        "act_block_h_override": draw.pick(16, 48) if draw.mistake(0.03) else draw.maybe(0.3, draw.pick(32, 64, 128)),
        "deallocate_activation": draw.maybe(0.25, True),
        "output_layout": draw.maybe(0.1, name("ROW_MAJOR_LAYOUT")),
        "enable_act_double_buffer": draw.maybe(0.2, True),
        "enable_weights_double_buffer": draw.maybe(0.12, True),
    }
    for rare in ("config_tensors_in_dram", "transpose_shards", "full_inner_dim"):
        fields[rare] = draw.maybe(0.04, True)
    if fields["shard_layout"] and draw.chance(0.08):
        fields["reshard_if_not_optimal"] = True
    elif fields["shard_layout"] == sharding("HEIGHT") and draw.chance(0.08):
        cores = make("CoreRange", make("CoreCoord", 0, 0), make("CoreCoord", 7, draw.pick(1, 3, 6)))
        fields |= {"override_sharding_config": True, "core_grid": make("CoreRangeSet", [cores])}
    return make("Conv2dConfig", **{key: value for key, value in fields.items() if value is not None})


def volume(draw: Draw) -> Json:
    channels, outputs, kernel = draw.pick(32, 64, 128), draw.pick(32, 48, 128), draw.pick(1, 3)
    layout = "tile" if draw.mistake(0.15) else "row_major"
    return call(
        "experimental.conv3d",
        input_tensor=tensor([1, 4, 16, 16, channels], layout=layout),
        weight_tensor=tensor([kernel**3 * channels, outputs]),
        bias_tensor=draw.maybe(0.5, tensor([1, outputs])),
        config=make("Conv3dConfig", C_in_block=32, compute_with_storage_grid_size=make("CoreCoord", *draw.grid)),
        dtype=name("bfloat16"),
        output_channels=outputs,
        kernel_size=pair(kernel, kernel, kernel),
    )


def generate(draw: Draw) -> Json:
    if draw.chance(0.02):
        return volume(draw)
    op, layers = draw.pick(*[("conv2d", LAYERS)] * 10, *[("conv_transpose2d", TRANSPOSED)] * 2, ("conv1d", LINES))
    inputs, outputs, side, kernel, stride, padding, groups = draw.choice(layers)
    batch = draw.pick(1, 1, 1, 1, 2, 2, 4, 8) if side < 256 else draw.pick(1, 1, 2)
    dtype, layout = draw.pick(*[("bfloat16", "row_major")] * 4, *[("bfloat16", "tile")] * 2, ("bfloat8_b", "tile"))
    memory = draw.pick(DRAM, DRAM, DRAM, L1, L1, None)
    weights = [inputs, outputs] if op == "conv_transpose2d" else [outputs, inputs // groups]
    if op == "conv1d":
        shape, weights = [batch, side, inputs], [*weights, kernel]
        window: Json = {"input_length": side, "kernel_size": kernel, "stride": stride, "padding": padding}
    else:
        shape, weights = [1, 1, batch * side * side, inputs], [*weights, kernel, kernel]
        window = {"input_height": side + draw.mistake(0.02), "input_width": side, "kernel_size": pair(kernel, kernel)}
        window |= {"stride": pair(stride, stride), "padding": pair(padding, padding)}
        if draw.chance(0.15):
            memory = spread(draw, shape[2], inputs, layout)
        elif draw.chance(0.2) and inputs * side * batch < 1 << 15:
            shape = [batch, side, side, inputs]
    kind = draw.pick("bfloat16", "bfloat16", "float32")
    weight_layout = "tile" if outputs * inputs < 1 << 13 and draw.mistake(0.04) else "row_major"
    bias = [outputs] if draw.mistake(0.04) else [1, 1, 1, outputs]
    return call(
        op,
        input_tensor=tensor(shape, dtype, layout, memory),
        weight_tensor=tensor(weights, kind, weight_layout, None),
        bias_tensor=draw.maybe(0.65, tensor(bias, kind, "row_major", None)),
        device=DEVICE,
        in_channels=inputs,
        out_channels=outputs,
        batch_size=batch,
        groups=groups,
        dtype=draw.maybe(0.4, name(draw.pick("bfloat16", "bfloat8_b"))),
        conv_config=draw.maybe(0.75, settings(draw)),
        compute_config=draw.maybe(0.33, draw.compute_config()),
        memory_config=draw.maybe(0.05, config(draw.pick(DRAM, L1))),
        **window,
        **{"dram_slice_config" if op == "conv_transpose2d" else "slice_config": draw.maybe(0.08, slices(draw))},
    )
