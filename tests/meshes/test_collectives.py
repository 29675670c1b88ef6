import math

import pytest
import torch
from hypothesis import assume, given
from hypothesis import strategies as st
from support import (
    BLOCK_BITS,
    DTYPES,
    FLOATS,
    FP32_STEP,
    ROW_MAJOR,
    TILE,
    assert_matches,
    assert_moved,
    draw_values,
    memory_configs,
    shapes,
)
from support.kernels import findings_of
from support.meshes import mesh_of, parts_of, spread

import tilework
import ttnn

ROWS, COLS = 2, 3
AXES = st.sampled_from([None, 0, 1])


@pytest.fixture
def mesh():
    with mesh_of(ROWS, COLS, trace_region_size=1 << 16) as opened:
        yield opened


def line_of(chip, axis):
    row, col = divmod(chip, COLS)
    return [c for c in range(ROWS * COLS) if axis is None or (c % COLS == col if axis == 0 else c // COLS == row)]


def draw_spread(data, mesh, shape):
    dtype = data.draw(st.sampled_from(DTYPES))
    layout = TILE if dtype in BLOCK_BITS else data.draw(st.sampled_from([TILE, ROW_MAJOR]))
    parts = draw_values(data, [ROWS * COLS, *shape], dtype, -4, 40)
    pad = math.nan if dtype in FLOATS and dtype not in BLOCK_BITS else 3
    tensor = spread(parts, mesh, dtype, layout, data.draw(memory_configs(shape, layout)), pad_value=pad)
    return tensor, parts_of(tensor)


def draw_dim(data, shape):
    return data.draw(st.integers(-len(shape), len(shape) - 1))


def chips_of(tensor):
    views = ttnn.get_device_tensors(tensor)
    assert len(views) == ROWS * COLS
    return enumerate(views)


def assert_sum(view, terms):
    terms = torch.stack(terms)
    assert_matches(view, terms.sum(0), terms.abs().sum(0) * len(terms) * FP32_STEP)


@given(data=st.data(), shape=shapes(1, 5), axis=AXES)
def test_all_gather(mesh, data, shape, axis):
    tensor, parts = draw_spread(data, mesh, shape)
    dim = draw_dim(data, shape)
    assume(tensor.dtype != ttnn.bfloat4_b or not ttnn.has_tile_padding(tensor, dim=dim))  # a card refuses those
    for chip, view in chips_of(ttnn.all_gather(tensor, dim, cluster_axis=axis)):
        assert (view.dtype, view.layout) == (tensor.dtype, tensor.layout)
        assert_moved(view, torch.cat([parts[peer] for peer in line_of(chip, axis)], dim))


@given(data=st.data(), shape=shapes(0, 5), axis=AXES)
def test_all_reduce(mesh, data, shape, axis):
    tensor, parts = draw_spread(data, mesh, shape)
    for chip, view in chips_of(ttnn.all_reduce(tensor, cluster_axis=axis)):
        assert_sum(view, [parts[peer] for peer in line_of(chip, axis)])


@given(data=st.data(), shape=shapes(1, 4, allow_empty=False), axis=AXES)
def test_reduce_scatter_and_mesh_partition(mesh, data, shape, axis):
    dim, length = draw_dim(data, shape), len(line_of(0, axis))
    shape[dim] *= length
    tensor, parts = draw_spread(data, mesh, shape)
    for chip, view in chips_of(ttnn.reduce_scatter(tensor, dim, cluster_axis=axis)):
        line = line_of(chip, axis)
        assert_sum(view, [parts[peer].chunk(length, dim)[line.index(chip)] for peer in line])
    if tensor.layout == TILE and dim % len(shape) >= len(shape) - 2 and shape[dim] // length % 32:
        with pytest.raises(tilework.CardRefusal, match="aligned to tiles"):
            ttnn.mesh_partition(tensor, dim, axis)
        return
    for chip, view in chips_of(ttnn.mesh_partition(tensor, dim, axis)):
        assert_moved(view, parts[chip].chunk(length, dim)[line_of(chip, axis).index(chip)])


@given(data=st.data(), shape=shapes(0, 4), axis=AXES, sender=st.integers(0, ROWS * COLS - 1))
def test_broadcasts(mesh, data, shape, axis, sender):
    tensor, parts = draw_spread(data, mesh, shape)
    everyone = ttnn.all_broadcast(tensor, cluster_axis=axis)
    assert len(everyone) == len(line_of(0, axis))
    one = ttnn.broadcast(tensor, ttnn.MeshCoordinate(*divmod(sender, COLS)), cluster_axis=axis)
    for place, result in [*enumerate(everyone), (line_of(sender, axis).index(sender), one)]:
        for chip, values in enumerate(parts_of(result)):
            assert torch.equal(values, parts[line_of(chip, axis)[place]])


def numbered(mesh, shape=(1, 1, 1, 32)):
    return spread([torch.full(shape, chip + 1.0) for chip in range(ROWS * COLS)], mesh)


def firsts(tensor):
    return [part.flatten()[0].item() for part in parts_of(tensor)]


def test_point_to_point_writes_only_the_receiver(mesh):
    x, at = numbered(mesh), ttnn.MeshCoordinate
    assert firsts(ttnn.point_to_point(x, at(0, 2), at(1, 2)))[5] == 3
    ttnn.point_to_point(x, at(1, 2), at(1, 0), output_tensor=x)
    assert firsts(x) == [1, 2, 3, 6, 5, 6]


def test_a_sum_is_made_in_the_order_of_the_line_and_rounded_once(mesh):
    def total(terms, dtype):
        return firsts(ttnn.all_reduce(spread([torch.tensor([term]) for term in terms], mesh, dtype)))

    assert total([2.0**24, 1, 1, -(2.0**24), 1, 1], ttnn.float32) == [2] * 6
    assert total([256.0, 1, 1, 1, 1, 0], ttnn.bfloat16) == [260] * 6


def test_a_trace_replays_collectives(mesh):
    x = numbered(mesh)
    ttnn.all_gather(ttnn.all_reduce(x, cluster_axis=1), 2, cluster_axis=0)
    trace = ttnn.begin_trace_capture(mesh)
    y = ttnn.all_gather(ttnn.all_reduce(x, cluster_axis=1), 2, cluster_axis=0)
    ttnn.end_trace_capture(mesh, trace)
    ttnn.multiply_(x, 2)
    ttnn.execute_trace(mesh, trace)
    assert [part[0, 0, :, 0].tolist() for part in parts_of(y)] == [[12, 30]] * 6


def test_the_async_forms_take_upstreams_arguments(mesh):
    x, ops, line = numbered(mesh, (2, 1, 1, 96)), ttnn.experimental, ttnn.Topology.Linear
    cores = ttnn.num_cores_to_corerangeset(2, mesh.compute_with_storage_grid_size(), True)
    flags = [ttnn.create_global_semaphore(mesh, cores, 0) for _ in range(2)]
    gathered, scattered = spread(torch.zeros(6, 4, 1, 1, 96), mesh), spread(torch.zeros(6, 2, 1, 1, 32), mesh)

    assert list(ops.all_gather_async(x, 3, flags, topology=line).shape) == [2, 1, 1, 576]
    assert list(ops.all_gather_async(x, 3, 1, mesh, line, flags).shape) == [2, 1, 1, 288]
    ops.all_gather_async(
        x, persistent_output_buffer=gathered, dim=0, multi_device_global_semaphore=flags, cluster_axis=0
    )
    assert parts_of(gathered)[4][:, 0, 0, 0].tolist() == [2, 2, 5, 5]
    assert firsts(ops.fast_reduce_nc(gathered, dims=[0])) == [10, 14, 18] * 2
    ops.reduce_scatter_minimal_async(x, [x, scattered], 3, [*flags, flags[0]], cluster_axis=1, num_links=1)
    assert firsts(scattered) == [6] * 3 + [15] * 3
    assert firsts(ops.all_reduce_async(x, 6, flags, flags, flags, ttnn.ReduceType.Sum)) == [21] * 6
    assert (
        firsts(ops.all_reduce_async(x, cluster_axis=0, mesh_device=mesh, math_op=ttnn.ReduceType.Sum)) == [5, 7, 9] * 2
    )
    narrowed = ops.all_reduce_async(x, x, 1, mesh, flags[0], dtype=ttnn.bfloat16)
    assert (narrowed.dtype, firsts(narrowed)) == (ttnn.bfloat16, firsts(scattered))
    _, product = ops.all_gather_matmul_async(x, numbered(mesh, (576, 8)), None, 3, flags, (0, 4))
    assert firsts(product) == [96 * 21 * n for n in range(1, 7)]

    with pytest.raises(RuntimeError, match=r"only ReduceType\.Sum"):
        ops.all_reduce_async(x, 6, flags, flags, flags, ttnn.ReduceType.Max)
    with pytest.raises(TypeError, match="multi_device_global_semaphore"):
        ops.all_gather_async(x, dim=3)
    with pytest.raises(tilework.CardRefusal, match="needs 2 global semaphores"):
        ops.all_gather_async(x, 3, flags[:1])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: ttnn.all_reduce(x, cluster_axis=2), "cluster_axis is 2"),
        (lambda x: ttnn.all_gather(x, 0, cluster_axis=-1), "cluster_axis is -1"),
        (lambda x: ttnn.all_gather(x, 4), "dimension 4 is out of range"),
        (lambda x: ttnn.all_gather(x, 3, output_tensor=ttnn.clone(x)), "Shape of Optional Output Tensor"),
        (lambda x: ttnn.reduce_scatter(x, 3), "divisible by the 6 chips"),
        (lambda x: ttnn.mesh_partition(x, 3, 1), "divisible by the 3 chips"),
        (lambda x: ttnn.all_reduce(x.cpu()), "must be on device"),
        (lambda x: ttnn.all_reduce(ttnn.get_device_tensors(x)[1], cluster_axis=0), "needs whole lines"),
        (lambda x: ttnn.broadcast(x, ttnn.MeshCoordinate(2, 0)), "is outside"),
        (lambda x: ttnn.point_to_point(x, ttnn.MeshCoordinate(0, 0), ttnn.MeshCoordinate(1, 1)), "share a row"),
    ],
)
def test_refusals(mesh, call, message):
    with pytest.raises(RuntimeError, match=message):
        call(numbered(mesh))


@pytest.mark.parametrize(
    ("fabric", "call", "message"),
    [
        ("DISABLED", lambda x: ttnn.all_reduce(x, cluster_axis=1), "set_fabric_config"),
        ("FABRIC_1D", lambda x: ttnn.all_gather(x, 3), "requires cluster_axis"),
        ("FABRIC_1D", lambda x: ttnn.reduce_scatter(x, 3, cluster_axis=1, num_links=3), "2 ethernet channels"),
    ],
)
def test_what_the_fabric_refuses(monkeypatch, fabric, call, message):
    monkeypatch.setenv("TILEWORK_BOARD", "t3000")
    ttnn.set_fabric_config(ttnn.FabricConfig[fabric])
    with ttnn.create_mesh_device(ttnn.MeshShape(2, 4)) as mesh, pytest.raises(tilework.CardRefusal, match=message):
        call(ttnn.ones([1, 1, 32, 256], layout=TILE, device=mesh))


def test_the_sanitizer_follows_unwritten_values_between_chips(mesh):
    def findings(chip):
        def work():
            x = ttnn.empty([32, 32], ttnn.float32, TILE, mesh)
            for part in ttnn.get_device_tensors(x)[:5]:
                ttnn.copy_host_to_device_tensor(ttnn.ones([32, 32], ttnn.float32, TILE), part)
            ttnn.to_torch(ttnn.get_device_tensors(ttnn.all_reduce(x, cluster_axis=0))[chip])

        return [finding.kind for finding in findings_of(work)]

    assert [findings(chip) for chip in range(6)] == [[], [], ["uninitialized-read"]] * 2


def test_collectives_follow_a_mesh_that_changes_its_shape():
    with mesh_of(2, 4) as mesh:
        ones = ttnn.ones([32, 256], ttnn.bfloat16, ttnn.TILE_LAYOUT, mesh)
        for cols in (4, 8):
            mesh.reshape(ttnn.MeshShape(8 // cols, cols))
            parts = ttnn.get_device_tensors(ttnn.reduce_scatter(ones, 1, cluster_axis=1))
            assert [ttnn.to_torch(part).tolist() for part in parts] == [[[cols] * (256 // cols)] * 32] * 8
