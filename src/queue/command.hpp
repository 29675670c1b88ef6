#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "tilework/memory/placement.hpp"

namespace tt::tt_metal::TILEWORK_CURRENT {
class Buffer;
class Tensor;
}  // namespace tt::tt_metal::TILEWORK_CURRENT

namespace tilework {

class AnyOp;
struct CardProgram;
struct PageLayout;

/// A buffer that a command reads or writes. It stays meaningful in a trace, after the buffer is gone.
struct BufferUse {
    const Buffer* buffer;  // null in a command that was kept
    uint64_t serial;
    BufferType type;
    DeviceAddr address;
    const Placement* placement;
    const PageLayout* layout;  // null unless it is used as a tensor
    bool written;
};

/// Bytes of one bank, which the host reaches by their address alone.
struct BankRange {
    BufferType type;
    uint32_t bank;
    uint64_t address;
    uint64_t bytes;
};

/// Memory that a card writes for an op, and Tilework does not: an intermediate tensor, or circular buffers.
struct ScratchRange {
    bool in_l1;
    uint64_t address;
    uint64_t bytes;
    const CoreRangeSet* cores;  // null for all the banks
};

/// What is left on one chip of a launch whose kernels all wait. The host or another queue may yet release them.
class StalledLaunch {
public:
    virtual ~StalledLaunch() = default;

    virtual uint32_t chip() const = 0;
    virtual const CoreRangeSet& cores() const = 0;
    /// Runs until it ends or stalls again. False if nothing could go on.
    virtual bool resume() = 0;
    virtual bool finished() const = 0;
    /// Throws the deadlock's description.
    [[noreturn]] virtual void give_up() = 0;
};

/// Anything that a queue runs. It is written for one chip, and the queue maps it over `chips`.
class Command {
public:
    enum class Kind : uint8_t { HostWrite, HostRead, Op, Program };

    Command(Kind kind, std::string_view label, ChipRange chips, std::span<const BufferUse> buffers)
        : kind_(kind), label_(label), chips_(chips), buffers_(buffers) {}
    virtual ~Command() = default;

    Kind kind() const { return kind_; }
    std::string_view label() const { return label_; }
    ChipRange chips() const { return chips_; }
    std::span<const BufferUse> buffers() const { return buffers_; }
    /// Known only in a trace.
    virtual std::span<const ScratchRange> scratch() const { return {}; }
    virtual std::optional<BankRange> bank_range() const { return std::nullopt; }
    /// The cores that a program takes for itself.
    virtual CoreRangeSet cores() const { return {}; }

    /// How many programs a card runs for it.
    virtual size_t program_count() const { return kind_ == Kind::Program ? 1 : 0; }

    /// Called with the queue held and the device open.
    virtual void run(uint32_t chip) = 0;

    /// A copy that owns all it needs and works on today's addresses, to run later. Transfers have none.
    virtual std::unique_ptr<Command> keep() const { return nullptr; }

    /// Where `run` leaves what it could not finish.
    std::vector<std::unique_ptr<StalledLaunch>> stalled;
    /// The trace that holds it.
    std::optional<uint32_t> trace;

protected:
    void own(std::string_view label, std::span<const BufferUse> buffers) {
        label_ = label;
        buffers_ = buffers;
    }

private:
    Kind kind_;
    std::string_view label_;
    ChipRange chips_;
    std::span<const BufferUse> buffers_;
};

/// Hears of a device's events on the thread that causes them. It must not throw, or enqueue or allocate on the device.
class Listener {
public:
    virtual ~Listener() = default;

    /// The buffer is older than the listener.
    virtual void buffer_found(const Buffer& /*buffer*/) {}
    virtual void buffer_allocated(const Buffer& /*buffer*/) {}
    virtual void buffer_holds_tensor(const Buffer& /*buffer*/, const PageLayout& /*layout*/) {}
    virtual void buffer_freed(const Buffer& /*buffer*/) {}
    /// `op` is about to refuse it.
    virtual void freed_buffer_used(const Buffer& /*buffer*/, std::string_view /*op*/) {}

    /// Between these two come the op's allocations and programs, and then its command. If it threw, it has no results.
    virtual void op_started(const AnyOp& /*op*/) {}
    virtual void op_finished(const std::vector<Tensor>& /*results*/) {}
    virtual void program_placed(const CardProgram& /*program*/, int /*device*/) {}

    /// If a listener does, an op that only a card would refuse runs, and the listeners are told.
    virtual bool goes_on_past_refusals() const { return false; }
    virtual void card_refuses(std::string_view /*op*/, std::string_view /*why*/) {}
    /// If a listener does, ops look for values that a card would get wrong.
    virtual bool checks_values() const { return false; }
    virtual void card_diverges(std::string_view /*op*/, std::string_view /*how*/, std::string_view /*fix*/) {}
    /// If a listener does, commands are announced and do not run.
    virtual bool skips_commands() const { return false; }

    virtual void command_started(Command& /*command*/) {}
    virtual void command_finished(const Command& /*command*/, bool /*threw*/) {}

    virtual void command_recorded(const Command& /*kept*/) {}
    virtual void replay_started(uint32_t /*trace*/) {}
    virtual void trace_released(uint32_t /*trace*/) {}
};

}  // namespace tilework
