#include "tilework/queue/sub_device.hpp"

#include <algorithm>

namespace tt::tt_metal {

SubDevice::SubDevice(tilework::ListOf<CoreRangeSet> cores) {
    CARD_REQUIRES(cores.size() <= cores_.size(),
                  "SubDevice: takes a set of cores for each of {} kinds of core, not {} sets", cores_.size(),
                  cores.size());
    std::ranges::copy(cores, cores_.begin());
    TILEWORK_REQUIRES(
        !has_core_type(HalProgrammableCoreType::ACTIVE_ETH) && !has_core_type(HalProgrammableCoreType::IDLE_ETH),
        "SubDevice: Ethernet cores are not emulated; only the first set, of Tensix cores, may have any");
    CARD_REQUIRES(has_core_type(HalProgrammableCoreType::TENSIX), "SubDevice must have at least one core type");
}

}  // namespace tt::tt_metal
