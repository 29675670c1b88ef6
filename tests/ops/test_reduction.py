import math

import pytest
import torch
from hypothesis import assume, given
from hypothesis import strategies as st
from support import DTYPES, FLOATS, FP32_STEP, ROW_MAJOR, TILE, assert_matches, assert_moved, draw_tensor, shapes, tiled

import ttnn

REFERENCES = {"sum": torch.sum, "mean": torch.mean, "max": torch.amax, "min": torch.amin}


@pytest.mark.parametrize("name", REFERENCES)
@given(data=st.data(), keepdim=st.booleans())
def test_reduction(device, name, data, keepdim):
    dtypes = {"sum": [*FLOATS, ttnn.int32], "mean": FLOATS}.get(name, DTYPES)
    tensor, x = draw_tensor(data, device, dtypes=dtypes, low=-1000, high=1000)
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
    tensor, x = draw_tensor(data, device, data.draw(shapes(allow_empty=False)))
    dim = data.draw(st.none() | st.integers(-max(x.dim(), 1), max(x.dim(), 1) - 1))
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
