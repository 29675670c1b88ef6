"""Each refusal names the op, the rule and the offending shapes or dtypes, and leaves the device usable."""

import pytest
import torch
from support import ROW_MAJOR, TILE

import ttnn

GRID = ttnn.CoreGrid(x=2, y=2)
HEIGHT = ttnn.ShardStrategy.HEIGHT


def shards(height, width, grid=GRID, strategy=HEIGHT):
    return ttnn.create_sharded_memory_config([height, width], grid, strategy, use_height_and_width_as_shard_shape=True)


# `z(shape, dtype, layout, memory)` makes zeros on the device.
CASES = [
    (lambda z: z([20, 1, 32, 256]) @ z([2, 1, 256, 32]), "matmul: bmm", "[20, 1, 32, 256]", "[2, 1, 256, 32]"),
    (lambda z: z([2, 1, 4, 4]) @ z([1, 3, 4, 4]), "matmul: bmm", "[2, 1, 4, 4]", "[1, 3, 4, 4]"),
    (lambda z: z([4, 4]) @ z([2, 4, 4]), "matmul: bmm", "[4, 4]", "[2, 4, 4]"),
    (lambda z: z([4, 30]) @ z([31, 4]), "matmul: The width of the first tensor", "[4, 30]", "[31, 4]"),
    (lambda z: z([4, 4], layout=ROW_MAJOR) @ z([4, 4]), "matmul: Inputs to matmul must be tilized", "ROW_MAJOR"),
    (lambda z: z([4, 4], ttnn.int32) @ z([4, 4]), "matmul: ", "INT32"),
    (lambda z: z([]) @ z([4]), "matmul: ", "Shape([])"),
    (lambda z: ttnn.matmul(a := z([4, 4]), a, optional_output_tensor=a), "matmul: ", "shares its memory"),
    (
        lambda z: ttnn.matmul(z([4, 4]), z([4, 4]), optional_output_tensor=z([5, 4])),
        "matmul: Shape of Optional",
        "[5, 4]",
    ),
    (lambda z: ttnn.matmul(z([4, 4]), z([4, 4]), activation="soft"), "matmul: ", "'soft'"),
    (lambda z: ttnn.matmul(z([4, 4]), z([4, 4]), activation="leaky_relu"), "matmul: leaky_relu needs"),
    (lambda z: ttnn.matmul(z([4, 4]), z([4, 4]), core_grid=ttnn.CoreGrid(x=0, y=1)), "matmul: ", "0x1", "empty"),
    (lambda z: ttnn.linear(z([4, 4]), z([4, 4]), bias=z([5])), "linear: ", "[4, 4]", "[5]"),
    (lambda z: z([2, 3]) + z([2, 4]), "add: ", "[2, 3]", "[2, 4]"),
    (lambda z: z([2]) + z([2], ttnn.int32), "add: Mixed dtype", "BFLOAT16", "INT32"),
    (lambda z: z([2], ttnn.int32) + 1.5, "add: ", "1.5", "INT32"),
    (lambda z: ttnn.add_(z([1, 3]), z([2, 3])), "add: ", "[1, 3]", "[2, 3]"),
    (lambda z: ttnn.add(1, 2), "add: ", "must be a tensor"),
    (lambda z: ttnn.bitwise_and(z([2]), z([2])), "bitwise_and: ", "BFLOAT16"),
    (lambda z: ttnn.div(z([2]), 2, rounding_mode="up"), "divide: ", "'up'"),
    (lambda z: ttnn.exp(z([2], ttnn.int32)), "exp: ", "INT32"),
    (lambda z: ttnn.sum(z([2, 3]), 2), "sum: ", "dimension 2", "[2, 3]"),
    (lambda z: ttnn.sum(z([2, 3]), [1, -1]), "sum: ", "twice"),
    (lambda z: ttnn.mean(z([2], ttnn.int32)), "mean: ", "INT32"),
    (lambda z: ttnn.max(z([2, 0]), 1), "max: ", "[2, 0]"),
    (lambda z: ttnn.argmax(z([2, 0]), 1), "argmax: ", "[2, 0]"),
    (lambda z: ttnn.softmax(z([2], layout=ROW_MAJOR)), "softmax: Inputs to softmax must be tilized"),
    (lambda z: ttnn.layer_norm(z([2, 64]), weight=z([32])), "layer_norm: ", "weight", "[2, 64]", "[32]"),
    (lambda z: ttnn.rms_norm(z([2, 64]), residual_input_tensor=z([64])), "rms_norm: ", "[2, 64]", "[64]"),
    (lambda z: ttnn.layer_norm(z([128, 32], memory=shards(32, 32))), "layer_norm: Height sharded"),
    (lambda z: ttnn.embedding(z([2], ttnn.uint32) + 10, z([10, 4])), "embedding: ", "index 10", "[10, 4]"),
    (lambda z: ttnn.embedding(z([2]) - 1, z([10, 4])), "embedding: ", "index -1"),
    (lambda z: ttnn.embedding(z([2], ttnn.int32), z([10, 4])), "embedding: ", "INT32"),
    (lambda z: ttnn.embedding(z([2, 3, 4], ttnn.uint32), z([10, 4])), "embedding: ", "[2, 3, 4]"),
    (lambda z: ttnn.update_cache(z([1, 2, 8, 4]), z([1, 2, 1, 4]), 8), "update_cache: ", "position 8", "[1, 2, 8, 4]"),
    (lambda z: ttnn.fill_cache(z([1, 2, 8, 4]), z([1, 2, 9, 4]), 0), "fill_cache: ", "[1, 2, 9, 4]", "[1, 2, 8, 4]"),
    (lambda z: ttnn.reshape(z([2, 3]), [4, 2]), "reshape: ", "[2, 3]", "[4, 2]"),
    (lambda z: ttnn.reshape(z([2, 3]), [-1, -1]), "reshape: ", "only one"),
    (lambda z: ttnn.reshape(z([2, 3]), [-2, 3]), "reshape: ", "-2"),
    (lambda z: ttnn.reshape(z([2, 3]), [1] * 12 + [6]), "reshape: ", "at most 12"),
    (lambda z: ttnn.view(z([2, 3]), [6]), "view: ", "[2, 3]", "[6]"),
    (lambda z: ttnn.permute(z([2, 3]), [0, 0]), "permute: ", "[0, 0]", "[2, 3]"),
    (lambda z: ttnn.slice(z([2, 3]), [0, 0], [2, 4]), "slice: ", "[2, 3]", "to 4"),
    (lambda z: ttnn.slice(z([2, 3]), [0], [2]), "slice: ", "rank of Shape([2, 3])"),
    (lambda z: z([4])[::-1], "slice: ", "-1"),
    (lambda z: ttnn.split(z([4]), [1, 2]), "split: ", "[1, 2]", "[4]"),
    (lambda z: ttnn.pad(z([4]), [(-1, 0)], 0), "pad: ", "-1"),
    (lambda z: ttnn.pad(z([4], ttnn.uint8), [(1, 0)], 256), "pad: ", "256", "UINT8"),
    (lambda z: ttnn.concat([z([2, 3]), z([3, 3])], 1), "concat: ", "[2, 3]", "[3, 3]"),
    (lambda z: ttnn.concat([z([2]), z([2], ttnn.float32)]), "concat: ", "BFLOAT16", "FLOAT32"),
    (lambda z: ttnn.concat([]), "concat: "),
    (lambda z: ttnn.repeat(z([2**20]), [2**20]), "repeat: ", "overflows"),
    (lambda z: ttnn.tilize(z([5, 32], layout=ROW_MAJOR)), "tilize: ", "[5, 32]"),
    (
        lambda z: ttnn.tilize_with_val_padding(z([40, 4], layout=ROW_MAJOR), [32, 32], 0),
        "padding: ",
        "[32, 32]",
        "[40, 4]",
    ),
    (lambda z: ttnn.untilize(z([2], layout=ROW_MAJOR)), "untilize: Can only untilize tile major data"),
    (lambda z: ttnn.untilize_with_unpadding(z([2, 2]), [32, 0]), "unpadding: ", "[32, 0]", "[32, 32]"),
    (lambda z: ttnn.typecast(z([2], layout=ROW_MAJOR), ttnn.bfloat8_b), "typecast: Layout must be Layout::TILE"),
    (lambda z: z([2, 2], layout=ROW_MAJOR).cpu().unpad([0, 0], [3, 2]), "unpad: ", "[3, 2]", "[2, 2]"),
    (lambda z: ttnn.copy_host_to_device_tensor(z([2]).cpu(), z([3])), "copy_host_to_device_tensor: ", "[2]", "[3]"),
    (lambda z: z([2**31, 2**31, 2**31]), "zeros: ", "overflows"),
    (lambda z: z([2**32 - 1, 1]), "zeros: ", "overflows"),
    (lambda z: z([2**32]), "zeros: ", "4294967296"),
    (lambda z: ttnn.zeros([2**25, 2**25]), "zeros: Out of Memory"),
    (lambda z: z([8, 32768, 32768]), "zeros: Out of Memory", "17179869184 B DRAM buffer across 12 banks"),
    (lambda z: ttnn.add(z([8192, 1]), z([8192]), memory_config=ttnn.L1_MEMORY_CONFIG), "add: Out of Memory", "L1"),
    (lambda z: z([64, 64], memory=ttnn.L1_HEIGHT_SHARDED_MEMORY_CONFIG), "zeros: ", "needs a shard spec"),
    (lambda z: z([64, 64], memory=shards(16, 64)), "zeros: ", "(16, 64) must be tile"),
    (lambda z: z([64, 64], memory=shards(32, 32)), "zeros: Shard width 32 must match physical width 64"),
    (lambda z: z([160, 32], memory=shards(32, 32)), "zeros: Number of shards along height 5", "cores 4"),
    (lambda z: z([32, 96], memory=shards(32, 32, strategy=ttnn.ShardStrategy.BLOCK)), "along width 3", "columns 2"),
    (lambda z: z([32, 32], memory=shards(32, 32, ttnn.CoreGrid(x=9, y=1))), "zeros: ", "8x8"),
    (lambda z: ttnn.create_sharded_memory_config([10, 32], GRID, HEIGHT), "Invalid sharding core_grid", "10 rows"),
    (lambda z: ttnn.arange(0, 5, 0), "arange: ", "zero"),
    (lambda z: ttnn.Tile([16, 32], True), "not implemented"),
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: " ".join(case[1:]))
def test_refusal(device, case):
    def zeros(shape, dtype=ttnn.bfloat16, layout=TILE, memory=None):
        return ttnn.zeros(shape, dtype, layout, device, memory)

    call, *fragments = case
    with pytest.raises(RuntimeError) as refusal:
        call(zeros)
    assert [fragment for fragment in fragments if fragment not in str(refusal.value)] == [], refusal.value
    assert (zeros([2]) + 1).to_list() == [1, 1]


@pytest.mark.parametrize("key", [2, -3, (0, 0, 0), (..., ...)])
def test_a_bad_index_is_an_index_error(device, key):
    with pytest.raises(IndexError, match=r"\[2, 3\]"):
        ttnn.zeros([2, 3], device=device)[key]


def test_a_refused_embedding_leaves_its_output_alone(device):
    output = ttnn.full([2, 4], 7, device=device)
    indices = ttnn.from_torch(torch.tensor([0, 3]), device=device)
    with pytest.raises(RuntimeError, match="index 3"):
        ttnn.embedding(indices, ttnn.zeros([3, 4], device=device), output_tensor=output)
    assert output.to_list() == [[7] * 4] * 2


def test_a_tensor_moves_within_l1_only_if_it_will_fit_there(device):
    def on_one_core(tensor):
        core = ttnn.CoreRangeSet([ttnn.CoreRange((0, 0), (0, 0))])
        shards = ttnn.ShardSpec(core, list(tensor.shape), ttnn.ShardOrientation.ROW_MAJOR)
        return ttnn.MemoryConfig(ttnn.TensorMemoryLayout.HEIGHT_SHARDED, ttnn.BufferType.L1, shards)

    large = ttnn.ones([1024, 1024], ttnn.bfloat16, TILE, device, ttnn.L1_MEMORY_CONFIG)
    with pytest.raises(RuntimeError, match="Out of Memory"):
        ttnn.move(large, memory_config=on_one_core(large))
    assert ttnn.to_torch(large).eq(1).all()
    large.deallocate()
    # This fits only in the room that it leaves.
    tight = ttnn.ones([32, 32 * 680], ttnn.bfloat16, TILE, device, ttnn.L1_MEMORY_CONFIG)
    assert ttnn.to_torch(ttnn.move(tight, memory_config=on_one_core(tight))).eq(1).all()


def test_a_tensor_that_is_too_large_to_move_to_l1_stays_whole(device):
    large = ttnn.empty([8192, 8192], ttnn.float32, TILE, device)
    with pytest.raises(RuntimeError, match="Out of Memory"):
        ttnn.move(large, memory_config=ttnn.L1_MEMORY_CONFIG)
    assert large.is_allocated()
