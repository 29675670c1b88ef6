"""Ops that upstream wrote for one model or another, against their formulas in float64."""

import pytest
import torch
import torch.nn.functional as F
from support import values_of
from support.floats import Draw, assert_near, for_seeds, rows, shards, tiles

import ttnn

X = ttnn.experimental
GRID = ttnn.CoreCoord(8, 8)
BY_HEIGHT = ttnn.L1_HEIGHT_SHARDED_MEMORY_CONFIG


def heads_of(x, count):
    """[B, 1, S, count * size] as [B, count, S, size]."""
    return x[:, 0].unflatten(-1, (count, -1)).transpose(1, 2)


def turned_pairs(x):
    return torch.stack([-x[..., 1::2], x[..., ::2]], -1).flatten(-2)


def turned_halves(x):
    return torch.cat([-x.chunk(2, -1)[1], x.chunk(2, -1)[0]], -1)


@for_seeds
def test_small_ops(device, draw):
    x, y = draw.values(2, 1, 2, 33, 64, low=-9, high=9)
    a, b = tiles(x, device), tiles(y, device)
    assert_near(ttnn.clamped_silu_glu(a, b, 7.0), F.silu(x.clamp(max=7)) * y.clamp(-7, 7))
    assert_near(X.rotate_half(a), turned_halves(x))
    assert_near(X.broadcast_to(tiles(x[:, :1, :1], device), a.shape), x[:, :1, :1].expand_as(x))
    assert_near([ttnn.composite_example(a), *ttnn.composite_example_multiple_return(a, True, True)], [x] * 3)
    assert_near(X.transpose_rm(rows(x[0, :, :32], device)), x[0, :, :32].mT)
    assert_near(X.intimg(tiles(x[:, :, :32, :32], device)), x[:, :, :32, :32].cumsum(1).cumsum(2), 1e-2)
    assert_near(X.quantize_weights_via_host(a, dtype=ttnn.bfloat8_b, memory_config=ttnn.DRAM_MEMORY_CONFIG), x)
    dropped = values_of(X.dropout(a, 0.25, 2.0, draw.seed + 1))
    assert ((dropped == 0) | (dropped == 2 * x)).all()
    assert 0.2 < (dropped == 0).double().mean() < 0.3

    numbers, others = draw.whole(20, 40) - 3, draw.whole(20, 8)
    counts = rows(numbers, device, ttnn.int32)
    assert (values_of(X.isin(counts, rows(others, device, ttnn.int32))) != 0).equal(torch.isin(numbers, others))
    ttnn.plus_one(counts, skip_negative_entries=True)
    assert_near(counts, numbers + (numbers >= 0))


@for_seeds
def test_products(device, draw):
    height, depth = draw.pick(5, 64), draw.pick(40, 96)
    a, b, bias, residual = (
        draw.values(1, height, depth),
        draw.values(depth, 96),
        draw.values(1, 96),
        draw.values(1, height, 96),
    )
    x, w, row = (tiles(t, device) for t in (a, b, bias))
    assert_near(X.minimal_matmul(x, w, bias_tensor=row), a @ b + bias)
    assert_near(X.minimal_matmul_split(x, w, chunks=3), (a @ b).chunk(3, -1))
    found = X.dit_minimal_matmul_addcmul_fused(x, w, 0.5, tiles(residual, device), row)
    assert_near(found, residual + (a @ b) * bias / 2, 1e-2)

    query, keys = draw.values(1, 4, 32, 64), draw.values(32, 2, 64, 32)
    exact = (query.permute(2, 1, 0, 3) @ keys.repeat_interleave(2, 1)).permute(2, 1, 0, 3)
    q, on_grid = tiles(query, device), {"compute_with_storage_grid_size": GRID}
    assert_near(X.group_attn_matmul(q, tiles(keys, device), **on_grid), exact)
    exact = (query.permute(2, 1, 0, 3) @ keys[:, :1]).permute(2, 1, 0, 3)
    assert_near(X.attn_matmul(q, tiles(keys[:, :1], device), **on_grid), exact)
    cache = tiles(keys[:, :1].mT.repeat(1, 1, 2, 1), device)
    assert_near(X.attn_matmul_from_cache(q, cache, num_tokens=32, transpose_hw=True, **on_grid), exact)


@for_seeds
def test_a_sparse_product_skips_the_unmarked_pairs(device, draw):
    a, b, marks = draw.values(1, 2, 32, 64), draw.values(1, 3, 64, 32), draw.whole(2, 1, 2, 1, 3).double()
    blocks = dict.fromkeys(["in0_block_w", "out_subblock_h", "out_subblock_w", "per_core_M", "per_core_N"], 1)
    config = ttnn.MatmulMultiCoreReuseMultiCast1DProgramConfig(
        compute_with_storage_grid_size=GRID, fuse_batch=False, mcast_in0=True, **blocks
    )
    sparsity = rows(marks.long(), device, ttnn.uint16)
    found = ttnn.sparse_matmul(tiles(a, device), tiles(b, device), sparsity=sparsity, program_config=config)
    assert_near(found, (a[0, :, None] @ b[0]) * marks.view(2, 3, 1, 1))


@for_seeds
def test_heads_of_particular_models(device, draw):
    x = draw.values(1, 1, 32, 4672)
    assert_near(X.nlp_create_qkv_heads_falcon7b(tiles(x, device)), heads_of(x, 73).split([71, 1, 1], 1))
    assert_near(X.nlp_create_qkv_heads_vit(tiles(x[..., :2304], device)), heads_of(x[..., :2304], 36).chunk(3, 1))
    assert_near(X.nlp_create_qkv_heads_segformer(tiles(x[..., :160], device))[0], heads_of(x[..., :160], 5))
    found = X.nlp_create_q_heads_split(tiles(x[..., :192], device), num_heads=2, split_head_dim=64)
    assert_near(found, heads_of(x[..., :192], 2).split([64, 32], -1))

    block = shards("BLOCK", 2, 1, [32, 192])
    found = X.create_qkv_heads(tiles(x[..., :384], device, memory=block), num_heads=2, memory_config=BY_HEIGHT)
    q, k, v = (heads_of(x[..., :384], 6)[:, i::3] for i in range(3))
    assert_near(found, [q, k.mT, v])
    apart = [tiles(x[..., : 2 * n], device, memory=shards("BLOCK", 2, 1, [32, n])) for n in (64, 128)]
    found = X.create_qkv_heads_from_separate_tensors(*apart, num_heads=2, memory_config=BY_HEIGHT)
    pairs = heads_of(x[..., :256], 4)
    assert_near(found, [heads_of(x[..., :128], 2), pairs[:, ::2].mT, pairs[:, 1::2]])

    pairs = draw.values(1, 32, 32, 192)
    q, k, v = pairs[0].unflatten(-1, (3, 2, 32)).permute(2, 3, 0, 1, 4)
    assert_near(X.nlp_create_qkv_heads_boltz(tiles(pairs, device), num_heads=2, transpose_k_heads=False), [q, k, v])
    assert_near(X.nlp_concat_heads_boltz(tiles(q, device)), pairs[..., :64])


def test_the_heads_of_bert_large(device):
    x = torch.rand(7, 1, 384, 3072, generator=torch.Generator().manual_seed(0)).bfloat16().double()
    q, k, v = heads_of(x, 48).chunk(3, 1)
    assert_near(X.split_query_key_value_and_split_heads(tiles(x, device), GRID), [q, k.mT, v])


@for_seeds
def test_rotations_and_caches(device, draw):
    x, cos, sin = draw.values(1, 2, 32, 64), *draw.values(2, 1, 1, 32, 64)
    found = X.rotary_embedding_hf(*[tiles(t, device) for t in (x, cos, sin)])
    assert_near(found, x * cos + turned_halves(x) * sin)

    both, cos, sin = draw.values(1, 4, 8, 64), *draw.values(2, 1, 4, 1, 64)
    q, k = (tiles(t, device, memory=shards("HEIGHT", 2, 1, [32, 64], i)) for i, t in enumerate(both.chunk(2, 1)))
    angles = [tiles(t, device, memory=shards("HEIGHT", 2, 2, [32, 64])) for t in (cos, sin)]
    turn = tiles(turned_pairs(torch.eye(32)).repeat(1, 1, 4, 1).long(), device, memory=shards("HEIGHT", 2, 2, [32, 32]))
    assert_near(
        X.rotary_embedding_llama_fused_qk(q, k, *angles, turn), (both * cos + turned_pairs(both) * sin).chunk(2, 1)
    )

    exact, places = draw.values(2, 2, 8, 64, 64), draw.whole(64, 2)
    caches = [tiles(t, device) for t in exact]
    X.paged_fused_update_cache(caches[0], q, caches[1], k, update_idxs_tensor=rows(places, device, ttnn.int32))
    for user in range(2):
        exact[:, user, :, places[user]] = both[0, user::2]
    assert_near(caches, exact)

    new, places = draw.values(2, 1, 8, 3, 64), draw.distinct(1, 128)[:, :3]
    X.indexed_fused_update_cache(
        caches[0], tiles(new[0], device), caches[1], tiles(new[1], device), rows(places, device, ttnn.int32)
    )
    for row, place in enumerate(places[0]):
        exact[:, place // 64, :, place % 64] = new[:, 0, :, row]
    assert_near(caches, exact)


@for_seeds
def test_images_in_shards(device, draw):
    pixels = draw.values(1, 1, 128, 8)
    found = X.convert_to_chw(tiles(pixels, device, memory=shards("HEIGHT", 2, 1, [64, 32])), dtype=ttnn.bfloat16)
    assert_near(found, pixels.mT)
    assert_near(X.convert_to_hwc(found, memory_config=shards("HEIGHT", 2, 1, [64, 8])), pixels)
    image = draw.values(1, 8, 8, 32)
    found = X.padded_slice(
        rows(image, device), [0, 2, 4, 0], [1, 6, 8, 32], [1] * 4, memory_config=shards("HEIGHT", 2, 1, [8, 32])
    )
    assert_near(found, image[:, 2:6, 4:])


@for_seeds
def test_state_space_ops(device, draw):
    a, bx, state = *draw.values(2, 1, 1, 32, 64), draw.values(1, 1, 1, 64)
    memory = shards("WIDTH", 2, 1, [32, 32])
    held = rows(state, device, memory=shards("WIDTH", 2, 1, [1, 32]))
    found = X.prefix_scan(tiles(a, device, memory=memory), tiles(bx, device, memory=memory), held, memory_config=memory)
    exact = [state := a[:, :, t : t + 1] * state + bx[:, :, t : t + 1] for t in range(32)]
    assert_near([found, held], [torch.cat(exact, 2), state], 1e-2)
    wide = draw.values(1, 1, 32, 5120)
    assert_near(X.hc_sum_reduce(tiles(wide[..., :1024], device)), wide[..., :1024].unflatten(-1, (-1, 32)).sum(-1))
    found = X.repeat_and_interleave_eltwise_mul(tiles(a[..., :32], device), tiles(wide, device))
    assert_near(found, a[..., :32].repeat(1, 1, 1, 5120) * wide.repeat_interleave(32, -1))


@for_seeds
def test_fourier_transforms(device, draw):
    def signal(count, size):
        z = torch.complex(draw.values(count, size), draw.values(count, size))
        return z, rows(z.real, device, ttnn.float32), rows(z.imag, device, ttnn.float32)

    def check(found, exact):
        assert_near(found, [exact.real, exact.imag], 1e-5)

    def turns(numerators, period):
        return torch.exp(-2j * torch.pi * numerators.double() / period)

    z, *parts = signal(2, size := draw.pick(3, 32, 100))
    check(X.fft(*parts), torch.fft.fft(z))
    check(X.ifft(*parts), torch.fft.ifft(z))
    check(X.bluestein_fft(parts[0], N=size), torch.fft.fft(z.real))
    z, *parts = signal(4, 32)
    check(X.complex_mul(*parts, *parts), z * z)
    products = torch.arange(4)[:, None] * torch.arange(32)
    check(X.apply_twiddles(*parts, N1=32, N2=4), z * turns(products, 128))
    check(X.apply_twiddles_xl(*parts, P=32, big_modulus=4, full_N=1 << 10), z * turns(products, 1 << 10))
    check(X.fft_radix_pass(*parts, P=32, twiddle_N2=4), torch.fft.fft(z) * turns(products, 128))


def test_a_transform_in_three_passes(device):
    x = torch.rand(2048, 1024, generator=torch.Generator().manual_seed(0)).double() - 0.5
    exact = torch.fft.fft(x.float().double().flatten())
    assert_near(X.fft_three_pass(rows(x, device, ttnn.float32), full_N=1 << 21), [exact.real, exact.imag], 1e-5)


@for_seeds
def test_fused_norms(device, draw):
    x, weight, bias = draw.values(1, 1, 32, 128), *draw.values(2, 1, 128)
    given, scale, shift = (tiles(t, device) for t in (x, weight, bias))
    normal = F.rms_norm(x, [128], eps=1e-5)
    found = X.dit_rms_norm_unary_fused(given, 1e-5, weight=scale, activation="silu")
    assert_near(found, F.silu(normal * weight), 1e-2)
    stats = X.wan_fused_rmsnorm_pre_allgather(given)
    found = X.wan_fused_rmsnorm_post_allgather(given, stats, epsilon=1e-5, num_heads_per_device=2, weight=scale)
    assert_near(found, heads_of(normal * weight, 2), 1e-2)
    cores = ttnn.num_cores_to_corerangeset(1, GRID)
    stats = X.dit_layernorm_pre_allgather(given, ttnn.create_layer_norm_reciprocals(device, cores, 128))
    found = X.dit_layernorm_post_allgather(given, stats, epsilon=1e-5, weight=scale, bias=shift)
    assert_near(found, F.layer_norm(x, [128]) * weight + bias, 1e-2)
    each, gate = draw.values(2, 32, 64), draw.values(1, 32, 128)
    found = X.kda.sigmoid_gated_rms_norm(
        tiles(each, device), tiles(gate, device), tiles(weight[0, :64], device), 2, epsilon=1e-5
    )
    assert_near(found, F.rms_norm(each, [64], weight[0, :64], 1e-5).transpose(0, 1).flatten(1) * gate.sigmoid(), 1e-2)


@for_seeds
def test_deformable_attention(device, draw):
    def exact(places):
        total = 0
        for level, image in enumerate(value.split([16, 4], 1)):
            image = image[0].permute(1, 2, 0).unflatten(-1, levels[level])
            samples = F.grid_sample(image, 2 * places[0, :, :, level].transpose(0, 1) - 1, align_corners=False)
            total = total + (samples * weights[0, :, :, level].transpose(0, 1)[:, None]).sum(-1)
        return total.permute(2, 0, 1)

    levels, value, weights = [[4, 4], [2, 2]], draw.values(1, 20, 2, 32), draw.values(1, 32, 2, 2, 4)
    places, anchors = draw.values(1, 32, 2, 2, 4, 2, low=0), draw.values(1, 32, 2, 2, low=0)
    v, p, w = (rows(t, device) for t in (value, places, weights))
    assert_near(X.fused_msda(v, p, w, levels), exact(places))
    moved = anchors[:, :, None, :, None] + places / torch.tensor(levels)[:, None]
    assert_near(X.fused_msda_from_offsets(v, rows(anchors, device), p, w, levels), exact(moved))
    image, grid, shares = draw.values(1, 4, 4, 32), draw.values(1, 128, 1, 2), draw.values(1, 32, 4)
    samples = F.grid_sample(image.permute(0, 3, 1, 2), grid.view(1, 32, 4, 2), align_corners=False)
    found = X.multi_scale_deformable_attn(*[rows(t, device) for t in (image, grid, shares)])
    assert_near(found, (samples * shares[:, None]).sum(-1).mT)


def delta_rule(q, k, v, g, beta):
    """For [T, heads, size]."""
    state, answers = torch.zeros(q.shape[1], k.shape[2], v.shape[2], dtype=q.dtype), []
    for t in range(len(q)):
        state = state * g[t].exp()[:, None, None]
        state = state + beta[t][:, None, None] * k[t][:, :, None] * (v[t][:, None] - k[t][:, None] @ state)
        answers.append(q[t][:, None] @ state)
    return torch.stack(answers), state


@pytest.mark.parametrize("name", ["fused_recurrent_gated_delta_rule", "chunk_gated_delta_rule"])
@for_seeds
def test_the_delta_rule(device, name, draw):
    operands = [
        *draw.values(3, 1, 64, 2, 32, low=-0.25, high=0.25),
        -draw.values(1, 64, 2, low=0),
        draw.values(1, 64, 2, low=0),
    ]
    found = getattr(ttnn.transformer, name)(
        *[tiles(t, device, ttnn.float32) for t in operands], scale=1.0, output_final_state=True
    )
    assert_near(found, delta_rule(*[t[0] for t in operands]))


@for_seeds
def test_the_scan_of_prepared_chunks(device, draw):
    lower, values, keys, within, queries, decayed = draw.values(6, 1, 2, 128, 128, low=-0.1, high=0.1)
    lower, decay = lower.tril(-1) + torch.eye(128), draw.values(1, 2, 1, 1, low=0)
    inverses = torch.cat([lower[..., i : i + 32, i : i + 32].inverse() for i in range(0, 128, 32)], 2)
    state, outputs = torch.zeros(128, 128).double(), []
    for c in range(2):
        solved = lower[0, c].inverse() @ (values[0, c] - keys[0, c] @ state)
        outputs.append(within[0, c] @ solved + queries[0, c] @ state)
        state = state * decay[0, c] + decayed[0, c] @ solved
    operands = [
        tiles(t, device, ttnn.float32) for t in (lower, values, keys, within, queries, decayed, decay, inverses)
    ]
    assert_near(ttnn.transformer.gated_delta_attn_seq(*operands), [torch.stack(outputs), state], 1e-3)


@for_seeds
def test_a_rings_share_of_attention(device, draw):
    q, k, v, place = *draw.values(3, 1, 2, 128, 64), draw.pick(0, 1)
    found = ttnn.transformer.ring_distributed_scaled_dot_product_attention(
        *[tiles(t, device) for t in (q, k, v)], 2, place
    )
    chunks = F.scaled_dot_product_attention(q, k, v, is_causal=True).chunk(4, 2)
    assert_near(found, torch.cat([chunks[place], chunks[3 - place]], 2), 1e-3)


def test_bert_larges_heads_are_joined_on_twelve_columns(monkeypatch):
    monkeypatch.setenv("TILEWORK_BOARD", "e150")
    heads = Draw(0).values(7, 16, 384, 64)
    with ttnn.create_mesh_device(ttnn.MeshShape(1, 1)) as device:
        assert_near(X.concatenate_heads(tiles(heads, device), ttnn.CoreCoord(12, 9)), heads.transpose(1, 2))
