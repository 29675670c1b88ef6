import math
import re

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from support import FLOATS, SIDES, TILE, assert_matches, draw_tensor, tiled, values_of

import tilework
import ttnn
from ttnn import transformer

NARROW = [ttnn.bfloat16, ttnn.bfloat8_b, ttnn.bfloat4_b]
HALF_AS_MANY = settings(max_examples=max(settings().max_examples // 2, 1))
FEW = st.integers(1, 3)
SIZES = st.sampled_from([32, 64, 96])
LENGTHS = st.sampled_from([33, 1, 24, 32, 100, 129, 200, 300])
WINDOWS = st.sampled_from([None, 1, 7, 40, 150])
SCALES = st.sampled_from([None, 0.05, 0.4])
ARITHMETIC = 2e-4


def in_dram(data, device, shape, dtypes=NARROW):
    tensor, values = draw_tensor(data, device, shape, dtypes, [TILE], low=-2, high=2, strategies=())
    return ttnn.to_memory_config(tensor, ttnn.DRAM_MEMORY_CONFIG), values


def indices(values, device):
    return ttnn.from_torch(torch.as_tensor(values), ttnn.int32, device=device)


def reference(q, k, v, visible, scale=None, mask=0, sink=None):
    scale = q.shape[-1] ** -0.5 if scale is None else scale
    k, v = (x.repeat_interleave(q.shape[1] // x.shape[1], 1) for x in (k, v))
    scores = (q @ k.mT * scale + mask).masked_fill(~visible, -math.inf)
    sinks = torch.full((1, 1, 1, 1), -math.inf) if sink is None else sink * scale
    shares = torch.cat([scores, sinks.expand(*scores.shape[:-1], 1)], -1).softmax(-1)
    return shares[..., :-1].nan_to_num(0) @ v


def visibility(positions, keys, causal=True, window=None):
    behind = torch.as_tensor(positions)[..., None] - torch.arange(keys)
    if causal:
        return (behind >= 0) & (behind < (window or math.inf))
    return behind.abs() <= (window // 2 if window else math.inf)


def paged(data, device, users, heads, size):
    """A shuffled page table, and two caches, each with its values as [users, heads, positions, size]."""
    block, count = data.draw(st.sampled_from([(32, 8), (64, 3), (160, 2)]))
    table = torch.tensor(data.draw(st.permutations(range(users * count)))).reshape(users, count)
    caches = (in_dram(data, device, [users * count, heads, block, size]) for _ in range(2))
    return table, *((cache, values[table].transpose(1, 2).flatten(2, 3)) for cache, values in caches)


@HALF_AS_MANY
@given(data=st.data(), batch=FEW, heads=FEW, group=FEW, size=SIZES, rows=LENGTHS, causal=st.booleans(), scale=SCALES)
def test_prefill(device, data, batch, heads, group, size, rows, causal, scale):
    keys = rows if causal else data.draw(LENGTHS)
    query, q = in_dram(data, device, [batch, heads * group, rows, size])
    (key, k), (value, v) = (in_dram(data, device, [batch, heads, keys, size]) for _ in range(2))
    options, mask, sink, window = {}, 0, None, None
    if not causal and data.draw(st.booleans()):
        leading = [data.draw(st.sampled_from([1, n])) for n in (batch, heads * group)]
        options["attn_mask"], mask = in_dram(data, device, [*leading, rows, keys])
    else:
        window = data.draw(WINDOWS)
    if data.draw(st.booleans()):
        options["attention_sink"], sink = in_dram(data, device, [1, heads * group, 1, 1])
    joined = data.draw(st.booleans())
    result = transformer.scaled_dot_product_attention(
        query,
        key,
        value,
        is_causal=causal,
        scale=scale,
        sliding_window_size=window,
        output_concat_heads=joined,
        **options,
    )
    exact = reference(q, k, v, visibility(range(rows), keys, causal, window), scale, mask, sink)
    assert_matches(result, exact.transpose(1, 2).flatten(2)[:, None] if joined else exact, ARITHMETIC)


def test_infinite_masks_and_huge_scores(device):
    torch.manual_seed(0)
    q, k, v = (tiled(torch.randn(1, 1, 300, 32) * spread, device) for spread in (8, 8, 1))
    visible = torch.rand(300, 300) < 0.5
    visible[:10, :200] = visible[20] = False
    mask = tiled(torch.zeros(1, 1, 300, 300).masked_fill(~visible, -math.inf), device)
    result = transformer.scaled_dot_product_attention(q, k, v, attn_mask=mask, is_causal=False)
    assert_matches(result, reference(*map(values_of, (q, k, v)), visible), 1e-3)


@pytest.mark.parametrize("causal", [False, True])
def test_packed_sequences(device, causal):
    torch.manual_seed(0)
    q, k, v = (tiled(torch.randn(1, 2, 260, 32), device) for _ in range(3))
    bounds = torch.tensor([0, 5, 150, 151, 260])
    sequence = torch.bucketize(torch.arange(260), bounds, right=True)
    exact = reference(*map(values_of, (q, k, v)), visibility(range(260), 260, causal) & (sequence[:, None] == sequence))
    options = {"is_causal": causal, "cu_window_seqlens": indices(bounds, device), "windowed_q_token_offset": 64}
    result = transformer.scaled_dot_product_attention(q[:, :, 64:], k, v, **options)
    assert_matches(result, exact[:, :, 64:], ARITHMETIC)


@HALF_AS_MANY
@given(data=st.data(), users=FEW, heads=FEW, group=FEW, size=SIZES, window=WINDOWS)
def test_chunked(device, data, users, heads, group, size, window):
    table, (key, k), (value, v) = paged(data, device, users, heads, size)
    start, rows = data.draw(st.sampled_from([0, 32, 128])), data.draw(st.sampled_from([5, 64]))
    query, q = in_dram(data, device, [users, heads * group, rows, size])
    by_tensor = table.shape[1] % 8 == 0
    place = {"chunk_start_idx_tensor": indices([start], device)} if by_tensor else {"chunk_start_idx": start}
    result = transformer.chunked_scaled_dot_product_attention(
        query, key, value, indices(table, device), sliding_window_size=window, **place
    )
    visible = visibility(range(start, start + rows), k.shape[2], window=window)
    assert_matches(result, reference(q, k, v, visible), ARITHMETIC)


@HALF_AS_MANY
@given(data=st.data(), users=FEW, heads=FEW, group=st.sampled_from([1, 3, 26]), size=SIZES, is_paged=st.booleans())
def test_decode(device, data, users, heads, group, size, is_paged):
    query, q = in_dram(data, device, [1, users, heads * group, size], [ttnn.bfloat16])
    if is_paged:
        table, (key, k), (value, v) = paged(data, device, users, heads, size)
        op, operands = transformer.paged_scaled_dot_product_attention_decode, [indices(table, device)]
    else:
        (key, k), (value, v) = (in_dram(data, device, [users, heads, 288, size]) for _ in range(2))
        op, operands = transformer.scaled_dot_product_attention_decode, []
    keys, options, mask, sink = k.shape[2], {"scale": data.draw(SCALES)}, 0, None
    if data.draw(st.booleans()):
        options["attention_sink"], sink = in_dram(data, device, [heads * group, 1], [ttnn.bfloat16])
        sink = sink[None, :, None]
    if data.draw(st.integers(0, 3)):
        positions, window = [data.draw(st.integers(-1, keys - 1)) for _ in range(users)], data.draw(WINDOWS)
        options |= {"cur_pos_tensor": indices(positions, device), "sliding_window_size": window}
        visible = visibility(positions, keys, window=window)[:, None, None]
    else:
        options["attn_mask"], mask = in_dram(data, device, [1, users, heads * group, keys])
        options["is_causal"], mask, visible = False, mask.permute(1, 2, 0, 3), torch.tensor(True)
    exact = reference(q.permute(1, 2, 0, 3), k, v, visible, options["scale"], mask, sink)
    assert_matches(op(query, key, value, *operands, **options), exact.permute(2, 0, 1, 3), ARITHMETIC)


def test_decode_reads_nothing_past_the_position_and_can_share_a_cache(device):
    torch.manual_seed(0)
    q, cache = torch.randn(1, 2, 4, 32).bfloat16().double(), torch.randn(1, 2, 64, 32).bfloat16().double()
    stored = tiled(cache.index_fill(2, torch.arange(41, 64), math.nan), device)
    result = transformer.scaled_dot_product_attention_decode(
        tiled(q, device), stored, stored, cur_pos=[40, 3], share_cache=True
    )
    exact = reference(q.permute(1, 2, 0, 3), cache, cache, visibility([40, 3], 64)[:, None, None])
    assert_matches(result, exact.permute(2, 0, 1, 3), ARITHMETIC)


def test_a_ring_of_blocks_keeps_the_latest_positions(device):
    torch.manual_seed(0)
    q, history = torch.randn(1, 1, 2, 32).bfloat16().double(), torch.randn(1, 1, 161, 32).bfloat16().double()
    cache, table = tiled(torch.zeros(4, 1, 32, 32), device), indices([[3, 1, 0]], device)
    ring, position = {"cache_position_modulo": 64}, indices([160], device)
    ttnn.experimental.paged_fill_cache(cache, tiled(history[:, :, :160], device), table, **ring)
    token = tiled(history[:, :, 160:], device, memory_config=ttnn.DRAM_MEMORY_CONFIG)
    token = ttnn.experimental.nlp_create_qkv_heads_decode(ttnn.repeat(token, [1, 1, 1, 3]), num_heads=1)[0]
    ttnn.experimental.paged_update_cache(cache, token, update_idxs_tensor=position, page_table=table, **ring)
    result = transformer.paged_scaled_dot_product_attention_decode(
        tiled(q, device), cache, cache, table, cur_pos_tensor=position, sliding_window_size=50, **ring
    )
    assert_matches(result, reference(q, history, history, visibility([160], 161, window=50)), ARITHMETIC)


def test_latent_and_joint_forms(device):
    torch.manual_seed(0)
    tensors = [tiled(torch.randn(1, heads, 64, size), device) for heads, size in ((4, 96), (1, 96), (4, 32))]
    (query, key, value), (q, k, v) = tensors, map(values_of, tensors)
    causal, table = visibility(range(64), 64), indices([[0]], device)
    latent = reference(q, k, k[..., :64], causal)
    assert_matches(transformer.flash_mla_prefill(query, key, 64), latent, ARITHMETIC)
    assert_matches(transformer.flash_mla_prefill(query, key, value), reference(q, k, v, causal), ARITHMETIC)
    assert_matches(transformer.chunked_flash_mla_prefill(query[:, :, 32:], key, 64, table, 32), latent[:, :, 32:], 1e-4)
    token, options = ttnn.transpose(query[:, :, 9:10], 1, 2), {"head_dim_v": 64, "cur_pos_tensor": indices([9], device)}
    for result in (
        transformer.flash_multi_latent_attention_decode(token, key, **options),
        transformer.paged_flash_multi_latent_attention_decode(token, key, page_table_tensor=table, **options),
    ):
        assert_matches(result, latent[:, :, 9:10].transpose(1, 2), ARITHMETIC)

    other = tiled(torch.randn(1, 4, 64, 96), device)
    k = values_of(other)
    front, rear = ([x[:, :, part] for x in (query, other, other)] for part in (slice(40), slice(40, 64)))
    results = transformer.joint_scaled_dot_product_attention(
        *front, *rear, joint_strategy="rear", program_config=chunks()
    )
    for result, exact in zip(results, reference(q, k, k, torch.tensor(True)).split(40, 2), strict=True):
        assert_matches(result, exact, ARITHMETIC)


@HALF_AS_MANY
@given(data=st.data(), batch=FEW, heads=FEW, rows=SIDES, cols=SIDES, full=st.booleans(), in_place=st.booleans())
def test_attention_softmax(device, data, batch, heads, rows, cols, full, in_place):
    scores, x = draw_tensor(data, device, [batch, heads, rows, cols], FLOATS[:3], [TILE], strategies=())
    mask, m = draw_tensor(data, device, [batch, 1, rows if full else 1, cols], FLOATS, [TILE], strategies=())
    in_place |= full and rows > 32
    assert_matches(transformer.attention_softmax(scores), x.softmax(-1), 1e-6)
    op = transformer.attention_softmax_ if in_place else transformer.attention_softmax
    result = op(scores, head_size=9, attention_mask=mask, causal_mask=full)
    assert_matches(scores if in_place else result, (x / 3 + m).softmax(-1), 1e-6)


def chunks(q=32, k=32, grid=(8, 7)):
    return ttnn.SDPAProgramConfig(compute_with_storage_grid_size=grid, q_chunk_size=q, k_chunk_size=k)


def test_refusals(device):
    def zeros(*shape, dtype=ttnn.bfloat16):
        return ttnn.zeros(shape, dtype, TILE, device)

    x, token = zeros(1, 2, 64, 32), zeros(1, 1, 2, 32)
    prefill, decode = transformer.scaled_dot_product_attention, transformer.scaled_dot_product_attention_decode
    chunked = transformer.chunked_scaled_dot_product_attention
    for message, call in {
        "must be BFLOAT16": lambda: prefill(zeros(1, 2, 64, 32, dtype=ttnn.float32), x, x),
        "head_dim dimension": lambda: prefill(*[zeros(1, 2, 64, 40)] * 3),
        "divisible by K num_heads": lambda: prefill(zeros(1, 3, 64, 32), x, x),
        "same sequence length": lambda: prefill(zeros(1, 2, 32, 32), x, x),
        "is_causal and attn_mask": lambda: prefill(x, x, x, attn_mask=zeros(1, 1, 64, 64)),
        "q_chunk_size must be": lambda: prefill(x, x, x, program_config=chunks(q=48)),
        "more cores than the device": lambda: prefill(x, x, x, program_config=chunks(grid=(20, 20))),
        "attn_mask_block_map is not implemented": lambda: prefill(x, x, x, attn_mask_block_map=x),
        "names block 5": lambda: chunked(x, x, x, indices([[5]], device), 0),
        "sequence length . chunk_start_idx": lambda: chunked(x, x, x, indices([[0]], device), 32),
        "Must have cur_pos": lambda: decode(token, x, x),
        "is 64 in a cache of 64": lambda: decode(token, x, x, cur_pos_tensor=indices([64], device)),
        "power of 2": lambda: decode(token, x, x, cur_pos=[0], program_config=chunks(k=96)),
        "multiple of chunk size": lambda: decode(token, x, x, cur_pos=[0], program_config=chunks(k=128)),
        "Mask height": lambda: transformer.attention_softmax(x, attention_mask=zeros(1, 1, 64, 32)),
    }.items():
        with pytest.raises(RuntimeError, match=message):
            call()


@pytest.mark.parametrize("is_decoding", [False, True])
def test_chunks_that_overflow_l1_are_refused_with_sizes_that_fit(device, is_decoding):
    cache = ttnn.zeros([1, 4, 1024, 256 if is_decoding else 128], ttnn.bfloat16, TILE, device)

    def attend(q_chunk_size=512, k_chunk_size=1024 if is_decoding else 512):
        config = chunks(q_chunk_size, k_chunk_size)
        if not is_decoding:
            return transformer.scaled_dot_product_attention(cache, cache, cache, program_config=config)
        token = ttnn.zeros([1, 1, 4, 256], ttnn.bfloat16, TILE, device)
        return transformer.scaled_dot_product_attention_decode(token, cache, cache, cur_pos=[3], program_config=config)

    with pytest.raises(tilework.CardRefusal) as refusal:
        attend()
    advice = re.findall(r"(\w_chunk_size) from \d+ to (\d+)", str(refusal.value))
    assert [name for name, _ in advice] == ["q_chunk_size", "k_chunk_size"][is_decoding:]
    for name, value in advice:
        assert not values_of(attend(**{name: int(value)})).any()
        with pytest.raises(tilework.CardRefusal):
            attend(**{name: int(value) * 2 if is_decoding else int(value) + 32})


def test_a_position_in_a_tensor_reuses_the_program_and_one_in_a_list_does_not(device):
    cache, token = (ttnn.zeros(shape, ttnn.bfloat16, TILE, device) for shape in ([1, 5, 96, 32], [1, 1, 5, 32]))

    def new_programs(**position):
        before = device.num_program_cache_entries()
        transformer.scaled_dot_product_attention_decode(token, cache, cache, **position)
        return device.num_program_cache_entries() - before

    assert [new_programs(cur_pos_tensor=indices([at], device)) for at in (1, 2)] == [1, 0]
    assert [new_programs(cur_pos=[at]) for at in (1, 2)] == [1, 1]
