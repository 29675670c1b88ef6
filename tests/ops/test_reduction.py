import math

import pytest
import torch
from hypothesis import assume, given
from hypothesis import strategies as st
from support import DTYPES, FLOATS, FP32_STEP, ROW_MAJOR, TILE, assert_matches, assert_moved, draw_tensor, shapes, tiled

import tilework
import ttnn

REFERENCES = {"sum": torch.sum, "mean": torch.mean, "max": torch.amax, "min": torch.amin}


@pytest.mark.parametrize("name", REFERENCES)
@given(data=st.data(), keepdim=st.booleans())
def test_reduction(device, name, data, keepdim):
    integers = {"sum": [ttnn.int32], "mean": []}.get(name, [ttnn.int32, ttnn.uint32])
    tensor, x = draw_tensor(data, device, dtypes=FLOATS[:3] + integers, low=-1000, high=1000, strategies=())
    dims = data.draw(st.lists(st.integers(0, x.dim() - 1), unique=True)) if x.dim() else []
    reduced = dims or list(range(x.dim()))
    count = math.prod(x.shape[dim] for dim in reduced)
    assume(count or name == "sum")
    scalar = data.draw(st.sampled_from([1, 1, -0.5])) if tensor.dtype in FLOATS else 1

    asked = dims[0] - x.dim() if len(dims) == 1 else dims or None
    result = getattr(ttnn, name)(tensor, asked, keepdim, scalar=scalar)
    assert result.dtype == tensor.dtype
    adds = name in ("sum", "mean") and tensor.dtype in FLOATS
    error = 8 * FP32_STEP * REFERENCES[name](x.abs(), reduced, keepdim) if adds else 0
    assert_matches(result, REFERENCES[name](x * scalar, reduced, keepdim), error)


@given(data=st.data(), keepdim=st.booleans())
def test_argmax(device, data, keepdim):
    shape = data.draw(shapes(allow_empty=False))
    dim = data.draw(st.none() | st.integers(-max(len(shape), 1), max(len(shape), 1) - 1))
    dtypes, layouts = FLOATS[:2], [TILE, ROW_MAJOR]
    if dim is None or (dim == -1 and data.draw(st.booleans())):
        dtypes, layouts = DTYPES, [ROW_MAJOR]
    tensor, x = draw_tensor(data, device, shape, dtypes, layouts, strategies=())
    result = ttnn.argmax(tensor, dim, keepdim)
    assert (result.dtype, result.layout) == (ttnn.uint32, ROW_MAJOR)
    assert_moved(result, x.argmax(dim, keepdim).double())


@pytest.mark.parametrize("shape", [(1, 3_000_000), (3_000_000, 1), (200_000, 1, 1)])
def test_long_sums_stay_accurate(device, shape):
    total = ttnn.sum(ttnn.full(shape, 0.1, ttnn.float32, ROW_MAJOR, device)).item()
    assert total == pytest.approx(0.1 * math.prod(shape), rel=1e-5)


def test_nan_reaches_the_result(device):
    tensor = tiled([[1.0, math.nan, 3.0]], device)
    assert all(math.isnan(reduce(tensor).item()) for reduce in (ttnn.max, ttnn.min, ttnn.sum))
    assert ttnn.argmax(tensor, -1).item() == 1


def test_only_sums_along_a_matrix_side_stay_row_major(device):
    rows = ttnn.ones([2, 2, 5, 7], device=device)
    assert [result.layout for result in (ttnn.sum(rows, -1), ttnn.sum(rows, 0), ttnn.max(rows, -1))] == [
        ROW_MAJOR,
        TILE,
        TILE,
    ]


@pytest.mark.parametrize("name", ["sum", "max", "min"])
def test_scaled_integers_are_cut_toward_zero(device, name):
    x = torch.tensor([[3, -8, 14], [-5, -1, -3]])
    result = getattr(ttnn, name)(tiled(x, device, ttnn.int32), -1, scalar=-0.5)
    assert_moved(result, REFERENCES[name](x.double() * -0.5, -1).trunc())


@pytest.mark.parametrize(
    ("strategy", "dim", "scheme", "shard"),
    [
        ("HEIGHT", -1, "HEIGHT", [32, 32]),
        ("HEIGHT", -2, "WIDTH", [32, 256]),
        ("WIDTH", -2, "WIDTH", [32, 64]),
        ("WIDTH", -1, "WIDTH", [128, 32]),
        ("BLOCK", -2, "BLOCK", [32, 128]),
    ],
)
def test_a_sharded_result_is_spread_over_the_cores_of_its_input(device, strategy, dim, scheme, shard):
    x = torch.randint(-9, 9, (128, 256), generator=torch.Generator().manual_seed(0)).double()
    memory = ttnn.create_sharded_memory_config([128, 256], ttnn.CoreGrid(x=2, y=2), ttnn.ShardStrategy[strategy])
    total = ttnn.sum(tiled(x, device, ttnn.float32, memory_config=memory), dim, True)
    placed = total.memory_config()
    assert (placed.memory_layout.name, placed.shard_spec.shape) == (f"{scheme}_SHARDED", shard)
    assert placed.shard_spec.grid == memory.shard_spec.grid
    assert_moved(total, x.sum(dim, True))


def test_the_scalar_is_no_part_of_a_program_but_the_dimension_is(device):
    tensor = tiled(torch.ones(64, 64), device)
    ttnn.sum(tensor, -1, True, scalar=2.0)
    device.set_program_cache_misses_allowed(False)
    assert ttnn.sum(tensor, -1, True, scalar=3.0).to_list()[0] == [192]
    with pytest.raises(RuntimeError, match="sum: program cache miss"):
        ttnn.sum(tensor, -2, True)


def test_a_reduction_over_the_batch_needs_room_for_its_transpose(device):
    tensor = ttnn.zeros([1, 1, 1024, 2048], layout=TILE, device=device, memory_config=ttnn.L1_MEMORY_CONFIG)
    with pytest.raises(RuntimeError, match=r"max: .*Out of Memory"):
        ttnn.max(tensor, 1)
    assert ttnn.max(tensor, 1, memory_config=ttnn.DRAM_MEMORY_CONFIG).shape == [1, 1024, 2048]
    assert ttnn.sum(tensor, 1).memory_config() == ttnn.L1_MEMORY_CONFIG


OFF_THE_CHIP = ttnn.CoreRangeSet([ttnn.CoreRange(ttnn.CoreCoord(0, 0), ttnn.CoreCoord(20, 0))])


@pytest.mark.parametrize(
    ("dtype", "call", "message"),
    [
        (ttnn.bfloat4_b, ttnn.sum, "typecast it first"),
        (ttnn.uint16, ttnn.max, "supported for generic reduction"),
        (ttnn.bfloat16, lambda t: ttnn.mean(t, -1, sub_core_grids=OFF_THE_CHIP), "mean: .*20"),
        (ttnn.float32, lambda t: ttnn.min(t, fast_and_approximate_mode=True), "fast_and_approximate_mode"),
        (ttnn.bfloat8_b, lambda t: ttnn.sum(t, output_layout=ROW_MAJOR), "exists only in tiles"),
        (ttnn.bfloat8_b, lambda t: ttnn.argmax(t, -1), "Only BFLOAT16, FLOAT32"),
        (ttnn.bfloat16, ttnn.argmax, "make the input row-major"),
        (ttnn.bfloat16, lambda t: ttnn.argmax(t, -1, enable_secondary_dm=True), "only to ROW_MAJOR"),
        (ttnn.int32, lambda t: ttnn.prod(t, 0), "unsupported data type"),
    ],
)
def test_what_a_card_refuses(device, dtype, call, message):
    with pytest.raises(tilework.CardRefusal, match=message):
        call(tiled(torch.ones(32, 64), device, dtype))
