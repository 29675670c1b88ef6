import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import BLOCK_BITS, DTYPES, ROW_MAJOR, TILE, assert_matches, draw_values, memory_configs, shapes

import ttnn


@given(data=st.data(), dtype=st.sampled_from(DTYPES), on_device=st.booleans())
def test_round_trip_with_any_strides(device, data, dtype, on_device):
    shape = data.draw(shapes())
    values = draw_values(data, [2 * size if axis == 0 else size for axis, size in enumerate(shape)], dtype)
    values = values[::2] if shape else values
    values = values.permute(data.draw(st.permutations(range(len(shape)))))
    layout = TILE if dtype in BLOCK_BITS else data.draw(st.sampled_from([TILE, ROW_MAJOR]))
    memory = data.draw(memory_configs(list(values.shape), layout)) if values.numel() < 20_000 else None
    source = data.draw(st.sampled_from([values, values.numpy(), values.contiguous()]))
    tensor = ttnn.from_torch(source, dtype, layout=layout, device=device if on_device else None, memory_config=memory)
    assert_matches(tensor, values)
    assert np.array_equal(tensor.to_numpy(), ttnn.to_torch(tensor).double().numpy())


@pytest.mark.parametrize(
    ("given_as", "stored_as", "returned_as"),
    [
        (torch.float32, ttnn.float32, torch.float32),
        (torch.bfloat16, ttnn.bfloat16, torch.bfloat16),
        (torch.float16, ttnn.bfloat16, torch.bfloat16),
        (torch.int64, ttnn.uint32, torch.uint32),
        (torch.int32, ttnn.int32, torch.int32),
        (torch.int16, ttnn.uint16, torch.uint16),
        (torch.uint8, ttnn.uint8, torch.uint8),
    ],
)
def test_dtypes_map_as_upstreams_do(given_as, stored_as, returned_as):
    tensor = ttnn.from_torch(torch.arange(100).to(given_as))
    back = ttnn.to_torch(tensor)
    assert (tensor.dtype, tensor.layout, back.dtype) == (stored_as, ROW_MAJOR, returned_as)
    assert back.tolist() == list(range(100))


@pytest.mark.parametrize("dtype", [ttnn.float32, ttnn.bfloat16])
def test_every_float16_converts_as_in_torch(dtype):
    halves = torch.arange(-(2**15), 2**15).to(torch.int16).view(torch.float16)
    back = ttnn.to_torch(ttnn.from_torch(halves, dtype))
    torch.testing.assert_close(back, halves.to(back.dtype), rtol=0, atol=0, equal_nan=True)


@pytest.mark.parametrize(
    ("value", "source", "dtype"),
    [
        (-(2**31) - 1, torch.int64, None),
        (2**32, torch.int64, None),
        (-129, torch.int16, ttnn.uint8),
        (2**31, torch.int64, ttnn.int32),
        (256, torch.int32, ttnn.uint8),
        (-1.0, torch.float32, ttnn.uint32),
        (math.nan, torch.float32, ttnn.int32),
        (65536.0, torch.float32, ttnn.uint16),
        (1e300, torch.float64, ttnn.float32),
    ],
)
def test_a_value_that_does_not_fit_is_an_error(device, value, source, dtype):
    with pytest.raises(RuntimeError, match=r"from_torch: the value .* does not fit DataType::"):
        ttnn.from_torch(torch.tensor([0, value], dtype=source), dtype, device=device)


@pytest.mark.parametrize(
    "source",
    [
        torch.ones(2, dtype=torch.float64),
        torch.ones(2, dtype=torch.bool),
        torch.ones(2, dtype=torch.complex64),
        torch.ones(2, device="meta"),
        torch.ones([1] * 13),
        np.array(["text"]),
        [1.0],
    ],
    ids=["float64", "bool", "complex", "meta", "rank 13", "text", "list"],
)
def test_what_has_no_dtype_is_refused(source):
    with pytest.raises(RuntimeError, match="from_torch: "):
        ttnn.from_torch(source)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (torch.tensor([1.0, 2.0], requires_grad=True) * 2, [2, 4]),
        (torch.tensor([3.0]).expand(2, 2), [[3, 3], [3, 3]]),
        (torch.tensor([1 + 2j]).conj().imag, [-2]),
        (torch.tensor([True, False]), [1, 0]),
        (np.arange(3.0)[::-1], [2, 1, 0]),
        (np.arange(3, dtype=">i4"), [0, 1, 2]),
        (np.broadcast_to(np.float32(5), (2,)), [5, 5]),
        (np.float32(1.5), 1.5),
    ],
)
def test_arrays_as_people_have_them(source, expected):
    assert ttnn.from_torch(source, ttnn.float32).to_list() == expected


def test_conversion_copies(device):
    source = torch.ones(2)
    tensor = ttnn.from_torch(source)
    source += 1
    ttnn.to_torch(tensor).add_(5)
    assert tensor.to_list() == [1, 1]


def test_the_other_ways_in_and_out(device):
    spec = ttnn.TensorSpec([1, 1, 2], ttnn.bfloat16, TILE, ttnn.BufferType.L1)
    x = torch.tensor([[[1.0, 2.0]]])
    for tensor in (
        ttnn.from_torch(x, spec=spec, device=device),
        ttnn.as_tensor(
            x / 2,
            ttnn.bfloat16,
            layout=TILE,
            device=device,
            memory_config=ttnn.L1_MEMORY_CONFIG,
            preprocess=lambda x: 2 * x,
        ),
        ttnn.Tensor(x, ttnn.bfloat16).to(TILE).to(device, ttnn.L1_MEMORY_CONFIG),
        ttnn.Tensor([1, 2], [1, 1, 2], ttnn.bfloat16, TILE, device, ttnn.L1_MEMORY_CONFIG),
    ):
        assert (tensor.spec, tensor.device()) == (spec, device)
        assert ttnn.to_torch(tensor, torch.int32, torch_rank=1).equal(torch.tensor([1, 2], dtype=torch.int32))
    with pytest.raises(RuntimeError, match="Unable to squeeze"):
        ttnn.to_torch(tensor, torch_rank=0)


@pytest.mark.parametrize("layout", [ttnn.ROW_MAJOR_LAYOUT, ttnn.TILE_LAYOUT])
def test_bfloat16_keeps_the_bits_of_its_nans(device, layout):
    bits = torch.arange(-128, 128, dtype=torch.int16).reshape(8, 32)
    for place in (None, device):
        tensor = ttnn.from_torch(bits.view(torch.bfloat16), layout=layout, device=place)
        assert ttnn.to_torch(tensor).view(torch.int16).equal(bits)


def test_a_tensor_with_a_shape_and_no_values_is_refused():
    with torch._subclasses.FakeTensorMode():
        fake = torch.ones(40, 40)
    released, shrunk = torch.ones(40, 40), torch.ones(40, 40)[20:].T
    released.untyped_storage().resize_(0)
    shrunk.untyped_storage().resize_(40 * 40 * 4 - 4)
    for tensor in (fake, released, shrunk, torch.ones(40, 40, device="meta")):
        with pytest.raises(RuntimeError, match=r"no values in memory|dense CPU tensor"):
            ttnn.from_torch(tensor)


def test_a_specs_shards_get_the_recommended_alignment_by_default():
    grid = ttnn.CoreRangeSet([ttnn.CoreRange((0, 0), (3, 0))])
    spec = ttnn.TensorSpec([4, 64], ttnn.bfloat16, ttnn.ROW_MAJOR_LAYOUT, ttnn.BufferType.L1).sharded([2, 24], grid)
    assert list(spec.memory_config.nd_shard_spec.shard_shape) == [2, 32]
