import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import FLOATS, ROW_MAJOR, SIDES, TILE, assert_matches, assert_moved, draw_tensor, tiled, values_of

import tilework
import ttnn

FEW = st.integers(1, 3)


def interleaved(data, device, shape, dtypes=FLOATS[:3], layouts=(TILE,), **limits):
    return draw_tensor(data, device, shape, dtypes, layouts, strategies=(), **limits)


@given(data=st.data(), rows=SIDES, width=SIDES, length=SIDES, layout=st.sampled_from([None, TILE, ROW_MAJOR]))
def test_embedding(device, data, rows, width, length, layout):
    weight, table = interleaved(
        data, device, [*data.draw(st.sampled_from([[], [1, 1]])), rows, width], [ttnn.bfloat16], [TILE, ROW_MAJOR]
    )
    shape = data.draw(st.sampled_from([[length], [2, length], [3, 1, 1, length]]))
    indices, at = interleaved(data, device, shape, [ttnn.uint32], [TILE, ROW_MAJOR], low=0, high=rows - 1)
    if data.draw(st.booleans()):
        indices = ttnn.typecast(indices, ttnn.bfloat16)
    result = ttnn.embedding(indices, weight, layout=layout)
    assert result.layout == (layout or weight.layout)
    assert_moved(result, table.reshape(rows, width)[at.long().reshape([3, length] if at.dim() == 4 else shape)])


@given(data=st.data(), users=FEW, heads=FEW, size=SIDES, length=st.integers(1, 38), position=st.integers(0, 69))
def test_cache_writes_change_only_their_rows(device, data, users, heads, size, length, position):
    cache, expected = interleaved(data, device, [users, heads, 70, size])
    prompt, values = interleaved(data, device, [1, heads, length, size], [cache.dtype])
    user, start = data.draw(st.integers(0, users - 1)), data.draw(st.sampled_from([0, 32]))
    ttnn.fill_cache(cache, prompt, user, update_idx=start)
    expected[user, :, start : start + length] = values[0]

    token, values = interleaved(data, device, [1, heads, users + 2, size])
    ttnn.update_cache(cache, token, position, batch_offset=2)
    expected[:, :, position] = values[0, :, 2:].transpose(0, 1)
    assert_matches(cache, expected)


@given(data=st.data(), batch=FEW, group=FEW, kv_heads=FEW, tiles=FEW, length=SIDES, transpose_key=st.booleans())
def test_heads(device, data, batch, group, kv_heads, tiles, length, transpose_key):
    heads, size = group * kv_heads, tiles * 32
    width = (heads + 2 * kv_heads) * size
    fused, x = interleaved(data, device, [batch, length, width], FLOATS[:2])
    apart, memory = data.draw(st.booleans()), None
    if not apart and data.draw(st.booleans()):
        cores = ttnn.CoreRangeSet([ttnn.CoreRange(ttnn.CoreCoord(0, 0), ttnn.CoreCoord(kv_heads - 1, batch - 1))])
        shard = ttnn.ShardSpec(cores, [fused.padded_shape[1], width // kv_heads], ttnn.ShardOrientation.ROW_MAJOR)
        blocks = ttnn.MemoryConfig(ttnn.TensorMemoryLayout.BLOCK_SHARDED, ttnn.BufferType.L1, shard)
        fused, memory = ttnn.to_memory_config(fused, blocks), ttnn.L1_HEIGHT_SHARDED_MEMORY_CONFIG
    inputs = [fused[..., : heads * size], fused[..., heads * size :]] if apart else [fused]
    query, key, value = ttnn.transformer.split_query_key_value_and_split_heads(
        *inputs, num_heads=heads, num_kv_heads=kv_heads, transpose_key=transpose_key, memory_config=memory
    )
    runs, counts = (kv_heads, [group, 1, 1]) if fused.is_sharded() else (1, [heads, kv_heads, kv_heads])
    q, k, v = (part.flatten(2, 3).transpose(1, 2) for part in x.reshape(batch, length, runs, -1, size).split(counts, 3))
    assert_moved(query, q)
    assert_moved(key, k.mT if transpose_key else k)
    assert_moved(value, v)
    joined = ttnn.transformer.concatenate_heads(query, memory_config=memory and ttnn.L1_BLOCK_SHARDED_MEMORY_CONFIG)
    assert_moved(joined, q.transpose(1, 2).flatten(2))
    if memory:
        assert all(result.memory_config().shard_spec.grid == cores for result in (query, key, value, joined))


def test_heads_must_be_whole_tiles(device):
    with pytest.raises(RuntimeError, match="Invalid head size: 48"):
        ttnn.transformer.split_query_key_value_and_split_heads(
            ttnn.ones([1, 4, 144], layout=TILE, device=device), num_heads=1
        )
    with pytest.raises(RuntimeError, match="Head size must be a multiple of 32"):
        ttnn.transformer.concatenate_heads(ttnn.ones([1, 2, 4, 48], layout=TILE, device=device))


def test_embedding_gives_block_float_weights_as_bfloat16(device):
    weight = tiled(torch.randn(50, 40, generator=torch.Generator().manual_seed(0)), device, ttnn.bfloat8_b)
    indices = torch.tensor([[49, 0, 7]])
    result = ttnn.embedding(ttnn.from_torch(indices, device=device), weight)
    assert result.dtype == ttnn.bfloat16
    assert torch.equal(values_of(result), values_of(weight)[indices])


def test_embedding_casts_only_a_tiled_result(device):
    weight = ttnn.ones([8, 64], ttnn.bfloat16, device=device)
    few, a_tile = (ttnn.zeros([1, length], ttnn.uint32, device=device) for length in (5, 32))
    assert ttnn.embedding(few, weight, dtype=ttnn.float32, layout=TILE).dtype == ttnn.float32
    assert ttnn.embedding(few, weight, dtype=ttnn.float32).dtype == ttnn.bfloat16
    with pytest.raises(tilework.CardRefusal, match="only typecast output embeddings when producing TILE_LAYOUT"):
        ttnn.embedding(a_tile, weight, dtype=ttnn.float32)
