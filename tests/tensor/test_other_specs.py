"""Small tiles, N-dimensional shards, int8 and fp8."""

import pytest
import torch
from support import ROW_MAJOR, TILE, values_of
from support.floats import assert_near, for_seeds, shards, tiles

import ttnn


def reloaded(tensor, folder):
    ttnn.dump_tensor(folder / "x.tensorbin", tensor)
    return ttnn.load_tensor(folder / "x.tensorbin", device=tensor.device())


@pytest.mark.parametrize("tile", [(1, 32), (8, 32), (16, 16), (32, 16)])
def test_a_small_tile_pads_less(device, tmp_path, tile):
    x = torch.arange(7 * 40.0).view(7, 40)
    tensor = reloaded(ttnn.from_torch(x, layout=TILE, tile=ttnn.Tile(tile), device=device), tmp_path)
    assert list(tensor.padded_shape) == [-(-size // side) * side for size, side in zip(x.shape, tile, strict=True)]
    assert values_of(tensor).equal(x.double())


@for_seeds
def test_a_product_of_short_tiles(device, draw):
    a, b, tile = draw.values(16, 64), draw.values(64, 32), ttnn.Tile((draw.pick(8, 16), 32))
    short = ttnn.from_torch(a, ttnn.bfloat16, layout=TILE, tile=tile, device=device)
    blocks = dict.fromkeys(["in0_block_w", "out_subblock_h", "out_subblock_w", "per_core_M", "per_core_N"], 1)
    config = ttnn.MatmulMultiCoreReuseMultiCastProgramConfig(
        compute_with_storage_grid_size=(1, 2), transpose_mcast=False, **blocks
    )
    assert_near(ttnn.matmul(short, tiles(b, device), program_config=config, output_tile=tile), a @ b)


@for_seeds
def test_n_dimensional_shards(device, tmp_path, draw):
    x, shard = draw.values(3, 64, 96), ttnn.Shape([draw.pick(1, 2), 32, draw.pick(32, 64)])
    memory = ttnn.MemoryConfig(
        ttnn.BufferType.L1, ttnn.NdShardSpec(shard, shards("WIDTH", 3, 1, [32, 32]).shard_spec.grid)
    )
    tensor = reloaded(ttnn.to_memory_config(tiles(x, device), memory), tmp_path)
    assert tensor.memory_config().nd_shard_spec.shard_shape == shard
    assert_near(ttnn.add(tensor, tensor), 2 * x)


@pytest.mark.board("p150")
@pytest.mark.parametrize(("dtype", "exact"), [(ttnn.int8, torch.int8), (ttnn.fp8_e4m3, torch.float8_e4m3fn)])
def test_every_value_of_a_one_byte_dtype(device, tmp_path, dtype, exact):
    x = torch.arange(256, dtype=torch.uint8).view(exact).float().nan_to_num(0).view(8, 32)
    tensor = reloaded(ttnn.from_torch(x, dtype, layout=ROW_MAJOR, device=device), tmp_path)
    assert tensor.dtype == dtype
    assert values_of(tensor).equal(x.double())
