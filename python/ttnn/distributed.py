"""Meshes of chips: spreading tensors over them, and showing them."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from typing import Any

from ttnn import _native
from ttnn._native import (
    CppMeshToTensor,
    CppTensorToMesh,
    MeshComposerConfig,
    MeshCoordinate,
    MeshDevice,
    MeshMapperConfig,
    MeshShape,
    close_mesh_device,
)
from ttnn.device import get_device_ids as get_device_ids
from ttnn.device import get_num_devices as get_num_devices
from ttnn.device import get_num_pcie_devices as get_num_pcie_devices
from ttnn.device import get_pcie_device_ids as get_pcie_device_ids
from ttnn.device import open_mesh_device

__all__ = [
    "ConcatMesh2dToTensor",
    "ConcatMeshToTensor",
    "MeshToTensor",
    "ReplicateTensorToMesh",
    "ReplicateTensorToMeshWrapper",
    "ShardTensor2dMesh",
    "ShardTensorToMesh",
    "TensorToMesh",
    "create_mesh_device",
    "distribute",
    "visualize_mesh_device",
    "visualize_system_mesh",
]

TensorToMesh = CppTensorToMesh
MeshToTensor = CppMeshToTensor

default_mapper: ContextVar[CppTensorToMesh | None] = ContextVar("default_mapper", default=None)
default_composer: ContextVar[CppMeshToTensor | None] = ContextVar("default_composer", default=None)


class ReplicateTensorToMeshWrapper(CppTensorToMesh):
    """A mapper for which `as_tensor` caches one replica."""

    def unwrap(self) -> CppTensorToMesh:
        return CppTensorToMesh(self)


def ReplicateTensorToMesh(mesh_device: MeshDevice) -> ReplicateTensorToMeshWrapper:
    """A mapper that gives every chip all of a tensor."""
    return ReplicateTensorToMeshWrapper(_native.replicate_tensor_to_mesh_mapper(mesh_device))


def ShardTensorToMesh(mesh_device: MeshDevice, dim: int) -> CppTensorToMesh:
    """A mapper that cuts one dimension among the chips, in row-major order."""
    return _native.shard_tensor_to_mesh_mapper(mesh_device, dim)


def ShardTensor2dMesh(
    mesh_device: MeshDevice, mesh_shape: Sequence[int], dims: Sequence[int | None]
) -> CppTensorToMesh:
    """A mapper that cuts `dims[i]` along axis i of the mesh, and replicates where that is None."""
    row_dim, col_dim = dims
    return _native.create_mesh_mapper(mesh_device, MeshMapperConfig(row_dim, col_dim, MeshShape(*mesh_shape)))


def ConcatMeshToTensor(mesh_device: MeshDevice, dim: int) -> CppMeshToTensor:
    """A composer that joins the chips' parts along one dimension, in row-major order."""
    return _native.concat_mesh_to_tensor_composer(mesh_device, dim)


def ConcatMesh2dToTensor(mesh_device: MeshDevice, mesh_shape: Sequence[int], dims: Sequence[int]) -> CppMeshToTensor:
    """A composer that joins axis i of the mesh along `dims[i]`."""
    return _native.create_mesh_composer(mesh_device, MeshComposerConfig(list(dims), MeshShape(*mesh_shape)))


@contextlib.contextmanager
def distribute(default: CppTensorToMesh | CppMeshToTensor) -> Iterator[None]:
    """Within the block, `from_torch` uses this mapper, or `to_torch` this composer, unless it is given another."""
    if not isinstance(default, CppTensorToMesh | CppMeshToTensor):
        raise ValueError(f"distribute: needs a mesh mapper or a mesh composer, but got a {type(default).__name__}")
    variable: ContextVar[Any] = default_mapper if isinstance(default, CppTensorToMesh) else default_composer
    token = variable.set(default)
    try:
        yield
    finally:
        variable.reset(token)


@contextlib.contextmanager
def create_mesh_device(*args: Any, **kwargs: Any) -> Iterator[MeshDevice]:
    """`open_mesh_device`, closed on leaving the block."""
    mesh = open_mesh_device(*args, **kwargs)
    try:
        yield mesh
    finally:
        close_mesh_device(mesh)


class SystemMeshDescriptor:
    """All the chips of the board, which are all on this host."""

    def __init__(self) -> None:
        _, self._shape = _native._board()

    def shape(self) -> MeshShape:
        return self._shape

    def local_shape(self) -> MeshShape:
        return self._shape

    def all_local(self) -> bool:
        return True

    def is_local(self, coord: MeshCoordinate) -> bool:
        return self.get_device_id(coord) >= 0

    def get_device_id(self, coord: MeshCoordinate) -> int:
        (row, col), (rows, cols) = coord, self._shape
        if row >= rows or col >= cols:
            raise RuntimeError(f"{coord} is outside the board, a {self._shape}; TILEWORK_BOARD chooses another")
        return int(row * cols + col)


def _print_grid(title: str, shape: MeshShape, id_at: Callable[[MeshCoordinate], int]) -> None:
    rows, cols = [1, *shape][-2:]
    width = 13
    rule = "+" + ("-" * width + "+") * cols
    print(f"{title}(rows={rows}, cols={cols}):\n{rule}")
    for row in range(rows):
        ids = [f"Dev. ID: {id_at(MeshCoordinate(row, col))}" for col in range(cols)]
        for cells in (ids, [f"({row}, {col})" for col in range(cols)]):
            print("|" + "".join(f"{cell:^{width}}|" for cell in cells))
        print(rule)


def visualize_mesh_device(mesh_device: MeshDevice) -> None:
    """Prints each chip's id and coordinates as a table."""
    _print_grid("MeshDevice", mesh_device.shape, mesh_device.get_device_id)


def visualize_system_mesh() -> None:
    """Prints the board's chips as a table."""
    system = SystemMeshDescriptor()
    _print_grid("SystemMesh", system.shape(), system.get_device_id)
