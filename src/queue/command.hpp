#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tilework/memory/placement.hpp"
#include "tilework/queue/timeline.hpp"

#pragma GCC visibility push(default)

namespace ttnn {
class Tensor;
}

namespace tt::tt_metal {
class Buffer;
using ttnn::Tensor;
}  // namespace tt::tt_metal

namespace tilework {

struct OpPlan;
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

/// The program's own memory, which a transfer reads or fills.
struct HostMemory {
    std::span<std::byte> bytes;
    const void* vector = nullptr;  // the std::vector that holds them, if it is known
};

/// How the chips of a collective keep in step.
struct Handshake {
    /// The addresses of the caller's semaphores, unless the chips first meet at a barrier.
    std::vector<uint32_t> unguarded_semaphores{};
    bool peers_write_result = false;
};

/// What is left of a launch whose kernels all wait. The host, another queue or another chip may yet release them.
class StalledLaunch {
public:
    virtual ~StalledLaunch() = default;

    /// The cores that it still holds on a chip.
    virtual const CoreRangeSet& cores_on(uint32_t chip) const = 0;
    /// Runs until it ends or stalls again. False if nothing could go on.
    virtual bool resume() = 0;
    virtual bool finished() const = 0;
    /// Whether a kernel waits for a word that outlives the launch, such as a global semaphore.
    virtual bool waits_for_outside() const = 0;
    /// Tells the listeners that it is a deadlock, and gives a line for each place at which kernels wait.
    virtual std::string give_up() = 0;
};

/// Anything that a queue runs: a transfer, a built-in op or a user's program. It is written for one chip, and the queue
/// maps it over `chips`. It names every buffer that it uses, which is all that listeners need to order it, and it may
/// borrow its caller's data, since a queue that cannot run it at once asks for a copy with `keep`.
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
    virtual std::optional<HostMemory> host_memory() const { return std::nullopt; }
    /// Null unless it is a collective.
    virtual const Handshake* handshake() const { return nullptr; }
    /// The cores that a program takes for itself.
    virtual CoreRangeSet cores_on(uint32_t /*chip*/) const { return {}; }

    /// Null unless it is an op's.
    virtual std::shared_ptr<const OpPlan> plan() const { return nullptr; }
    /// How many programs a card runs for it.
    virtual size_t program_count() const { return kind_ == Kind::Program ? 1 : 0; }

    /// Called with the queue held and the device open.
    virtual void run(uint32_t chip) = 0;
    /// Whether it is safe, and quicker, to give each chip to one worker than to share each among all.
    virtual bool runs_chips_at_once() const { return false; }

    /// A copy that owns all it needs and works on today's addresses, to run later. Null if the caller needs it
    /// to be over.
    virtual std::unique_ptr<Command> keep() const { return nullptr; }

    /// Where `run` leaves what it could not finish.
    std::vector<std::unique_ptr<StalledLaunch>> stalled;
    /// The trace that holds it.
    std::optional<uint32_t> trace;
    /// Of its latest enqueuing, or of the run that has begun.
    Ticket ticket;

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

}  // namespace tilework

#pragma GCC visibility pop
