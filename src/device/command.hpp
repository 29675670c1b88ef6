#pragma once

#include <span>
#include <string_view>

#include "tilework/device/buffer.hpp"

namespace tilework {

struct BufferUse {
    const Buffer* buffer;
    bool written;
};

/// Anything that a queue runs: a transfer or an op. It is written for one chip, and the queue maps it over `chips`.
class Command {
public:
    Command(std::string_view label, ChipRange chips, std::span<const BufferUse> buffers)
        : label_(label), chips_(chips), buffers_(buffers) {}
    virtual ~Command() = default;

    std::string_view label() const { return label_; }
    ChipRange chips() const { return chips_; }
    std::span<const BufferUse> buffers() const { return buffers_; }

    /// Called with the queue held, the device open and every buffer allocated.
    virtual void run(uint32_t chip) = 0;

private:
    std::string_view label_;
    ChipRange chips_;
    std::span<const BufferUse> buffers_;
};

/// Hears of a device's events on the thread that causes them. It must not throw, or call back into the device.
class Listener {
public:
    virtual ~Listener() = default;

    virtual void buffer_allocated(const Buffer& /*buffer*/) {}
    virtual void buffer_freed(const Buffer& /*buffer*/) {}
    virtual void command_started(const Command& /*command*/) {}
    /// Also when the command threw.
    virtual void command_finished(const Command& /*command*/) {}
};

}  // namespace tilework
