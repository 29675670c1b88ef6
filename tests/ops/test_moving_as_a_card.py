"""What a card makes of ops that move values: aliases, dtypes, shards, refusals and programs."""

import pytest
import torch
from support import ROW_MAJOR, TILE, assert_moved, tiled, values_of

import tilework
import ttnn

L1, DRAM = ttnn.L1_MEMORY_CONFIG, ttnn.DRAM_MEMORY_CONFIG


def randn(*shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(0)).bfloat16().double()


def in_rows(values, device, dtype=ttnn.bfloat16, **more):
    return ttnn.from_torch(values, dtype, layout=ROW_MAJOR, device=device, **more)


def by_height(cores, shard):
    grid = ttnn.CoreRangeSet([ttnn.CoreRange(ttnn.CoreCoord(0, 0), ttnn.CoreCoord(cores - 1, 0))])
    shards = ttnn.ShardSpec(grid, shard, ttnn.ShardOrientation.ROW_MAJOR)
    return ttnn.MemoryConfig(ttnn.TensorMemoryLayout.HEIGHT_SHARDED, ttnn.BufferType.L1, shards)


ALIASES = {
    "slice": lambda x: ttnn.slice(x, [0, 0, 0, 0], [1, 1, 20, 40]),
    "split": lambda x: ttnn.split(x, 40, 3)[0],
    "concat": lambda x: ttnn.concat([x], 2),
    "repeat": lambda x: ttnn.repeat(x, [1] * 5),
    "permute": lambda x: ttnn.permute(x, [1, 0, 2, 3]),
    "transpose": lambda x: ttnn.transpose(x, 2, 2),
    "pad by nothing": lambda x: ttnn.pad(x, [(0, 0)], 1),
    "pad within tiles": lambda x: ttnn.pad(x, [(0, 12), (0, 3)], 1, memory_config=L1),
    "to_layout": lambda x: ttnn.to_layout(x, TILE, ttnn.float32, L1),
    "to_memory_config": lambda x: ttnn.to_memory_config(x, DRAM, ttnn.float32),
    "sharded_to_interleaved": lambda x: ttnn.sharded_to_interleaved(x, L1),
    "tilize_with_zero_padding": ttnn.tilize_with_zero_padding,
}


@pytest.mark.parametrize("name", ALIASES)
def test_a_result_dies_with_the_input_that_it_is(device, name):
    x = tiled(randn(1, 1, 20, 40), device)
    result = ALIASES[name](x)
    assert (result.dtype, result.memory_config()) == (ttnn.bfloat16, DRAM)
    ttnn.deallocate(x)
    assert not result.is_allocated()


def test_padding_within_tiles_keeps_the_inputs_values(device):
    values = randn(2, 20, 40)
    x = tiled(values, device)
    assert_moved(ttnn.pad(x, [(0, 5), (0, 3)], 7), torch.nn.functional.pad(values, [0, 3, 0, 5], value=7))
    assert_moved(x, values)


def test_block_floats_cut_inside_a_tile_become_bfloat16(device):
    x = tiled(randn(40, 70), device, ttnn.bfloat8_b)
    values = values_of(x)
    for result, exact in [
        (x[:, 3:], values[:, 3:]),
        (ttnn.split(x, 20)[1], values[20:]),
        (ttnn.concat([x, x], 1), values.repeat(1, 2)),
    ]:
        assert result.dtype == ttnn.bfloat16
        assert_moved(result, exact)
    assert x[32:, :50].dtype == ttnn.split(x, 20)[0].dtype == ttnn.bfloat8_b


def test_results_have_a_cards_shards(device):
    values = randn(1, 1, 128, 64)
    x = tiled(values, device, memory_config=by_height(4, [32, 64]))
    for result, exact, strategy, shard in [
        (ttnn.transpose(x, 2, 3), values.mT, "WIDTH", [64, 32]),
        (ttnn.reshape(x, [256, 32]), values.reshape(256, 32), "HEIGHT", [64, 32]),
        (ttnn.repeat(x, [1, 1, 1, 2]), values.repeat(1, 1, 1, 2), "HEIGHT", [32, 128]),
        (ttnn.untilize_with_unpadding(x, [0, 0, 99, 40]), values[..., :100, :41], "HEIGHT", [32, 41]),
    ]:
        memory = result.memory_config()
        assert (memory.memory_layout.name, list(memory.shard_spec.shape)) == (f"{strategy}_SHARDED", shard)
        assert_moved(result, exact)


def test_rows_are_padded_to_a_wider_shard(device):
    values = randn(8, 7)
    x = in_rows(values, device, memory_config=by_height(2, [4, 32]))
    assert x.padded_shape == [8, 32]
    assert_moved(ttnn.to_memory_config(x, DRAM), values)


OFF_THE_CHIP = ttnn.CoreRangeSet([ttnn.CoreRange(ttnn.CoreCoord(20, 0), ttnn.CoreCoord(21, 0))])
REFUSED = {
    "front padding.*ROW_MAJOR_LAYOUT": lambda x: ttnn.pad(x, [(1, 0)], 0),
    "dtype cannot be different.*typecast": lambda x: ttnn.to_layout(x, ROW_MAJOR, ttnn.float32),
    "Only TILE layout.*typecast": lambda x: ttnn.untilize(ttnn.typecast(x, ttnn.bfloat4_b)),
    "Strided slice": lambda x: ttnn.typecast(x, ttnn.bfloat8_b)[::2],
    "Can only work with.*UINT16": lambda x: ttnn.reshape(ttnn.typecast(x, ttnn.uint16), [-1]),
    "mixed sharded.*to_memory_config": lambda x: ttnn.clone(x, memory_config=by_height(2, [32, 64])),
    "must have Shard Spec": lambda x: ttnn.to_memory_config(x, ttnn.L1_HEIGHT_SHARDED_MEMORY_CONFIG),
    "must equal output tensor layout": lambda x: ttnn.copy(x, ttnn.untilize(x)),
    "output tensor currently unsupported": lambda x: ttnn.concat([x, x], output_tensor=ttnn.repeat(x, [2, 1])),
    "operands must be on device": lambda x: ttnn.slice(x.cpu(), [0, 0], [1, 1]),
    "20": lambda x: ttnn.typecast(x, ttnn.float32, sub_core_grids=OFF_THE_CHIP),
    "beyond max L1 size": lambda x: ttnn.reshape(ttnn.untilize(ttnn.repeat(x, [128, 1])), [-1]),
}


@pytest.mark.parametrize("words", REFUSED)
def test_what_a_card_refuses(device, words):
    with pytest.raises(tilework.CardRefusal, match=words):
        REFUSED[words](tiled(randn(64, 64), device))


def test_a_program_is_cached_by_what_it_does_and_not_by_its_op(device):
    x = tiled(randn(64, 64), device)
    ttnn.untilize(x)
    ttnn.slice(x, [0, 0], [32, 32])
    device.set_program_cache_misses_allowed(False)
    assert ttnn.to_layout(x, ROW_MAJOR).layout == ROW_MAJOR
    with pytest.raises(RuntimeError, match="cache miss"):
        ttnn.slice(x, [32, 0], [64, 32])


def test_ranks_up_to_twelve(device):
    values = randn(*[2, 1] * 5, 3, 5)
    order = [11, *range(11)]
    x = ttnn.permute(tiled(values, device), order)
    assert_moved(ttnn.concat([x, x], 1)[1:], torch.cat([values.permute(order)] * 2, 1)[1:])


@pytest.mark.parametrize(("dtype", "bits"), [(ttnn.uint32, 32), (ttnn.uint16, 16), (ttnn.uint8, 8)])
def test_negative_integers_keep_their_bits_in_an_unsigned_dtype(dtype, bits):
    least = -(2 ** (bits - 1))
    assert ttnn.from_torch(torch.tensor([-1, least, 3]), dtype).to_list() == [2**bits - 1, -least, 3]
    with pytest.raises(RuntimeError, match="does not fit"):
        ttnn.from_torch(torch.tensor([least - 1]), dtype)


def test_integers_are_padded_with_a_values_whole_part(device):
    x = in_rows(torch.ones(1, 2), device, ttnn.int32)
    assert ttnn.pad(x, [(0, 1)], -2.7).to_list() == [[1, 1, -2]]


def beside_large_values(device):
    """A slice whose tiles still hold what was cut off."""
    return tiled([[1.0, 2.0, 3.0, 4096.0]], device)[:, :3]


def test_padding_enters_a_shared_exponent_only_under_card_numerics(device):
    assert ttnn.typecast(beside_large_values(device), ttnn.bfloat8_b).to_list() == [[1, 2, 3]]
    with tilework.numerics("card"):
        assert ttnn.typecast(beside_large_values(device), ttnn.bfloat8_b).to_list() == [[0, 0, 0]]
        cleared = ttnn.fill_implicit_tile_padding(beside_large_values(device), 0)
        assert ttnn.typecast(cleared, ttnn.bfloat8_b).to_list() == [[1, 2, 3]]


def test_the_sanitizer_reports_padding_that_costs_precision(device):
    for convert in (
        lambda: ttnn.typecast(beside_large_values(device), ttnn.bfloat8_b),
        lambda: ttnn.to_layout(in_rows(torch.ones(1, 3), device), TILE, ttnn.bfloat8_b, pad_value=4096),
    ):
        with pytest.raises(tilework.CheckError, match=r"(?s)card-diverges.*4096.*fill_implicit"), tilework.check():
            convert()


def test_the_sanitizer_passes_padding_like_the_values(device):
    with tilework.check():
        x = tiled(randn(40, 50), device)
        for harmless in (x[:, :17], ttnn.exp(x), ttnn.fill_implicit_tile_padding(x, 1)):
            error = values_of(ttnn.typecast(harmless, ttnn.bfloat8_b)) - values_of(harmless)
            assert error.abs().max() <= values_of(harmless).abs().max() / 64


@pytest.mark.parametrize(("dtype", "padding"), [(ttnn.int32, -(2**31)), (ttnn.uint16, 0)])
def test_integers_may_be_padded_with_nan(dtype, padding):
    padded = ttnn.from_torch(torch.ones(2, 2, dtype=torch.int32), dtype).pad_to_tile(float("nan"))
    assert padded.to_torch_with_padded_shape()[1, 1:3].tolist() == [1, padding]
