import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import FLOATS, FP32_STEP, ROW_MAJOR, TILE, assert_matches, draw_tensor, shapes, tiled

import ttnn


@given(data=st.data())
def test_softmax(device, data):
    tensor, x = draw_tensor(data, device, dtypes=FLOATS, layouts=[TILE], low=90, high=110)
    dim = data.draw(st.integers(-max(x.dim(), 1), max(x.dim(), 1) - 1))
    exact = x.softmax(dim)
    assert_matches(ttnn.softmax(tensor, dim), exact, 8 * FP32_STEP * exact)


@pytest.mark.parametrize("name", ["layer_norm", "rms_norm"])
@given(data=st.data())
def test_norm(device, name, data):
    shape = data.draw(shapes(min_rank=1))
    tensor, x = draw_tensor(data, device, shape, FLOATS, [TILE], strategies=("WIDTH", "BLOCK"))
    width = shape[-1]
    forms = [([width], TILE), ([1, 1, 1, width], TILE), ([1, 1, -(-width // 32), 32], ROW_MAJOR)]
    operands, weight, bias = {}, 1, 0
    if data.draw(st.booleans()):
        operands["residual_input_tensor"], residual = draw_tensor(data, device, shape, FLOATS, [TILE])
        x = x + residual
    form, layout = data.draw(st.sampled_from(forms))
    if data.draw(st.booleans()):
        operands["weight"], weight = draw_tensor(data, device, form, FLOATS[:2], [layout])
        weight = weight.flatten()[:width]
    if data.draw(st.booleans()):
        operands["bias"], bias = draw_tensor(data, device, form, FLOATS[:2], [layout])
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
