"""Ops of DeepSeek's mixture of experts, for long prompts."""

from ttnn import _native

attn_res_weighted_reduce_nc = _native._attn_res_weighted_reduce_nc
extract = _native._extract
insert = _native._insert
masked_bincount = _native._masked_bincount
moe_grouped_topk = _native._moe_grouped_topk
moe_hash_gate = _native._moe_hash_gate
offset_cumsum = _native._offset_cumsum
per_token_cast_back = _native._per_token_cast_back
per_token_cast_to_fp8 = _native._per_token_cast_to_fp8
post_combine_reduce = _native._post_combine_reduce
routed_expert_ffn = _native._routed_expert_ffn
