import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import BLOCK_BITS, DTYPES, ROW_MAJOR, TILE, assert_moved, draw_tensor, shapes, tiled, values_of
from support.moving import if_legal

import ttnn

EXACT = [dtype for dtype in DTYPES if dtype not in BLOCK_BITS]
MOVABLE = [dtype for dtype in EXACT if dtype != ttnn.uint8]
DRAM = ttnn.DRAM_MEMORY_CONFIG


def draw_dim(data, x):
    return data.draw(st.integers(-x.dim(), x.dim() - 1))


@given(data=st.data())
def test_roll(device, data):
    tensor, x = draw_tensor(data, device, data.draw(shapes(min_rank=1, max_rank=6)), MOVABLE, strategies=())
    dims = [draw_dim(data, x) for _ in range(data.draw(st.integers(1, 3)))]
    shifts = [data.draw(st.integers(-200, 200)) for _ in dims]
    assert_moved(ttnn.roll(tensor, shifts, dims), x.roll(shifts, dims))
    assert_moved(ttnn.roll(tensor, shifts[0], dims[0]), x.roll(shifts[0], dims[0]))
    assert_moved(if_legal(ttnn.roll, tensor, shifts[0]), x.roll(shifts[0]))


@given(data=st.data())
def test_repeat_interleave_and_expand(device, data):
    tensor, x = draw_tensor(data, device, data.draw(shapes(min_rank=1, max_rank=4)), MOVABLE, strategies=())
    dim, repeats = draw_dim(data, x), data.draw(st.integers(1, 4))
    assert_moved(ttnn.repeat_interleave(tensor, repeats, dim, memory_config=DRAM), x.repeat_interleave(repeats, dim))
    shape = [2, *(3 if size == 1 else data.draw(st.sampled_from([-1, size])) for size in x.shape)]
    assert_moved(ttnn.expand(tensor, shape, memory_config=DRAM), x.expand(shape))


@pytest.mark.parametrize("strategy", ["HEIGHT", "WIDTH", "BLOCK"])
@pytest.mark.parametrize("layout", [ROW_MAJOR, TILE])
def test_a_roll_keeps_the_shards(device, strategy, layout):
    x = torch.arange(128.0 * 128).reshape(128, 128)
    memory = ttnn.create_sharded_memory_config([128, 128], ttnn.CoreGrid(x=2, y=2), ttnn.ShardStrategy[strategy])
    rolled = ttnn.roll(ttnn.from_torch(x, layout=layout, device=device, memory_config=memory), [32, -3], [0, 1])
    assert rolled.memory_config() == memory
    assert_moved(rolled, x.roll([32, -3], [0, 1]).double())


def test_with_nothing_to_move_the_result_is_the_input(device):
    tensor = tiled(torch.ones(1, 40), device)
    for result in (
        ttnn.roll(tensor, [3, -40], [0, 1]),
        ttnn.repeat_interleave(tensor, 1, 1),
    ):
        assert result.buffer_address() == tensor.buffer_address()


@given(data=st.data())
def test_stack_and_chunk(device, data):
    shape = data.draw(shapes(min_rank=1, max_rank=4, allow_empty=False))
    first, x = draw_tensor(data, device, shape, MOVABLE, strategies=())
    second, y = draw_tensor(data, device, shape, [first.dtype], [first.layout], strategies=())
    dim, chunks = draw_dim(data, x), data.draw(st.integers(1, 5))
    assert_moved(if_legal(ttnn.stack, [first, second], dim), torch.stack([x, y], dim))
    for piece, values in zip(ttnn.chunk(first, chunks, dim), x.chunk(chunks, dim), strict=True):
        assert_moved(piece, values)


@pytest.mark.parametrize("dtype", [ttnn.float32, ttnn.bfloat16, ttnn.int32, ttnn.uint16])
@pytest.mark.parametrize("layout", [ROW_MAJOR, TILE])
@pytest.mark.parametrize("shape", [(65536, 2), (70001, 3)])
def test_a_column_of_a_tall_tensor(device, shape, layout, dtype):
    x = torch.randint(0, 256, shape, generator=torch.Generator().manual_seed(0)).double()
    assert_moved(ttnn.from_torch(x, dtype, layout=layout, device=device)[:, 1:2], x[:, 1:2])


@given(data=st.data())
def test_slice_write(device, data):
    shape = data.draw(shapes(min_rank=1, max_rank=5, allow_empty=False))
    whole, x = draw_tensor(data, device, shape, MOVABLE, strategies=())
    bounds = [sorted(data.draw(st.sets(st.integers(0, size), min_size=2, max_size=2))) for size in x.shape]
    steps = [data.draw(st.sampled_from([1, 1, 2, 3])) for _ in x.shape]
    key = tuple(slice(*pair, step) for pair, step in zip(bounds, steps, strict=True))
    part, x[key] = draw_tensor(data, device, list(x[key].shape), [whole.dtype], strategies=())
    ttnn.experimental.slice_write(part, whole, *zip(*bounds, strict=True), steps)
    assert_moved(whole, x)


def test_slice_takes_its_bounds_from_tensors(device):
    x = torch.rand(2, 128, 64)
    tensor = tiled(x, device, ttnn.float32)
    starts, ends = (
        ttnn.from_torch(torch.tensor(bounds), ttnn.uint32, device=device) for bounds in ([0, 64, 0], [2, 96, 64])
    )
    assert_moved(ttnn.slice(tensor, starts, ends, slice_dim=1, num_devices=4), x[:, 64:96].double())
    assert_moved(ttnn.slice(tensor, starts, ends, [1, 2, 1]), x[:, 64:96:2].double())
    with pytest.raises(RuntimeError, match="does not fit"):
        ttnn.slice(tensor, starts, ends, slice_dim=0, num_devices=2)


def test_concat_in_groups(device):
    x, y = torch.rand(1, 1, 40, 12), torch.rand(1, 1, 40, 36)
    joined = ttnn.concat([tiled(x, device, ttnn.float32), tiled(y, device, ttnn.float32)], 3, groups=4)
    exact = torch.cat([part for pair in zip(x.chunk(4, 3), y.chunk(4, 3), strict=True) for part in pair], 3)
    assert_moved(joined, exact.double())


@given(data=st.data())
def test_fold(device, data):
    down, across, stride_h, stride_w, channels = (data.draw(st.integers(1, 4)) for _ in range(5))
    top, left, back = (data.draw(st.integers(0, 1)) for _ in range(3))
    shape = [2, down * stride_h - top, across * stride_w - left, channels]
    layouts = [ROW_MAJOR] if top or left else [ROW_MAJOR, TILE]
    tensor, x = draw_tensor(data, device, shape, MOVABLE, layouts, strategies=())
    folded = ttnn.fold(tensor, stride_h, stride_w, padding=[top, 0, left, 0, 0, back], override_memory_config=DRAM)
    x = torch.nn.functional.pad(x, (0, back, left, 0, top, 0))
    patches = [x[:, row::stride_h, col::stride_w] for row in range(stride_h) for col in range(stride_w)]
    assert_moved(folded, torch.cat(patches, 3))


@pytest.mark.parametrize("orientation", list(ttnn.ShardOrientation))
@pytest.mark.parametrize(("scheme", "shard"), [("HEIGHT", [32, 128]), ("WIDTH", [64, 32]), ("BLOCK", [32, 64])])
def test_slices_go_through_shards_and_back(device, scheme, shard, orientation):
    x = torch.rand(2, 1, 96, 128)
    whole = tiled(x, device, ttnn.float32)
    cache = ttnn.zeros_like(whole)
    scheme = ttnn.TensorMemoryLayout[f"{scheme}_SHARDED"]
    columns = ttnn.create_sharded_memory_config([64, 128], ttnn.CoreGrid(x=2, y=1), ttnn.ShardStrategy.WIDTH)
    for index in (2, 1):
        part = ttnn.interleaved_to_sharded_partial(whole, ttnn.CoreCoord(2, 2), shard, 3, index, scheme, orientation)
        assert part.memory_config().shard_spec.shape == shard
        assert_moved(part, x.reshape(3, 1, 1, 64, 128)[index].double())
        ttnn.sharded_to_interleaved_partial(ttnn.reshard(part, columns), cache, 3, index)
    x[0, 0, :64] = 0
    assert_moved(cache, x.double())


@pytest.mark.parametrize("layout", [TILE, ROW_MAJOR])
@pytest.mark.parametrize(
    ("strategy", "orientation", "written"),
    [
        ("HEIGHT", "ROW_MAJOR", (slice(32, 64), slice(None))),
        ("WIDTH", "COL_MAJOR", (slice(None), slice(64, 96))),
        ("BLOCK", "ROW_MAJOR", (slice(0, 64), slice(64, 128))),
        ("BLOCK", "COL_MAJOR", (slice(64, 128), slice(0, 64))),
    ],
)
def test_a_partial_copy_writes_the_shards_on_its_cores(device, layout, strategy, orientation, written):
    x = torch.rand(128, 128)
    memory = ttnn.create_sharded_memory_config(
        [128, 128], ttnn.CoreGrid(x=2, y=2), ttnn.ShardStrategy[strategy], ttnn.ShardOrientation[orientation]
    )
    tensor = ttnn.zeros([128, 128], ttnn.float32, layout, device, memory)
    core = ttnn.CoreCoord(1, 0)
    cores = ttnn.CoreRangeSet([ttnn.CoreRange(core, core)])
    ttnn.copy_host_to_device_tensor_partial(ttnn.from_torch(x, layout=layout), tensor, cores)
    exact = torch.zeros(128, 128)
    exact[written] = x[written]
    assert_moved(tensor, exact.double())


@pytest.mark.parametrize("memory", [DRAM, ttnn.L1_MEMORY_CONFIG])
def test_move_closes_a_gap_smaller_than_the_tensor(device, memory):
    x = torch.rand(512, 512)
    gap = ttnn.zeros([32, 32], layout=TILE, device=device, memory_config=memory)
    tensor = tiled(x, device, ttnn.float32, memory_config=memory)
    old = tensor.buffer_address()
    gap.deallocate()
    moved = ttnn.move(tensor)
    assert moved.buffer_address() < old if memory == DRAM else moved.buffer_address() > old
    assert not tensor.is_allocated()
    assert torch.equal(values_of(moved), x.double())


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda t: ttnn.expand(t, [4, 12]), "Only size 1 dimensions"),
        (lambda t: ttnn.roll(t, [1, 2], [0]), "same length"),
        (lambda t: ttnn.narrow(t, 1, 40, 3), "out of range"),
        (lambda t: ttnn.chunk(t, 0, 0), "greater than zero"),
        (lambda t: ttnn.squeeze(t, [0, -2]), "multiple times"),
        (lambda t: ttnn.concat([t, t], 1, groups=4), "4 groups"),
        (lambda t: ttnn.fold(ttnn.unsqueeze_to_4D(t), 1, 3), "divisible"),
        (lambda t: ttnn.reshard(t, DRAM), "must be sharded"),
    ],
)
def test_refusals(device, call, message):
    with pytest.raises(RuntimeError, match=message):
        call(tiled(torch.ones(4, 6), device))


def test_uneven_shards_on_a_pair_of_grids():
    grids = (ttnn.CoreGrid(x=4, y=2), ttnn.CoreGrid(x=3, y=1))
    memory = ttnn.create_sharded_memory_config_(
        [2, 50, 8], grids, ttnn.TensorMemoryLayout.HEIGHT_SHARDED, ttnn.ShardOrientation.ROW_MAJOR
    )
    assert (memory.shard_spec.shape, memory.shard_spec.num_cores()) == ([10, 8], 11)


def test_other_spellings_of_reshape_and_typecast(device):
    x = torch.arange(24.0).reshape(2, 3, 4)
    tensor = ttnn.experimental.typecast(tiled(x, device), ttnn.int32, ttnn.L1_MEMORY_CONFIG)
    assert (tensor.dtype, tensor.memory_config()) == (ttnn.int32, ttnn.L1_MEMORY_CONFIG)
    assert ttnn.experimental.view(tensor, 1, 2, 3, 4).buffer_address() == tensor.buffer_address()
    assert_moved(ttnn.reshape_on_device(tensor, 1, 1, -1, 2), x.reshape(1, 1, 12, 2).double())


def test_an_op_does_not_overwrite_a_view_that_it_reads(device):
    values = torch.arange(36.0).reshape(36, 1, 1).expand(36, 32, 32)
    whole = ttnn.from_torch(values, layout=ttnn.TILE_LAYOUT, device=device)

    def part(start, length):
        return ttnn.narrow(whole, 0, start, length)

    for call in (
        lambda: ttnn.add_(whole, part(0, 1)),
        lambda: ttnn.copy(part(0, 24), part(12, 24)),
        lambda: ttnn.matmul(part(0, 12), part(24, 12), optional_output_tensor=part(0, 12)),
    ):
        with pytest.raises(RuntimeError, match=r"shares .*its memory with the input"):
            call()
    ttnn.add(part(0, 12), part(12, 12), output_tensor=part(12, 12))
    assert_moved(whole, torch.cat([values[:12], values[:12] + values[12:24], values[24:]]).double())
