"""How a card's chips are linked. It decides which collectives run, and where kernels' packets go."""

import dataclasses
import enum
from collections.abc import Sequence

from ttnn import _native
from ttnn._native import CoreCoord, CoreRange, CoreRangeSet, CoreType, FabricConfig, FabricNodeId
from ttnn.program_descriptor import ProgramDescriptor, SemaphoreDescriptor

__all__ = [
    "FabricManagerMode",
    "FabricReliabilityMode",
    "FabricRouterConfig",
    "FabricTensixConfig",
    "FabricUDMMode",
    "set_fabric_config",
    "setup_fabric_connection",
    "setup_routing_plane_connection",
]


class FabricReliabilityMode(enum.Enum):
    """What a card does about links that are down."""

    STRICT_INIT = 0
    RELAXED_INIT = 1
    DYNAMIC_RECONFIG = 2


class FabricTensixConfig(enum.Enum):
    """Whether a card gives cores to the fabric. The grid here stays whole."""

    DISABLED = 0
    MUX = 1


class FabricUDMMode(enum.Enum):
    """Whether a card's fabric uses unified data movement."""

    DISABLED = 0
    ENABLED = 1


class FabricManagerMode(enum.Enum):
    """Whether a process starts and stops a card's fabric itself."""

    INIT_FABRIC = 1
    TERMINATE_FABRIC = 2
    DEFAULT = 3
    ENABLED = 4


@dataclasses.dataclass
class FabricRouterConfig:
    """The size of a card's packets."""

    max_packet_payload_size_bytes: int | None = dataclasses.field(default=None, init=False)


def set_fabric_config(
    config: FabricConfig,
    reliability_mode: FabricReliabilityMode = FabricReliabilityMode.STRICT_INIT,
    num_planes: int | None = None,
    fabric_tensix_config: FabricTensixConfig = FabricTensixConfig.DISABLED,
    fabric_udm_mode: FabricUDMMode = FabricUDMMode.DISABLED,
    fabric_manager_mode: FabricManagerMode = FabricManagerMode.DEFAULT,
    router_config: FabricRouterConfig | None = None,
) -> None:
    """Applies to the meshes that are opened afterwards. A collective on a mesh with no fabric is refused."""
    _native._set_fabric_config(config)
    if router_config is not None and router_config.max_packet_payload_size_bytes is not None:
        _native._set_packet_payload(router_config.max_packet_payload_size_bytes)


def _semaphores_of(program: ProgramDescriptor) -> list[tuple[int | None, CoreRangeSet]]:
    return [(semaphore.id, semaphore.core_ranges) for semaphore in program.semaphores]


def _add_semaphores(program: ProgramDescriptor, ids: list[int], core: CoreCoord) -> None:
    cores = CoreRangeSet([CoreRange(core, core)])
    program.semaphores = [*program.semaphores, *(SemaphoreDescriptor(id=one, core_ranges=cores) for one in ids)]


def setup_fabric_connection(
    src_fabric_node_id: FabricNodeId,
    dst_fabric_node_id: FabricNodeId,
    link_idx: int,
    program_descriptor: ProgramDescriptor,
    worker_core: CoreCoord,
    core_type: CoreType = CoreType.WORKER,
) -> list[int]:
    """The runtime arguments of a kernel's `WorkerToFabricEdmSender`. The program gains two semaphores on that core."""
    args, taken = _native._connect_to_fabric(
        src_fabric_node_id, dst_fabric_node_id, link_idx, _semaphores_of(program_descriptor), worker_core, core_type
    )
    _add_semaphores(program_descriptor, taken, worker_core)
    return args


def setup_routing_plane_connection(
    src_fabric_node_id: FabricNodeId,
    dst_nodes: Sequence[FabricNodeId],
    connection_link_indices: Sequence[int],
    program_descriptor: ProgramDescriptor,
    kernel_idx: int,
    worker_core: CoreCoord,
) -> list[int]:
    """The same for a `RoutingPlaneConnectionManager`, with a connection towards each destination."""
    kernel = program_descriptor.kernels[kernel_idx]
    args, taken = _native._connect_to_routing_planes(
        src_fabric_node_id, dst_nodes, connection_link_indices, _semaphores_of(program_descriptor), worker_core
    )
    _add_semaphores(program_descriptor, taken, worker_core)
    kernel.defines = [*kernel.defines, ("API_TYPE_Linear", "1")]
    return args
