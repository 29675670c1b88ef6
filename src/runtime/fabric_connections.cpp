#include "tilework/runtime/fabric_connections.hpp"

#include <numeric>

#include "tilework/base/settings.hpp"
#include "tilework/device/mesh_state.hpp"
#include "tilework/runtime/open_meshes.hpp"
#include "tilework/tensix/fabric_abi.h"
#include "tilework/tensix/host/program_state.hpp"

namespace tilework {
namespace {

using tt::tt_fabric::FabricNodeId;
using tt::tt_metal::ProgramDescriptor;

uint32_t take_semaphore(Program& program, const CoreCoord& core, CoreType type) {
    return CreateSemaphore(program, core, 0, type);
}

uint32_t take_semaphore(ProgramDescriptor& program, const CoreCoord& core, CoreType type) {
    const std::optional<uint32_t> id = program.find_available_semaphore_id(core, type);
    if (!id) {
        CARD_REFUSES("No available semaphore ID found on core {} for a connection to the fabric", core);
    }
    program.semaphores.push_back({*id, type, CoreRangeSet(CoreRange(core)), 0});
    return *id;
}

void define_in(Program& program, KernelHandle kernel, const std::string& name) {
    program.state().spec.kernels.at(kernel).source.defines.emplace(name, "1");
    program.state().spec.images.clear();
}

void define_in(ProgramDescriptor& program, KernelHandle kernel, const std::string& name) {
    program.kernels.at(kernel).defines.emplace_back(name, "1");
}

}  // namespace

uint32_t links_between_chips() {
    const auto board =
        std::ranges::find(known_boards(), Settings::from_environment().board.value_or("galaxy"), &Board::name);
    return board->links;
}

FabricExit fabric_exit(const FabricNodeId& from, const FabricNodeId& to, uint32_t link) {
    TILEWORK_REQUIRES(*from.mesh_id == 0 && *to.mesh_id == 0, "the fabric has only mesh 0 here, not {}",
                      std::max(*from.mesh_id, *to.mesh_id));
    CARD_REQUIRES(from != to, "Expected different src and dst chip ids but got same: {}", from.chip_id);
    CARD_REQUIRES(link < links_between_chips(),
                  "Requested link index {} is out of bounds. {} ethernet channels available between two chips", link,
                  links_between_chips());
    for (const auto& mesh : open_meshes()) {
        const std::optional<uint32_t> first = mesh->place_of_chip(from.chip_id);
        const std::optional<uint32_t> last = mesh->place_of_chip(to.chip_id);
        if (!first || !last || mesh->whole_mesh() != mesh) {
            continue;
        }
        const auto [source, target] = std::pair(*first, *last);
        const tt::tt_fabric::FabricConfig config = mesh->state().options().fabric;
        CARD_REQUIRES(config != tt::tt_fabric::FabricConfig::DISABLED,
                      "Trying to get un-initialized fabric context: call set_fabric_config before opening the mesh");
        const Links links(mesh->shape(), config);
        CARD_REQUIRES(links.is_2d() || links.distance(source, target) == 1,
                      "Could not find any forwarding direction from src {} to dst {}: on a 1D fabric a connection is "
                      "to a neighbour, and a packet's hops take it further",
                      from.chip_id, to.chip_id);
        const Heading heading = links.first_hop(source, target);
        const auto neighbour = static_cast<uint32_t>(mesh->id_of_chip(links.next(source, heading).value_or(target)));
        return {neighbour << TW_LINK_BITS | link, heading};
    }
    TT_THROW("no open mesh has both chips {} and {} of the fabric", from.chip_id, to.chip_id);
}

}  // namespace tilework

namespace tt::tt_fabric {

using tt_metal::CoreCoord;
using tt_metal::KernelHandle;
using tt_metal::Program;
using tt_metal::ProgramDescriptor;

std::vector<uint32_t> get_forwarding_link_indices(const FabricNodeId& from, const FabricNodeId& to) {
    std::vector<uint32_t> links(from != to ? tilework::links_between_chips() : 0);
    std::iota(links.begin(), links.end(), 0);
    return links;
}

// GCC takes a template's visibility from its definition.
#pragma GCC visibility push(default)

template <class AnyProgram>
void append_fabric_connection_rt_args(const FabricNodeId& from, const FabricNodeId& to, uint32_t link,
                                      AnyProgram& program, const CoreCoord& core, std::vector<uint32_t>& args,
                                      CoreType core_type) {
    args.insert(args.end(),
                {tilework::fabric_exit(from, to, link).channel, tilework::take_semaphore(program, core, core_type),
                 tilework::take_semaphore(program, core, core_type)});
}

template <class AnyProgram>
void append_routing_plane_connection_manager_rt_args(const FabricNodeId& from, const std::vector<FabricNodeId>& to,
                                                     const std::vector<uint32_t>& links, AnyProgram& program,
                                                     KernelHandle kernel, const CoreCoord& core,
                                                     std::vector<uint32_t>& args, FabricApiType api,
                                                     CoreType core_type) {
    CARD_REQUIRES(links.size() <= 1 || links.size() == to.size(),
                  "connection_link_indices has {} links, but must have none, one, or one for each of {} destinations",
                  links.size(), to.size());
    for (size_t i = 0; i < to.size(); ++i) {
        const uint32_t link = links.empty() ? 0 : links[i % links.size()];
        args.push_back(static_cast<uint32_t>(tilework::fabric_exit(from, to[i], link).heading));
        append_fabric_connection_rt_args(from, to[i], link, program, core, args, core_type);
    }
    tilework::define_in(program, kernel, api == FabricApiType::Linear ? "API_TYPE_Linear" : "API_TYPE_Mesh");
    if (is_2d_fabric(GetFabricConfig())) {
        args.insert(args.end(), {from.chip_id, *from.mesh_id});
        for (const FabricNodeId& node : to) {
            args.insert(args.end(), {node.chip_id, *node.mesh_id});
        }
    }
}

#define TILEWORK_FOR(AnyProgram)                                                                              \
    template void append_fabric_connection_rt_args(const FabricNodeId&, const FabricNodeId&, uint32_t,        \
                                                   std::add_lvalue_reference_t<AnyProgram>, const CoreCoord&, \
                                                   std::vector<uint32_t>&, CoreType);                         \
    template void append_routing_plane_connection_manager_rt_args(                                            \
        const FabricNodeId&, const std::vector<FabricNodeId>&, const std::vector<uint32_t>&,                  \
        std::add_lvalue_reference_t<AnyProgram>, KernelHandle, const CoreCoord&, std::vector<uint32_t>&,      \
        FabricApiType, CoreType);
TILEWORK_FOR(Program)
TILEWORK_FOR(ProgramDescriptor)
#undef TILEWORK_FOR

#pragma GCC visibility pop

}  // namespace tt::tt_fabric
