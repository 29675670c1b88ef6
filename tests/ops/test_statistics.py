"""Variances, products, losses, running totals and sorting."""

import math

import pytest
import torch
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from support import FLOATS, FP32_STEP, ROW_MAJOR, TILE, assert_matches, assert_moved, draw_tensor, shapes, tiled

import tilework
import ttnn

SOME = settings(max_examples=max(settings().max_examples // 3, 1))


def draw_dim(data, x):
    return data.draw(st.integers(-max(x.dim(), 1), max(x.dim(), 1) - 1))


@pytest.mark.filterwarnings("ignore:.*degrees of freedom")
@pytest.mark.parametrize("name", ["var", "std"])
@SOME
@given(data=st.data(), keepdim=st.booleans(), correction=st.booleans())
def test_spread(device, name, data, keepdim, correction):
    tensor, x = draw_tensor(data, device, dtypes=FLOATS[:3], strategies=())
    dims = (data.draw(st.lists(st.integers(0, x.dim() - 1), unique=True)) if x.dim() else []) or None
    exact = getattr(torch, name)(x * -0.5, dims, correction=int(correction), keepdim=keepdim)
    assume(tensor.dtype in FLOATS[:2] or not exact.isnan().any())
    result = getattr(ttnn, name)(tensor, dims, keepdim, scalar=-0.5, correction=correction)
    assert (result.dtype, result.layout) == (tensor.dtype, TILE)
    assert_matches(result, exact, 16 * FP32_STEP * (exact + 1))


def test_a_large_mean_does_not_swamp_the_variance(device):
    assert ttnn.var(tiled([10_000.0, 10_001.0, 10_002.0], device, ttnn.float32)).item() == 1


@SOME
@given(data=st.data(), shape=shapes(4, 4, allow_empty=False))
def test_matrix_statistics(device, data, shape):
    assume(shape[2] * shape[3] > 16)
    tensor, x = draw_tensor(data, device, shape, FLOATS[:3], strategies=())
    padded_area = tensor.padded_shape[2] * tensor.padded_shape[3]
    variance = x.var([2, 3], correction=0, keepdim=True) * shape[2] * shape[3] / padded_area
    assert_matches(ttnn.var_hw(tensor), variance, 1e-5)
    assert_matches(ttnn.std_hw(tensor), variance.sqrt(), 1e-5)
    assert_matches(ttnn.normalize_hw(tensor), (x - x.mean([2, 3], keepdim=True)) / variance.sqrt(), 1e-5)
    if tensor.dtype in FLOATS[:2]:
        assert_matches(ttnn.normalize_global(tensor), (x - x.mean()) / x.std(correction=0), 1e-5)


@SOME
@given(data=st.data(), keepdim=st.booleans())
def test_prod(device, data, keepdim):
    tensor, x = draw_tensor(data, device, dtypes=FLOATS[:3], low=0.98, high=1.02, strategies=())
    dim = draw_dim(data, x)
    exact = x.prod(dim, keepdim)
    assert_matches(ttnn.prod(tensor, dim, keepdim), exact, 130 * FP32_STEP * exact)


def test_prod_over_several_dimensions(device):
    x = torch.tensor([1.0, -2.0, 0.5, 4.0, 1.0]).repeat(12).reshape(2, 3, 5, 2).double()
    output = ttnn.zeros([1, 1, 5, 2], layout=TILE, device=device)
    ttnn.prod(tiled(x, device), output, dims=[0, 1])
    assert_moved(output, x.prod(0, True).prod(1, True))
    assert ttnn.prod(tiled(x, device)).item() == x.prod().item()


@pytest.mark.parametrize("name", ["l1_loss", "mse_loss"])
@SOME
@given(data=st.data(), shape=shapes(allow_empty=False), mode=st.sampled_from(list(ttnn.LossReductionMode)))
def test_loss(device, name, data, shape, mode):
    (left, a), (right, b) = (draw_tensor(data, device, shape, FLOATS[:3], [TILE], strategies=()) for _ in range(2))
    exact = getattr(torch.nn.functional, name)(a, b, reduction=mode.name.lower())
    assert_matches(getattr(ttnn, name)(left, right, reduction=mode), exact, 8 * FP32_STEP * exact)


@pytest.mark.parametrize("name", ["cumsum", "cumprod"])
@SOME
@given(data=st.data(), reverse=st.booleans())
def test_running_totals(device, name, data, reverse):
    tensor, x = draw_tensor(data, device, dtypes=[*FLOATS, ttnn.int32], layouts=[TILE], low=-1, high=1, strategies=())
    dim = draw_dim(data, x)
    turned = [dim] if reverse else []
    exact = getattr(x.flip(turned), name)(dim).flip(turned)
    result = getattr(ttnn, name)(tensor, dim, reverse_order=reverse)
    assert_matches(result, exact, FP32_STEP * exact.abs() + 1e-12)


def test_a_running_sum_casts_first_and_can_work_in_place(device):
    tensor = tiled([[1.5, 2.5], [3.5, 4.5]], device)
    assert ttnn.cumsum(tensor, 0, dtype=ttnn.int32).to_list() == [[1, 2], [4, 6]]
    ttnn.cumsum(tensor, 0, out=tensor)
    assert tensor.to_list() == [[1.5, 2.5], [5, 7]]


@SOME
@given(data=st.data(), shape=shapes(3, 3, allow_empty=False))
def test_ema(device, data, shape):
    tensor, x = draw_tensor(data, device, [1, *shape], [ttnn.bfloat16], [TILE])
    steps = torch.arange(shape[-1]).double()
    weights = (0.25 * 0.75 ** (steps - steps[:, None])).triu()
    assert_matches(ttnn.ema(tensor, 0.75), x @ weights, 4 * FP32_STEP)


@given(data=st.data(), descending=st.booleans())
def test_sort(device, data, descending):
    tensor, x = draw_tensor(data, device, dtypes=[ttnn.bfloat16, ttnn.float32, ttnn.uint16], strategies=())
    dim = draw_dim(data, x)
    values, positions = ttnn.sort(tensor, dim, descending)
    exact = x.sort(dim=dim, descending=descending, stable=True)
    assert positions.dtype == (ttnn.uint16 if tensor.dtype == ttnn.bfloat16 else ttnn.uint32)
    assert_moved(values, exact.values)
    assert_moved(positions, exact.indices.double())


def test_sort_orders_special_values_into_given_tensors(device):
    tensor = tiled([math.nan, 0.0, math.inf, -0.0, -math.inf], device)
    positions = ttnn.zeros([5], ttnn.uint32, TILE, device)
    ttnn.sort(tensor, out=(tensor, positions))
    assert (str(tensor.to_list()), positions.to_list()) == ("[-inf, 0.0, -0.0, inf, nan]", [4, 1, 3, 2, 0])


@pytest.mark.parametrize(("length", "dtype"), [(32768, ttnn.uint16), (32769, ttnn.uint32)])
def test_positions_widen_when_a_line_is_padded_past_uint16(device, length, dtype):
    x = torch.randn(1, length, generator=torch.Generator().manual_seed(0)).bfloat16()
    positions = ttnn.sort(tiled(x, device))[1]
    assert positions.dtype == dtype
    assert_moved(positions, x.sort(stable=True).indices.double())


def test_the_output_of_a_reduced_loss_gets_the_errors(device):
    errors = ttnn.zeros([1, 2], layout=TILE, device=device)
    left, right = tiled([[1.0, 5.0]], device), tiled([[3.0, 2.0]], device)
    loss = ttnn.mse_loss(left, right, reduction=ttnn.LossReductionMode.SUM, output_tensor=errors)
    assert (loss.item(), errors.to_list()) == (13, [[4, 9]])


@pytest.mark.parametrize(("dim", "shape"), [(0, [3, 4]), (2, [2, 3, 1]), ([0, 1], [1, 4]), (None, [1, 1])])
def test_a_norm_keeps_the_sides_of_its_matrices(device, dim, shape):
    x = torch.arange(24.0).reshape(2, 3, 4).double()
    exact = torch.linalg.vector_norm(x, 2, dim).reshape(shape)
    assert_matches(ttnn.operations.moreh.norm(tiled(x, device), 2, dim=dim), exact, 1e-4)


def test_a_sum_takes_the_layout_asked_for(device):
    total = ttnn.sum(tiled([[1.0, 2.0]], device), -1, output_layout=ROW_MAJOR)
    assert (total.layout, total.to_list()) == (ROW_MAJOR, [3])


def test_correlation_with_a_reference(device):
    correlation, expected = ttnn.pearson_correlation_coefficient, torch.tensor([1.0, 2.0, 3.0])
    assert correlation(expected, tiled([1.0, 3.0, 2.0], device)) == pytest.approx(0.5)
    assert correlation(expected, -expected) == pytest.approx(-1)
    assert (correlation(expected, expected * 0), correlation(expected, expected * math.nan)) == (0, 0)


def test_refusals(device):
    with pytest.raises(tilework.CardRefusal, match="non-tile layout"):
        ttnn.cumsum(ttnn.ones([2], device=device), 0)
    with pytest.raises(tilework.CardRefusal, match="must be BFLOAT16, UINT16, or FLOAT32"):
        ttnn.sort(tiled([1, 2], device, ttnn.int32))
    with pytest.raises(tilework.CardRefusal, match="var_hw: needs four dimensions"):
        ttnn.var_hw(tiled([[1.0]], device))
    with pytest.raises(tilework.CardRefusal, match="requires fp32_dest_acc_en"):
        ttnn.var(tiled([1.0, 2.0], device, ttnn.float32), compute_kernel_config=ttnn.WormholeComputeKernelConfig())
    with pytest.raises(tilework.CardRefusal, match=r"must be 4D \[1, B, C, T\]"):
        ttnn.ema(tiled([[1.0]], device), 0.5)
    with pytest.raises(tilework.CardRefusal, match=r"sort: .*circular buffers"):
        ttnn.sort(ttnn.zeros([32, 2048], ttnn.float32, ROW_MAJOR, device))
