"""Upstream's names for dtypes, layouts and memory configs, and the making of sharded configs."""

import enum
import math
from collections.abc import Sequence
from typing import Any

from ttnn._native import (
    Arch,
    BufferType,
    CoreCoord,
    CoreGrid,
    CoreRange,
    CoreRangeSet,
    DataType,
    Layout,
    MathFidelity,
    MemoryConfig,
    Shape,
    ShardOrientation,
    ShardSpec,
    StorageType,
    TensorMemoryLayout,
    WormholeComputeKernelConfig,
)

__all__ = [
    "DEVICE_STORAGE_TYPE",
    "DRAM_MEMORY_CONFIG",
    "L1_BLOCK_SHARDED_MEMORY_CONFIG",
    "L1_HEIGHT_SHARDED_MEMORY_CONFIG",
    "L1_MEMORY_CONFIG",
    "L1_WIDTH_SHARDED_MEMORY_CONFIG",
    "ROW_MAJOR_LAYOUT",
    "TILE_LAYOUT",
    "TILE_SIZE",
    "DeviceComputeKernelConfig",
    "ShardStrategy",
    "bfloat4_b",
    "bfloat8_b",
    "bfloat16",
    "create_sharded_memory_config",
    "create_sharded_memory_config_",
    "float32",
    "fp8_e4m3",
    "init_device_compute_kernel_config",
    "int8",
    "int32",
    "uint8",
    "uint16",
    "uint32",
]

bfloat16 = DataType.BFLOAT16
float32 = DataType.FLOAT32
bfloat8_b = DataType.BFLOAT8_B
bfloat4_b = DataType.BFLOAT4_B
int32 = DataType.INT32
uint32 = DataType.UINT32
uint16 = DataType.UINT16
uint8 = DataType.UINT8
int8 = DataType.INT8
fp8_e4m3 = DataType.FP8_E4M3

ROW_MAJOR_LAYOUT = Layout.ROW_MAJOR
TILE_LAYOUT = Layout.TILE
TILE_SIZE = 32
DEVICE_STORAGE_TYPE = StorageType.DEVICE

DRAM_MEMORY_CONFIG = MemoryConfig(TensorMemoryLayout.INTERLEAVED, BufferType.DRAM)
L1_MEMORY_CONFIG = MemoryConfig(TensorMemoryLayout.INTERLEAVED, BufferType.L1)
L1_HEIGHT_SHARDED_MEMORY_CONFIG = MemoryConfig(TensorMemoryLayout.HEIGHT_SHARDED, BufferType.L1)
L1_WIDTH_SHARDED_MEMORY_CONFIG = MemoryConfig(TensorMemoryLayout.WIDTH_SHARDED, BufferType.L1)
L1_BLOCK_SHARDED_MEMORY_CONFIG = MemoryConfig(TensorMemoryLayout.BLOCK_SHARDED, BufferType.L1)

BlackholeComputeKernelConfig = WormholeComputeKernelConfig
DeviceComputeKernelConfig = WormholeComputeKernelConfig


def init_device_compute_kernel_config(
    arch: Arch,
    device_kernel_config: WormholeComputeKernelConfig | None = None,
    *,
    math_fidelity: MathFidelity = MathFidelity.LoFi,
    **flags: Any,
) -> WormholeComputeKernelConfig:
    """The config given, or else one with these fields. Every `arch` has the same fields."""
    return device_kernel_config or WormholeComputeKernelConfig(math_fidelity=math_fidelity, **flags)


class ShardStrategy(enum.Enum):
    """Along which of a tensor's sides its shards are cut."""

    HEIGHT = 1
    WIDTH = 2
    BLOCK = 3


def _cores_of(grid: CoreGrid | CoreRangeSet | tuple[CoreGrid, CoreGrid]) -> CoreRangeSet:
    if isinstance(grid, CoreRangeSet):
        return grid
    if isinstance(grid, CoreGrid):
        return CoreRangeSet([CoreRange(CoreCoord(0, 0), CoreCoord(grid.x - 1, grid.y - 1))])
    full, rest = grid
    return CoreRangeSet([*_cores_of(full).ranges(), CoreRange(CoreCoord(0, full.y), CoreCoord(rest.x - 1, full.y))])


def create_sharded_memory_config(
    shape: Shape | Sequence[int],
    core_grid: CoreGrid | CoreRangeSet | tuple[CoreGrid, CoreGrid],
    strategy: ShardStrategy,
    orientation: ShardOrientation | None = None,
    use_height_and_width_as_shard_shape: bool = False,
) -> MemoryConfig:
    """An L1 config that spreads `shape` evenly over the cores or, with the last flag, has shards of that shape.

    Of a pair of grids, the second is one shorter row of cores below the first.
    """
    orientation = orientation or ShardOrientation.ROW_MAJOR
    by_rows = orientation == ShardOrientation.ROW_MAJOR
    if len(shape) < 2:
        raise RuntimeError(f"create_sharded_memory_config: needs a height and a width, but the shape is {shape}")
    *batch, height, width = shape

    if use_height_and_width_as_shard_shape:
        shard = (height, width) if by_rows else (width, height)
    elif not isinstance(core_grid, CoreGrid):
        raise RuntimeError("create_sharded_memory_config: height and width must be shard shape with CoreRangeSet")
    else:
        height *= math.prod(batch)
        down, across = {
            ShardStrategy.HEIGHT: (core_grid.num_cores, 1),
            ShardStrategy.WIDTH: (1, core_grid.num_cores),
            ShardStrategy.BLOCK: (core_grid.y, core_grid.x) if by_rows else (core_grid.x, core_grid.y),
        }[strategy]
        if core_grid.num_cores == 0 or height % down or width % across:
            raise RuntimeError(
                f"create_sharded_memory_config: Invalid sharding core_grid: {height} rows by {width} columns do not "
                f"divide into {down} by {across} shards"
            )
        shard = (height // down, width // across)

    layout = TensorMemoryLayout[f"{strategy.name}_SHARDED"]
    return MemoryConfig(layout, BufferType.L1, ShardSpec(_cores_of(core_grid), shard, orientation))


def create_sharded_memory_config_(
    shape: Shape | Sequence[int],
    core_grid: CoreGrid | CoreRangeSet | tuple[CoreGrid, CoreGrid],
    strategy: ShardStrategy | TensorMemoryLayout,
    orientation: ShardOrientation,
    use_height_and_width_as_shard_shape: bool = False,
    tile_layout: bool = False,
) -> MemoryConfig:
    """As `create_sharded_memory_config`, for any cores: a shape that does not divide leaves the last shards short."""
    if isinstance(strategy, TensorMemoryLayout):
        strategy = ShardStrategy[strategy.name.removesuffix("_SHARDED")]
    cores = _cores_of(core_grid)
    if use_height_and_width_as_shard_shape:
        return create_sharded_memory_config(shape, cores, strategy, orientation, True)
    box = cores.bounding_box().grid_size()
    if strategy == ShardStrategy.BLOCK and box.x * box.y != cores.num_cores():
        raise RuntimeError(f"create_sharded_memory_config_: Invalid CoreRangeSet for block sharding strategy: {cores}")
    down, across = {
        ShardStrategy.HEIGHT: (cores.num_cores(), 1),
        ShardStrategy.WIDTH: (1, cores.num_cores()),
        ShardStrategy.BLOCK: (box.y, box.x) if orientation == ShardOrientation.ROW_MAJOR else (box.x, box.y),
    }[strategy]
    *leading, width = shape
    unit = TILE_SIZE if tile_layout and strategy == ShardStrategy.BLOCK else 1
    shard = (math.ceil(math.prod(leading) / (down * unit)) * unit, math.ceil(width / across))
    layout = TensorMemoryLayout[f"{strategy.name}_SHARDED"]
    return MemoryConfig(layout, BufferType.L1, ShardSpec(cores, shard, orientation))
