#pragma once

#include "tilework/observe/check/launch/semaphores.hpp"
#include "tilework/observe/check/launch/signals.hpp"

namespace tilework::check {

/// Kernels' own loads and stores. A place in the code that steps through memory calls in only to open a run, which it
/// then extends by itself; the run is checked as one access before its kernel does anything that others could notice.
class PointerCheck {
public:
    PointerCheck(LaunchMemory& memory, Signals& signals, SemaphoreCheck& semaphores, Reporter& reporter)
        : memory_(memory), signals_(signals), semaphores_(semaphores), reporter_(reporter) {}

    Origin access(Actor& actor, const void* site, const PointerAccess& access);
    /// All of a loop's accesses at one place, as one. False if they must be taken one by one.
    bool walk(const Actor& actor, const void* site, const PointerAccess& access);
    void copy(Actor& actor, const void* site, uint64_t to, uint64_t from, uint64_t bytes);
    /// A wait that the runtime does for the kernel has begun or ended.
    void poll(Actor& actor, const void* site, uint64_t address, uint32_t value, bool at_least);
    void decides(const Actor& actor, const void* site, Origin origin, std::string_view what);

    void close_runs() {
        if (!runs_.empty() || store_) {
            close_all();
        }
    }

private:
    struct Run {
        TwRun* cursor;
        const Actor* actor;
        Access access;
        Bytes bytes;
    };

    /// A store that may signal. Its value is known only once the kernel has gone on.
    struct Store {
        NocPlace place;
        Access access;
        uint32_t before;
        bool is_flag;
    };

    void close_store();
    void close_all();
    void close(const Run& run);
    void record(const Actor& actor, const Access& access, const Bytes& bytes, Origin stored);
    void check_pointer(const Actor& actor, const void* site, const PointerAccess& access, const Bytes& bytes);

    LaunchMemory& memory_;
    Signals& signals_;
    SemaphoreCheck& semaphores_;
    Reporter& reporter_;
    std::vector<Run> runs_;
    std::optional<Store> store_;
};

}  // namespace tilework::check
