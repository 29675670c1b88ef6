"""Where a card puts the results of convolutions and pools, and what they take of L1. Figures are a mock n150's."""

import re

import pytest
import torch
import torch.nn.functional as F
from support import ROW_MAJOR, TILE, assert_matches, values_of

import tilework
import ttnn

L1, DRAM = ttnn.L1_MEMORY_CONFIG, ttnn.DRAM_MEMORY_CONFIG
HEIGHT, WIDTH, BLOCK = (ttnn.TensorMemoryLayout[f"{kind}_SHARDED"] for kind in ("HEIGHT", "WIDTH", "BLOCK"))


@pytest.fixture
def l1_small_size():
    return 4096


def images(device, side, channels, memory=L1, layout=ROW_MAJOR, batch=1):
    return ttnn.ones([1, 1, batch * side * side, channels], ttnn.bfloat16, layout, device, memory)


def convolve(x, side, outputs=None, slices=None, **config):
    channels = x.shape[3]
    return ttnn.conv2d(
        input_tensor=x,
        weight_tensor=ttnn.ones([outputs or channels, channels, 3, 3], ttnn.bfloat16),
        device=x.device(),
        in_channels=channels,
        out_channels=outputs or channels,
        batch_size=x.shape[2] // side**2,
        input_height=side,
        input_width=side,
        kernel_size=(3, 3),
        padding=(1, 1),
        conv_config=ttnn.Conv2dConfig(**config),
        slice_config=slices,
    )


def shards_of(tensor):
    memory = tensor.memory_config()
    return memory.memory_layout, memory.shard_spec.grid.num_cores(), list(memory.shard_spec.shape)


def taken(device, kind):
    return ttnn.get_memory_view(device, kind).total_bytes_allocated_per_bank


@pytest.mark.parametrize(
    ("side", "channels", "expected"),
    [(56, 16, (HEIGHT, 49, [64, 32])), (14, 256, (BLOCK, 56, [32, 32])), (4, 1024, (WIDTH, 32, [32, 32]))],
)
def test_a_convolution_takes_the_shards_that_need_least(device, side, channels, expected):
    assert shards_of(convolve(images(device, side, channels), side)) == expected


def test_the_config_chooses_the_cores(device):
    x = images(device, 32, 32)
    cores = ttnn.CoreRangeSet([ttnn.CoreRange((0, 0), (1, 1))])
    on_four = convolve(x, 32, shard_layout=HEIGHT, override_sharding_config=True, core_grid=cores)
    assert shards_of(on_four) == (HEIGHT, 4, [256, 32])
    assert shards_of(convolve(x, 32, shard_layout=HEIGHT, act_block_h_override=128)) == (HEIGHT, 8, [128, 32])


def test_a_refusal_gives_a_block_height_that_fits(device):
    x = images(device, 128, 128, batch=2)
    settings = {"outputs": 32, "shard_layout": HEIGHT, "enable_act_double_buffer": True}
    with pytest.raises(tilework.CardRefusal, match="circular buffers") as refusal:
        convolve(x, 128, deallocate_activation=True, **settings)
    assert not x.is_allocated()  # as on a card, which frees it before it meets the clash
    x = images(device, 128, 128, batch=2)
    advised = int(re.search(r"act_block_h_override from 512 to (\d+)", str(refusal.value))[1])
    result = convolve(x, 128, deallocate_activation=True, act_block_h_override=advised, **settings)
    assert values_of(result).max() == 9 * 128


@pytest.mark.parametrize("frees", [False, True])
def test_freeing_the_input_makes_room(device, frees):
    x = images(device, 224, 32, batch=8)
    settings = {"shard_layout": HEIGHT, "act_block_h_override": 448, "deallocate_activation": frees}
    if frees:
        assert (values_of(convolve(x, 224, **settings)).max(), x.is_allocated()) == (9 * 32, False)
    else:
        with pytest.raises(tilework.CardRefusal, match="clash with L1 buffers"):
            convolve(x, 224, **settings)


def test_an_image_too_large_for_l1_is_sliced(device):
    x = images(device, 256, 32, DRAM, TILE, batch=4)
    with pytest.raises(tilework.CardRefusal, match=r"L1"):
        convolve(x, 256, slices=ttnn.Conv2dL1FullSliceConfig, shard_layout=HEIGHT)
    assert convolve(x, 256, shard_layout=HEIGHT).memory_config() == DRAM
    assert taken(device, ttnn.BufferType.L1) == 0


def test_a_sliced_pool_keeps_its_images_apart(device):
    x = torch.randn(2, 32, 12, 12).bfloat16()
    slices = ttnn.Op2DSliceConfig(slice_type=ttnn.Op2DDRAMSliceHeight, num_slices=2)
    tensor = ttnn.from_torch(x.movedim(1, -1), device=device)
    result = ttnn.max_pool2d(tensor, 2, 12, 12, 32, (3, 3), (2, 2), (1, 1), (1, 1), dram_slice_config=slices)
    assert result.memory_config() == DRAM
    assert_matches(result, F.max_pool2d(x.double(), 3, 2, 1).movedim(1, -1))


def test_tables_stay_in_l1_small_until_the_program_cache_is_cleared(device):
    convolve(images(device, 32, 32), 32)
    once = taken(device, ttnn.BufferType.L1_SMALL)
    convolve(images(device, 32, 32), 32, deallocate_activation=True)
    convolve(images(device, 40, 32), 40, config_tensors_in_dram=True)
    assert taken(device, ttnn.BufferType.L1_SMALL) == once == 160
    with pytest.raises(tilework.CardRefusal, match="L1_SMALL"):
        [convolve(images(device, side, 32), side) for side in range(2, 32)]
    device.clear_program_cache()
    assert taken(device, ttnn.BufferType.L1_SMALL) == 0


def test_a_pool_frees_only_a_sharded_input(device):
    def pool(x, side):
        return ttnn.max_pool2d(x, 1, side, side, 64, (2, 2), (2, 2), (0, 0), (1, 1), deallocate_input=True)

    x = images(device, 16, 64)
    half = pool(x, 16)
    by_height = ttnn.create_sharded_memory_config((64, 64), ttnn.CoreGrid(x=2, y=1), ttnn.ShardStrategy.HEIGHT)
    with pytest.raises(tilework.CardRefusal, match="must be flattened"):
        pool(ttnn.ones([1, 8, 8, 64], ttnn.bfloat16, ROW_MAJOR, device, by_height), 8)
    pool(half, 8)
    assert (x.is_allocated(), half.is_allocated()) == (True, False)
