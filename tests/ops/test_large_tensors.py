"""Sizes at which ops cut their work into several blocks, and take the paths that move stored bytes."""

import pytest
import torch
import torch.nn.functional as F
from support import ROW_MAJOR, TILE, assert_matches, assert_moved, run_python, tiled, values_of

import ttnn

# The shape, our call and PyTorch's.
MOVES = {
    "into heads": ((3, 70, 384), lambda x: ttnn.reshape(x, [3, 70, 6, 64]), lambda x: x.reshape(3, 70, 6, 64)),
    "from heads": ((3, 70, 6, 64), lambda x: ttnn.reshape(x, [3, 70, 384]), lambda x: x.reshape(3, 70, 384)),
    "regrouped": ((5, 42, 1920), lambda x: ttnn.reshape(x, [3, 105, 1280]), lambda x: x.reshape(3, 105, 1280)),
    "heads first": ((2, 70, 19, 96), lambda x: ttnn.permute(x, [0, 2, 1, 3]), lambda x: x.permute(0, 2, 1, 3)),
    "batches turned": ((3, 5, 45, 600), lambda x: ttnn.permute(x, [1, 0, 2, 3]), lambda x: x.permute(1, 0, 2, 3)),
    "rows first": ((3, 5, 45, 200), lambda x: ttnn.permute(x, [2, 0, 1, 3]), lambda x: x.permute(2, 0, 1, 3)),
    "joined rows": ((3, 75, 330), lambda x: ttnn.concat([x, x, x], 1), lambda x: torch.cat([x, x, x], 1)),
    "joined columns": ((3, 75, 352), lambda x: ttnn.concat([x, x], 2), lambda x: torch.cat([x, x], 2)),
    "sliced": ((4, 150, 700), lambda x: x[1:, 7:140:3, 64:690], lambda x: x[1:, 7:140:3, 64:690]),
    "padded": (
        (2, 90, 320),
        lambda x: ttnn.pad(x, [(0, 1), (0, 38), (0, 64)], 3),
        lambda x: F.pad(x, (0, 64, 0, 38, 0, 1), value=3),
    ),
    "repeated": ((1, 50, 96), lambda x: ttnn.repeat(x, [3, 4, 7]), lambda x: x.repeat(3, 4, 7)),
    "interleaved": ((2, 50, 300), lambda x: ttnn.repeat_interleave(x, 3, 1), lambda x: x.repeat_interleave(3, 1)),
    "rolled": ((3, 100, 300), lambda x: ttnn.roll(x, [1, -37], [0, 1]), lambda x: x.roll([1, -37], [0, 1])),
    "cloned": ((3, 100, 500), ttnn.clone, torch.clone),
}


def counting(shape, dtype):
    generator = torch.Generator().manual_seed(0)
    return torch.randint(256 if dtype == ttnn.bfloat16 else 2**20, shape, generator=generator).double()


@pytest.mark.parametrize("memory", [ttnn.DRAM_MEMORY_CONFIG, ttnn.L1_MEMORY_CONFIG], ids=["dram", "l1"])
@pytest.mark.parametrize("dtype", [ttnn.bfloat16, ttnn.float32])
@pytest.mark.parametrize("layout", [TILE, ROW_MAJOR])
@pytest.mark.parametrize("name", MOVES)
def test_moves(device, name, layout, dtype, memory):
    shape, ours, theirs = MOVES[name]
    x = counting(shape, dtype)
    assert_moved(ours(ttnn.from_torch(x, dtype, layout=layout, device=device, memory_config=memory)), theirs(x))


@pytest.mark.parametrize("dim", [0, 1, 2])
def test_gather_and_softmax_along_each_axis(device, dim):
    x = counting((21, 75, 130), ttnn.bfloat16) / 32
    index = counting((17, 70, 100), ttnn.float32).long() % x.shape[dim]
    assert_moved(ttnn.gather(tiled(x, device), dim, tiled(index, device, ttnn.uint32)), x.gather(dim, index))
    exact = x.softmax(dim)
    assert_matches(ttnn.softmax(tiled(x, device), dim), exact, 1e-5 * exact)
    index[-1, -1, -1] = x.shape[dim]
    with pytest.raises(RuntimeError, match=f"the index {x.shape[dim]} is out of range"):
        ttnn.gather(tiled(x, device), dim, tiled(index, device, ttnn.uint32))


@pytest.mark.parametrize("other", [(1, 5, 1, 1), (2, 5, 90, 1), (2, 1, 1, 1100), (1, 1, 90, 1100)])
def test_broadcasts_of_stored_tiles(device, other):
    x, y = counting((2, 5, 90, 1100), ttnn.bfloat16), counting(other, ttnn.bfloat16)
    a, b = tiled(x, device), tiled(y, device)
    for result, exact in ((a - b, x - y), (b - a, y - x), (b * a, y * x)):
        assert_matches(result, exact)


def test_sums_of_many_small_matrices_leave_out_their_padding(device):
    x = counting((3, 30, 50, 56), ttnn.bfloat16)
    tensor = ttnn.fill_implicit_tile_padding(tiled(x, device, ttnn.float32), float("nan"))
    assert torch.equal(values_of(ttnn.sum(tensor, [2, 3])), x.sum([2, 3]))
    assert torch.equal(values_of(ttnn.min(tensor + 1, [2, 3])), x.amin([2, 3]) + 1)


DIGESTS = """
import hashlib, torch, ttnn
torch.manual_seed(0)
with ttnn.create_mesh_device(ttnn.MeshShape(1, 2), l1_small_size=32768) as mesh:
    def put(*shape, dtype=ttnn.bfloat16):
        return ttnn.from_torch(torch.randn(shape), dtype, layout=ttnn.TILE_LAYOUT, device=mesh)
    results = [
        ttnn.matmul(put(200, 700), put(700, 500), dtype=ttnn.float32),
        ttnn.matmul(put(1, 700), put(700, 900, dtype=ttnn.bfloat4_b), dtype=ttnn.float32),
        ttnn.transformer.scaled_dot_product_attention_decode(
            put(1, 1, 8, 64), *[put(1, 2, 1024, 64)] * 2, cur_pos=[900]),
        ttnn.conv2d(
            input_tensor=put(1, 1, 784, 96), weight_tensor=ttnn.from_torch(torch.randn(160, 96, 3, 3), ttnn.bfloat16),
            device=mesh, in_channels=96, out_channels=160, batch_size=1, input_height=28, input_width=28,
            kernel_size=(3, 3), padding=(1, 1), dtype=ttnn.float32,
        ),
        ttnn.softmax(put(64, 5000, dtype=ttnn.float32)),
        ttnn.sum(put(4, 40, 56, 56, dtype=ttnn.float32), [2, 3]),
    ]
    for result in results:
        print(hashlib.sha256(ttnn.to_torch(ttnn.get_device_tensors(result)[1]).float().numpy().tobytes()).hexdigest())
"""


def test_results_do_not_depend_on_how_work_is_cut():
    alone, *shared = (run_python(DIGESTS, TILEWORK_THREADS=workers).stdout for workers in ("1", "2", "16"))
    assert len(alone.split()) == 6
    assert shared == [alone, alone]
