"""What a chip does for a mixture of experts, against the formulas in float64."""

import pytest
import torch
import torch.nn.functional as F
from support import values_of
from support.floats import assert_near, for_seeds, rows, shards, tiles

import ttnn

X = ttnn.experimental
PREFILL = X.deepseek_prefill


@pytest.mark.parametrize("gate", [X.deepseek_grouped_gate, PREFILL.moe_grouped_topk])
@for_seeds
def test_experts_come_from_the_best_groups(device, gate, draw):
    scores, bias = (draw.distinct(1, 1, 32, 256) - 128) / 64, draw.values(1, 1, 32, 256, low=0, high=0.125)
    ranked = (scores.double().sigmoid() + bias).unflatten(-1, (8, 32))
    groups = ranked.topk(2).values.sum(-1).topk(4).indices
    chosen = (ranked + 9 * F.one_hot(groups, 8).sum(-2)[..., None]).flatten(-2).topk(8).indices
    weights = scores.double().sigmoid().gather(-1, chosen)
    sizes = {"n_groups": 8, "summed_experts_per_group": 2, "topk_groups": 4, "n_activated_experts": 8}
    found = gate(tiles(scores, device), tiles(bias, device), route_scale=2.5, **sizes)
    assert_near(found, [2.5 * weights / weights.sum(-1, True), chosen], 0.001)


@for_seeds
def test_other_routers(device, draw):
    scores, ids, table = draw.values(1, 1, 32, 64), draw.whole(50, 1, 32), draw.distinct(50, 64)[:, :16]
    given = tiles(scores, device, ttnn.float32), rows(ids, device, ttnn.uint32), rows(table, device, ttnn.uint16)
    weights = scores[0, 0].sigmoid().gather(-1, chosen := table[ids[0], :6])
    assert_near(
        PREFILL.moe_hash_gate(*given, n_activated_experts=6, score_func="sigmoid"),
        [weights / weights.sum(-1, True), chosen],
    )

    bias = draw.distinct(32, 128) / 2
    x, weight = torch.eye(32, 64), torch.ones(64, 128)
    found = X.topk_router_gpt(
        tiles(x, device), weight_tensor=tiles(weight, device), bias_tensor=tiles(bias, device), k=4
    )
    assert_near(found, [bias.topk(4).indices, bias.double().topk(4).values.softmax(-1)])

    choices, mask = draw.whole(16, 64, 4), draw.whole(3, 16) - 1
    found = PREFILL.masked_bincount(tiles(choices, device, ttnn.uint16), rows(mask, device, ttnn.int32), 16, 4)
    assert_near(found, choices.flatten().bincount(minlength=16) * (mask >= 0))


@for_seeds
def test_an_experts_rows_go_out_through_it_and_back(device, draw):
    pool, (gate, up, down) = draw.values(128, 64), draw.values(3, 64, 64, low=-0.25, high=0.25)
    held = tiles(pool, device)
    tables = [rows(torch.tensor(t), device, ttnn.uint32) for t in ([0, 64], [20, 40], [1, 0])]
    own = PREFILL.extract(held, *tables, local_expert_id=0, max_dispatched_tokens_per_expert=64)
    assert_near(own, pool[64:])
    exact = (F.silu(pool[64:] @ gate) * (pool[64:] @ up)) @ down
    assert_near(PREFILL.routed_expert_ffn(own, *[tiles(t, device) for t in (gate, up, down)]), exact, 1e-2)
    assert_near(PREFILL.insert(held, own, *tables, local_expert_id=1), torch.cat([pool[64:96], pool[32:]]))


@for_seeds
def test_sums_over_experts(device, draw):
    outputs, weights = draw.values(1, 1, 32, 4, 1024), draw.values(1, 1, 32, 4, 1)
    assert_near(PREFILL.post_combine_reduce(rows(outputs, device), rows(weights, device)), (outputs * weights).sum(3))
    stack = draw.values(1, 4, 32, 128)
    assert_near(
        X.fast_reduce_nc_split(tiles(stack, device), dim=1, split_output_width=32), stack.sum(1).split([32, 96], -1)
    )
    assert_near(X.deepseek_moe_fast_reduce_nc(tiles(stack, device), 1, split_size=32), stack.sum(1).split(32, -1))
    cores = shards("WIDTH", 4, 1, [32, 32]).shard_spec.grid
    memory = ttnn.MemoryConfig(ttnn.BufferType.L1, ttnn.NdShardSpec(ttnn.Shape([32, 32]), cores))
    assert_near(X.deepseek_moe_post_combine_tilize(rows(stack, device), output_memory_config=memory), stack)


@pytest.mark.board("p300")
@for_seeds
def test_fp8_keeps_three_bits_of_each_value(device, draw):
    x = draw.values(32, 256, low=1, high=9)
    values, scales = PREFILL.per_token_cast_to_fp8(rows(x, device))
    assert_near(scales, x.view(32, 2, 128).amax(-1) / 448)
    back = values_of(PREFILL.per_token_cast_back(values, scales))
    assert ((back - x).abs() <= x * 0.13).all()
    assert not back.equal(x)


@pytest.mark.board("p300")
@for_seeds
def test_blackholes_own(device, draw):
    planes, weights, scores = draw.values(1, 4, 32, 64), draw.values(2, 4, 32, 1), draw.distinct(3, 256).double()
    assert_near(
        PREFILL.attn_res_weighted_reduce_nc(tiles(planes, device), tiles(weights, device), dim=1),
        (planes * weights).sum(1),
    )
    assert_near(X.topk_large_indices(rows(scores, device), k=16), scores.topk(16).indices)
