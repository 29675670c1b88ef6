import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import FLOATS, FP32_STEP, SIDES, TILE, assert_matches, draw_tensor, tiled

import ttnn

SIZES = SIDES | st.sampled_from([1, 3, 4, 0, 290, 530])


def summing_error(a, b, bias=0):
    """Rounding errors add as a random walk, so this is many times what they reach."""
    return FP32_STEP * (2 + a.shape[-1] ** 0.5) * (a.abs() @ b.abs() + abs(bias))


def draw_operand(data, device, shape, transposed=False, memory=None):
    stored = [*shape[:-2], shape[-1], shape[-2]] if transposed else shape
    tensor, values = draw_tensor(data, device, stored, FLOATS, [TILE], strategies=())
    return ttnn.to_memory_config(tensor, memory) if memory else tensor, values.mT if transposed else values


@given(data=st.data(), transpose_a=st.booleans(), transpose_b=st.booleans())
def test_matmul(device, data, transpose_a, transpose_b):
    batch = data.draw(st.lists(st.integers(1, 3), max_size=3))
    ones = [1] * len(batch)
    a_batch, b_batch = data.draw(
        st.sampled_from([(batch, batch), (batch, []), (batch, ones), (ones, batch), ([], ones)])
    )
    m, k, n = (data.draw(SIZES) for _ in range(3))
    # From L1, a card may pick a program that cannot use one a for a whole batch.
    memory = ttnn.DRAM_MEMORY_CONFIG if a_batch != b_batch == batch else None
    left, a = draw_operand(data, device, [*a_batch, m, k], transpose_a, memory)
    right, b = draw_operand(data, device, [*b_batch, k, n], transpose_b, memory)
    result = ttnn.matmul(left, right, transpose_a=transpose_a, transpose_b=transpose_b)
    assert (result.dtype, result.layout, result.memory_config()) == (left.dtype, TILE, ttnn.DRAM_MEMORY_CONFIG)
    assert_matches(result, a @ b, summing_error(a, b))


@given(data=st.data(), dtype=st.sampled_from(FLOATS), activation=st.sampled_from([None, "relu", "silu"]))
def test_linear(device, data, dtype, activation):
    m, k, n = (data.draw(SIZES) for _ in range(3))
    left, a = draw_operand(data, device, [2, m, k])
    right, b = draw_operand(data, device, [k, n])
    bias_shape = data.draw(st.sampled_from([[n], [1, n], [1, 1, 1, n], [m, n], [2, 1, n], [1]]))
    bias, c = draw_tensor(data, device, bias_shape, FLOATS, [TILE], strategies=())
    exact = getattr(torch.nn.functional, activation)(a @ b + c) if activation else a @ b + c
    assert_matches(
        ttnn.linear(left, right, bias=bias, dtype=dtype, activation=activation), exact, 2 * summing_error(a, b, c)
    )


@given(data=st.data(), kind=st.sampled_from(["HEIGHT", "WIDTH", "BLOCK"]), is_sharded=st.booleans())
def test_the_result_is_sharded_as_the_first_operand_is(device, data, kind, is_sharded):
    x, y, rows, depth, cols = (data.draw(st.integers(least, 3)) for least in (2, 2, 1, 1, 1))
    down, across = {"HEIGHT": (x * y, 1), "WIDTH": (1, x * y), "BLOCK": (y, x)}[kind]
    m, k, n = (32 * tiles - data.draw(st.integers(0, 31)) for tiles in (down * rows, across * depth, across * cols))
    strategy, cores = (
        ttnn.TensorMemoryLayout[f"{kind}_SHARDED"],
        ttnn.CoreRangeSet([ttnn.CoreRange(ttnn.CoreCoord(0, 0), ttnn.CoreCoord(x - 1, y - 1))]),
    )

    def in_shards(width):
        spec = ttnn.ShardSpec(cores, [32 * rows, 32 * width], ttnn.ShardOrientation.ROW_MAJOR)
        return ttnn.MemoryConfig(strategy, ttnn.BufferType.L1, spec)

    left, a = draw_operand(data, device, [m, k], memory=in_shards(depth))
    right, b = draw_operand(data, device, [k, n])
    memory = ttnn.MemoryConfig(strategy, ttnn.BufferType.L1) if is_sharded else None
    result = ttnn.matmul(left, right, memory_config=memory)
    assert result.memory_config() == (in_shards(cols) if is_sharded else ttnn.DRAM_MEMORY_CONFIG)
    assert_matches(result, a @ b, summing_error(a, b))


@pytest.mark.parametrize(
    "shapes", [([40], [40]), ([40], [40, 7]), ([7, 40], [40]), ([2, 7, 40], [40]), ([40], [1, 40, 7])]
)
def test_vectors_act_as_in_torch(device, shapes):
    torch.manual_seed(0)
    a, b = (torch.randn(shape).double() for shape in shapes)
    assert_matches(tiled(a, device, ttnn.float32) @ tiled(b, device, ttnn.float32), a @ b, summing_error(a, b))


def test_a_row_does_not_depend_on_the_rows_beside_it(device):
    torch.manual_seed(0)
    a, b = tiled(torch.randn(50, 1500), device, ttnn.float32), tiled(torch.randn(1500, 90), device)
    assert (a[7:8] @ b).to_list() == (a @ b)[7:8].to_list()


def test_writes_into_a_supplied_output(device):
    output = ttnn.zeros([1, 1], ttnn.float32, TILE, device)
    ttnn.linear(
        tiled([[256.0]], device), tiled([[1.0]], device), bias=tiled([1.0], device), optional_output_tensor=output
    )
    assert output.to_list() == [[257]]


@pytest.mark.parametrize("bias_shape", [[1, 40], [40, 40]])
def test_a_supplied_output_may_have_more_leading_ones(device, bias_shape):
    torch.manual_seed(0)
    a, bias = torch.randn(40, 40).double(), torch.randn(bias_shape).double()
    x, output = tiled(a, device, ttnn.float32), ttnn.zeros([1, 1, 40, 40], ttnn.float32, TILE, device)
    ttnn.linear(x, x, bias=tiled(bias, device, ttnn.float32), optional_output_tensor=output)
    assert_matches(output, (a @ a + bias)[None, None], summing_error(a, a, bias))
