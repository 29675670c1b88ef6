"""Ops that upstream wrote for one model or another."""

from tools.conformance.draw import DRAM, L1, Draw, Json, call, config, make, shards, tensor

GRID = make("CoreCoord", 8, 8)


def users_on(first: int, users: int, shard: list[int]) -> Json:
    """One on each core, from the start of a row of cores."""
    return shards("HEIGHT", (users, 1), shard) | {"cores": [[0, first, users - 1, first]]}


def decoding(draw: Draw) -> list[Json]:
    users, size, heads = draw.pick(1, 4, 8), draw.pick(64, 128), draw.pick(1, 8, 32)
    query, key = (tensor([1, users, heads, size], memory=users_on(row, users, [32, size])) for row in (0, 1))
    if draw.mistake(0.1):
        key = query
    angles = tensor([1, 2 * users, 1, size], memory=shards("HEIGHT", (users, 2), [32, size]))
    turn = tensor([1, 1, 64 * users, 32], memory=shards("HEIGHT", (users, 2), [32, 32]))
    cache = tensor([users, heads, 256, size], draw.pick("bfloat16", "bfloat8_b"))
    positions = tensor([users], "int32", "row_major")
    counts = tensor([draw.side(64)], draw.pick("int32", "uint32", "bfloat16"), draw.layout(0.1), draw.pick(DRAM, L1))
    return [
        call("rotary_embedding_llama_fused_qk", query, key, angles, angles, turn),
        call("paged_fused_update_cache", cache, query, cache, key, update_idxs_tensor=positions),
        call("plus_one", counts) | {"is_core": True},
    ]


def heads(draw: Draw, dtype: str) -> list[Json]:
    batch, rows = draw.pick(1, 2, 7, 8), draw.pick(32, 128, 384)
    block = tensor([batch, 1, 384, 3072], dtype, memory=shards("BLOCK", (8, batch), [384, 384]))
    query, keys = (
        tensor([batch, 1, rows, 8 * n], dtype, memory=shards("BLOCK", (8, batch), [rows, n])) for n in (64, 128)
    )
    by_height = config({"kind": "HEIGHT_SHARDED", "buffer": "L1"})
    return [
        call("split_query_key_value_and_split_heads", block, GRID, memory_config=by_height),
        call("split_query_key_value_and_split_heads", block | {"in": DRAM}, GRID),
        call("create_qkv_heads", block, num_heads=16, transpose_k_heads=draw.chance(0.5), memory_config=by_height),
        call("create_qkv_heads_from_separate_tensors", query, keys, num_heads=8, memory_config=by_height),
        call("nlp_create_qkv_heads_falcon7b", tensor([batch, 1, rows, 4672], dtype)),
        call("nlp_create_qkv_heads_vit", tensor([batch, 1, rows, 2304], dtype)),
        call("nlp_create_qkv_heads_segformer", tensor([batch, 1, rows, draw.pick(32, 160)], dtype)),
    ]


def products(draw: Draw, dtype: str) -> list[Json]:
    rows, depth, cols = draw.side(1024), draw.side(1024), 3 * draw.pick(32, 64, 256)
    a, b, bias = tensor([1, rows, depth], dtype), tensor([depth, cols], dtype), tensor([1, cols], dtype)
    sizes = {f"{side}_block_size": draw.pick(2, 4, 8, 16) for side in "MKN"}
    blocks = make("MinimalMatmulConfig", **sizes, subblock_h=2, subblock_w=2, compute_with_storage_grid_size=GRID)
    options = {"bias_tensor": draw.maybe(0.5, bias), "config": draw.maybe(0.7, blocks)}
    count, length = draw.pick(8, 16), draw.pick(32, 128)
    query, keys = tensor([1, count, 32, 64], dtype), tensor([32, 1, 64, length], dtype)
    on_grid = {"compute_with_storage_grid_size": GRID}
    return [
        *[call("minimal_matmul", a, b, **options)] * 2,
        call("minimal_matmul_split", a, b, chunks=3, **options),
        call("dit_minimal_matmul_addcmul_fused", a, b, 1.0, tensor([1, rows, cols], dtype), bias, **options),
        call("attn_matmul", query, keys, **on_grid),
        call(
            "attn_matmul_from_cache",
            query,
            tensor([32, 1, 256, 64], dtype),
            num_tokens=length,
            transpose_hw=True,
            **on_grid,
        ),
        call("group_attn_matmul", query, tensor([32, draw.pick(1, 2), 64, length], dtype), **on_grid),
    ]


def others(draw: Draw, dtype: str) -> list[Json]:
    x = tensor([1, draw.pick(1, 4), draw.side(256), draw.pick(64, 128, 1024)], dtype, memory=draw.pick(DRAM, L1))
    cores, channels = draw.pick(1, 4, 8), draw.pick(1, 4, 8, 16, 32)
    pixels = tensor([1, 1, 64 * cores, channels], dtype, memory=shards("HEIGHT", (cores, 1), [64, 32]))
    planes = tensor(
        [1, 1, channels, 64 * cores], layout="row_major", memory=shards("WIDTH", (cores, 1), [channels, 64])
    )
    in_rows = config(shards("HEIGHT", (cores, 1), [64, -(-channels // 8) * 8]))
    steps = tensor([1, 1, 64, 64 * cores], dtype, memory=shards("WIDTH", (cores, 1), [64, 64]))
    state = tensor([1, 1, 1, 64 * cores], layout="row_major", memory=shards("WIDTH", (cores, 1), [1, 64]))
    return [
        call("convert_to_chw", pixels, dtype={"name": "bfloat16"}),
        call("convert_to_hwc", planes, memory_config=in_rows),
        call("prefix_scan", steps, steps, state, memory_config=config(steps["in"])),
        call("hc_sum_reduce", tensor([1, 1, 32, draw.pick(1024, 4096)], dtype)),
        call("repeat_and_interleave_eltwise_mul", tensor([1, 1, 32, 32], dtype), tensor([1, 1, 32, 5120], dtype)),
        call("dropout", x, 0.25, 4 / 3, 7),
        call("rotate_half", x),
        call("broadcast_to", x | {"tensor": [1, 1, 1, x["tensor"][3]]}, make("Shape", x["tensor"])),
        call("intimg", tensor([1, 32, 64, 32], dtype)),
        call("clamped_silu_glu", x, x, 7.0) | {"is_core": True},
    ]


def generate(draw: Draw) -> Json:
    dtype = draw.pick("bfloat16", "bfloat16", "bfloat16", "bfloat8_b", "float32")
    made = draw.choice([*decoding(draw), *heads(draw, dtype), *products(draw, dtype), *others(draw, dtype)])
    return made if made.pop("is_core", False) else made | {"op": f"experimental.{made['op']}"}
