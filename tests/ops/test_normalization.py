import math

import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st
from support import FLOATS, FP32_STEP, ROW_MAJOR, TILE, assert_matches, draw_tensor, shapes, tiled, values_of

import tilework
import ttnn

ROW_DTYPES = FLOATS[:3]
WIDE = ttnn.WormholeComputeKernelConfig(fp32_dest_acc_en=True)


def softmax_strategies(shape):
    """A card cannot cut padded rows into shards."""
    return ("HEIGHT", "WIDTH", "BLOCK") if shape[-1:] in ([32], [64]) else ("HEIGHT",)


def in_full_shards(data, tensor):
    """The same values, as they are or else in shards that leave no core empty."""
    if 0 in tensor.shape or data.draw(st.booleans()):
        return tensor
    *batch, height, width = tensor.padded_shape
    rows, cols = math.prod(batch) * height // 32, width // 32
    down, across = min(rows, data.draw(st.integers(1, 6))), min(cols, data.draw(st.integers(1, 4)))
    block = [-(-rows // down), -(-cols // across)]
    down, across = -(-rows // block[0]), -(-cols // block[1])
    if math.prod(block) > 24:
        return tensor
    cores = ttnn.CoreRangeSet([ttnn.CoreRange((1, 2), (across, down + 1))])
    shards = ttnn.ShardSpec(cores, [32 * side for side in block], ttnn.ShardOrientation.ROW_MAJOR)
    kind = ttnn.TensorMemoryLayout["WIDTH_SHARDED" if down == 1 else "BLOCK_SHARDED"]
    return ttnn.to_memory_config(tensor, ttnn.MemoryConfig(kind, ttnn.BufferType.L1, shards))


@given(data=st.data())
def test_softmax(device, data):
    shape = data.draw(shapes())
    tensor, x = draw_tensor(data, device, shape, ROW_DTYPES, [TILE], 90, 110, strategies=softmax_strategies(shape))
    dim = data.draw(st.integers(-max(x.dim(), 1), max(x.dim(), 1) - 1))
    exact = x.softmax(dim)
    assert_matches(ttnn.softmax(tensor, dim), exact, 8 * FP32_STEP * exact)


@given(data=st.data())
def test_softmax_tilizes_the_rows_of_four_dimensions(device, data):
    shape = data.draw(shapes(4, 4, allow_empty=False))
    tensor, x = draw_tensor(data, device, shape, FLOATS[:2], [ROW_MAJOR], strategies=())
    result = ttnn.softmax(tensor)
    assert result.layout == TILE
    assert_matches(result, x.softmax(-1), 8 * FP32_STEP * x.softmax(-1))


@pytest.mark.parametrize("name", ["layer_norm", "rms_norm"])
@given(data=st.data())
def test_norm(device, name, data):
    shape = data.draw(shapes(min_rank=1))
    tensor, x = draw_tensor(data, device, shape, ROW_DTYPES, [TILE], strategies=())
    tensor = in_full_shards(data, tensor)
    width = shape[-1]
    forms = [([width], TILE), ([1, 1, 1, width], TILE), ([1, 1, -(-width // 32), 32], ROW_MAJOR)]
    operands, weight, bias = {}, 1, 0
    if data.draw(st.booleans()):
        added, residual = draw_tensor(data, device, shape, FLOATS, [TILE], strategies=())
        operands["residual_input_tensor"] = (
            ttnn.to_memory_config(added, tensor.memory_config()) if tensor.is_sharded() else added
        )
        x = x + residual
    form, layout = data.draw(st.sampled_from(forms))
    if data.draw(st.booleans()):
        operands["weight"], weight = draw_tensor(data, device, form, FLOATS[:2], [layout], strategies=("HEIGHT",))
        weight = weight.flatten()[:width]
    if data.draw(st.booleans()):
        operands["bias"], bias = draw_tensor(data, device, form, FLOATS[:2], [layout], strategies=("HEIGHT",))
        bias = bias.flatten()[:width]

    centred = x - x.mean(-1, keepdim=True) if name == "layer_norm" else x
    scale = (centred.square().mean(-1, keepdim=True) + 0.125).rsqrt()
    error = 4 * FP32_STEP * ((x.abs() + x.abs().mean(-1, keepdim=True)) * scale * abs(weight) + abs(bias))
    assert_matches(getattr(ttnn, name)(tensor, epsilon=0.125, **operands), centred * scale * weight + bias, error)


def test_softmax_over_a_vocabulary_with_masked_entries(device):
    torch.manual_seed(0)
    x = (torch.randn(3, 50257) * 5).double()
    x[:, ::3] = -math.inf
    exact = x.softmax(-1)
    assert_matches(ttnn.softmax(tiled(x, device, ttnn.float32)), exact, 40 * FP32_STEP * exact)


def test_layer_norm_survives_a_large_mean(device):
    x = torch.arange(64).double() + 1e6
    assert_matches(ttnn.layer_norm(tiled(x, device, ttnn.float32)), (x - x.mean()) / x.std(correction=0), 1e-2)


@pytest.mark.parametrize("dtype", FLOATS[:3])
def test_softmax_of_a_batch_of_logits(device, dtype):
    torch.manual_seed(0)
    logits = tiled(torch.randn(32, 32000) * 8, device, dtype)
    exact = values_of(logits).softmax(-1)
    assert_matches(ttnn.softmax(logits), exact, 80 * FP32_STEP * exact)


@given(data=st.data(), form=st.sampled_from(["row", "folded", "causal"]), in_place=st.booleans())
def test_scale_mask_softmax(device, data, form, in_place):
    height, width = data.draw(st.integers(1, 70 if in_place or form != "causal" else 32)), data.draw(st.integers(1, 70))
    in_place |= form == "folded"
    tensor, x = draw_tensor(
        data, device, [2, 3, height, width], ROW_DTYPES, [TILE], strategies=softmax_strategies([width])
    )
    shape = {"row": [1, width], "folded": [-(-width // 32), 32], "causal": [height, width]}[form]
    layout = ROW_MAJOR if form == "folded" else TILE
    mask, terms = draw_tensor(data, device, [2, 1, *shape], FLOATS[:2], [layout], strategies=())
    terms = terms.reshape(2, 1, 1, -1)[..., :width] if form == "folded" else terms
    op = ttnn.scale_mask_softmax_in_place if in_place else ttnn.scale_mask_softmax
    result = op(tensor, 0.5, mask, is_causal_mask=form == "causal")
    exact = (x * 0.5 + terms).softmax(-1)
    assert_matches(tensor if in_place else result, exact, 20 * FP32_STEP * exact)


def test_a_tall_mask_that_is_not_causal_must_have_the_rows_that_a_card_uses(device):
    torch.manual_seed(0)
    x, row = torch.randn(2, 1, 64, 64).bfloat16().double(), torch.randn(2, 1, 1, 64).bfloat16().double()
    repeated = row.expand(2, 1, 64, 64)
    result = ttnn.scale_mask_softmax_in_place(tiled(x[:1], device), 1.0, tiled(repeated[:1], device))
    assert_matches(result, (x + row)[:1].softmax(-1), 1e-6)
    for scores, mask, place in [(x, repeated, "row 0 of batch 1"), (x[:1], x[:1], "row 1 of batch 0")]:
        tensor = tiled(scores, device)
        with pytest.raises(RuntimeError, match=f"would not use {place}"):
            ttnn.scale_mask_softmax_in_place(tensor, 1.0, tiled(mask, device))
        assert values_of(tensor).equal(scores)


# On ttsim, TT-NN gave these rows of 64 equal scores a sum of 1 or 0.
UNSTABLE_SUMS = {0: 1, 82: 1, 84: 0, 100: 0, -87: 1, -88: 0, -1e9: 0}


@pytest.mark.parametrize("dtype", FLOATS[:2])
def test_an_unstable_softmax_loses_rows_only_under_card_numerics(device, dtype):
    def sums(op, **more):
        scores = torch.tensor(list(UNSTABLE_SUMS))[None, None, :, None].expand(-1, -1, -1, 64)
        return values_of(op(tiled(scores, device, dtype), **more)).sum(-1).flatten().tolist()

    right = pytest.approx([1] * len(UNSTABLE_SUMS), abs=0.02)
    lost = pytest.approx(list(UNSTABLE_SUMS.values()), abs=0.02)
    assert sums(ttnn.softmax, numeric_stable=False) == right
    with tilework.numerics("card"):
        assert sums(ttnn.softmax, numeric_stable=False) == lost
        assert sums(ttnn.scale_mask_softmax_in_place) == lost
        assert sums(ttnn.scale_mask_softmax_in_place, numeric_stable=True) == right
        for stable in (
            ttnn.softmax,
            ttnn.softmax_in_place,
            ttnn.scale_mask_softmax,
            ttnn.transformer.attention_softmax,
        ):
            assert sums(stable) == right


@pytest.mark.parametrize(("score", "cause"), [(84, "84.*overflow"), (-96, "-96.*underflow")])
def test_the_sanitizer_reports_an_unstable_softmax_that_loses_a_row(device, score, cause):
    x = torch.zeros(1, 1, 40, 64)
    x[..., 35, :] = score
    with pytest.raises(tilework.CheckError, match=f"(?s)card-diverges.*{cause}.*numeric_stable=True"), tilework.check():
        result = ttnn.softmax(tiled(x, device), numeric_stable=False)
    assert_matches(result, x.double().softmax(-1), 1e-6)
    with tilework.check():
        ttnn.softmax(tiled(x, device))
        ttnn.softmax(tiled(x, device), 2, numeric_stable=False)  # this kernel always subtracts the largest
        ttnn.softmax(tiled(x.clamp(-80, 80), device), numeric_stable=False)
        ttnn.softmax(tiled(torch.tensor([[0, -math.inf, -1e9]]), device), numeric_stable=False)


def in_shards(device, shape, x, y, strategy):
    torch.manual_seed(0)
    memory = ttnn.create_sharded_memory_config(shape, ttnn.CoreGrid(x=x, y=y), ttnn.ShardStrategy[strategy])
    tensor = tiled(torch.randn(shape), device, memory_config=memory)
    return tensor, values_of(tensor)


def test_sharded_softmax_in_place(device):
    tensor, x = in_shards(device, [2, 1, 128, 64], 4, 1, "HEIGHT")
    fields = {"compute_with_storage_grid_size": (4, 1), "subblock_w": 1, "block_w": 2}
    config = ttnn.SoftmaxShardedMultiCoreProgramConfig(**fields, block_h=2)
    mask = torch.full((1, 1, 64, 64), -math.inf).triu(1)
    ttnn.scale_causal_mask_hw_dims_softmax_in_place(tensor, 2.0, tiled(mask, device), program_config=config)
    assert_matches(tensor, (2 * x + mask.repeat(1, 1, 2, 1)).softmax(-1), 1e-6)
    exact = values_of(tensor).softmax(-1)
    assert_matches(ttnn.softmax_in_place(tensor, program_config=config), exact, 1e-6)
    with pytest.raises(RuntimeError, match="must match the shard height"):
        ttnn.softmax_in_place(tensor, program_config=ttnn.SoftmaxShardedMultiCoreProgramConfig(**fields, block_h=1))
    with pytest.raises(RuntimeError, match="Scale value must not be set"):
        ttnn.scale_mask_softmax(tensor, 2.0)


def test_sharded_layer_norm_in_place(device):
    tensor, x = in_shards(device, [64, 128], 2, 2, "BLOCK")
    config = ttnn.LayerNormShardedMultiCoreProgramConfig(
        compute_with_storage_grid_size=(2, 2), subblock_w=2, block_h=1, block_w=2, inplace=True
    )
    ttnn.layer_norm(tensor, program_config=config)
    assert_matches(tensor, F.layer_norm(x, [128]), 1e-5)
    with pytest.raises(RuntimeError, match="require sharded outputs"):
        ttnn.rms_norm(tensor, program_config=config, memory_config=ttnn.DRAM_MEMORY_CONFIG)
    config.subblock_w = 3
    with pytest.raises(RuntimeError, match="block_w must be divisible by subblock_w"):
        ttnn.layer_norm(tensor, program_config=config)


@pytest.mark.parametrize("name", ["layer_norm", "rms_norm"])
@given(data=st.data(), welford=st.booleans())
def test_a_norm_in_two_halves(device, name, data, welford):
    shape = [1, 2, data.draw(st.integers(1, 40)), data.draw(st.integers(1, 70))]
    first, x = draw_tensor(data, device, shape, ROW_DTYPES, [TILE], strategies=())
    second = tiled(x.flip(-2) + 1, device, first.dtype)
    weight, w = draw_tensor(data, device, shape[-1:], FLOATS[:2], [TILE], strategies=())
    welford &= name == "layer_norm"
    configs = {"program_config": ttnn.LayerNormDefaultProgramConfig(use_welford=welford), "compute_kernel_config": WIDE}
    cores = ttnn.num_cores_to_corerangeset(4, device.compute_with_storage_grid_size(), True)
    table = {"recip_tensor": ttnn.create_layer_norm_reciprocals(device, cores, 96)} if welford else {}
    before, after = getattr(ttnn, f"{name}_pre_all_gather"), getattr(ttnn, f"{name}_post_all_gather")
    stats = [values_of(before(part, dtype=ttnn.float32, **configs, **table)) for part in (first, second)]
    gathered = tiled(torch.cat(stats, -1), device, ttnn.float32)
    exact = getattr(F, name)(torch.cat([x, values_of(second)], -1), [2 * shape[-1]], eps=0.125)[..., : shape[-1]] * w
    assert_matches(after(first, gathered, epsilon=0.125, weight=weight, **configs), exact, 2e-4)


@pytest.mark.parametrize("name", ["layer_norm", "rms_norm"])
def test_a_sharded_norm_in_two_halves_keeps_its_residual(device, name):
    tensor, x = in_shards(device, [1, 1, 32, 128], 2, 1, "WIDTH")
    residual = tiled(torch.ones(1, 1, 32, 128), device, memory_config=tensor.memory_config())
    config = ttnn.LayerNormShardedMultiCoreProgramConfig(
        compute_with_storage_grid_size=(2, 1), subblock_w=2, block_h=1, block_w=2, inplace=False
    )
    stats = getattr(ttnn, f"{name}_pre_all_gather")(tensor, residual_input_tensor=residual, program_config=config)
    assert_matches(tensor, x + 1)
    assert stats.memory_config().shard_spec.num_cores() == 1
    result = getattr(ttnn, f"{name}_post_all_gather")(tensor, stats, program_config=config)
    assert_matches(result, getattr(F, name)(x + 1, [128]), 0.04)  # the statistics are bfloat16


def test_the_statistics_before_a_gather_are_sums(device):
    x, residual = tiled([[[[1.0, 2.0]]]], device), tiled([[[[0.0, 1.0]]]], device)
    stats = values_of(ttnn.layer_norm_pre_all_gather(x, residual_input_tensor=residual))[0, 0]
    assert (stats.shape, stats[0, 0], stats[0, 32]) == ((1, 64), 10, 4)


def exact_group_norm(x, groups, weight=None, bias=None):
    return torch.group_norm(x.permute(0, 3, 1, 2), groups, weight, bias, 1e-3).permute(0, 2, 3, 1)


@pytest.mark.parametrize("padding", [0, -42, math.nan, math.inf])
def test_group_norm_ignores_padding(device, padding):
    torch.manual_seed(0)
    tensor = tiled(torch.rand(1, 1, 259, 1024), device, pad_value=padding)
    result = ttnn.group_norm(tensor, num_groups=32, epsilon=1e-3, inplace=False)
    assert_matches(result, exact_group_norm(values_of(tensor), 32), 1e-5)


@given(data=st.data(), groups=st.sampled_from([8, 16, 24]), size=st.sampled_from([4, 12, 32]), rows=st.integers(1, 70))
def test_group_norm(device, data, groups, size, rows):
    channels = groups * size
    tensor, x = draw_tensor(data, device, [2, 1, rows, channels], FLOATS[:2], [TILE], 10, 14, strategies=())
    dtype = data.draw(st.sampled_from(FLOATS[:2]))
    (weight, w), (bias, b) = (
        draw_tensor(data, device, [1, 1, channels // 32, 32], [dtype], [ROW_MAJOR], strategies=()) for _ in range(2)
    )
    mask = ttnn.create_group_norm_input_mask(
        channels, groups, 1, rows_in_last_tile=data.draw(st.sampled_from([0, rows % 32]))
    )
    result = ttnn.group_norm(
        tensor, num_groups=groups, epsilon=1e-3, input_mask=mask.to(device), weight=weight, bias=bias, inplace=False
    )
    assert_matches(result, exact_group_norm(x, groups, w.flatten(), b.flatten()), 1e-4)


@pytest.mark.parametrize("by_height", [True, False])
def test_group_norm_in_the_shards_that_its_helpers_choose(device, by_height):
    torch.manual_seed(0)
    x, weight = torch.randn(1, 1, 96, 320).bfloat16(), torch.randn(320).bfloat16()
    memory, grid = ttnn.determine_expected_group_norm_sharded_config_and_grid_size(
        device=device, num_channels=320, num_groups=32, input_nhw=96, is_height_sharded=by_height, is_row_major=True
    )
    cores = ttnn.get_group_norm_cores_across_channel(memory.memory_layout, grid, memory.shard_spec.orientation)
    tensor = ttnn.from_torch(x, device=device, memory_config=memory)
    ttnn.group_norm(
        tensor,
        num_groups=32,
        epsilon=1e-3,
        input_mask=ttnn.to_device(ttnn.create_group_norm_input_mask(320, 32, cores), device),
        negative_mask=ttnn.to_device(ttnn.create_group_norm_input_negative_mask(320, 32, cores), device),
        weight=ttnn.from_torch(ttnn.create_group_norm_weight_bias_rm(weight, 320, cores), device=device),
    )
    assert_matches(tensor, exact_group_norm(x.double(), 32, weight.double()), 1e-5)


def test_group_norm_notices_what_was_made_for_other_cores(device):
    x = torch.randn(1, 1, 32, 320).bfloat16()
    memory = ttnn.create_sharded_memory_config(x.shape, ttnn.CoreGrid(x=8, y=1), ttnn.ShardStrategy.BLOCK)
    tensor = ttnn.from_torch(x, device=device, memory_config=memory)
    mask = ttnn.create_group_norm_input_mask(320, 32, 8).to(device)
    for wrong, message in [
        (
            {"input_mask": ttnn.create_group_norm_input_mask(320, 32, 4).to(device)},
            r"group 4.*input_mask\(320, 32, 8\)",
        ),
        ({"input_mask": mask, "negative_mask": mask}, r"negative_mask has 1 and not 0.*negative_mask\(320, 32, 8\)"),
        (
            {"weight": ttnn.from_torch(torch.ones(1, 1, 10, 32).bfloat16(), device=device)},
            r"16 rows.*\(values, 320, 8\)",
        ),
    ]:
        with pytest.raises(RuntimeError, match=message) as caught:
            ttnn.group_norm(tensor, num_groups=32, **wrong)
        assert not isinstance(caught.value, tilework.CardRefusal)
        assert ttnn.to_torch(tensor).equal(x)


def test_a_group_mask_follows_its_group_through_the_tiles():
    mask = values_of(ttnn.create_group_norm_input_mask(160, 8, 2))
    assert mask.shape == (1, 8, 32, 64)
    assert mask[0, :, 0].argmax(-1).tolist() == [0, 20, 8, 28] * 2
    assert mask.sum(-1).unique().tolist() == [20]


@given(data=st.data(), training=st.booleans())
def test_batch_norm(device, data, training):
    def draw(shape, dtypes, low=None):
        return draw_tensor(data, device, shape, dtypes, [TILE], low, strategies=())

    tensor, x = draw(data.draw(shapes(4, 4, allow_empty=False)), FLOATS[:2])
    dtype = data.draw(st.sampled_from(FLOATS[:2]))
    (mean, m), (variance, v), (weight, w), (bias, b) = (draw([1, x.shape[1], 1, 1], [dtype], 0.5) for _ in range(4))
    result = ttnn.batch_norm(
        tensor, running_mean=mean, running_var=variance, training=training, eps=0.125, weight=weight, bias=bias
    )
    used = torch.var_mean(x, (0, 2, 3), correction=0, keepdim=True) if training else (v, m)
    assert_matches(result, (x - used[1]) / (used[0] + 0.125).sqrt() * w + b, 2e-5)
    count = x[:, 0].numel()
    unbiased = used[0] * count / max(count - 1, 1) if training else v
    assert_matches(variance, 0.9 * v + 0.1 * unbiased, 1e-5)
    assert_matches(mean, 0.9 * m + 0.1 * used[1], 1e-5)


@pytest.mark.parametrize("p", [0, 1, 2, 2.5, math.inf, -math.inf])
def test_vector_norm(device, p):
    torch.manual_seed(0)
    tensor = tiled(torch.randn(3, 50).round(decimals=1), device, pad_value=math.nan)
    exact = torch.linalg.vector_norm(values_of(tensor), p, 1, keepdim=True)
    assert_matches(ttnn.operations.moreh.norm(tensor, p=p, dim=1, keepdim=True), exact, 1e-5)
