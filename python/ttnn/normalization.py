"""Padded parameters and tables of reciprocals, in the forms that a card's norms take."""

from typing import Any

import numpy

from tilework import NotSupported
from ttnn._native import (
    BufferType,
    CoreGrid,
    CoreRangeSet,
    DataType,
    MemoryConfig,
    MeshDevice,
    ShardOrientation,
    ShardSpec,
    Tensor,
    TensorMemoryLayout,
    _group_norm_columns,
    create_group_norm_input_mask,
    to_device,
)
from ttnn.core import from_torch
from ttnn.types import TILE_SIZE

__all__ = [
    "create_group_norm_weight_bias_rm",
    "create_layer_norm_reciprocals",
    "dram_group_norm_params_from_torch",
    "get_group_norm_cores_across_channel",
]


def _require_divisible(name: str, value: int, parts_name: str, parts: int) -> None:
    if value <= 0 or parts <= 0 or value % parts:
        raise RuntimeError(f"group_norm: {name} ({value}) must be positive and divisible by {parts_name} ({parts})")


def create_group_norm_weight_bias_rm(input_tensor: Any, num_channels: int, num_cores_x: int) -> Any:
    """A PyTorch weight or bias as [1, 1, rows, 32], with each core's channels padded to whole rows."""
    _require_divisible("num_channels", num_channels, "num_cores_x", num_cores_x)
    run = num_channels // num_cores_x
    padded = input_tensor.new_zeros(num_cores_x, -(-run // TILE_SIZE) * TILE_SIZE)
    padded[:, :run] = input_tensor.flatten()[:num_channels].reshape(num_cores_x, run)
    return padded.reshape(1, 1, -1, TILE_SIZE)


def get_group_norm_cores_across_channel(
    memory_layout: TensorMemoryLayout, core_grid: CoreGrid, shard_orientation: ShardOrientation | None = None
) -> int:
    """Among how many cores the channels are cut."""
    if memory_layout == TensorMemoryLayout.BLOCK_SHARDED:
        return core_grid.x if shard_orientation == ShardOrientation.ROW_MAJOR else core_grid.y
    return 1 if memory_layout == TensorMemoryLayout.HEIGHT_SHARDED else core_grid.num_cores


def dram_group_norm_virtual_columns(core_grid: CoreGrid, num_channels: int, num_groups: int) -> int:
    """The most columns of the grid that can each take whole groups and whole tiles of channels."""
    _require_divisible("num_channels", num_channels, "the tile's width", TILE_SIZE)
    return _group_norm_columns(core_grid, num_channels, num_groups)


def dram_group_norm_params_from_torch(
    torch_params: Any,
    channels_per_device: int,
    groups_per_device: int,
    device: MeshDevice,
    mesh_axis: int | None = None,
    core_grid: CoreGrid | None = None,
    return_mask: bool = True,
    dtype: DataType = DataType.BFLOAT16,
) -> Any:
    """One PyTorch weight or bias, or a list of them, on the device for an interleaved input; then the input mask."""
    if mesh_axis is not None and tuple(device.shape)[mesh_axis] != 1:
        raise NotSupported("dram_group_norm_params_from_torch: cutting along `mesh_axis` is not implemented")
    columns = dram_group_norm_virtual_columns(core_grid or device.core_grid, channels_per_device, groups_per_device)

    def prepare(parameter: Any) -> Tensor:
        if parameter.numel() != channels_per_device:
            raise RuntimeError(f"group_norm: a parameter has {parameter.numel()} values, not {channels_per_device}")
        rows = create_group_norm_weight_bias_rm(parameter, channels_per_device, columns)
        return from_torch(rows, dtype, device=device)

    many = isinstance(torch_params, list | tuple)
    prepared = [prepare(parameter) for parameter in torch_params] if many else prepare(torch_params)
    if not return_mask:
        return prepared
    mask = create_group_norm_input_mask(channels_per_device, groups_per_device, columns, dtype)
    return prepared, to_device(mask, device)


def create_layer_norm_reciprocals(device: MeshDevice, core_range_set: CoreRangeSet, width: int) -> Tensor:
    """A row of 1, 1/2, ... 1/width in each core's L1."""
    rows = numpy.array([[1 / n for n in range(1, width + 1)]] * core_range_set.num_cores(), numpy.float32)
    shards = ShardSpec(core_range_set, (1, width), ShardOrientation.ROW_MAJOR)
    memory = MemoryConfig(TensorMemoryLayout.HEIGHT_SHARDED, BufferType.L1, shards)
    return from_torch(rows, DataType.FLOAT32, device=device, memory_config=memory)
