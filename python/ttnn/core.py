"""Tensors from and to PyTorch and NumPy. PyTorch is imported only by those who ask for its tensors."""

import enum
import functools
import os
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

# Imported now and not at first use: a fork during that import, on another thread, would leave the child waiting for it.
import numpy  # noqa: F401

from ttnn import _native
from ttnn._native import (
    CppMeshToTensor,
    CppTensorToMesh,
    DataType,
    Layout,
    MemoryConfig,
    MeshDevice,
    StorageType,
    Tensor,
    TensorSpec,
    Tile,
)
from ttnn.distributed import ReplicateTensorToMeshWrapper, default_composer, default_mapper

__all__ = [
    "DumpTensorMode",
    "as_tensor",
    "dump_tensor",
    "from_torch",
    "has_storage_type_of",
    "has_tile_padding",
    "is_sharded",
    "is_tensor_storage_on_device",
    "load_tensor",
    "to_torch",
    "ttnn_dtype_to_torch_dtype",
]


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
    mesh_mapper: CppTensorToMesh | None = None,
    cq_id: int | None = None,
    preserve_nan_values: bool = False,
    col_tilize: bool = False,
) -> Tensor:
    """Copies a PyTorch tensor or NumPy array, with any strides, to the host or to `device`.

    With no `dtype`, int64 becomes uint32, int16 uint16 and float16 bfloat16. A value that does not fit is an error.
    The layout is row-major unless the dtype is a block float. `spec` stands for dtype, layout, memory config and tile.
    With no `mesh_mapper`, every chip gets all of it. NaNs stay with or without `preserve_nan_values`.
    `col_tilize` stores the transpose, so that a block float's exponents are shared down the columns.
    """
    if col_tilize:
        if dtype not in (DataType.BFLOAT8_B, DataType.BFLOAT4_B) or tensor.ndim < 2:
            raise RuntimeError("from_torch: col_tilize=True requires BFP dtype (bfloat8_b or bfloat4_b), and a matrix")
        tensor = tensor.swapaxes(-1, -2)
    mapper = mesh_mapper or default_mapper.get()
    if spec is not None:
        if any(given is not None for given in (dtype, layout, memory_config, tile)):
            raise RuntimeError("from_torch: dtype, layout, memory_config and tile must be None when spec is given")
        if mapper is None and spec.shape != tensor.shape:
            raise RuntimeError(f"from_torch: the spec is for {spec.shape}, but the tensor is {tuple(tensor.shape)}")
        dtype, layout, memory_config, tile = spec.dtype, spec.layout, spec.memory_config, spec.tile
    return _native._import_array("from_torch", tensor, dtype, device, layout, memory_config, pad_value, mapper, tile)


def to_torch(
    tensor: Tensor,
    dtype: Any = None,
    *,
    torch_rank: int | None = None,
    mesh_composer: CppMeshToTensor | None = None,
    device: MeshDevice | None = None,
    cq_id: int | None = None,
) -> Any:
    """The logical values as a PyTorch tensor: float32 for block floats. `torch_rank` drops leading ones."""
    result = tensor.to_torch(mesh_composer or default_composer.get())
    if torch_rank is not None and torch_rank < result.dim():
        dropped = result.dim() - torch_rank
        if any(size != 1 for size in result.shape[:dropped]):
            raise RuntimeError(
                f"to_torch: Unable to squeeze to desired rank {torch_rank}: the tensor is {tensor.shape}"
            )
        result = result.reshape(result.shape[dropped:])
    return result if dtype is None else result.to(dtype)


class DumpTensorMode(enum.Enum):
    """Which host of several writes a file. With one host, both are the same."""

    DISTRIBUTED_GATHER = 0
    LOCAL = 1


def _tensorbin_path(file_name: str | os.PathLike[str]) -> Path:
    if not os.fspath(file_name).endswith(".tensorbin"):
        raise RuntimeError(f"File {file_name} must have .tensorbin extension")
    return Path(file_name)


def dump_tensor(
    file_name: str | os.PathLike[str], tensor: Tensor, *, mode: DumpTensorMode = DumpTensorMode.DISTRIBUTED_GATHER
) -> None:
    """Writes upstream's `.tensorbin` format. The file is replaced whole or not at all."""
    _native._dump_tensor(_tensorbin_path(file_name), tensor)


def load_tensor(file_name: str | os.PathLike[str], *, device: MeshDevice | None = None) -> Tensor:
    """Reads a `.tensorbin` file to the host, or to a device in the memory config that it was saved with."""
    return _native._load_tensor(_tensorbin_path(file_name), device)


def as_tensor(
    tensor: Any,
    dtype: DataType | None = None,
    *,
    layout: Layout | None = Layout.ROW_MAJOR,
    device: MeshDevice | None = None,
    memory_config: MemoryConfig | None = None,
    cache_file_name: str | os.PathLike[str] | None = None,
    preprocess: Callable[[Any], Any] | None = None,
    mesh_mapper: CppTensorToMesh | None = None,
    cache_dump_mode: DumpTensorMode = DumpTensorMode.DISTRIBUTED_GATHER,
) -> Tensor:
    """`from_torch` of `preprocess(tensor)`. A device needs a memory config.

    With a `cache_file_name`, the values are read from `NAME_dtype_DTYPE_layout_LAYOUT.tensorbin`. That file is written
    if it is missing or unreadable, or holds another shape or dtype, or parts for other chips. None or an empty tensor
    stands for whatever it holds.
    """
    if device is not None and memory_config is None:
        raise RuntimeError("as_tensor: memory_config must be specified when device is specified")

    # A file of one replica serves any mesh.
    is_replicated = isinstance(mesh_mapper, ReplicateTensorToMeshWrapper) and device is not None
    mapper = None if is_replicated else mesh_mapper or default_mapper.get()

    @functools.cache
    def source() -> Any:
        return tensor if preprocess is None else preprocess(tensor)

    def is_stale(cached: Tensor) -> bool:
        if 0 in getattr(tensor, "shape", [0]):
            return False
        element = str(source().dtype).removeprefix("torch.")
        return not _native._is_like_import(cached, source().shape, element, dtype, mapper)

    def convert(to: MeshDevice | None) -> Tensor:
        needs_tiles = dtype in (DataType.BFLOAT8_B, DataType.BFLOAT4_B)
        return _native._import_array(
            "as_tensor", source(), dtype, to, None if needs_tiles else layout, memory_config, None, mapper
        )

    if cache_file_name is None:
        return convert(device)
    path = Path(f"{os.fspath(cache_file_name)}_dtype_{dtype and dtype.name}_layout_{layout and layout.name}.tensorbin")
    on_host = None
    if path.is_file():
        try:
            on_host = load_tensor(path)
        except RuntimeError as error:
            warnings.warn(f"as_tensor: {str(error).splitlines()[-1]}; writing it again", RuntimeWarning, stacklevel=2)
    if on_host is None or is_stale(on_host):
        on_host = convert(None)
        path.parent.mkdir(parents=True, exist_ok=True)
        dump_tensor(path, on_host)
    return on_host if device is None else on_host.to(device, memory_config)


def dump_tensor_flatbuffer(
    file_name: str, tensor: Tensor, mode: DumpTensorMode = DumpTensorMode.DISTRIBUTED_GATHER
) -> None:
    """What upstream's `dump_tensor` calls. It takes any file name."""
    _native._dump_tensor(Path(file_name), tensor)


def load_tensor_flatbuffer(file_name: str, device: MeshDevice | None = None) -> Tensor:
    """What upstream's `load_tensor` calls. It takes any file name."""
    return _native._load_tensor(Path(file_name), device)


def divup(a: int, b: int) -> int:
    """a / b, rounded up."""
    return -(-a // b)


def roundup(a: int, b: int) -> int:
    """The least multiple of b that is not below a."""
    return divup(a, b) * b


def ttnn_dtype_to_torch_dtype(dtype: DataType) -> Any:
    """The dtype that `to_torch` gives."""
    import torch

    return getattr(torch, "float32" if dtype.name.endswith("_B") else dtype.name.lower())


def has_storage_type_of(tensor: Tensor, storage_type: StorageType) -> bool:
    """Whether a tensor is on the host, or on a device, as is asked."""
    return tensor.storage_type() == storage_type


def has_tile_padding(tensor: Tensor, *, dim: int | None = None) -> bool:
    """Whether one dimension, or else either of the last two, is padded."""
    logical, padded = [1, 1, *tensor.shape], [1, 1, *tensor.padded_shape]
    axes = (-2, -1) if dim is None else (dim - len(tensor.shape) if dim >= 0 else dim,)
    return any(logical[axis] != padded[axis] for axis in axes)


def is_sharded(tensor: Tensor) -> bool:
    """Whether a tensor lies in shards on a device."""
    return tensor.is_sharded()


def is_tensor_storage_on_device(tensor: Tensor) -> bool:
    """Whether a tensor is on a device, and not on the host."""
    return tensor.storage_type() == StorageType.DEVICE
