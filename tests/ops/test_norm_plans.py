"""What a card refuses of a norm or a softmax, and what its choices depend on. tests/conformance has their sizes."""

import pytest
from support import ROW_MAJOR, TILE

import tilework
import ttnn
from tools.conformance.calls import captured

GRID = ttnn.CoreGrid(x=8, y=8)
NARROW = ttnn.WormholeComputeKernelConfig()
WELFORD = ttnn.LayerNormDefaultProgramConfig(use_welford=True)


def shards(strategy, x, y, shape, orientation="ROW_MAJOR"):
    cores = ttnn.CoreRangeSet([ttnn.CoreRange((0, 0), (x - 1, y - 1))])
    spec = ttnn.ShardSpec(cores, shape, ttnn.ShardOrientation[orientation])
    return ttnn.MemoryConfig(ttnn.TensorMemoryLayout[f"{strategy}_SHARDED"], ttnn.BufferType.L1, spec)


def blocks(subblock_w, block_w):
    return ttnn.LayerNormShardedMultiCoreProgramConfig(
        compute_with_storage_grid_size=(1, 1), subblock_w=subblock_w, block_h=1, block_w=block_w, inplace=False
    )


def groups(x, **more):
    return ttnn.group_norm(x, **{"num_groups": 32, "inplace": False} | more)


@pytest.fixture
def z(device):
    def make(shape, layout=TILE, memory=ttnn.DRAM_MEMORY_CONFIG, dtype=ttnn.bfloat16):
        return ttnn.empty(shape, dtype, layout, device, memory)

    return make


REFUSALS = {
    r"reshape it to \[1, 1, 24, 32\]": lambda z: ttnn.layer_norm(z([32, 768]), weight=z([768], ROW_MAJOR)),
    "same layout": lambda z: ttnn.layer_norm(z([32, 64]), weight=z([64]), bias=z([2, 32], ROW_MAJOR)),
    "(?s)beyond max L1 size.*TILE_LAYOUT. from 96 to 88": lambda z: ttnn.layer_norm(
        z([32, 3072]), weight=(folded := z([96, 32], ROW_MAJOR)), bias=folded
    ),
    "large-tensor path": lambda z: ttnn.layer_norm(z([32, 6144], ROW_MAJOR), weight=z([192, 32], ROW_MAJOR)),
    "pass recip_tensor": lambda z: ttnn.layer_norm(z([32, 16384]), program_config=WELFORD),
    "does not support ROW_MAJOR": lambda z: ttnn.rms_norm(z([32, 64], ROW_MAJOR)),
    "got: .*BFLOAT4_B": lambda z: ttnn.rms_norm(z([32, 64], dtype=ttnn.bfloat4_b)),
    "needs a shard spec": lambda z: ttnn.rms_norm(z([32, 64]), memory_config=ttnn.L1_WIDTH_SHARDED_MEMORY_CONFIG),
    "2 shards but shard grid has 4": lambda z: ttnn.rms_norm(z([32, 64], TILE, shards("WIDTH", 4, 1, [32, 32]))),
    "use ROW_MAJOR orientation": lambda z: ttnn.rms_norm(
        z([32, 64], TILE, shards("WIDTH", 2, 1, [32, 32], "COL_MAJOR"))
    ),
    "at most 4 tiles": lambda z: ttnn.layer_norm(
        z([32, 256], TILE, shards("WIDTH", 1, 1, [32, 256])), program_config=blocks(8, 8)
    ),
    "(?s)clash with L1 buffers.*block_h .* from 8 to": lambda z: ttnn.layer_norm(
        z([256, 512], TILE, shards("BLOCK", 1, 1, [256, 512]))
    ),
    "requires fp32_dest_acc_en": lambda z: ttnn.rms_norm_pre_all_gather(z([1, 1, 32, 64], dtype=ttnn.float32)),
    "only the in-place form": lambda z: ttnn.scale_mask_softmax(
        z([1, 2, 64, 64]), 1, z([1, 1, 64, 64]), is_causal_mask=True
    ),
    "4D tensors": lambda z: ttnn.softmax_in_place(z([32, 64])),
    "must be tilized": lambda z: ttnn.softmax(z([32, 64], ROW_MAJOR)),
    "FP32 destination": lambda z: ttnn.softmax(z([32, 64], dtype=ttnn.float32), 0, compute_kernel_config=NARROW),
    r"largest valid grid that fits is \(x=8, y=2\)": lambda z: groups(z([1, 1, 64, 256]), core_grid=GRID),
    r"block_h \(1\)": lambda z: groups(z([1, 1, 256, 256]), core_grid=GRID, num_out_blocks=2),
    r"(?s)beyond max L1 size.*\(128 / num_out_blocks\) from 128 to 64": lambda z: groups(
        z([1, 1, 4096, 128]), core_grid=ttnn.CoreGrid(x=1, y=1)
    ),
    r"Input mask width \(64\)": lambda z: groups(z([1, 1, 32, 256]), input_mask=z([1, 32, 32, 64])),
    "Input mask dim1": lambda z: groups(z([1, 1, 32, 256]), input_mask=z([1, 64, 32, 32])),
    "create_group_norm_weight_bias_rm": lambda z: groups(z([1, 1, 32, 256]), weight=z([256])),
    "pass the input's memory_config": lambda z: groups(z([1, 1, 32, 256], TILE, shards("HEIGHT", 1, 1, [32, 256]))),
    "must match other parameter": lambda z: ttnn.batch_norm(
        z([1, 2, 4, 4]), running_mean=z([1, 2, 1, 1]), running_var=z([1, 2, 1, 1], dtype=ttnn.float32)
    ),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_a_card_refuses(z, message):
    with pytest.raises(tilework.CardRefusal, match=message):
        REFUSALS[message](z)


# The sizes are those that TT-NN chose on its mock device.
@pytest.mark.parametrize(("taken_tiles", "size"), [(150, 1_024_000), (200, 512_000), (500, 339_968)])
def test_a_layer_norm_streams_its_rows_when_l1_is_short(z, taken_tiles, size):
    x, weight = z([32, 2048]), z([2048])
    ttnn.layer_norm(x, weight=weight, bias=weight)
    taken = z([32 * taken_tiles, 2048], TILE, ttnn.L1_MEMORY_CONFIG)
    assert captured(lambda: ttnn.layer_norm(x, weight=weight, bias=weight))[1] == [("LayerNormDeviceOperation", size)]
    taken.deallocate()


def test_a_layer_norm_has_another_program_only_if_it_streams(device, z):
    x = z([32, 2048])
    ttnn.layer_norm(x)
    device.set_program_cache_misses_allowed(False)
    taken = [z([32, 2048], TILE, ttnn.L1_MEMORY_CONFIG)]
    ttnn.layer_norm(x)
    taken.append(z([32 * 400, 2048], TILE, ttnn.L1_MEMORY_CONFIG))
    with pytest.raises(RuntimeError, match="program cache miss"):
        ttnn.layer_norm(x)


@pytest.mark.parametrize(
    ("op", "first", "second"),
    [
        (ttnn.softmax, {}, {"dim": 2}),
        (ttnn.softmax, {}, {"numeric_stable": False}),
        (ttnn.layer_norm, {}, {"epsilon": 0.5}),
        (ttnn.rms_norm, {}, {"compute_kernel_config": NARROW}),
        (ttnn.rms_norm_pre_all_gather, {}, {"use_2d_core_grid": True}),
        (groups, {"core_grid": GRID}, {"core_grid": GRID, "num_out_blocks": 2}),
    ],
)
def test_an_attribute_is_part_of_the_program(device, z, op, first, second):
    x = z([1, 1, 512, 256])
    op(x, **first)
    device.set_program_cache_misses_allowed(False)
    op(x, **first)
    with pytest.raises(RuntimeError, match="program cache miss"):
        op(x, **second)
