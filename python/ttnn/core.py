"""Tensors from and to PyTorch and NumPy. PyTorch is imported only by those who ask for its tensors."""

import os
from collections.abc import Callable
from typing import Any

# Imported now and not at first use: a fork during that import, on another thread, would leave the child waiting for it.
import numpy  # noqa: F401

from ttnn import _native
from ttnn._native import DataType, Layout, MemoryConfig, MeshDevice, StorageType, Tensor, TensorSpec, Tile

__all__ = ["as_tensor", "from_torch", "is_sharded", "is_tensor_storage_on_device", "to_torch"]


def _refuse_if_given(op: str, **arguments: object) -> None:
    for name, value in arguments.items():
        if value is not None:
            raise NotImplementedError(f"{op}: `{name}` is not implemented in this version of Tilework")


def from_torch(
    tensor: Any,
    dtype: DataType | None = None,
    *,
    spec: TensorSpec | None = None,
    tile: Tile | None = None,
    pad_value: float | None = None,
    layout: Layout | None = None,
    device: MeshDevice | None = None,
    memory_config: MemoryConfig | None = None,
    mesh_mapper: None = None,
    cq_id: int | None = None,
) -> Tensor:
    """Copies a PyTorch tensor or NumPy array, with any strides, to the host or to every chip of `device`.

    With no `dtype`, int64 becomes uint32, int16 uint16 and float16 bfloat16. A value that does not fit is an error.
    The layout is row-major unless the dtype is a block float. `spec` stands for dtype, layout, memory config and tile.
    """
    _refuse_if_given("from_torch", mesh_mapper=mesh_mapper)
    if spec is not None:
        if any(given is not None for given in (dtype, layout, memory_config, tile)):
            raise RuntimeError("from_torch: dtype, layout, memory_config and tile must be None when spec is given")
        if spec.shape != tensor.shape:
            raise RuntimeError(f"from_torch: the spec is for {spec.shape}, but the tensor is {tuple(tensor.shape)}")
        dtype, layout, memory_config = spec.dtype, spec.layout, spec.memory_config
    return _native._import_array("from_torch", tensor, dtype, device, layout, memory_config, pad_value)


def to_torch(
    tensor: Tensor,
    dtype: Any = None,
    *,
    torch_rank: int | None = None,
    mesh_composer: None = None,
    device: MeshDevice | None = None,
    cq_id: int | None = None,
) -> Any:
    """The logical values as a PyTorch tensor: float32 for block floats. `torch_rank` drops leading ones."""
    _refuse_if_given("to_torch", mesh_composer=mesh_composer)
    result = tensor.to_torch()
    if torch_rank is not None and torch_rank < result.dim():
        dropped = result.dim() - torch_rank
        if any(size != 1 for size in result.shape[:dropped]):
            raise RuntimeError(
                f"to_torch: Unable to squeeze to desired rank {torch_rank}: the tensor is {tensor.shape}"
            )
        result = result.reshape(result.shape[dropped:])
    return result if dtype is None else result.to(dtype)


def as_tensor(
    tensor: Any,
    dtype: DataType | None = None,
    *,
    layout: Layout | None = None,
    device: MeshDevice | None = None,
    memory_config: MemoryConfig | None = None,
    cache_file_name: str | os.PathLike[str] | None = None,
    preprocess: Callable[[Any], Any] | None = None,
    mesh_mapper: None = None,
) -> Tensor:
    """`from_torch` of `preprocess(tensor)`. A device needs a memory config. Cache files are not implemented."""
    _refuse_if_given("as_tensor", cache_file_name=cache_file_name, mesh_mapper=mesh_mapper)
    if device is not None and memory_config is None:
        raise RuntimeError("as_tensor: memory_config must be specified when device is specified")
    source = tensor if preprocess is None else preprocess(tensor)
    return _native._import_array("as_tensor", source, dtype, device, layout, memory_config, None)


def is_sharded(tensor: Tensor) -> bool:
    """Whether a tensor lies in shards on a device."""
    return tensor.is_sharded()


def is_tensor_storage_on_device(tensor: Tensor) -> bool:
    """Whether a tensor is on a device, and not on the host."""
    return tensor.storage_type() == StorageType.DEVICE
