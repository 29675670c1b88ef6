#pragma once

#include <mutex>
#include <span>

#include "tilework/jit/source_line.hpp"

#pragma GCC visibility push(default)

namespace tilework {

/// A call in compiled code, in a form that another process can look up.
struct CompiledCall {
    std::filesystem::path object;
    uint64_t address;
};

/// Of calls from the innermost outward, the first with a line in the user's code; or else the first one's object.
SourceLine first_users_line(std::span<const CompiledCall> calls);

/// A place in the user's host program. Equal places are one object, which lives for ever.
class HostSite {
public:
    /// Where this thread's call into Tilework was made.
    static const HostSite* here();
    static const HostSite* at(const SourceLine& line);

    /// Slow the first time for compiled code. If that has no debug information, the file is the program's own, and the
    /// line 0.
    SourceLine line() const;
    /// Those outside Tilework and the system's libraries, innermost first. None for a script.
    std::vector<CompiledCall> calls() const;

    /// An interpreter says through this which line of a script is running, if one is.
    using ScriptLine = const HostSite* (*)();
    static void ask_interpreter(ScriptLine ask);

    explicit HostSite(std::vector<void*> frames, std::optional<SourceLine> line)
        : frames_(std::move(frames)), line_(std::move(line)) {}

private:
    std::vector<void*> frames_;
    mutable std::once_flag resolved_;
    mutable std::optional<SourceLine> line_;
};

}  // namespace tilework

#pragma GCC visibility pop
