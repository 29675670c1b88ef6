import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import (
    BLOCK_BITS,
    DTYPES,
    FLOATS,
    INTEGER_RANGES,
    ROW_MAJOR,
    TILE,
    assert_matches,
    assert_moved,
    draw_tensor,
    memory_configs,
    round_up,
    shapes,
    tiled,
)
from support.moving import if_legal

import ttnn

PLAIN = [dtype for dtype in DTYPES if dtype not in BLOCK_BITS]


def padded_values(tensor):
    return tensor.cpu().to_torch_with_padded_shape().double()


def padded_with(x, shape, value):
    result = torch.full(tuple(shape), value, dtype=torch.float64)
    x = x.reshape([1] * (len(shape) - x.dim()) + list(x.shape))
    result[tuple(map(slice, x.shape))] = x
    return result


@given(data=st.data())
def test_layouts_and_memory_configs_keep_values(device, data):
    tensor, x = draw_tensor(data, device)
    layout = data.draw(st.sampled_from([TILE, ROW_MAJOR]))
    for moved in (if_legal(ttnn.to_layout, tensor, layout), ttnn.to_layout(tensor.cpu(), layout)):
        assert moved.layout == layout
        assert ttnn.to_torch(moved).double().equal(x)

    memory = data.draw(memory_configs(list(x.shape), tensor.layout))
    for moved in (ttnn.to_memory_config(tensor, memory), ttnn.to_device(ttnn.from_device(tensor), device, memory)):
        assert moved.memory_config() == memory
        assert ttnn.to_torch(moved).double().equal(x)
    assert_moved(ttnn.clone(tensor), x)


@given(data=st.data())
def test_typecast(device, data):
    tensor, x = draw_tensor(data, device, low=-300, high=70000)
    dtype = data.draw(st.sampled_from(DTYPES if tensor.layout == TILE else PLAIN))
    if (tensor.dtype, dtype) == (ttnn.int32, ttnn.uint32):
        x = x % 2**32
    on_host = x
    if dtype == ttnn.uint8:
        x = on_host = x.trunc() % 256
    elif dtype == ttnn.uint16:
        x, on_host = (
            (x + 0.5).floor().clamp(0, 65535),
            (x.clamp(min=0) if tensor.dtype in FLOATS else x).trunc() % 65536,
        )
    elif dtype in INTEGER_RANGES:
        x = on_host = x.trunc().clamp(*INTEGER_RANGES[dtype])
    for result, exact in ((if_legal(ttnn.typecast, tensor, dtype), x), (ttnn.to_dtype(tensor.cpu(), dtype), on_host)):
        assert result.dtype == dtype
        assert_matches(result, exact)


@given(data=st.data())
def test_tilize_pads_with_the_value_and_untilize_cuts(device, data):
    tensor, x = draw_tensor(data, device, data.draw(shapes(min_rank=2, max_rank=5)), PLAIN, [ROW_MAJOR], strategies=())
    zero_padded = if_legal(ttnn.tilize_with_zero_padding, tensor)
    assert padded_values(zero_padded).equal(padded_with(x, zero_padded.padded_shape, 0))

    wider = [size + data.draw(st.integers(0, 1)) for size in x.shape]
    wider[-2:] = [round_up(size, 32) for size in wider[-2:]]
    padded = ttnn.tilize_with_val_padding(tensor, wider, 9)
    assert (padded.shape, padded.padded_shape) == (x.shape, wider)
    assert padded_values(padded).equal(padded_with(x, wider, 9))
    assert_moved(ttnn.untilize(padded) if x.dim() <= 4 else ttnn.to_layout(padded, ROW_MAJOR), x)
    if tensor.dtype not in (ttnn.uint16, ttnn.uint8):
        assert_moved(ttnn.maximum(padded, tensor), x)

    if x.numel():
        end = [data.draw(st.integers(0, size - 1)) for size in wider]
        assert_moved(
            ttnn.untilize_with_unpadding(padded, end), padded_with(x, wider, 9)[tuple(slice(e + 1) for e in end)]
        )


@given(data=st.data())
def test_padding_can_be_refilled(device, data):
    tensor, x = draw_tensor(data, device, dtypes=PLAIN, layouts=[TILE])
    assert padded_values(if_legal(ttnn.fill_implicit_tile_padding, tensor, 42)).equal(
        padded_with(x, tensor.padded_shape, 42)
    )


@given(data=st.data())
def test_creation(device, data):
    like, x = draw_tensor(data, device)
    place = data.draw(st.sampled_from([device, None]))
    for made, value in [
        (ttnn.zeros(x.shape, like.dtype, like.layout, place), 0),
        (ttnn.ones(x.shape, like.dtype, like.layout, place), 1),
        (ttnn.full(x.shape, 6, like.dtype, like.layout, place), 6),
        (ttnn.zeros_like(like), 0),
        (ttnn.ones_like(like), 1),
        (ttnn.full_like(like, 6), 6),
    ]:
        assert (made.shape, made.dtype, made.layout) == (like.shape, like.dtype, like.layout)
        assert padded_values(made).equal(padded_with(torch.full_like(x, value), made.padded_shape, 0))
    assert ttnn.empty_like(like).spec == like.spec


@given(start=st.integers(-5000, 5000), end=st.integers(-5000, 5000), stride=st.sampled_from([1, 3, 7]), data=st.data())
def test_arange(device, start, end, stride, data):
    step = stride if end >= start else -stride
    dtype = data.draw(st.sampled_from([ttnn.int32, ttnn.bfloat16, ttnn.float32]))
    layout = data.draw(st.sampled_from([TILE, ROW_MAJOR]))
    made = ttnn.arange(start, end, step, dtype=dtype, device=device, layout=layout)
    assert_matches(made, torch.tensor(range(start, end, step), dtype=torch.float64))


@pytest.mark.parametrize("dtype", [ttnn.bfloat16, ttnn.float32])
def test_rand_is_uniform_half_open_and_seeded(device, dtype):
    def draw(seed, layout=TILE):
        return ttnn.to_torch(
            ttnn.rand([300, 333], device, dtype=dtype, layout=layout, low=-1, high=1, seed=seed)
        ).double()

    values = draw(5)
    assert -1 <= values.min() < values.max() < 1
    assert (values.histc(8, -1, 1) / values.numel() - 1 / 8).abs().max() < 0.005
    assert torch.corrcoef(torch.stack([values.flatten()[1:], values.flatten()[:-1]]))[0, 1].abs() < 0.015
    assert values.equal(draw(5, ROW_MAJOR))
    assert not values.equal(draw(6))
    assert not draw(0).equal(draw(0))


def test_tilize_keeps_padding_made_on_the_host(device):
    rows = ttnn.from_torch(torch.ones(3, 4)).pad_to_tile(5)
    expected = padded_with(torch.ones(3, 4), (32, 32), 5)
    for tensor in (ttnn.tilize(rows.to(device)), rows.to(TILE)):
        assert tensor.shape == [3, 4]
        assert padded_values(tensor).equal(expected)
    assert rows.unpad_from_tile([4, 4]).to_list()[2:] == [[1] * 4, [5] * 4]


def test_no_change_returns_the_same_memory(device):
    tensor = tiled([1.0], device)
    for same in (
        ttnn.to_layout(tensor, TILE),
        ttnn.to_memory_config(tensor, ttnn.DRAM_MEMORY_CONFIG),
        ttnn.to_device(tensor, device),
    ):
        assert same.buffer_address() == tensor.buffer_address()


def test_copies_keep_the_destinations_address(device):
    tensor = tiled([1.0, 2.0], device)
    address = tensor.buffer_address()
    ttnn.copy_host_to_device_tensor(tiled([3.0, 4.0], None), tensor)
    assert tensor.to_list() == [3, 4]
    ttnn.copy(tiled([5.0, 6.0], device, ttnn.float32), tensor)
    assert (tensor.to_list(), tensor.buffer_address()) == ([5, 6], address)
    moved = ttnn.reallocate(tensor)
    assert (moved.to_list(), tensor.is_allocated()) == ([5, 6], False)
