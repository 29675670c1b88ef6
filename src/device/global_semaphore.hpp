#pragma once

#include "tilework/device/buffer.hpp"
#include "tilework/device/device.hpp"

#pragma GCC visibility push(default)

namespace tt::tt_metal {

/// A word at one L1 address on some cores, which keeps its value from one program to the next. Copies share it.
class GlobalSemaphore {
public:
    GlobalSemaphore(IDevice* device, CoreRangeSet cores, uint32_t initial_value, BufferType type = BufferType::L1);

    IDevice* device() const { return device_; }
    uint32_t address() const { return buffer_->address(); }
    void reset_semaphore_value(uint32_t value) const;
    /// What the program cache goes by, which as upstream's leaves out the address.
    auto attribute_values() const { return std::tuple(cores_, buffer_->buffer_type()); }

private:
    IDevice* device_;
    CoreRangeSet cores_;
    std::shared_ptr<Buffer> buffer_;
};

inline GlobalSemaphore CreateGlobalSemaphore(IDevice* device, const CoreRangeSet& cores, uint32_t initial_value,
                                             BufferType type = BufferType::L1) {
    return {device, cores, initial_value, type};
}

}  // namespace tt::tt_metal

#pragma GCC visibility pop
