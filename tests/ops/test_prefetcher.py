"""Products whose weights come through a global circular buffer."""

import pytest
import torch
from support.floats import Draw, assert_near, rows, shards, tiles

import ttnn


def cores(first, last):
    return ttnn.CoreRangeSet([ttnn.CoreRange(ttnn.CoreCoord(*first), ttnn.CoreCoord(*last))])


@pytest.fixture
def ring(device):
    """An input on two cores, two weights, a buffer that is fed them in order, and a product's settings."""
    x, weights = Draw(0).values(1, 1, 32, 64), Draw(1).values(2, 1, 1, 64, 64)
    spec = ttnn.ShardSpec(cores((0, 0), (0, 0)), [64, 64], ttnn.ShardOrientation.ROW_MAJOR)
    in_dram = ttnn.MemoryConfig(ttnn.TensorMemoryLayout.WIDTH_SHARDED, ttnn.BufferType.DRAM, spec)
    held = [tiles(weight, device, memory=in_dram) for weight in weights]
    stream = ttnn.create_global_circular_buffer(device, [(ttnn.CoreCoord(0, 1), cores((0, 0), (1, 0)))], 16384)
    addresses = torch.tensor([[weight.buffer_address() for weight in held]])
    ttnn.dram_prefetcher([*held, rows(addresses, device, ttnn.uint32, shards("HEIGHT", 1, 1, [1, 2], 1))], 1, stream)
    blocks = dict.fromkeys(["in0_block_w", "out_subblock_h", "out_subblock_w", "per_core_M", "per_core_N"], 1)
    config = ttnn.MatmulMultiCoreReuseMultiCast1DProgramConfig(
        compute_with_storage_grid_size=(2, 1),
        fuse_batch=True,
        mcast_in0=False,
        gather_in0=True,
        num_global_cb_receivers=2,
        **blocks,
    )
    memory = shards("WIDTH", 2, 1, [32, 32])
    settings = {"program_config": config, "memory_config": memory, "global_cb": stream}
    return tiles(x, device, memory=memory), held, settings, x @ weights


def test_each_product_takes_the_next_weight(ring):
    x, weights, settings, exact = ring
    assert_near([ttnn.matmul(x, weight, **settings) for weight in weights], exact)
    with pytest.raises(RuntimeError, match="a card would hang"):
        ttnn.matmul(x, weights[0], **settings)


def test_one_op_takes_several(device, ring):
    x, weights, settings, exact = ring
    assert_near(ttnn.matmul_batched_weights(x, weights, sub_device_id=ttnn.SubDeviceId(0), **settings), exact)


def test_a_weight_out_of_turn_is_an_error(ring):
    x, weights, settings, _ = ring
    with pytest.raises(RuntimeError, match="a card would multiply by that one"):
        ttnn.matmul(x, weights[1], **settings)
