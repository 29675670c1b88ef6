#include "tilework/device/global_semaphore.hpp"

#include "tilework/device/buffer_config.hpp"
#include "tilework/device/host_access.hpp"

namespace tt::tt_metal {

GlobalSemaphore::GlobalSemaphore(IDevice* device, CoreRangeSet cores, uint32_t initial_value, BufferType type)
    : device_(device), cores_(std::move(cores)) {
    constexpr std::string_view kOp = "CreateGlobalSemaphore";
    CARD_REQUIRES(tilework::is_in_l1(type), "{}: a semaphore must be in L1, not in {}", kOp, type);
    CARD_REQUIRES(!cores_.empty(), "{}: a semaphore needs at least one core", kOp);
    // One page takes its address in every bank.
    buffer_ = tilework::make_buffer(kOp, {device, sizeof(uint32_t), sizeof(uint32_t), type}, std::nullopt, {});
    reset_semaphore_value(initial_value);
}

void GlobalSemaphore::reset_semaphore_value(uint32_t value) const {
    for (const CoreCoord& core : corerange_to_cores(cores_)) {
        detail::WriteToDeviceL1(device_, core, address(), {value});
    }
}

}  // namespace tt::tt_metal
