#pragma once

#include <cstdint>

#include "tilework/base/api.hpp"

// How a card's chips are linked. It decides what collectives refuse, and changes no value.

namespace tt::tt_fabric::TILEWORK_CURRENT {

enum class FabricConfig : uint8_t {
    DISABLED,
    FABRIC_1D_NEIGHBOR_EXCHANGE,
    FABRIC_1D,
    FABRIC_1D_RING,
    FABRIC_2D,
    FABRIC_2D_TORUS_X,
    FABRIC_2D_TORUS_Y,
    FABRIC_2D_TORUS_XY,
    CUSTOM
};

enum class Topology : uint8_t { Linear, Ring, Mesh, Torus };

/// For the meshes that are opened afterwards.
void SetFabricConfig(FabricConfig config);
FabricConfig GetFabricConfig();

}  // namespace tt::tt_fabric::TILEWORK_CURRENT
