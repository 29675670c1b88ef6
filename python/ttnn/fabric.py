"""How a card's chips are linked. It decides which collectives run, and changes no result."""

import dataclasses
import enum

from ttnn import _native
from ttnn._native import FabricConfig

__all__ = [
    "FabricManagerMode",
    "FabricReliabilityMode",
    "FabricRouterConfig",
    "FabricTensixConfig",
    "FabricUDMMode",
    "set_fabric_config",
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
