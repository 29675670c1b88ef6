"""Experimental ops of one chip: transforms, fused norms, deformable attention, heads, and the routing of experts."""

from tools.conformance.draw import DRAM, L1, Draw, Json, call, config, make, name, shards, tensor


def rows(shape: list[int], dtype: str = "bfloat16") -> Json:
    return tensor(shape, dtype, "row_major")


def transforms(draw: Draw) -> list[Json]:
    size, count = draw.pick(2, 32, 256, 1024), draw.pick(1, 4, 32)
    layout = "tile" if draw.mistake(0.1) else "row_major"
    x = tensor([count, size], draw.pick("float32", "bfloat16"), layout)
    any_size = x | {"tensor": [count, draw.pick(3, 100, 512, 4096)]}
    return [
        call("fft", any_size),
        call("fft", x, x),
        call("ifft", any_size, any_size),
        call("bluestein_fft", x | {"tensor": [count, 100]}, N=100),
        call("fft_radix_pass", x, x, P=size, twiddle_N2=draw.pick(0, count)),
        call("fft_three_pass", x | {"tensor": [2048, 1024]}, full_N=1 << 21),
        call("apply_twiddles", x, x, N1=size, N2=count),
        call("apply_twiddles_xl", x, x, P=size, big_modulus=count, full_N=1 << 20),
        call("complex_mul", x, x, x, x),
        call("transpose_rm", x | {"tensor": [2, 64, 48 if draw.mistake(0.2) else 96]}),
    ]


def norms(draw: Draw, dtype: str) -> list[Json]:
    length, width, heads = draw.pick(32, 128), draw.pick(256, 1024), draw.pick(1, 2)
    x, weight = tensor([1, 1, length, width], dtype), tensor([1, width])
    angles = tensor([1, 1, length, width // heads])
    rope = {"transformation_mat": tensor([1, 1, 32, 32]), "rope_cos": angles, "rope_sin": angles}
    gate = tensor([1, length, heads * 128])
    return [
        call("dit_layernorm_pre_allgather", x, rows([1, width], "float32")),
        call("dit_layernorm_post_allgather", x, tensor([1, 1, length, 128]), weight=weight, bias=weight),
        call("dit_rms_norm_unary_fused", x, weight=weight, activation="silu"),
        call("wan_fused_rmsnorm_pre_allgather", x),
        call(
            "wan_fused_rmsnorm_post_allgather",
            x,
            tensor([1, 1, length, 64]),
            num_heads_per_device=heads,
            weight=weight,
            **(rope if draw.chance(0.5) else {}),
        ),
        call("kda.sigmoid_gated_rms_norm", tensor([heads, length, 128], dtype), gate, tensor([128]), heads),
    ]


def deformable(draw: Draw) -> list[Json]:
    batch, queries, size = draw.pick(1, 2), draw.pick(32, 100), draw.pick(16, 32, 64)
    levels, value = [[8, 8], [4, 4]], rows([batch, 80, 4, size])
    places, weights = rows([batch, queries, 4, 2, 4, 2]), rows([batch, queries, 4, 2, 4])
    grid = rows([batch, queries * 4, 1, 2])
    return [
        call("multi_scale_deformable_attn", rows([batch, 8, 8, size]), grid, rows([batch, queries, 4])),
        call("fused_msda", value, places, weights, levels),
        call("fused_msda_from_offsets", value, rows([batch, queries, 2, 2]), places, weights, levels),
    ]


def heads(draw: Draw, dtype: str) -> list[Json]:
    length, count, size = draw.pick(32, 64), draw.pick(2, 4), draw.pick(64, 128)
    angles = tensor([1, 1, length, size])
    stack = tensor([draw.pick(1, 8), 8, length, 256], dtype)
    in_shards = config(shards("HEIGHT", (8, 1), [32, size]))
    return [
        call("concatenate_heads", tensor([draw.pick(7, 9), 16, 384, 64], dtype), make("CoreCoord", 8, 8)),
        call("nlp_concat_heads_boltz", tensor([count, length, length, size], dtype)),
        call(
            "nlp_create_qkv_heads_boltz",
            tensor([1, length, length, 3 * count * size], dtype),
            num_heads=count,
            transpose_k_heads=draw.chance(0.3),
        ),
        call(
            "nlp_create_q_heads_split", tensor([2, 1, length, count * size], dtype), num_heads=count, split_head_dim=32
        ),
        call("rotary_embedding_hf", tensor([1, count, length, size], dtype), angles, angles),
        call(
            "padded_slice", rows([1, 32, 32, size]), [0, 4, 8, 0], [1, 20, 24, size], [1] * 4, memory_config=in_shards
        ),
        call("fast_reduce_nc_split", stack, dim=1, split_output_width=64),
        call("deepseek_moe_fast_reduce_nc", stack, draw.pick(0, 1), split_size=64),
        call("topk_large_indices", rows([count, 4096]), k=draw.pick(16, 512)),
        call("quantize_weights_via_host", stack, dtype=name("bfloat4_b"), memory_config=config(draw.pick(DRAM, L1))),
    ]


def experts(draw: Draw, dtype: str) -> list[Json]:
    tokens, width = draw.pick(64, 128), draw.pick(1024, 2048)
    scores, table = tensor([1, 1, tokens, 256], dtype), rows([8], "uint32")
    pool, up = tensor([256, width], "bfloat8_b"), tensor([width, 256], "bfloat8_b")
    ids = rows([tokens // 32, 32], "uint32")
    prefill = [
        call("moe_grouped_topk", scores, scores, n_groups=draw.pick(1, 8)),
        call("moe_hash_gate", scores | {"dtype": "float32"}, ids, rows([100, 16], "uint16"), n_activated_experts=6),
        call("extract", pool, table, table, table, local_expert_id=1, max_dispatched_tokens_per_expert=tokens),
        call("insert", pool, pool | {"tensor": [tokens, width]}, table, table, table, local_expert_id=1),
        call("masked_bincount", tensor([tokens, 8], "uint16"), rows([64], "int32"), 64, 8),
        call("routed_expert_ffn", pool, up, up, tensor([256, width], "bfloat8_b")),
        call("post_combine_reduce", rows([1, 1, tokens, 4, width]), rows([1, 1, tokens, 4, 1])),
        call("attn_res_weighted_reduce_nc", tensor([1, 4, tokens, width], dtype), tensor([2, 4, tokens, 1], dtype)),
        call("per_token_cast_to_fp8", tensor([tokens, width], draw.pick("bfloat16", "float32"), draw.layout(0.5))),
        call("per_token_cast_back", rows([tokens, width], "fp8_e4m3"), rows([tokens, width // 128], "float32")),
    ]
    router = {"weight_tensor": tensor([2880, 128]), "bias_tensor": tensor([32, 128])}
    return [
        call("deepseek_grouped_gate", scores, scores),
        call("topk_router_gpt", tensor([32, 2880]), **router),
        *[made | {"op": f"deepseek_prefill.{made['op']}"} for made in prefill],
    ]


def attention(draw: Draw, dtype: str) -> list[Json]:
    length, count = draw.pick(1, 4, 64), draw.pick(2, 4)
    wide = draw.pick("float32", "bfloat16")
    q, v, gates = (tensor([1, length, *rest], wide) for rest in ([2, 128], [count, 128], [count]))
    state = {"initial_state": draw.maybe(0.5, tensor([1, count, 128, 128], "float32")), "output_final_state": True}
    whole = tensor([1, count, draw.pick(256, 512), 64], dtype)
    return [
        call("fused_recurrent_gated_delta_rule", q, q, v, gates, gates, **state, output_per_token_state=length == 4),
        call("chunk_gated_delta_rule", q, q, v, gates, gates, **state, output_head_major=draw.chance(0.3)),
        call("ring_distributed_scaled_dot_product_attention", whole, whole, whole, 4, draw.randrange(4)),
    ]


def generate(draw: Draw) -> Json:
    dtype = draw.pick("bfloat16", "bfloat16", "bfloat16", "bfloat8_b", "float32")
    if draw.chance(0.07):
        made = draw.choice(attention(draw, dtype))
        return made | {"op": f"transformer.{made['op']}"}
    kinds = [transforms(draw), norms(draw, dtype), deformable(draw), heads(draw, dtype), experts(draw, dtype)]
    made = draw.choice([one for kind in kinds for one in kind])
    return made | {"op": f"experimental.{made['op']}"}
