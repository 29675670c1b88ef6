"""Tensors, and configs, that share what they hold with another."""

import pytest
import torch
from support import ROW_MAJOR, TILE, assert_moved, values_of

import tilework
import ttnn

Strategy = ttnn.TensorMemoryLayout
COLUMNS = ttnn.ShardOrientation.COL_MAJOR


def shards(strategy, shape, across=4, down=2, orientation=ttnn.ShardOrientation.ROW_MAJOR):
    cores = ttnn.CoreRangeSet([ttnn.CoreRange(ttnn.CoreCoord(0, 0), ttnn.CoreCoord(across - 1, down - 1))])
    return ttnn.MemoryConfig(
        Strategy[f"{strategy}_SHARDED"], ttnn.BufferType.L1, ttnn.ShardSpec(cores, shape, orientation)
    )


def counted(device, shape, layout, memory=ttnn.DRAM_MEMORY_CONFIG):
    x = torch.arange(1.0, torch.Size(shape).numel() + 1).reshape(shape)
    return ttnn.from_torch(x, layout=layout, device=device, memory_config=memory if device else None), x.double()


@pytest.mark.parametrize(
    ("shape", "layout", "memory", "part"),
    [
        ([30, 5, 40], TILE, ttnn.DRAM_MEMORY_CONFIG, (0, 12, 7)),
        ([30, 5, 40], ROW_MAJOR, ttnn.DRAM_MEMORY_CONFIG, (0, -18, 7)),
        ([1, 256, 128], TILE, ttnn.DRAM_MEMORY_CONFIG, (1, 96, 64)),
        ([512, 64], TILE, shards("HEIGHT", [64, 64]), (0, 96, 32)),
        ([512, 64], TILE, shards("HEIGHT", [64, 64]), (0, 192, 256)),
        ([512, 64], TILE, shards("HEIGHT", [64, 64], orientation=COLUMNS), (0, 64, 192)),
        ([2, 256, 64], TILE, shards("HEIGHT", [64, 64]), (1, 160, 32)),
        ([64, 16], ROW_MAJOR, shards("HEIGHT", [8, 16]), (0, 10, 5)),
        ([32, 512], TILE, shards("WIDTH", [32, 64]), (1, 160, 32)),
        ([64, 512], TILE, shards("WIDTH", [64, 64]), (0, 32, 32)),
        ([128, 256], TILE, shards("BLOCK", [64, 64]), (1, 64, 128)),
        ([256, 128], TILE, shards("BLOCK", [64, 64], orientation=COLUMNS), (0, 128, 128)),
    ],
)
def test_a_write_through_narrow_lands(device, shape, layout, memory, part):
    with tilework.check():
        whole, x = counted(device, shape, layout, memory)
        view = ttnn.narrow(whole, *part)
        assert_moved(view, x.narrow(*part))
        ttnn.neg(view, output_tensor=view)
        x.narrow(*part).neg_()
        assert_moved(whole, x)
    ttnn.deallocate(view)
    assert not whole.is_allocated()


@pytest.mark.parametrize(
    ("shape", "layout", "memory", "part", "message"),
    [
        ([30, 5, 40], TILE, ttnn.DRAM_MEMORY_CONFIG, (0, 1, 7), "aligned with number of banks"),
        ([2, 24, 40], ROW_MAJOR, ttnn.DRAM_MEMORY_CONFIG, (1, 12, 7), "all preceding dimensions to be trivial"),
        ([64, 64], TILE, ttnn.DRAM_MEMORY_CONFIG, (0, 0, 5), "multiples of TILE_HEIGHT"),
        ([1, 64], ROW_MAJOR, ttnn.DRAM_MEMORY_CONFIG, (1, 32, 32), "row is one page"),
        ([64, 64], TILE, ttnn.L1_MEMORY_CONFIG, (0, 0, 32), "not yet implemented upstream"),
        ([512, 64], TILE, shards("HEIGHT", [64, 64]), (0, 32, 64), "only supports full shards or splitting"),
        ([8, 64, 64], TILE, shards("HEIGHT", [128, 64]), (1, 0, 32), "would show other elements"),
    ],
)
def test_narrow_refuses_what_cannot_be_a_view(device, shape, layout, memory, part, message):
    with pytest.raises(RuntimeError, match=message):
        ttnn.narrow(counted(device, shape, layout, memory)[0], *part)


def test_views_of_shards_overlap_only_on_the_same_cores(device):
    whole, x = counted(device, [512, 64], TILE, shards("HEIGHT", [64, 64]))
    with pytest.raises(RuntimeError, match=r"shares .*its memory with the input"):
        ttnn.copy(ttnn.narrow(whole, 0, 0, 128), ttnn.narrow(whole, 0, 64, 128))
    ttnn.repeat(ttnn.narrow(whole, 0, 0, 64), [2, 1], optional_output_tensor=ttnn.narrow(whole, 0, 128, 128))
    x[128:256] = x[:64].repeat(2, 1)
    assert_moved(whole, x)


def tiles_of(matrix):
    return matrix.reshape(-1, 32, matrix.shape[-1] // 32, 32).transpose(1, 2).reshape(-1, 32, 32)


@pytest.mark.parametrize("place", ["host", "device"])
def test_a_view_of_tiles_keeps_them_whole_and_in_order(device, place):
    whole, x = counted(device if place == "device" else None, [64, 96], TILE)
    for shape in ([32, 192], [192, -1], [3, 32, 64]):
        assert tiles_of(values_of(ttnn.experimental.view(whole, shape))).equal(tiles_of(x))
    with pytest.raises(RuntimeError, match="must be large enough to hold the tensor"):
        ttnn.experimental.view(whole, [16, 384])
    with pytest.raises(RuntimeError, match="Invalid arguments to reshape"):
        ttnn.experimental.view(whole, [32, 96])


@pytest.mark.parametrize(("layout", "memory"), [(TILE, ttnn.L1_MEMORY_CONFIG), (ROW_MAJOR, shards("HEIGHT", [8, 64]))])
def test_a_write_through_a_view_lands(device, layout, memory):
    with tilework.check():
        whole, x = counted(device, [64, 64], layout, memory)
        view = ttnn.experimental.view(whole, 1, 1, 128, 32)
        ttnn.neg(view, output_tensor=view)
        assert_moved(whole, -x)
    if layout == ROW_MAJOR:
        assert_moved(view, -x.reshape(1, 1, 128, 32))
        assert view.memory_config().shard_spec.shape == [16, 32]


def test_interleaved_rows_cannot_be_viewed_at_another_width(device):
    with pytest.raises(RuntimeError, match=r"scrambled values; use ttnn\.reshape"):
        ttnn.experimental.view(counted(device, [64, 64], ROW_MAJOR)[0], [128, 32])
    on_host, x = counted(None, [64, 64], ROW_MAJOR)
    assert_moved(ttnn.experimental.view(on_host, [128, 32]), x.reshape(128, 32))


def test_editing_a_shard_spec_edits_its_config_and_no_tensor(device):
    config = shards("HEIGHT", [32, 64])
    tensor, x = counted(device, [256, 64], TILE, config)
    config.shard_spec.shape = [64, 64]
    config.shard_spec.orientation = COLUMNS
    assert config == shards("HEIGHT", [64, 64], orientation=COLUMNS)

    spec = tensor.spec
    for other in (tensor.memory_config(), tensor.spec.memory_config, spec.memory_config):
        other.shard_spec.shape = [128, 64]
    assert tensor.memory_config() == shards("HEIGHT", [32, 64])
    assert_moved(tensor, x)
    assert_moved(ttnn.copy(tensor, ttnn.allocate_tensor_on_device(spec, device)), x)
    assert ttnn.allocate_tensor_on_device(spec, device).memory_config() == shards("HEIGHT", [128, 64])
    spec.memory_config.shard_spec.shape = [32, 32]
    with pytest.raises(RuntimeError, match="Shard width 32 must match physical width 64"):
        ttnn.allocate_tensor_on_device(spec, device)


def test_editing_a_kernels_runtime_arguments_reaches_that_core():
    first, second = ttnn.CoreCoord(3, 3), ttnn.CoreCoord(0, 1)
    kernel = ttnn.KernelDescriptor(runtime_args=[(first, [1, 2]), (second, [3, 4])])
    kernel.runtime_args[0][1][0] = 9
    assert dict(iter(kernel.runtime_args)) == {first: [1, 2], second: [9, 4]}
