#include "tilework/ops/ccl/route.hpp"

#include "tilework/ops/ccl/lines.hpp"
#include "tilework/runtime/fabric_connections.hpp"

namespace tilework {
namespace {

using tt::tt_fabric::FabricConfig;

void check_fabric(const Planner& card, const Route& route, const FabricUse& use, const Lines& lines) {
    const FabricConfig fabric = card.options().fabric;
    CARD_REQUIRES(fabric != FabricConfig::DISABLED || card.mesh().mesh_size() == 1,
                  "Trying to get un-initialized fabric context: call set_fabric_config before opening the mesh");
    CARD_REQUIRES(lines.length() > 1, "the collective will only work for num_devices > 1, got 1, in a {}{}",
                  card.mesh(), route.cluster_axis ? fmt::format(" along axis {}", *route.cluster_axis) : "");
    const bool turns_a_corner = !route.cluster_axis && lines.length() > card.mesh()[-1] && card.mesh()[-1] > 1;
    CARD_REQUIRES(!turns_a_corner || use.goes_axis_by_axis || fabric >= FabricConfig::FABRIC_2D,
                  "1D fabric on a 2D mesh_device requires cluster_axis to be set; this is a {}. FABRIC_2D needs none",
                  card.mesh());
    const uint32_t links = use.chooses_its_links ? 1 : route.num_links.value_or(1);
    CARD_REQUIRES(links != 0, "num_links must be at least 1");
    CARD_REQUIRES(links <= links_between_chips(),
                  "Requested link index {0} is out of bounds. {0} ethernet channels available between two chips, but "
                  "num_links is {1}",
                  links_between_chips(), links);
    CARD_REQUIRES(route.form != Route::Form::Async || route.semaphores >= use.semaphores,
                  "needs {} global semaphores, but was given {}", use.semaphores, route.semaphores);
}

constexpr uint64_t kPagesInFlight = 16;

}  // namespace

CardProgram& plan_on_fabric(Planner& card, const Tensor& input, const Route& route, const FabricUse& use) {
    if (route.form != Route::Form::Of2024) {
        check_fabric(card, route, use, Lines(input, route.cluster_axis));
    }
    const uint64_t chips =
        route.form != Route::Form::Of2024 ? Lines(input, route.cluster_axis).length() : input.shard_count();
    const uint64_t others = std::max<uint64_t>(chips, 2) - 1;
    const uint64_t links = std::max(route.num_links.value_or(use.chooses_its_links ? links_between_chips() : 1), 1U);
    const uint64_t ways = card.options().fabric == FabricConfig::FABRIC_1D_RING && chips > 2 ? 2 : 1;
    // The last link of a line carries all that is for the last chip.
    const uint64_t crossing = use.reaches_all ? others * use.sent_bytes : others * use.sent_bytes / (others + 1);
    return card.program(use.program, card.cores_for(uint64_t{2} * route.num_links.value_or(1), route.cores))
        .buffer(use.buffer_bytes)
        .does({.streams = {Stream::reading(input, kPagesInFlight)},
               .fabric_bytes = crossing / (links * ways),
               .fabric_hops = static_cast<uint32_t>(div_up(others, ways))});
}

uint64_t packet_bytes(const Tensor& tensor) {
    const uint64_t page = std::max<uint64_t>(tensor.tensor_spec().compute_page_size_bytes(), 1);
    const uint64_t pages = std::max<uint64_t>(kPacketPayload / page, 1);
    return page * pages;
}

}  // namespace tilework
