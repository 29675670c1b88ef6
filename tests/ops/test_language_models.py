import math

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from support import FLOATS, SIDES, TILE, assert_matches, assert_moved, draw_tensor, round_up, shapes, tiled, values_of

import tilework
import ttnn
from ttnn import experimental

HALF_AS_MANY = settings(max_examples=max(settings().max_examples // 2, 1))
FEW = st.integers(1, 3)
SIZES = st.sampled_from([32, 64, 128])
HEIGHT, WIDTH = ttnn.TensorMemoryLayout.HEIGHT_SHARDED, ttnn.TensorMemoryLayout.WIDTH_SHARDED


def interleaved(data, device, shape, dtypes=FLOATS):
    return draw_tensor(data, device, shape, dtypes, [TILE], strategies=())


def sharded(tensor, cores, shard, layout=HEIGHT):
    grid = ttnn.num_cores_to_corerangeset(cores, ttnn.CoreCoord(8, 7), True)
    spec = ttnn.ShardSpec(grid, shard, ttnn.ShardOrientation.ROW_MAJOR)
    return ttnn.to_memory_config(tensor, ttnn.MemoryConfig(layout, ttnn.BufferType.L1, spec))


def by_user(tensor):
    return sharded(tensor, tensor.shape[1], [32, tensor.shape[3]])


def row_major(values, device, dtype=ttnn.int32):
    return ttnn.from_torch(torch.as_tensor(values), dtype, device=device)


@HALF_AS_MANY
@given(
    data=st.data(), batch=FEW, heads=FEW, kv_heads=FEW, size=SIZES, rows=SIDES, flip=st.booleans(), tied=st.booleans()
)
def test_heads(device, data, batch, heads, kv_heads, size, rows, flip, tied):
    counts = [heads, kv_heads] if tied else [heads, kv_heads, kv_heads]
    fused, x = interleaved(data, device, [batch, 1, rows, sum(counts) * size], FLOATS[:3])
    is_ambiguous = tied and fused.shape[3] % (heads + 2 * kv_heads) == 0
    apart = is_ambiguous or data.draw(st.booleans())
    inputs = [fused[..., : heads * size], fused[..., heads * size :]] if apart else [fused]
    query, key, value = experimental.nlp_create_qkv_heads(
        *inputs, num_heads=heads, num_kv_heads=kv_heads, transpose_k_heads=flip, kv_tied=tied
    )
    parts = x.reshape(batch, rows, -1, size).transpose(1, 2).split(counts, 1)
    assert_moved(query, parts[0])
    assert_moved(key, parts[1].mT if flip else parts[1])
    assert_moved(value, parts[-1])
    assert_moved(experimental.nlp_concat_heads(query), x[..., : heads * size])


@pytest.mark.parametrize("flip", [False, True])
def test_queries_alone_leave_the_keys_and_values_empty(device, flip):
    x = torch.randn(2, 1, 40, 192).bfloat16().double()
    query, key, value = experimental.nlp_create_qkv_heads(
        tiled(x, device), num_heads=3, num_kv_heads=0, transpose_k_heads=flip
    )
    assert_moved(query, x.reshape(2, 40, 3, 64).transpose(1, 2))
    assert [list(key.shape), list(value.shape)] == [[2, 0, 64, 40] if flip else [2, 0, 40, 64], [2, 0, 40, 64]]


def test_sharded_heads_come_in_groups(device):
    x = torch.randn(1, 1, 32, 2 * 5 * 32).bfloat16().double()
    results = experimental.nlp_create_qkv_heads(
        sharded(tiled(x, device), 2, [32, 5 * 32], WIDTH),
        num_heads=6,
        num_kv_heads=2,
        transpose_k_heads=False,
        memory_config=ttnn.L1_HEIGHT_SHARDED_MEMORY_CONFIG,
    )
    parts = x.reshape(1, 32, 2, 5, 32).split([3, 1, 1], 3)
    for result, part in zip(results, parts, strict=True):
        assert_moved(result, part.flatten(2, 3).transpose(1, 2))
    joined = experimental.nlp_concat_heads(results[0], memory_config=ttnn.L1_WIDTH_SHARDED_MEMORY_CONFIG)
    assert_moved(joined, parts[0].flatten(2)[None])


@HALF_AS_MANY
@given(data=st.data(), users=st.sampled_from([1, 5, 32]), kv_heads=FEW, group=FEW, size=SIZES)
def test_decode_heads(device, data, users, kv_heads, group, size):
    counts = [kv_heads * group, kv_heads, kv_heads]
    fused, x = interleaved(data, device, [1, 1, users, sum(counts) * size], FLOATS[:2])
    first = data.draw(st.integers(0, users - 1))
    some = {"batch_offset": row_major([first], device), "slice_size": users - first} if first else {}
    results = experimental.nlp_create_qkv_heads_decode(fused, num_heads=counts[0], num_kv_heads=kv_heads, **some)
    for result, part in zip(results, x.reshape(1, users, -1, size).split(counts, 2), strict=True):
        assert result.memory_config().shard_spec.num_cores() == users - first
        assert_moved(result, part[:, first:])
    cores = ttnn.num_cores_to_corerangeset(56, ttnn.CoreCoord(8, 7), True) if first else None
    joined = experimental.nlp_concat_heads_decode(results[0], num_heads=counts[0], sub_core_grids=cores)
    assert joined.memory_config().memory_layout == WIDTH
    assert_moved(joined, torch.nn.functional.pad(x[:, :, first:, : counts[0] * size], (0, 0, 0, 32 - users + first)))


@HALF_AS_MANY
@given(data=st.data(), heads=FEW, rows=SIDES, size=SIZES, index=st.none() | st.integers(0, 129))
def test_rotary_embedding(device, data, heads, rows, size, index):
    tensor, x = draw_tensor(data, device, [1, heads, rows, size], FLOATS, strategies=())
    if tensor.layout == TILE and data.draw(st.booleans()):
        tensor = sharded(tensor, heads, [round_up(rows, 32), size])
    (cos, c), (sin, s) = (interleaved(data, device, [1, 1, 130, size], [ttnn.bfloat16]) for _ in range(2))
    used = slice(rows) if index is None else slice(index, index + 1)
    front, back = x.chunk(2, -1)
    exact = x * c[:, :, used] + torch.cat([-back, front], -1) * s[:, :, used]
    result = experimental.rotary_embedding(tensor, cos, sin, index)
    assert_matches(result, torch.nn.functional.pad(exact, (0, 0, 0, round_up(rows, 32) - rows)), 4e-6)


@HALF_AS_MANY
@given(data=st.data(), count=FEW, rows=st.integers(1, 32), decoding=st.booleans(), shared=st.booleans())
def test_rotary_embedding_llama(device, data, count, rows, decoding, shared):
    size = data.draw(SIZES if decoding else SIZES | st.just(80))
    shape = [1, count, rows, size] if decoding else [2, count, rows * 3, size]
    angles = [1, count, 1, size] if decoding else [1, 1 if shared else count, rows * 3, size]
    drawn = [interleaved(data, device, s, [ttnn.bfloat16]) for s in (shape, angles, angles, [1, 1, 32, 32])]
    tensors, (x, c, s, matrix) = zip(*drawn, strict=True)
    result = experimental.rotary_embedding_llama(
        *(map(by_user, tensors) if decoding else tensors), is_decode_mode=decoding
    )
    tiles = torch.nn.functional.pad(x, (0, -size % 32)).unflatten(-1, (-1, 32))
    assert_matches(result, x * c + (tiles @ matrix[0, 0]).flatten(-2)[..., :size] * s, 2e-4)


@HALF_AS_MANY
@given(data=st.data(), users=FEW, heads=FEW, size=SIZES, block=st.sampled_from([32, 64]), length=st.integers(1, 96))
def test_paged_writes_change_only_their_rows(device, data, users, heads, size, block, length):
    cache, expected = interleaved(data, device, [users * 3, heads, block, size])
    blocks = torch.tensor(data.draw(st.permutations(range(users * 3)))).reshape(users, 3)
    table, user = row_major(blocks, device), data.draw(st.integers(0, users - 1))
    prompt, values = interleaved(data, device, [1, heads, length, size], [cache.dtype])
    whose = {"batch_idx": user} if data.draw(st.booleans()) else {"batch_idx_tensor": row_major([user], device)}
    experimental.paged_fill_cache(cache, prompt, table, **whose)
    for at in range(length):
        expected[blocks[user, at // block], :, at % block] = values[0, :, at]

    token, values = interleaved(data, device, [1, users, heads, size], FLOATS[:2])
    positions = [data.draw(st.integers(-1, 3 * block - 1)) for _ in range(users)]
    experimental.paged_update_cache(
        cache, by_user(token), update_idxs_tensor=row_major(positions, device), page_table=table
    )
    for user, at in enumerate(positions):
        if at >= 0:
            expected[blocks[user, at // block], :, at % block] = values[0, user]
    assert_matches(cache, expected)


def test_unpaged_caches(device):
    expected, prompt, token = (
        torch.randn(s).bfloat16().double() for s in ([2, 3, 96, 32], [1, 3, 40, 32], [1, 2, 3, 32])
    )
    cache = tiled(expected, device)
    ttnn.kv_cache.fill_cache_for_user_(cache, tiled(prompt, device), 1)
    ttnn.kv_cache.update_cache_for_token_(cache, tiled(token.transpose(1, 2), device), 50)
    experimental.paged_update_cache(cache, by_user(tiled(token, device)), update_idxs=[70, 33])
    expected[1, :, :40], expected[:, :, 50] = prompt[0], token[0]
    expected[0, :, 70], expected[1, :, 33] = token[0]
    assert_moved(cache, expected)
    part = experimental.nlp_kv_cache_load_slice(cache, seq_len_start=32, seq_len_end=96)
    assert part.memory_config().shard_spec.num_cores() == 6
    assert_moved(part, expected[:, :, 32:])


@HALF_AS_MANY
@given(data=st.data(), shape=shapes(1, 5, allow_empty=False), largest=st.booleans(), labelled=st.booleans())
def test_topk(device, data, shape, largest, labelled):
    tensor, x = interleaved(data, device, shape, FLOATS[:3])
    dim = -1 if labelled else data.draw(st.integers(-len(shape), len(shape) - 1))
    k = data.draw(st.integers(1, shape[dim]))
    labels, names = interleaved(data, device, shape, [ttnn.uint32]) if labelled else (None, None)
    values, indices = ttnn.topk(tensor, k, dim, largest, indices_tensor=labels)
    exact, at = (part.narrow(dim, 0, k) for part in x.sort(dim=dim, descending=largest, stable=True))
    assert indices.dtype == (ttnn.uint32 if labelled or tensor.dtype == ttnn.float32 else ttnn.uint16)
    assert_moved(values, exact)
    assert_moved(indices, names.gather(dim, at) if labelled else at.double())


def test_topk_of_special_values_in_a_wide_row(device):
    x = torch.zeros(1, 70_000)
    x[0, [69_999, 5, 7]] = torch.tensor([math.nan, math.inf, -math.inf])
    assert values_of(ttnn.topk(tiled(x, device), 3)[1]).tolist() == [[69_999, 5, 0]]
    assert values_of(ttnn.topk(tiled(x, device), 2, largest=False)[1]).tolist() == [[7, 0]]


@HALF_AS_MANY
@given(data=st.data(), rows=SIDES, experts=st.integers(2, 64), chosen=st.integers(1, 32))
def test_moe(device, data, rows, experts, chosen):
    tensor, x = interleaved(data, device, [1, 2, rows, 64], [ttnn.bfloat16])
    masks = [
        torch.where(torch.arange(n) < kept, 0, -math.inf).view(1, 1, 1, n) for n, kept in ((64, experts), (32, chosen))
    ]
    values, at = (part[..., :32] for part in (x + masks[0]).sort(descending=True, stable=True))
    exact = ((values + masks[1]).softmax(-1) * (at == 0)).sum(-1, keepdim=True)
    assert_matches(ttnn.moe(tensor, *(tiled(mask, device) for mask in masks)), exact, 1e-6)


def sampler(device, k, p, temp=1.0):
    """Draws labels from 100 on for 32 users, whose shares are 0.1, 0.4, 0.2 and 0.3 at `temp`."""
    scores = torch.full((1, 1, 32, 64), -math.inf)
    scores[..., :4] = torch.tensor([0.1, 0.4, 0.2, 0.3]).log() / temp
    operands = [tiled(scores, device), row_major(torch.arange(100, 164).expand(1, 1, 32, 64), device)]
    operands += [
        row_major([x] * 32, device, t) for x, t in ((k, ttnn.uint32), (p, ttnn.bfloat16), (temp, ttnn.bfloat16))
    ]
    return lambda **options: ttnn.sampling(*operands, **options)


@pytest.mark.parametrize(
    ("k", "p", "temp", "weights"),
    [
        (32, 1.0, 0.5, [1, 4, 2, 3]),
        (3, 1.0, 1.0, [0, 4, 2, 3]),
        (4, 0.5, 2.0, [0, 4, 0, 3]),
        (4, 0.0, 1.0, [0, 1, 0, 0]),
    ],
)
def test_sampling_follows_the_shares_that_are_kept(device, k, p, temp, weights):
    sample = sampler(device, k, p, temp)
    counts = torch.cat([values_of(sample()).flatten().long() - 100 for _ in range(200)]).bincount(minlength=4)
    assert (counts > 0).tolist() == [weight > 0 for weight in weights]
    assert (counts / 6400).tolist() == pytest.approx([weight / sum(weights) for weight in weights], abs=0.025)


def test_seeds_repeat_draws_and_a_trace_draws_afresh():
    with ttnn.manage_device(0) as device:
        sample = sampler(device, 4, 1.0)

        def draws(**options):
            return torch.cat([values_of(sample(**options))[0, 0] for _ in range(20)])

        ttnn.manual_seed(7, device=device)
        first = draws()
        assert not torch.equal(first, draws())
        ttnn.manual_seed(7, device=device)
        ttnn.manual_seed(2**32 - 1, device=device)
        ttnn.manual_seed(row_major([8], device, ttnn.uint32), user_ids=row_major([3], device, ttnn.uint32))
        assert (draws() != first).any(0).nonzero().tolist() == [[3]]
        assert (draws(seed=7) == first[0]).all()

        trace = ttnn.begin_trace_capture(device)
        drawn = sample()
        ttnn.end_trace_capture(device, trace)
        ttnn.manual_seed(7, device=device)
        for expected in first:
            ttnn.execute_trace(device, trace)
            assert torch.equal(values_of(drawn).flatten(), expected)


def test_positions_and_users_stay_out_of_the_program_cache(device):
    def zeros(*shape):
        return ttnn.zeros(shape, ttnn.bfloat16, TILE, device)

    cache, prompt, rows, angles = zeros(2, 7, 64, 32), zeros(1, 7, 32, 32), zeros(1, 7, 2, 32), zeros(1, 1, 7, 32)
    token, table = by_user(zeros(1, 2, 7, 32)), row_major([[0], [1]], device)
    for call in (
        lambda at: ttnn.fill_cache(cache, prompt, at, update_idx=32 * at),
        lambda at: ttnn.update_cache(cache, rows, at),
        lambda at: experimental.paged_update_cache(cache, token, update_idxs=[at, at]),
        lambda at: experimental.paged_fill_cache(cache, prompt, table, batch_idx=at),
        lambda at: experimental.rotary_embedding(rows, angles, angles, at),
    ):
        before = device.num_program_cache_entries()
        call(0)
        call(1)
        assert device.num_program_cache_entries() == before + 1


def test_a_mistake_that_a_card_would_not_notice_is_no_refusal(device):
    with pytest.raises(RuntimeError, match="heads of size 80") as error:
        experimental.nlp_create_qkv_heads(ttnn.zeros([1, 1, 4, 480], ttnn.bfloat16, TILE, device), num_heads=2)
    assert not isinstance(error.value, tilework.CardRefusal)


def test_topk_names_a_k_that_fits(device):
    scores = tiled(torch.arange(8000.0)[None], device, ttnn.float32)
    with pytest.raises(tilework.CardRefusal, match="lowered k from 4000 to") as refusal:
        ttnn.topk(scores, 4000)
    k = int(str(refusal.value).split("from 4000 to ")[1].split()[0])
    assert values_of(ttnn.topk(scores, k)[1]).tolist() == [list(range(7999, 7999 - k, -1))]


def test_refusals(device):
    def zeros(*shape):
        return ttnn.zeros(shape, ttnn.bfloat16, TILE, device)

    cache, token, angles = zeros(1, 2, 64, 32), zeros(1, 1, 2, 32), zeros(1, 1, 32, 32)
    update = experimental.paged_update_cache
    for message, call in {
        "input_tensor to be sharded": lambda: update(cache, token, update_idxs=[0]),
        "position 64 of user 0 is outside": lambda: update(cache, by_user(token), update_idxs=[64]),
        "Not both or neither": lambda: update(cache, by_user(token)),
        "block_size other than the cache's is not implemented": lambda: update(cache, token, block_size=32),
        "names block 1": lambda: experimental.paged_fill_cache(cache, zeros(1, 2, 5, 32), row_major([[1]], device)),
        "cover the token index": lambda: experimental.rotary_embedding(token, angles, angles, 32),
        "cover the sequence length": lambda: experimental.rotary_embedding(cache, angles, angles),
        "divisible by 64": lambda: experimental.rotary_embedding(*[zeros(1, 1, 32, 96)] * 3),
        "3 heads of whole tiles": lambda: experimental.nlp_create_qkv_heads(zeros(1, 1, 4, 128), num_heads=1),
        "must be sharded": lambda: experimental.nlp_concat_heads_decode(token, num_heads=2),
        "K cannot be larger": lambda: ttnn.topk(token, 33),
        "k must be from 1 to 32": sampler(device, 33, 1.0),
        "Device must be provided": lambda: ttnn.manual_seed(1),
    }.items():
        with pytest.raises(RuntimeError, match=message):
            call()


def test_the_sanitizer_reports_joining_heads_that_are_not_whole_tiles(device):
    x = torch.randn(1, 2, 5, 40).bfloat16().double()
    with pytest.raises(tilework.CheckError, match=r"(?s)card-diverges.*heads of size 40"), tilework.check():
        joined = experimental.nlp_concat_heads(tiled(x, device))
    assert_moved(joined, x.transpose(1, 2).flatten(2)[None])


def test_the_sanitizer_knows_which_rows_of_a_cache_are_written(device):
    with tilework.check():
        cache = ttnn.empty([1, 1, 64, 32], ttnn.bfloat16, TILE, device)
        ttnn.fill_cache(cache, ttnn.ones([1, 1, 32, 32], ttnn.bfloat16, TILE, device), 0)
        token = ttnn.ones([1, 1, 1, 32], ttnn.bfloat16, TILE, device)
        ttnn.update_cache(cache, token, 32)
        result = ttnn.transformer.scaled_dot_product_attention_decode(token, cache, cache, cur_pos=[32])
        assert (values_of(result) == 1).all()
    with pytest.raises(tilework.CheckError), tilework.check():
        values_of(ttnn.update_cache(ttnn.empty([1, 1, 64, 32], ttnn.bfloat16, TILE, device), token, 32))
