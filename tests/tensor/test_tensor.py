import numpy as np
import pytest
import torch
from support import ROW_MAJOR, TILE, tiled

import ttnn


@pytest.mark.parametrize(
    ("shape", "layout", "padded"),
    [
        ([], TILE, [32, 32]),
        ([33], TILE, [32, 64]),
        ([2, 1, 33], TILE, [2, 32, 64]),
        ([], ROW_MAJOR, [1]),
        ([0, 7], TILE, [0, 32]),
    ],
)
def test_padded_shapes_are_upstreams(shape, layout, padded):
    tensor = ttnn.zeros(shape, layout=layout)
    assert (tensor.shape, tensor.padded_shape) == (shape, padded)


def test_shape_is_a_sequence():
    shape = ttnn.Shape((2, 3, 4))
    assert (repr(shape), len(shape), list(shape), shape[-1], shape[1:]) == ("Shape([2, 3, 4])", 3, [2, 3, 4], 4, (3, 4))
    assert shape == torch.Size([2, 3, 4]) != ttnn.Shape([2, 3])
    assert {shape: 1}[ttnn.Shape([2, 3, 4])] == 1
    with pytest.raises(IndexError):
        shape[3]


def test_memory_is_reused_once_the_last_alias_goes(device):
    tensor = tiled([[1.0]], device)
    address, view = tensor.buffer_address(), tensor.reshape(1, 1, 1)
    tensor.deallocate()
    del tensor
    assert view.to_list() == [[[1]]]
    assert tiled([2.0], device).buffer_address() != address
    del view
    assert tiled([2.0], device).buffer_address() == address


def test_deallocate_kills_every_alias(device):
    tensor = tiled([[1.0]], device)
    view = ttnn.unsqueeze_to_4D(tensor)
    ttnn.deallocate(tensor)
    ttnn.deallocate(tensor)
    assert "not allocated" in repr(view)
    with pytest.raises(RuntimeError, match="to_torch: Tensor is not allocated"):
        ttnn.to_torch(view)


def test_operators_defer_where_they_should(device):
    tensor = tiled([2.0], device)
    assert (np.float32(3) * tensor).to_list() == [6]
    assert tensor in {tensor}


# What ttnn 0.81 prints for the same values.
PRINTED = [
    (torch.tensor(3.0), " 3.0000"),
    (torch.zeros(0, 3), "[]"),
    (torch.tensor([float("nan"), float("inf"), 1.5]), "[    nan,     inf,  1.5000]"),
    (torch.tensor([0, 2e-6]), "[ 0.0000e+00,  2.0000e-06]"),
    (torch.tensor([[-0.0, -30.125], [-90.5, 1]]), "[[-0.0000, -30.1250],\n             [-90.5000,  1.0000]]"),
    (
        torch.arange(2 * 9 * 40).reshape(2, 9, 40),
        """[[[    0,     1,  ...,    38,    39],
              [   40,    41,  ...,    78,    79],
              ...,
              [  280,   281,  ...,   318,   319],
              [  320,   321,  ...,   358,   359]],

             [[  360,   361,  ...,   398,   399],
              [  400,   401,  ...,   438,   439],
              ...,
              [  640,   641,  ...,   678,   679],
              [  680,   681,  ...,   718,   719]]]""",
    ),
]


@pytest.mark.parametrize(("values", "text"), PRINTED)
def test_printing(device, values, text):
    tensor = ttnn.from_torch(values, layout=TILE, device=device)
    details = f"shape=Shape({list(values.shape)}), dtype=DataType::{tensor.dtype.name}, layout=Layout::TILE"
    assert str(tensor) == str(tensor.cpu()) == f"ttnn.Tensor({text}, {details})"


def test_print_profiles():
    try:
        ttnn.set_printoptions(profile="full", precision=1)
        assert str(ttnn.arange(5)).startswith("ttnn.Tensor([ 0.0,  1.0,  2.0,  3.0,  4.0], ")
        ttnn.set_printoptions(profile="empty")
        assert str(ttnn.arange(5)).startswith("ttnn.Tensor(..., ")
    finally:
        ttnn.set_printoptions(profile="short")
