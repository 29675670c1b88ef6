#pragma once

#include <string>

#include "tilework/queue/command.hpp"

#pragma GCC visibility push(default)

namespace tilework {

class AnyOp;
struct CardProgram;

/// A mistake of the host program's that takes two calls.
struct HostMisuse {
    enum class Kind : uint8_t { CardDiverges, StaleAddress, Race };

    Kind kind;
    std::string message;
    std::string earlier_message;
    const HostSite* earlier_site;
    std::string fix;
};

/// An observer of one mesh. The sanitizer, the profiler, estimates and graph capture are each one, and a mesh keeps a
/// list of them. Every listener gets every event, on the thread that causes it and in the order in which they happen.
/// It must not throw, or enqueue or allocate on the device.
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
    virtual void host_misuses(const HostMisuse& /*misuse*/) {}
    /// If a listener does, commands are announced and do not run, and ops leave the program cache as it was.
    virtual bool skips_commands() const { return false; }
    virtual bool skips(const Command& /*command*/) const { return skips_commands(); }

    /// If a listener does, tickets have their sites.
    virtual bool follows_order() const { return false; }
    /// A queue whose commands are to run as late as their order allows.
    virtual std::optional<uint32_t> late_queue() const { return std::nullopt; }
    /// Each enqueued command is later started or dropped. Unless it `waits`, it starts at once.
    virtual void command_enqueued(const Command& /*command*/, bool /*waits*/) {}
    virtual void command_dropped(const Ticket& /*ticket*/) {}
    virtual void host_has_seen(const QueueClock& /*clock*/) {}
    virtual void device_closes() {}

    virtual void command_started(Command& /*command*/) {}
    virtual void command_finished(const Command& /*command*/, bool /*threw*/) {}

    virtual void command_recorded(const Command& /*kept*/) {}
    virtual void trace_released(uint32_t /*trace*/) {}
};

}  // namespace tilework

#pragma GCC visibility pop
