"""Triton kernels as ops on ttnn tensors."""

import pytest
import torch
import triton
import triton.language as tl
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, draw_tensor, run_python, shapes, tiled, values_of
from support.kernels import findings_of

import ttnn


@triton.jit(do_not_specialize=["count"])
def reverse(out, x, count):
    at = tl.program_id(0) * 64 + tl.arange(0, 64)
    tl.store(out + at, tl.load(x + count - 1 - at, at < count), at < count)


@triton.jit
def square_and_negate(squares, negatives, x, COUNT: tl.constexpr):
    at = tl.arange(0, COUNT)
    tl.store(squares + at, tl.load(x + at) * tl.load(x + at))
    tl.store(negatives + at, -tl.load(x + at))


@triton.jit
def subtract(out, x, y, COUNT: tl.constexpr):
    at = tl.arange(0, COUNT)
    tl.store(out + at, tl.load(x + at) - tl.load(y + at))


@given(data=st.data())
def test_a_kernel_sees_logical_values_in_row_major_order(device, data):
    shape = data.draw(shapes(max_rank=4))
    x, exact = draw_tensor(data, device, shape)
    dtypes = [ttnn.bfloat16 if x.dtype in (ttnn.bfloat8_b, ttnn.bfloat4_b) else x.dtype]
    out, before = draw_tensor(data, device, shape, dtypes)
    count = data.draw(st.integers(0, exact.numel()))
    reverse[(triton.cdiv(count, 64),)](out, x, count)
    assert values_of(out).flatten().equal(torch.cat([exact.flatten()[:count].flip(0), before.flatten()[count:]]))


def test_a_block_float_is_written_back_and_an_alias_shares_its_stage(device):
    values = torch.arange(-3.0, 5).expand(32, 4, 8).reshape(32, 32)
    x, negatives = tiled(values, device, ttnn.bfloat8_b), tiled(values, device)
    square_and_negate[(1,)](x, negatives, ttnn.reshape(x, [1, 32, 32]), 1024)
    assert ttnn.to_torch(x).equal(values**2)
    assert ttnn.to_torch(negatives).float().equal(-(values**2))


@triton.jit(do_not_specialize=["a_count", "b_count", "c_count"])
def update_in_turn(a, b, c, a_count, b_count, c_count):
    for i in range(a_count):
        tl.store(a + i, tl.load(a + i) + i % 5)
    for i in range(b_count):
        tl.store(b + i, tl.load(b + i) * 2)
    for i in range(c_count):
        tl.store(a + i % a_count, tl.load(a + i % a_count) - tl.load(c + i) % 3)


@pytest.mark.parametrize("is_checked", [False, True])
@pytest.mark.parametrize("layout", [ttnn.ROW_MAJOR_LAYOUT, ttnn.TILE_LAYOUT])
@pytest.mark.parametrize(
    "parts",  # the start and the length of each
    [
        [(0, 12), (0, 48), (24, 12)],
        [(12, 24), (24, 24), (0, 24)],
        [(36, 12), (0, 12), (0, 48)],
        [(0, 12), (12, 12), (24, 12)],
        [(12, 12), (12, 12), (12, 12)],
    ],
)
def test_a_store_through_a_view_shows_through_all_that_overlap_it(device, parts, layout, is_checked):
    expected = torch.arange(48 * 3 * 40.0).reshape(48, 3, 40)

    def work():
        x = ttnn.from_torch(expected, ttnn.float32, layout=layout, device=device)
        a, b, c = (expected[start : start + length].view(-1) for start, length in parts)
        update_in_turn[(1,)](*(ttnn.narrow(x, 0, *part) for part in parts), len(a), len(b), len(c))
        update_in_turn[(1,)](a, b, c, len(a), len(b), len(c))
        assert ttnn.to_torch(x).equal(expected)

    if is_checked:
        assert findings_of(work) == []
    else:
        work()


def test_views_with_their_values_in_different_orders_can_only_be_read(device):
    values = torch.arange(1024.0).reshape(32, 32)
    whole, squares = tiled(values, device, ttnn.float32), tiled(values, device, ttnn.float32)
    narrower = ttnn.reshape(whole, ttnn.Shape([32, 16]), ttnn.Shape([32, 32]))
    with pytest.raises(RuntimeError, match=r"arguments out and x share memory .* clone one"):
        reverse[(8,)](whole, narrower, 512)
    subtract[(1,)](squares, whole, narrower, 512)
    assert ttnn.to_torch(squares).flatten()[:512].equal(values.flatten()[:512] - values[:, :16].flatten())


@pytest.mark.parametrize("layout", [ttnn.ROW_MAJOR_LAYOUT, ttnn.TILE_LAYOUT])
def test_parts_of_a_sharded_tensor(device, layout):
    expected = torch.arange(64 * 64.0).reshape(64, 64)
    memory = ttnn.create_sharded_memory_config((64, 64), ttnn.CoreGrid(y=2, x=2), ttnn.ShardStrategy.BLOCK)
    x = ttnn.from_torch(expected, ttnn.float32, layout=layout, device=device, memory_config=memory)
    left, right, bottom = ttnn.narrow(x, 1, 0, 32), ttnn.narrow(x, 1, 32, 32), ttnn.narrow(x, 0, 32, 32)
    update_in_turn[(1,)](bottom, x, bottom, 2048, 4096, 2048)
    update_in_turn[(1,)](expected[32:], expected, expected[32:], 2048, 4096, 2048)
    reverse[(32,)](left, right, 2048)
    expected[:, :32] = expected[:, 32:].flip(0, 1)
    with pytest.raises(RuntimeError, match="same row-major order"):
        reverse[(32,)](left, x, 2048)
    assert ttnn.to_torch(x).equal(expected)


def test_a_view_that_reorders_tiles_is_not_taken_for_the_same_values(device):
    x = tiled(torch.ones(64, 32), device)
    with pytest.raises(RuntimeError, match="same row-major order"):
        reverse[(32,)](ttnn.experimental.view(x, [32, 64]), x, 2048)


MEMORY = """
import time, ttnn
from tilework.triton import Kernel

def resident_mib():
    return int(open("/proc/self/status").read().split("VmRSS:")[1].split()[0]) >> 10

tiles = "".join(f'''
  %values{i} = tt.load %all {{isVolatile = true}} : tensor<1048576x!tt.ptr<f32>>
  tt.store %all, %values{i} : tensor<1048576x!tt.ptr<f32>>''' for i in range(12))
kernel = Kernel('''tt.func public @touch(%x: !tt.ptr<f32>) {
  %all = tt.splat %x : !tt.ptr<f32> -> tensor<1048576x!tt.ptr<f32>>''' + tiles + " tt.return }")
x = ttnn.ones([4096, 4096], ttnn.float32, ttnn.TILE_LAYOUT, ttnn.open_device(device_id=0))
before = resident_mib()
kernel[1](x)
assert resident_mib() - before < 16
for _ in range(3):
    kernel[1](x)
for _ in range(600):
    if resident_mib() - before < 16:
        break
    time.sleep(0.1)
print(resident_mib() - before)
"""


def test_a_large_copy_and_large_tiles_go_back_to_the_system():
    assert int(run_python(MEMORY).stdout) < 16  # of the 64 and 48 MiB that they take


def test_a_kernel_is_one_op_of_a_trace(device):
    x = tiled(torch.ones(32, 32), device)

    def model():
        squares, negatives = ttnn.empty_like(x), ttnn.empty_like(x)
        square_and_negate[(1,)](squares, negatives, x + 1, 1024)
        return squares + negatives

    model()
    trace = ttnn.begin_trace_capture(device)
    y = model()
    ttnn.end_trace_capture(device, trace)
    for value in (3, 5):
        ttnn.copy_host_to_device_tensor(tiled(torch.full((32, 32), float(value)), None), x)
        ttnn.execute_trace(device, trace)
        assert ttnn.to_torch(y).unique().tolist() == [(value + 1) * value]


def test_each_chip_runs_the_grid_on_its_own_shard():
    values = torch.arange(80.0).reshape(2, 40)
    with ttnn.create_mesh_device(ttnn.MeshShape(1, 2)) as mesh:
        x = tiled(values, mesh, mesh_mapper=ttnn.ShardTensorToMesh(mesh, 0))
        out = ttnn.empty_like(x)
        reverse[(1,)](out, x, 40)
        assert ttnn.to_torch(out, mesh_composer=ttnn.ConcatMeshToTensor(mesh, 0)).float().equal(values.flip(1))


@pytest.mark.parametrize("read", [0, 1])
def test_the_sanitizer_knows_which_values_of_each_output_were_stored(device, read):
    def work(count):
        x = tiled(torch.ones(32, 32), device)
        outputs = ttnn.empty_like(x), ttnn.empty_like(x)
        square_and_negate[(1,)](*outputs, x, count)
        ttnn.to_torch(outputs[read])

    assert findings_of(lambda: work(1024)) == []
    assert [finding.kind for finding in findings_of(lambda: work(512))] == ["uninitialized-read"]


def test_tensors_must_be_alive_and_together(device):
    x, gone = tiled(torch.ones(32, 32), device), tiled(torch.ones(32, 32), device)
    gone.deallocate()
    for other, message in [
        (torch.ones(8, dtype=torch.bfloat16), "argument x is in the host's memory"),
        (x.cpu(), "all be on a device or all on the host"),
        (gone, "Tensor is not allocated"),
    ]:
        with pytest.raises(RuntimeError, match=f"reverse: .*{message}"):
            reverse[(1,)](x, other, 8)


def test_the_example():
    script = f"import runpy; runpy.run_path({str(ROOT / 'examples/triton_softmax.py')!r}, run_name='__main__')"
    errors = [float(line.split()[-1]) for line in run_python(script).stdout.splitlines()]
    assert len(errors) == 2
    assert max(errors) < 1e-6


@triton.jit(do_not_specialize=["to", "start", "turns"])
def move(out, x, to, start, turns):
    for turn in range(turns):
        at = (tl.program_id(0) * turns + turn) * 64 + tl.arange(0, 64)
        tl.store(out + to + at, tl.load(x + start - at))


@given(
    to=st.integers(0, 299_000), start=st.integers(1000, 299_999), programs=st.integers(1, 3), turns=st.integers(0, 4)
)
def test_a_small_launch_on_large_tensors_moves_just_its_values(device, to, start, programs, turns):
    values = torch.arange(300_000.0)
    x, out = (ttnn.from_torch(v.view(2, 300, 500), layout=ttnn.TILE_LAYOUT, device=device) for v in (values, -values))
    move[(programs,)](out, x, to, start, turns)
    expected, count = -values, programs * turns * 64
    expected[to : to + count] = start - torch.arange(count)
    assert ttnn.to_torch(out).flatten().equal(expected)
