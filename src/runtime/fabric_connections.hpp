#pragma once

#include "tilework/card/links.hpp"
#include "tilework/tensix/host/program_descriptor.hpp"

// The host's side of kernels' connections to the fabric.

#pragma GCC visibility push(default)

namespace tilework {

/// Between two neighbouring chips. With no board, the mesh may be a part of a Galaxy.
uint32_t links_between_chips();

/// The way out of a chip towards another.
struct FabricExit {
    uint32_t channel;
    Heading heading;
};

/// Throws where a card would: with no fabric, no such link, or on a 1D fabric a destination that is no neighbour.
FabricExit fabric_exit(const tt::tt_fabric::FabricNodeId& from, const tt::tt_fabric::FabricNodeId& to, uint32_t link);

}  // namespace tilework

namespace tt::tt_fabric {

enum class FabricApiType : uint8_t { Linear, Mesh };

inline FabricNodeId get_fabric_node_id_from_physical_chip_id(int chip) {
    return {MeshId(0), static_cast<uint32_t>(chip)};
}

std::vector<uint32_t> get_forwarding_link_indices(const FabricNodeId& from, const FabricNodeId& to);

/// Appends what `WorkerToFabricEdmSender::build_from_args` reads, and takes two of the core's semaphores.
template <class AnyProgram = tt_metal::Program>
void append_fabric_connection_rt_args(const FabricNodeId& from, const FabricNodeId& to, uint32_t link,
                                      AnyProgram& program, const tilework::CoreCoord& core, std::vector<uint32_t>& args,
                                      tt::CoreType core_type = tt::CoreType::WORKER);

/// The same for `RoutingPlaneConnectionManager`. `links` has none, one for all, or one for each destination.
template <class AnyProgram>
void append_routing_plane_connection_manager_rt_args(const FabricNodeId& from, const std::vector<FabricNodeId>& to,
                                                     const std::vector<uint32_t>& links, AnyProgram& program,
                                                     tt_metal::KernelHandle kernel, const tilework::CoreCoord& core,
                                                     std::vector<uint32_t>& args,
                                                     FabricApiType api = FabricApiType::Linear,
                                                     tt::CoreType core_type = tt::CoreType::WORKER);

}  // namespace tt::tt_fabric

#pragma GCC visibility pop
