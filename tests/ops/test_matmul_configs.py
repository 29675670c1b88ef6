import copy
import re

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import FLOATS, FP32_STEP, ROW_MAJOR, TILE, assert_matches, draw_tensor, tiled, values_of

import tilework
import ttnn

BLOCKS = {"compute_with_storage_grid_size": (4, 2), "in0_block_w": 1, "out_subblock_h": 1, "out_subblock_w": 1}


def sharded(shape, x, y, strategy, orientation=None):
    return ttnn.create_sharded_memory_config(shape, ttnn.CoreGrid(x=x, y=y), ttnn.ShardStrategy[strategy], orientation)


def in_2d(**changes):
    fields = BLOCKS | {"per_core_M": 2, "per_core_N": 2, "transpose_mcast": False, "fused_activation": None}
    return ttnn.MatmulMultiCoreReuseMultiCastProgramConfig(**fields | changes)


def in_1d(**changes):
    fields = BLOCKS | {"per_core_M": 4, "per_core_N": 1, "fuse_batch": True, "mcast_in0": True}
    return ttnn.MatmulMultiCoreReuseMultiCast1DProgramConfig(**fields | changes)


def operands(device, a_shape=(128, 128), b_shape=(128, 256), a_memory=None, b_memory=None):
    torch.manual_seed(0)
    return (
        tiled(torch.randn(a_shape), device, memory_config=a_memory),
        tiled(torch.randn(b_shape), device, memory_config=b_memory),
    )


def assert_shards(tensor, shape, cores):
    spec = tensor.memory_config().shard_spec
    assert (list(spec.shape), spec.grid.num_cores()) == (shape, cores)


@pytest.mark.parametrize(
    ("config", "memory", "shard", "cores"),
    [
        (in_2d(), sharded((128, 128), 4, 2, "BLOCK"), [64, 64], 8),
        (
            in_2d(transpose_mcast=True, per_core_M=1, per_core_N=4),
            sharded((128, 128), 4, 2, "BLOCK", ttnn.ShardOrientation.COL_MAJOR),
            [32, 128],
            8,
        ),
        (in_1d(), sharded((128, 128), 4, 1, "WIDTH"), [128, 32], 8),
        (in_1d(mcast_in0=False, per_core_M=1, per_core_N=8), sharded((128, 128), 4, 1, "HEIGHT"), [32, 256], 4),
    ],
)
def test_a_config_shards_the_result_and_fuses_its_activation(device, config, memory, shard, cores):
    a, b = operands(device, a_memory=memory)
    bias = tiled(torch.randn(1, 256), device)
    config = copy.copy(config)
    config.fused_activation = ttnn.UnaryWithParam(ttnn.UnaryOpType.RELU)
    unspecified = ttnn.MemoryConfig(memory.memory_layout, ttnn.BufferType.L1)
    result = ttnn.linear(a, b, bias=bias, program_config=config, memory_config=unspecified)
    assert_shards(result, shard, cores)
    assert_matches(result, (values_of(a) @ values_of(b) + values_of(bias)).relu(), 1e-4)


@pytest.mark.parametrize("rows", [1, 32])
def test_weights_sharded_in_dram(device, rows):
    banks = ttnn.CoreRangeSet([ttnn.CoreRange(ttnn.CoreCoord(0, 0), ttnn.CoreCoord(7, 0))])
    spec = ttnn.ShardSpec(banks, (128, 32), ttnn.ShardOrientation.ROW_MAJOR)
    in_dram = ttnn.MemoryConfig(ttnn.TensorMemoryLayout.WIDTH_SHARDED, ttnn.BufferType.DRAM, spec)
    a, b = operands(device, (rows, 128), a_memory=sharded((32, 128), 2, 1, "WIDTH"), b_memory=in_dram)
    config = ttnn.MatmulMultiCoreReuseMultiCastDRAMShardedProgramConfig(in0_block_w=2, per_core_M=1, per_core_N=4)
    result = ttnn.matmul(a, b, program_config=config, memory_config=ttnn.L1_WIDTH_SHARDED_MEMORY_CONFIG)
    assert_shards(result, [32, 128], 2)
    assert_matches(result, values_of(a) @ values_of(b), 1e-4)


def test_a_batch_on_each_core(device):
    a, b = operands(device, (4, 64, 32), (4, 32, 96), sharded((256, 32), 4, 1, "HEIGHT"))
    config = ttnn.MatmulMultiCoreReuseProgramConfig(**BLOCKS, per_core_M=2, per_core_N=3)
    result = ttnn.matmul(a, b, program_config=config, memory_config=ttnn.L1_HEIGHT_SHARDED_MEMORY_CONFIG)
    assert_shards(result, [64, 96], 4)
    assert_matches(result, values_of(a) @ values_of(b), 1e-4)


def test_only_matmul_untilizes_its_result(device):
    a, b = operands(device)
    options = {"program_config": in_1d(untilize_out=True), "memory_config": ttnn.L1_WIDTH_SHARDED_MEMORY_CONFIG}
    for op, layout in ((ttnn.matmul, ROW_MAJOR), (ttnn.linear, TILE)):
        result = op(a, b, **options)
        assert result.layout == layout
        assert_matches(result, values_of(a) @ values_of(b), 1e-4)


def test_the_sanitizer_reports_untilizing_into_tiles(device):
    with pytest.raises(RuntimeError, match=r"(?s)card-diverges.*untilize_out"), tilework.check():
        ttnn.matmul(*operands(device), program_config=in_1d(untilize_out=True))
    with tilework.check():
        memory = ttnn.L1_WIDTH_SHARDED_MEMORY_CONFIG
        ttnn.matmul(*operands(device), program_config=in_1d(untilize_out=True), memory_config=memory)


def test_a_bias_that_is_not_fused_comes_after_the_configs_activation(device):
    a, b = operands(device)
    bias = tiled(torch.randn(128, 256), device)
    config = in_2d(fused_activation=ttnn.UnaryWithParam(ttnn.UnaryOpType.RELU))
    result = ttnn.linear(a, b, bias=bias, program_config=config)
    assert_matches(result, (values_of(a) @ values_of(b)).relu() + values_of(bias), 1e-4)


@pytest.mark.parametrize(
    ("config", "more", "message"),
    [
        (in_2d(in0_block_w=3), {}, r"Kt \(4\) must be divisible by in0_block_w \(3\)"),
        (in_2d(in0_block_w=0), {}, "in0_block_w is 0"),
        (in_2d(out_subblock_h=3), {}, r"per_core_M \(2\) must be divisible by out_subblock_h \(3\)"),
        (in_2d(out_block_w=3), {}, r"per_core_N \(2\) must be divisible by out_block_w \(3\)"),
        (in_2d(per_core_N=1), {}, r"Num output blocks along x \(8\)"),
        (in_2d(compute_with_storage_grid_size=(40, 2)), {}, "must fit within"),
        (in_1d(per_core_M=1), {}, "32 blocks > 8 cores"),
        (in_1d(per_core_M=2, per_core_N=2), {}, r"mcast_in0 requires M \(4\) to fit"),
        (in_1d(per_core_N=4, mcast_in0=False), {}, r"mcast_in1 requires N \(8\) to fit"),
        (in_2d(per_core_M=8), {}, r"per_core_M \(8\) exceeds Mt \(4\)"),
        (in_1d(untilize_out=True), {"dtype": ttnn.bfloat8_b}, "only BFLOAT16 and FLOAT32"),
        (
            None,
            {"memory_config": ttnn.L1_WIDTH_SHARDED_MEMORY_CONFIG, "core_grid": ttnn.CoreGrid(x=4, y=4)},
            "a card picks a 2D",
        ),
        (in_1d(per_core_N=2, out_subblock_h=4, out_subblock_w=2), {"dtype": ttnn.float32}, "at most 4"),
        (in_1d(), {"memory_config": ttnn.L1_HEIGHT_SHARDED_MEMORY_CONFIG}, "Output memory layout must be"),
        (in_1d(), {"core_grid": ttnn.CoreGrid(x=1, y=1)}, "Cannot use both"),
        (ttnn.MatmulMultiCoreReuseProgramConfig(**BLOCKS, per_core_M=4, per_core_N=4), {}, "must equal per_core_N"),
    ],
)
def test_refused_configs(device, config, more, message):
    with pytest.raises(tilework.CardRefusal, match=message):
        ttnn.matmul(*operands(device), program_config=config, **more)


def test_blocks_that_exceed_l1_are_refused_with_values_that_fit(device):
    a, b = (ttnn.empty(shape, ttnn.float32, TILE, device) for shape in ([512, 1024], [1024, 512]))
    fields = {"compute_with_storage_grid_size": (2, 2), "in0_block_w": 16, "per_core_M": 8, "per_core_N": 8}
    # Two blocks of each operand and one of the result, in tiles of 4096 B: (2 * 8 * 8 * 2 + 8 * 8) with half the step.
    with pytest.raises(tilework.CardRefusal, match=r"in0_block_w from 16 to 8 \(1310720 B\)") as refusal:
        ttnn.matmul(a, b, program_config=in_2d(**fields))
    advised = re.findall(r"(\w+) from \d+ to (\d+)", str(refusal.value))
    assert [name for name, _ in advised] == ["in0_block_w", "out_block_h", "out_block_w"]
    for name, value in advised:
        ttnn.matmul(a, b, program_config=in_2d(**fields | {name: int(value)}))


def test_a_card_picks_smaller_blocks_beside_a_tensor_in_l1(device):
    a, b = (ttnn.empty([1024, 1024], ttnn.bfloat16, TILE, device) for _ in range(2))
    as_picked = in_2d(compute_with_storage_grid_size=(8, 8), in0_block_w=4, per_core_M=4, per_core_N=4)
    ttnn.matmul(a, b)
    free = ttnn.get_memory_view(device, ttnn.BufferType.L1).largest_contiguous_bytes_free_per_bank
    kept = ttnn.empty([64 * 32, (free // 2048 - 40) * 32], ttnn.bfloat16, TILE, device, ttnn.L1_MEMORY_CONFIG)
    with pytest.raises(tilework.CardRefusal, match="clash with L1 buffers"):
        ttnn.matmul(a, b, program_config=as_picked)
    programs = device.num_program_cache_entries()
    ttnn.matmul(a, b)
    assert device.num_program_cache_entries() == programs + 1
    ttnn.deallocate(kept)


def test_a_program_is_told_apart_by_its_settings_and_not_by_the_ops_name(device):
    a, b = operands(device)
    device.clear_program_cache()
    ttnn.matmul(a, b)
    ttnn.linear(a, b, memory_config=ttnn.DRAM_MEMORY_CONFIG, dtype=a.dtype)
    assert device.num_program_cache_entries() == 1
    ttnn.matmul(a, b, compute_kernel_config=ttnn.WormholeComputeKernelConfig(math_fidelity=ttnn.MathFidelity.HiFi4))
    assert device.num_program_cache_entries() == 2


def test_a_product_keeps_to_its_sub_device(device):
    a, b = operands(device)
    with pytest.raises(RuntimeError, match=r"(?i)sub.?device"):
        ttnn.matmul(a, b, sub_device_id=ttnn.SubDeviceId(3))
    assert_matches(ttnn.matmul(a, b, sub_device_id=ttnn.SubDeviceId(0)), values_of(a) @ values_of(b), 1e-4)


def test_a_sharded_product_takes_its_activation_from_the_config(device):
    with pytest.raises(RuntimeError, match="fused_activation"):
        ttnn.matmul(*operands(device, a_memory=sharded((128, 128), 4, 1, "HEIGHT")), activation="relu")


def test_a_config_shows_its_fields():
    assert "out_block_h=4, out_block_w=1, per_core_M=4" in repr(in_1d())


@given(data=st.data(), m=st.integers(1, 70), n=st.integers(1, 70), dtype=st.sampled_from(FLOATS))
def test_linear_with_a_bias_into_a_supplied_output(device, data, m, n, dtype):
    shapes = [m, 40], [40, n], data.draw(st.sampled_from([[n], [1, n], [m, n]]))
    (left, a), (right, b), (bias, c) = (draw_tensor(data, device, one, FLOATS, [TILE], strategies=()) for one in shapes)
    output, _ = draw_tensor(data, device, [m, n], [dtype], [TILE], strategies=())
    ttnn.linear(left, right, bias=bias, optional_output_tensor=output, memory_config=output.memory_config())
    assert_matches(output, a @ b + c, 16 * FP32_STEP * (a.abs() @ b.abs() + c.abs()))


@given(data=st.data(), m=st.integers(1, 40), alpha=st.sampled_from([1, -0.5]), beta=st.sampled_from([1, 0, 3]))
def test_addmm(device, data, m, alpha, beta):
    tensors, (c, a, b) = zip(
        *(
            draw_tensor(data, device, shape, FLOATS[:3], [TILE], strategies=())
            for shape in ([m, 35], [m, 20], [20, 35])
        ),
        strict=True,
    )
    error = 16 * FP32_STEP * (a.abs() @ b.abs() + c.abs())
    assert_matches(ttnn.addmm(*tensors, alpha=alpha, beta=beta), beta * c + alpha * a @ b, error)


@pytest.mark.parametrize("activation", ["gelu_tanh", "relu6", ttnn.UnaryWithParam(ttnn.UnaryOpType.SILU)])
def test_arguments_that_only_tune_a_card(device, activation):
    a, b = operands(device)
    compute = ttnn.WormholeComputeKernelConfig(throttle_level=ttnn.ThrottleLevel(3))
    wider_than_the_device = ttnn.CoreGrid(x=12, y=6)
    result = ttnn.matmul(a, b, activation=activation, core_grid=wider_than_the_device, compute_kernel_config=compute)
    reference = ttnn.operations.activations.get_golden_function_for_activation(activation)
    assert_matches(result, reference(values_of(a) @ values_of(b)), 1e-4)
    assert compute.throttle_level == ttnn.ThrottleLevel.LEVEL_3
