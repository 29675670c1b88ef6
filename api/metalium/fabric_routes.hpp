#pragma once

// What collectives' factories ask about the fabric.

#include "tilework/runtime/fabric_connections.hpp"

#include "tilework/runtime/open_meshes.hpp"

namespace tt::tt_fabric {

enum eth_chan_directions : uint8_t { EAST, WEST, NORTH, SOUTH, Z, COUNT };
enum class RoutingDirection { N, E, S, W, Z, C, NONE };  // NOLINT(performance-enum-size): programs declare it ahead

inline constexpr uint32_t CLIENT_INTERFACE_SIZE = 3280;  // NOLINT(readability-identifier-naming)

struct WorkerXY {
    constexpr WorkerXY(uint16_t column = 0, uint16_t row = 0) : x(column), y(row) {}
    constexpr uint32_t to_uint32() const { return uint32_t{y} << 16 | x; }
    static constexpr WorkerXY from_uint32(uint32_t word) {
        return {static_cast<uint16_t>(word), static_cast<uint16_t>(word >> 16)};
    }
    constexpr bool operator==(const WorkerXY&) const = default;

    uint16_t x;
    uint16_t y;
};

constexpr bool is_2D_topology(Topology topology) { return topology == Topology::Mesh || topology == Topology::Torus; }
constexpr bool is_ring_or_torus(Topology topology) { return topology == Topology::Ring || topology == Topology::Torus; }
/// Two chips are neighbours already.
constexpr bool is_genuine_torus_dim(uint32_t chips) { return chips > 2; }
constexpr bool is_2d_fabric_config(FabricConfig config) { return is_2d_fabric(config); }
constexpr bool is_1d_fabric_config(FabricConfig config) {
    return config >= FabricConfig::FABRIC_1D_NEIGHBOR_EXCHANGE && config <= FabricConfig::FABRIC_1D_RING;
}

inline Topology get_fabric_topology() {
    const FabricConfig config = GetFabricConfig();
    CARD_REQUIRES(config != FabricConfig::DISABLED,
                  "Trying to get un-initialized fabric context: call set_fabric_config before opening the mesh");
    switch (config) {
        case FabricConfig::FABRIC_1D_NEIGHBOR_EXCHANGE: return Topology::NeighborExchange;
        case FabricConfig::FABRIC_1D: return Topology::Linear;
        case FabricConfig::FABRIC_1D_RING: return Topology::Ring;
        case FabricConfig::FABRIC_2D: return Topology::Mesh;
        default: return Topology::Torus;
    }
}

}  // namespace tt::tt_fabric

namespace tilework {

/// The links of the open mesh that has two chips, and their places in it.
struct TwoChips {
    Links links;
    uint32_t from;
    uint32_t to;
};

inline std::optional<TwoChips> find_chips(const tt_fabric::FabricNodeId& from, const tt_fabric::FabricNodeId& to) {
    for (const auto& mesh : open_meshes()) {
        const auto first = mesh->place_of_chip(from.chip_id);
        const auto last = mesh->place_of_chip(to.chip_id);
        if (first && last && first != last && mesh->whole_mesh() == mesh) {
            return TwoChips{{mesh->shape(), tt_fabric::GetFabricConfig()}, *first, *last};
        }
    }
    return std::nullopt;
}

}  // namespace tilework

namespace tt::tt_fabric {

inline std::optional<eth_chan_directions> get_eth_forwarding_direction(const FabricNodeId& from,
                                                                       const FabricNodeId& to) {
    const auto chips = tilework::find_chips(from, to);
    return chips ? std::optional(static_cast<eth_chan_directions>(chips->links.first_hop(chips->from, chips->to)))
                 : std::nullopt;
}

inline std::optional<RoutingDirection> pipeline_get_forwarding_direction(const FabricNodeId& from,
                                                                         const FabricNodeId& to) {
    using enum RoutingDirection;
    const auto direction = get_eth_forwarding_direction(from, to);
    return direction ? std::optional(std::array{E, W, N, S}.at(*direction)) : std::nullopt;
}

/// By mesh, of which there is one.
inline std::map<uint32_t, std::vector<uint32_t>> pipeline_get_chip_neighbors(const FabricNodeId& from,
                                                                             RoutingDirection direction) {
    std::map<uint32_t, std::vector<uint32_t>> neighbours;
    for (const auto& mesh : tilework::open_meshes()) {
        for (const FabricNodeId& to :
             mesh->is_parent_mesh() ? mesh->get_view().get_fabric_node_ids() : std::vector<FabricNodeId>()) {
            const auto chips = tilework::find_chips(from, to);
            if (chips && chips->links.distance(chips->from, chips->to) == 1 &&
                pipeline_get_forwarding_direction(from, to) == direction) {
                neighbours[*to.mesh_id].push_back(to.chip_id);
            }
        }
    }
    return neighbours;
}

inline std::vector<eth_chan_directions> get_neighbor_eth_directions(const tt_metal::distributed::MeshDevice& /*mesh*/,
                                                                    const FabricNodeId& from, const FabricNodeId& to) {
    const auto chips = tilework::find_chips(from, to);
    const auto heading = chips ? chips->links.heading_to_neighbour(chips->from, chips->to) : std::nullopt;
    return heading ? std::vector{static_cast<eth_chan_directions>(*heading)} : std::vector<eth_chan_directions>();
}

inline bool are_intra_mesh_neighbors(const tt_metal::distributed::MeshDevice& mesh, const FabricNodeId& from,
                                     const FabricNodeId& to) {
    return !get_neighbor_eth_directions(mesh, from, to).empty();
}

/// Upstream's come from a mesh graph descriptor. Here the board's chips take the shape of the mesh that is open, if
/// any.
inline std::unordered_map<MeshId, tt_metal::distributed::MeshShape> get_physical_mesh_shapes() {
    for (const auto& mesh : tilework::open_meshes()) {
        return {{MeshId{0}, mesh->whole_mesh()->shape()}};
    }
    return {};
}

namespace experimental {
inline size_t get_number_of_available_routing_planes(const tt_metal::distributed::MeshDevice& /*mesh*/, size_t /*axis*/,
                                                     size_t /*line*/) {
    return tilework::links_between_chips();
}
}  // namespace experimental

}  // namespace tt::tt_fabric

template <>
struct std::hash<tt::tt_fabric::FabricNodeId> {
    size_t operator()(const tt::tt_fabric::FabricNodeId& node) const {
        return size_t{*node.mesh_id} << 32 | node.chip_id;
    }
};
