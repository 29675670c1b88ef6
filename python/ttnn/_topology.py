"""How a tensor lies on a mesh."""

from collections.abc import Sequence

from ttnn import _native
from ttnn._native import MeshCoordinate, MeshCoordinateRange, MeshShape, PlacementReplicate, PlacementShard, Tensor

Placement = PlacementReplicate | PlacementShard


class TensorTopology:
    """The arrangement of a tensor's parts, what is cut along each of its axes, and the chip of each part."""

    def __init__(
        self, distribution_shape: MeshShape, placements: Sequence[Placement], mesh_coords: Sequence[MeshCoordinate]
    ) -> None:
        self._shape, self._placements, self._coords = distribution_shape, list(placements), list(mesh_coords)

    def distribution_shape(self) -> MeshShape:
        return self._shape

    def placements(self) -> list[Placement]:
        return list(self._placements)

    def mesh_coords(self) -> list[MeshCoordinate]:
        return list(self._coords)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TensorTopology) and repr(self) == repr(other)

    def __repr__(self) -> str:
        spread = f"distribution_shape={self._shape}, placements={self._placements}"
        return f"TensorTopology({spread}, mesh_coords={self._coords})"


def tensor_topology(self: Tensor) -> TensorTopology:
    """What its mapper made, or what ops handed on from their operands."""
    mesh, first, count, distribution, dims = _native._topology(self)
    placements = [PlacementReplicate() if dim is None else PlacementShard(dim) for dim in dims]
    return TensorTopology(distribution, placements, list(MeshCoordinateRange(mesh))[first : first + count])


def update_tensor_topology(self: Tensor, topology: TensorTopology) -> None:
    """Says how the parts are to be understood. No value moves."""
    current = tensor_topology(self)
    if (
        topology.mesh_coords() != current.mesh_coords()
        or len(topology.placements()) != topology.distribution_shape().dims()
    ):
        raise RuntimeError(f"update_tensor_topology: {topology} does not describe the chips of {current}")
    dims = [one.dim % len(self.shape) if isinstance(one, PlacementShard) else None for one in topology.placements()]
    _native._set_topology(self, _native._topology(self)[0], topology.distribution_shape(), dims)


def device_coords(self: Tensor) -> list[MeshCoordinate]:
    """The chips that hold a part."""
    return tensor_topology(self).mesh_coords()


for _method in (tensor_topology, update_tensor_topology, device_coords):
    setattr(Tensor, _method.__name__, _method)
