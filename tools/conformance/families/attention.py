"""Attention, and what surrounds it in a model: heads, rotary embeddings and caches."""

from collections.abc import Callable, Sequence
from typing import Any

from tools.conformance.draw import DRAM, L1, Draw, Json, call, config, make, pair, round_up, shards, tensor

HEADS = ((4, 4), (8, 8), (8, 1), (9, 3), (12, 12), (14, 2), (16, 16), (32, 8))
HEAD_SIZES = (32, 64, 64, 64, 128, 128, 128, 96, 256, 80)
LENGTHS = (32, 64, 77, 128, 128, 197, 256, 384, 512, 1024, 1500, 2048)
CHUNKS = (32, 32, 64, 96, 128, 128, 224, 256, 256, 512)
BY_HEIGHT, BY_WIDTH, BY_BLOCK = ({"kind": f"{kind}_SHARDED", "buffer": "L1"} for kind in ("HEIGHT", "WIDTH", "BLOCK"))


def operand(draw: Draw, shape: Sequence[int], dtype: str = "bfloat16", memory: Json = DRAM) -> Json:
    """Now and then of another dtype or layout, or in another place."""
    if not draw.mistake(0.1):
        return tensor(shape, dtype, memory=memory)
    return draw.pick(
        tensor(shape, draw.pick("float32", "bfloat4_b", "bfloat8_b", "uint32"), memory=memory),
        tensor(shape, layout="row_major"),
        tensor(shape, dtype, memory=draw.pick(None, L1, DRAM, draw.sharded(shape))),
    )


def narrow(draw: Draw) -> str:
    return draw.pick("bfloat16", "bfloat16", "bfloat8_b")


def interleaved(draw: Draw) -> Json:
    return draw.pick(DRAM, DRAM, L1)


def indices(draw: Draw, *shape: int) -> Json:
    if draw.mistake(0.06):
        return draw.pick(
            tensor(shape, "int32"), tensor(shape, "uint32", "row_major"), tensor(shape, "int32", "row_major", L1)
        )
    return tensor(shape, "int32", "row_major")


def one_a_core(count: int, shard: Sequence[int], kind: str = "HEIGHT") -> Json:
    across = max(size for size in range(1, 9) if count % size == 0)
    return shards(kind, (across, count // across), shard)


def chunks(draw: Draw, key_chunks: Sequence[int] = CHUNKS) -> Json:
    grid = (12, 4) if draw.mistake(0.02) else draw.pick((8, 8), (8, 8), draw.grid, (8, 4), (4, 4))
    query_chunk = 48 if draw.mistake(0.02) else draw.choice(CHUNKS)
    sizes = {"q_chunk_size": query_chunk, "k_chunk_size": draw.choice(key_chunks)}
    return make("SDPAProgramConfig", compute_with_storage_grid_size=pair(*grid), **sizes, exp_approx_mode=False)


def configs(draw: Draw, key_chunks: Sequence[int] = CHUNKS) -> dict[str, Any]:
    return {
        "program_config": chunks(draw, key_chunks) if draw.chance(0.6) else None,
        "compute_kernel_config": draw.maybe(0.5, draw.compute_config()),
        "memory_config": draw.maybe(0.15, config(interleaved(draw))),
    }


def prefill(draw: Draw, heads: int, kv_heads: int, size: int) -> Json:
    batch, rows, is_causal = draw.pick(1, 1, 2), draw.choice(LENGTHS), draw.chance(0.6)
    keys = rows if is_causal or draw.chance(0.6) else draw.choice(LENGTHS)
    dtype, memory = narrow(draw), interleaved(draw)
    query = operand(draw, [batch, heads, rows, size], dtype, memory)
    key = tensor([batch, kv_heads, keys, size], dtype, memory=memory)
    mask = tensor(
        [draw.pick(1, batch), 1, rows, keys], draw.pick("bfloat16", "bfloat4_b"), memory=draw.pick(*[DRAM] * 7, L1)
    )
    extra: Json = draw.pick(
        *[{} if is_causal else {"attn_mask": mask, "scale": draw.pick(None, None, 1.0)}] * 5,
        *[{}] * 3,
        {"sliding_window_size": 128},
        {"attention_sink": tensor([1, heads, 1, 1])},
        {"cu_window_seqlens": indices(draw, 4)},
        {"output_concat_heads": True},
    )
    op = "transformer.scaled_dot_product_attention"
    return call(op, query, key, key, is_causal=is_causal, **extra, **configs(draw))


def other_prefills(draw: Draw, heads: int, kv_heads: int, size: int) -> Json:
    rows, dtype, blocks = draw.pick(32, 128, 197, 256, 512), narrow(draw), draw.pick(16, 20, 32)
    query, joint = operand(draw, [1, heads, rows, size], dtype), tensor([1, heads, 77, size], dtype)
    cache, table = tensor([blocks, kv_heads, 64, size], dtype), indices(draw, 1, blocks)
    start: Json = draw.pick({"chunk_start_idx": draw.pick(0, 256, 512)}, {"chunk_start_idx_tensor": indices(draw, 1)})
    latent, options = tensor([1, 1, rows, size], dtype), configs(draw, (32, 64, 128, 256))
    joining = {"joint_strategy": "rear", "program_config": chunks(draw)}
    return draw.pick(
        *[call("transformer.chunked_scaled_dot_product_attention", query, cache, cache, table, **start, **options)] * 2,
        call("transformer.joint_scaled_dot_product_attention", *[query] * 3, *[joint] * 3, **joining),
        call("transformer.flash_mla_prefill", query, latent, min(size, 64), **options),
        call("transformer.chunked_flash_mla_prefill", query, cache, min(size, 64), table, 0, **options),
    )


def decode(draw: Draw, heads: int, kv_heads: int, size: int) -> Json:
    users, keys = draw.pick(1, 1, 4, 8, 32), draw.pick(128, 256, 448, 512, 1024, 1504, 4096)
    by_user = one_a_core(users, [32, round_up(size, 32)])
    query = operand(draw, [1, users, heads, size], memory=draw.pick(DRAM, DRAM, DRAM, by_user, by_user, L1))
    options = configs(draw, (0, 0, 32, 64, 128, 128, 256, 512))
    options |= {"cur_pos_tensor": indices(draw, users), "sliding_window_size": draw.maybe(0.1, 128)}
    if draw.chance(0.1):
        options["memory_config"] = config(draw.pick(by_user, by_user, BY_HEIGHT))
    if draw.chance(0.1):
        options["attention_sink"] = tensor([heads, 32])
    if draw.chance(0.15):
        options |= {"is_causal": False, "attn_mask": tensor([users, 1, heads, keys]), "cur_pos_tensor": None}
    cache, paging = tensor([users, kv_heads, keys, size], narrow(draw)), []
    if draw.chance(0.3):
        cache, paging = tensor([keys // 32, kv_heads, 32, size], narrow(draw)), [indices(draw, users, keys // 32)]
    elif draw.chance(0.3):
        options |= {"cur_pos_tensor": None, "cur_pos": [5] * users}
    op = "transformer.paged_" if paging else "transformer."
    if draw.chance(0.1):
        return call(op + "flash_multi_latent_attention_decode", query, cache, None, min(size, 64), *paging, **options)
    return call(op + "scaled_dot_product_attention_decode", query, cache, cache, *paging, **options)


def split_heads(draw: Draw, heads: int, kv_heads: int, size: int) -> Json:
    batch, rows, width = draw.pick(1, 1, 2), draw.choice(LENGTHS), (heads + 2 * kv_heads) * size
    memory, asked = interleaved(draw), draw.maybe(0.2, config(interleaved(draw)))
    is_split, is_transposed, is_sharded = draw.chance(0.55), draw.chance(0.5), draw.chance(0.25)
    draw.is_mistaken |= size % 32 != 0 and not is_split  # a card mixes such heads up
    if is_sharded and is_split:
        batch, rows, across = draw.pick(1, 4, 8), draw.pick(32, 197, 224, 384), draw.pick(1, 2, 4, min(kv_heads, 6))
        memory = shards("BLOCK", (across, batch), [round_up(rows, 32), round_up(width // across, 32)])
    elif is_sharded:
        batch, rows, is_transposed = 1, draw.pick(32, 32, 8, 64), False
        memory = one_a_core(kv_heads, [round_up(rows, 32), round_up(width // kv_heads, 32)], "WIDTH")
    asked = draw.pick(*[config(BY_HEIGHT)] * 5, asked) if is_sharded else asked
    leading = [batch, rows] if is_split else [batch, 1, rows]
    widths = [heads * size, 2 * kv_heads * size] if not is_sharded and draw.chance(0.15) else [width]
    dtype = narrow(draw)
    inputs = [operand(draw, [*leading, part], dtype, memory) for part in widths]
    options = {"num_heads": heads, "num_kv_heads": kv_heads, "memory_config": asked}
    if is_split:
        return call(
            "transformer.split_query_key_value_and_split_heads", *inputs, transpose_key=is_transposed, **options
        )
    return call("experimental.nlp_create_qkv_heads", *inputs, transpose_k_heads=is_transposed, **options)


def join_heads(draw: Draw, heads: int, _kv_heads: int, size: int) -> Json:
    batch, rows = draw.pick(1, 1, 2), draw.choice(LENGTHS)
    memory, asked = interleaved(draw), draw.maybe(0.2, config(interleaved(draw)))
    if draw.chance(0.25):
        rows, together = draw.pick(32, 197, 384), 2 if heads % 2 == 0 else 3
        memory = shards(
            "HEIGHT", (min(heads // together, 8), batch * 2), [together * round_up(rows, 32), round_up(size, 32)]
        )
        asked = config(draw.pick(BY_BLOCK, BY_BLOCK, BY_WIDTH, L1, DRAM))
    op = draw.pick("experimental.nlp_concat_heads", "transformer.concatenate_heads")
    return call(op, operand(draw, [batch, heads, rows, size], narrow(draw), memory), memory_config=asked)


def decode_heads(draw: Draw, heads: int, kv_heads: int, size: int) -> Json:
    users, width = draw.pick(1, 8, 16, 32), (heads + 2 * kv_heads) * size
    if draw.chance(0.3):
        x = operand(draw, [1, users, heads, size], memory=one_a_core(users, [32, round_up(size, 32)]))
        cores = make("CoreRangeSet", [make("CoreRange", make("CoreCoord", 0, 0), make("CoreCoord", 3, 7))])
        return call("experimental.nlp_concat_heads_decode", x, num_heads=heads, sub_core_grids=draw.maybe(0.2, cores))
    memory = draw.pick(DRAM, L1, L1, one_a_core(kv_heads, [32, round_up(width // kv_heads, 32)], "WIDTH"))
    return call(
        "experimental.nlp_create_qkv_heads_decode",
        operand(draw, [1, 1, users, width], memory=memory),
        num_heads=heads,
        num_kv_heads=kv_heads,
        overlap_qk_coregrid=draw.maybe(0.15, False),
        memory_config=draw.maybe(0.8, config(draw.pick(BY_HEIGHT, BY_HEIGHT, one_a_core(32, [32, 128])))),
    )


def rotary(draw: Draw, heads: int, _kv_heads: int, size: int) -> Json:
    rows, users, wide = draw.choice(LENGTHS), draw.pick(1, 8, 32), round_up(size, 32)
    compute = draw.maybe(0.3, draw.compute_config())
    if draw.chance(0.45):
        index = draw.maybe(0.3, draw.randrange(rows))
        shape = [1, heads, rows if index is None else users, size]
        x = operand(draw, shape, narrow(draw), draw.pick(DRAM, DRAM, L1, draw.sharded(shape, kind="HEIGHT")))
        angles, asked = tensor([1, 1, rows, size]), draw.maybe(0.2, config(draw.pick(DRAM, L1, BY_HEIGHT)))
        options: Json = {"memory_config": asked, "compute_kernel_config": compute}
        return call("experimental.rotary_embedding", x, angles, angles, index, **options)
    is_decoding = draw.chance(0.3)
    if is_decoding:
        memory = one_a_core(users, [32, wide])
        x, angles = operand(draw, [1, users, heads, size], memory=memory), tensor([1, users, 1, size], memory=memory)
        turn = tensor([1, 1, 32 * users, 32], memory=one_a_core(users, [32, 32]))
    else:
        x = operand(draw, [1, heads, rows, size], memory=interleaved(draw))
        angles, turn = tensor([1, draw.pick(1, 1, 1, heads), rows, size]), tensor([1, 1, 32, 32])
    options = {"is_decode_mode": is_decoding, "compute_kernel_config": compute}
    return call("experimental.rotary_embedding_llama", x, angles, angles, turn, **options)


def caches(draw: Draw, _heads: int, heads: int, size: int) -> Json:
    users, rows, dtype = draw.pick(1, 2, 8, 32), draw.choice(LENGTHS), narrow(draw)
    compute, kind = draw.maybe(0.2, draw.compute_config()), draw.randrange(9)
    cache = operand(draw, [users, heads, 512, size] if kind < 5 else [2, heads, 2048, size], dtype)
    blocks, table = tensor([64, heads, 32, size], dtype), indices(draw, users, draw.pick(64, 64, 64, 80))
    if kind < 3:
        token = operand(draw, [1, users, heads, size], memory=one_a_core(users, [32, round_up(size, 32)]))
        options = {"update_idxs_tensor": indices(draw, users), "compute_kernel_config": compute}
        if kind == 0:
            return call("experimental.paged_update_cache", blocks, token, page_table=table, **options)
        return call("experimental.paged_update_cache", cache, token, **options)
    if kind < 5:
        memory = draw.pick(DRAM, L1, one_a_core(heads, [32, round_up(size, 32)]))
        token = operand(draw, [1, heads, users, size], narrow(draw), memory)
        return call("update_cache", cache, token, draw.randrange(512), compute_kernel_config=compute)
    if kind == 5:
        return call("experimental.nlp_kv_cache_load_slice", cache, seq_len_start=32, seq_len_end=draw.pick(64, 512))
    prompt = operand(draw, [1, heads, rows, size], dtype, interleaved(draw))
    if kind == 6:
        return call("experimental.paged_fill_cache", blocks, prompt, table, batch_idx=users - 1)
    return call("fill_cache", cache, prompt, draw.randrange(2))


WEIGHTS: dict[Callable[[Draw, int, int, int], Json], int] = {
    prefill: 22,
    other_prefills: 7,
    decode: 17,
    split_heads: 14,
    join_heads: 9,
    decode_heads: 7,
    rotary: 11,
    caches: 13,
}


def generate(draw: Draw) -> Json:
    (generator,) = draw.choices(list(WEIGHTS), list(WEIGHTS.values()))
    return generator(draw, *draw.choice(HEADS), draw.choice(HEAD_SIZES))
