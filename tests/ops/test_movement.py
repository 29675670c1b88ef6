import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import ROW_MAJOR, TILE, assert_moved, draw_tensor, memory_configs, round_up, shapes, tiled
from support.moving import if_legal

import ttnn


def maybe_on_host(data, tensor):
    return tensor.cpu() if data.draw(st.integers(0, 3)) == 3 else tensor


def with_room_for(result):
    """A result inherits its input's shards, which its padding may overflow, as on a card."""
    *batch, height, width = [1, 1, *result]
    return {"strategies": ()} if math.prod(batch) * round_up(height, 32) * round_up(width, 32) > 200_000 else {}


@given(data=st.data())
def test_permute(device, data):
    shape = data.draw(shapes())
    order = data.draw(st.permutations(range(len(shape))))
    tensor, x = draw_tensor(data, device, shape, **with_room_for([shape[axis] for axis in order]))
    result = if_legal(ttnn.permute, tensor, order)
    assert (result.dtype, result.layout) == (tensor.dtype, tensor.layout)
    assert_moved(result, x.permute(order))


@given(data=st.data())
def test_transpose(device, data):
    shape = data.draw(shapes(min_rank=1))
    first, second = (data.draw(st.integers(-len(shape), len(shape) - 1)) for _ in range(2))
    tensor, x = draw_tensor(data, device, shape, **with_room_for(torch.empty(shape).transpose(first, second).shape))
    assert_moved(if_legal(ttnn.transpose, tensor, first, second), x.transpose(first, second))


@given(data=st.data())
def test_reshape(device, data):
    before = data.draw(shapes())
    shape = list(data.draw(st.permutations(before)))
    cut = data.draw(st.integers(0, len(shape)))
    shape = data.draw(st.sampled_from([shape, [math.prod(shape[:cut]), math.prod(shape[cut:])], [math.prod(shape)]]))
    tensor, x = draw_tensor(data, device, before, **with_room_for(shape))
    asked = [-1, *shape[1:]] if shape and x.numel() and data.draw(st.booleans()) else shape
    assert_moved(if_legal(ttnn.reshape, maybe_on_host(data, tensor), asked), x.reshape(shape))


@given(data=st.data())
def test_squeeze_and_unsqueeze(device, data):
    tensor, x = draw_tensor(data, device, data.draw(shapes(max_rank=6)))
    dim = data.draw(st.integers(-x.dim() - 1, x.dim()))
    wider = if_legal(ttnn.unsqueeze, tensor, dim)
    assert_moved(wider, x.unsqueeze(dim))
    assert_moved(if_legal(ttnn.squeeze, tensor), x.squeeze())
    assert if_legal(ttnn.squeeze, wider, dim).shape == x.shape
    assert ttnn.squeeze(wider, []).shape == wider.shape


@given(data=st.data())
def test_slice(device, data):
    tensor, x = draw_tensor(data, device)
    bounds = [sorted(data.draw(st.integers(0, size)) for _ in range(2)) for size in x.shape]
    bounds = [(0, size) if data.draw(st.booleans()) else pair for size, pair in zip(x.shape, bounds, strict=True)]
    steps = [data.draw(st.sampled_from([1, 1, 2, 3, 40])) for _ in x.shape]
    result = if_legal(ttnn.slice, tensor, [b for b, _ in bounds], [e for _, e in bounds], steps)
    assert_moved(result, x[tuple(slice(*pair, step) for pair, step in zip(bounds, steps, strict=True))])


@given(data=st.data())
def test_indexing(device, data):
    shape = data.draw(shapes(min_rank=1, max_rank=6, allow_empty=False))
    bound = st.none() | st.integers(-140, 140)
    key = [
        data.draw(st.integers(-size, size - 1) | st.builds(slice, bound, bound, st.sampled_from([None, 2])))
        for size in shape
    ]
    first = data.draw(st.integers(0, len(key)))
    key[first : data.draw(st.integers(first, len(key)))] = data.draw(st.sampled_from([[...], [..., None]]))
    tensor, x = draw_tensor(data, device, shape, **with_room_for(torch.empty(shape)[tuple(key)].shape))
    assert_moved(if_legal(maybe_on_host(data, tensor).__getitem__, tuple(key)), x[tuple(key)])


@given(data=st.data())
def test_pad(device, data):
    tensor, x = draw_tensor(data, device, data.draw(shapes(min_rank=1, max_rank=5)))
    amounts = [st.integers(0, 2)] * (x.dim() - 2) + [st.integers(0, 40)] * min(x.dim(), 2)
    padding = [(data.draw(amount), data.draw(amount)) for amount in amounts][data.draw(st.integers(0, x.dim() - 1)) :]
    padding = [(0, after) for _, after in padding] if tensor.layout == TILE else padding
    result = if_legal(ttnn.pad, tensor, padding, 2, memory_config=ttnn.DRAM_MEMORY_CONFIG)
    exact = torch.nn.functional.pad(x, [amount for pair in reversed(padding) for amount in pair], value=2)
    if tensor.dtype in (ttnn.bfloat8_b, ttnn.bfloat4_b):
        # The value fills the padding too, and so enters the last exponents.
        assert (ttnn.to_torch(result) - exact).abs().le(0.5 if tensor.dtype == ttnn.bfloat4_b else 2**-5).all()
    else:
        assert_moved(result, exact)


@given(data=st.data())
def test_concat_and_split(device, data):
    first, x = draw_tensor(data, device, data.draw(shapes(min_rank=1)), strategies=())
    dim = data.draw(st.integers(-x.dim(), x.dim() - 1))
    parts = [(first, x)]
    for size in data.draw(st.lists(st.sampled_from([0, 1, 3, 19]), max_size=2)):
        shape = list(x.shape)
        shape[dim] = size
        parts.append(draw_tensor(data, device, shape, [first.dtype], [first.layout], strategies=()))
    exact = torch.cat([values for _, values in parts], dim)
    memory = data.draw(memory_configs(list(exact.shape), first.layout))
    joined = if_legal(ttnn.concat, [tensor for tensor, _ in parts], dim, memory_config=memory)
    assert joined.memory_config().memory_layout == memory.memory_layout
    assert joined.memory_config().buffer_type == memory.buffer_type
    assert_moved(joined, exact)

    size = data.draw(st.integers(5, 40))
    for piece, values in zip(if_legal(ttnn.split, first, size, dim), x.split(size, dim), strict=True):
        assert_moved(piece, values)


@pytest.mark.parametrize("dim", range(3))
def test_a_concat_of_many(device, dim):
    parts = [torch.randn(3, 33, 40).repeat_interleave(i % 4, dim) for i in range(30)]
    joined = ttnn.concat([ttnn.from_torch(part, layout=TILE, device=device) for part in parts], dim)
    assert torch.equal(ttnn.to_torch(joined), torch.cat(parts, dim))


def test_a_concat_too_large_for_the_caches(device):
    parts = [torch.randn(2048, width) for width in (1504, 1600)]
    joined = ttnn.concat([ttnn.from_torch(part, layout=TILE, device=device) for part in parts], 1)
    assert torch.equal(ttnn.to_torch(joined), torch.cat(parts, 1))


@given(data=st.data())
def test_repeat(device, data):
    tensor, x = draw_tensor(data, device, data.draw(shapes(max_rank=4)), strategies=())
    counts = data.draw(st.lists(st.integers(1, 3), min_size=x.dim(), max_size=x.dim() + 1))
    assert_moved(
        if_legal(ttnn.repeat, tensor, counts, memory_config=ttnn.DRAM_MEMORY_CONFIG), x.repeat(counts) if counts else x
    )


def test_reshape_is_a_view_exactly_when_upstreams_is(device):
    for layout, old, new, is_view in [
        (ROW_MAJOR, [2, 3, 5], [6, 5], True),
        (ROW_MAJOR, [2, 3, 5], [2, 15], False),
        (TILE, [2, 3, 5], [1, 2, 3, 5], True),
        (TILE, [2, 3, 5], [6, 5], False),
        (TILE, [2, 32, 5], [64, 5], True),
        (TILE, [5], [1, 1, 5], True),
    ]:
        tensor = ttnn.ones(old, layout=layout, device=device)
        assert (ttnn.reshape(tensor, new).buffer_address() == tensor.buffer_address()) == is_view
        assert (
            ttnn.reshape(tensor, new, memory_config=ttnn.L1_MEMORY_CONFIG).buffer_address() != tensor.buffer_address()
        )


def test_reshape_relabels_padding_without_moving(device):
    tensor = ttnn.from_torch(torch.ones(1, 2), layout=TILE, device=device, pad_value=7)
    assert ttnn.reshape(tensor, ttnn.Shape([2, 3]), tensor.padded_shape).to_list() == [[1, 1, 7], [7, 7, 7]]


def test_reshape_to_a_padded_shape_that_is_not_whole_tiles(device):
    values = torch.arange(128 * 96.0).reshape(1, 1, 128, 96)
    result = ttnn.reshape(tiled(values, device, ttnn.float32), (1, 32, 4, 96), (1, 32, 4, 96))
    assert torch.equal(ttnn.to_torch(result), values.reshape(1, 32, 4, 96))


@pytest.mark.parametrize("layout", [TILE, ROW_MAJOR])
@pytest.mark.parametrize("dim", [0, 1, 2])
def test_concat_of_many_parts_some_of_them_empty(device, dim, layout):
    sizes = [(0, 1, 32, 5, 0, 0, 64)[i % 7] for i in range(50)]
    shape = [3, 33, 40]
    shape[dim] = sum(sizes)
    whole = torch.arange(float(torch.Size(shape).numel())).reshape(shape)
    parts = [ttnn.from_torch(part, layout=layout, device=device) for part in whole.split(sizes, dim)]
    assert_moved(ttnn.concat(parts, dim), whole.double())
