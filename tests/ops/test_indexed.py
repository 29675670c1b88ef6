import pytest
import torch
from hypothesis import assume, given
from hypothesis import strategies as st
from support import BLOCK_BITS, DTYPES, ROW_MAJOR, TILE, assert_matches, assert_moved, draw_tensor, shapes, tiled

import tilework
import ttnn

EXACT = [dtype for dtype in DTYPES if dtype not in BLOCK_BITS]
INDICES = [ttnn.uint32, ttnn.int32, ttnn.uint16]
DRAM = ttnn.DRAM_MEMORY_CONFIG


def draw_input(data, device, dtypes=DTYPES, ranks=(1, 5), **more):
    tensor, x = draw_tensor(data, device, data.draw(shapes(*ranks, allow_empty=False)), dtypes, strategies=(), **more)
    return tensor, x, data.draw(st.integers(-x.dim(), x.dim() - 1))


def draw_index(data, device, x, dim, dtypes=INDICES, layouts=(TILE, ROW_MAJOR)):
    shape = [data.draw(st.sampled_from([size, (size + 1) // 2])) for size in x.shape]
    shape[dim] = data.draw(st.sampled_from([1, 3, 7]))
    index, positions = draw_tensor(data, device, shape, dtypes, layouts, 0, x.shape[dim] - 1, strategies=())
    return index, positions.long()


def draw_positions(data, device, size):
    positions = torch.tensor(data.draw(st.lists(st.integers(0, size - 1), min_size=1, max_size=5, unique=True)))
    return ttnn.from_torch(positions, ttnn.uint32, device=device), positions


@given(data=st.data())
def test_gather(device, data):
    tensor, x, dim = draw_input(data, device, [dtype for dtype in DTYPES if dtype != ttnn.uint8])
    index, positions = draw_index(data, device, x, dim, [ttnn.uint32, ttnn.uint16], [tensor.layout])
    assert_moved(ttnn.gather(tensor, dim, index, memory_config=DRAM), x.gather(dim, positions))


@given(data=st.data())
def test_scatter(device, data):
    dtype = data.draw(st.sampled_from([ttnn.bfloat16, ttnn.float32, ttnn.int32, ttnn.bfloat8_b]))
    values_in = {"layouts": [ROW_MAJOR] if dtype == ttnn.float32 else [TILE, ROW_MAJOR], "low": -4, "high": 4}
    tensor, x, dim = draw_input(data, device, [dtype], **values_in)
    index, positions = draw_index(data, device, x, dim)
    source, values = draw_tensor(data, device, list(positions.shape), [dtype], strategies=(), **values_in)
    assert_moved(ttnn.scatter(tensor, dim, index, source), x.scatter(dim, positions, values))
    assert_matches(ttnn.scatter_add(tensor, dim, index, source), x.scatter_add(dim, positions, values), 1e-5)
    product = x.scatter_reduce(dim, positions, values, "prod")
    assert_matches(ttnn.scatter(tensor, dim, index, source, reduce="multiply"), product, product.abs() * 1e-6)


def test_tosa_forms_move_rows(device):
    x, rows, positions = torch.rand(2, 5, 40), torch.rand(2, 3, 40), torch.tensor([[4, 0, 2], [1, 3, 0]])
    tensor, index = tiled(x, device, ttnn.float32), tiled(positions, device, ttnn.uint32)
    batch = torch.arange(2)[:, None]
    assert_moved(ttnn.tosa_gather(tensor, index), x[batch, positions].double())
    x[batch, positions] = rows
    assert_moved(ttnn.tosa_scatter(tensor, index, tiled(rows, device, ttnn.float32)), x.double())


@given(data=st.data())
def test_index_fill(device, data):
    tensor, x, dim = draw_input(data, device, [ttnn.bfloat16, ttnn.float32, ttnn.int32], layouts=[ROW_MAJOR])
    index, positions = draw_positions(data, device, x.shape[dim])
    value = 7 if tensor.dtype == ttnn.int32 else 7.5
    assert_moved(ttnn.index_fill(tensor, dim % x.dim(), index, value), x.index_fill(dim, positions, value))


@given(data=st.data())
def test_indexed_fill(device, data):
    tensor, x, dim = draw_input(data, device, [dtype for dtype in EXACT if dtype != ttnn.uint8], (4, 4))
    index, positions = draw_positions(data, device, x.shape[dim])
    shape = list(x.index_select(dim, positions).shape)
    source, values = draw_tensor(data, device, shape, [tensor.dtype], [tensor.layout], strategies=())
    assert_moved(ttnn.indexed_fill(index, tensor, source, dim=dim), x.index_copy(dim, positions, values))


@given(data=st.data())
def test_nonzero(device, data):
    tensor, x = draw_tensor(data, device, data.draw(shapes(4, 4)), [ttnn.int32, ttnn.uint8], low=-1, high=1)
    assume(x.numel() < 30_000)
    count, coordinates = (ttnn.to_torch(part).long().flatten() for part in ttnn.nonzero(tensor, memory_config=DRAM))
    assert torch.equal(coordinates[: 4 * count[0]].reshape(-1, 4), x.nonzero())


def test_nonzero_counts_nan_and_not_negative_zero(device):
    count, coordinates = ttnn.nonzero(tiled([[[[-0.0, float("nan"), 0.0, 2.0]]]], device))
    assert count.to_list()[0][0][0][0] == 2
    assert coordinates.to_list()[0][0][0][:8] == [0, 0, 0, 1, 0, 0, 0, 3]


def test_an_index_out_of_range_is_an_error_that_a_card_would_not_give(device):
    tensor, index = ttnn.ones([6], device=device), ttnn.from_torch(torch.tensor([6]), ttnn.uint32, device=device)
    negative = ttnn.from_torch(torch.tensor([-1]), ttnn.int32, device=device)
    for call, position in (
        (lambda: ttnn.gather(tensor, 0, index), 6),
        (lambda: ttnn.scatter(tensor, 0, negative, tensor), -1),
        (lambda: ttnn.index_fill(tensor, 0, index, 0.0), 6),
    ):
        with pytest.raises(RuntimeError, match=f"index {position} is out of range") as caught:
            call()
        assert not isinstance(caught.value, tilework.CardRefusal)


def test_a_gather_across_rows_ends_in_the_memory_of_its_indices(device):
    tensor, index = tiled(torch.ones(32, 32), device), tiled(torch.zeros(32, 32), device, ttnn.uint32)
    results = [ttnn.gather(tensor, dim, index, memory_config=ttnn.L1_MEMORY_CONFIG) for dim in (0, 1)]
    assert [result.memory_config() for result in results] == [DRAM, ttnn.L1_MEMORY_CONFIG]


def test_what_a_card_refuses(device):
    def zeros(dtype=ttnn.bfloat16, layout=TILE, shape=(32, 320)):
        return ttnn.zeros(shape, dtype, layout, device)

    wide, positions = zeros(ttnn.float32), zeros(ttnn.uint32, ROW_MAJOR, [2])
    for call, message in (
        (lambda: ttnn.gather(zeros(), 1, zeros(ttnn.int32)), "UINT32 or UINT16, but is .*INT32; typecast"),
        (lambda: ttnn.gather(zeros(), 1, zeros(ttnn.uint32, ROW_MAJOR)), "same layout"),
        (lambda: ttnn.scatter(wide, 1, zeros(ttnn.uint16), wide), "fp32 tiled .* make it row-major"),
        (lambda: ttnn.scatter(zeros(), 1, zeros(ttnn.uint32), zeros()), "longer than 256"),
        (lambda: ttnn.index_fill(zeros(), 0, positions, 1.0), "row major"),
        (lambda: ttnn.index_fill(zeros(layout=ROW_MAJOR), 0, positions, 1), "got an int"),
        (lambda: ttnn.nonzero(zeros(shape=[1, 1, 256, 256])), "circular buffers"),
    ):
        with pytest.raises(tilework.CardRefusal, match=message):
            call()
