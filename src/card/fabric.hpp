#pragma once

#include <cstddef>
#include <cstdint>

#include "tilework/base/api.hpp"
#include "tilework/base/strong_type.hpp"

// How a card's chips are linked. It decides what collectives refuse, and where kernels' packets go.

#pragma GCC visibility push(default)

namespace tt::tt_fabric {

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

/// Numbered as kernels have it, since hosts pass it to them.
enum class Topology : uint8_t { NeighborExchange, Linear, Ring, Mesh, Torus };

using MeshId = ttsl::StrongType<uint32_t, struct MeshIdTag>;

/// A chip's number in the fabric is its id.
struct FabricNodeId {
    MeshId mesh_id;
    uint32_t chip_id;

    auto operator<=>(const FabricNodeId&) const = default;
};

/// For the meshes that are opened afterwards.
void SetFabricConfig(FabricConfig config);
FabricConfig GetFabricConfig();

size_t get_tt_fabric_max_payload_size_bytes();
size_t get_tt_fabric_packet_header_size_bytes();
inline size_t get_tt_fabric_channel_buffer_size_bytes() {
    return get_tt_fabric_max_payload_size_bytes() + get_tt_fabric_packet_header_size_bytes();
}

constexpr bool is_2d_fabric(FabricConfig config) {
    return config >= FabricConfig::FABRIC_2D && config <= FabricConfig::FABRIC_2D_TORUS_XY;
}

}  // namespace tt::tt_fabric

namespace tilework {

inline constexpr uint32_t kPacketPayload = 4352;

/// Lasts until the next `SetFabricConfig`.
void set_packet_payload(uint32_t bytes);

}  // namespace tilework

#pragma GCC visibility pop
