#pragma once

#include "tilework/observe/check/launch/signals.hpp"

namespace tilework::check {

/// Kernels' own loads and stores. A place in the code that steps through memory calls in only to open a run, which it
/// then extends by itself; the run is checked as one access before its kernel does anything that others could notice.
class PointerCheck {
public:
    PointerCheck(LaunchMemory& memory, Signals& signals, Reporter& reporter)
        : memory_(memory), signals_(signals), reporter_(reporter) {}

    Origin access(Actor& actor, const void* site, const PointerAccess& access);
    /// All of a loop's accesses at one place, as one. False if they must be taken one by one.
    bool walk(const Actor& actor, const void* site, const PointerAccess& access);
    void copy(Actor& actor, const void* site, uint64_t to, uint64_t from, uint64_t bytes);
    /// A wait that the runtime does for the kernel has begun or ended.
    void poll(Actor& actor, const void* site, uint64_t address, std::optional<uint32_t> at_least);
    void decides(const Actor& actor, const void* site, Origin origin, std::string_view what);

    void close_runs() {
        if (!runs_.empty()) {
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

    void close_all();
    void close(const Run& run);
    void record(const Actor& actor, const Access& access, const Bytes& bytes, Origin stored);
    void check_pointer(const Actor& actor, const void* site, const PointerAccess& access, const Bytes& bytes);

    LaunchMemory& memory_;
    Signals& signals_;
    Reporter& reporter_;
    std::vector<Run> runs_;
};

}  // namespace tilework::check
