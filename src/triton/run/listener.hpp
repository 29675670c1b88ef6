#pragma once

#include "tilework/triton/abi.h"
#include "tilework/triton/emit/emit.hpp"
#include "tilework/triton/run/arguments.hpp"

// All that running knows of the sanitizer.

namespace tilework::triton {

/// It outlives its listener.
struct Launch {
    std::string_view kernel;
    Grid grid;
    std::span<const Parameter> parameters;
    std::span<const Argument> arguments;
};

/// Listens to one launch, on the launching thread. Programs begin there in the order of their ids, and each runs until
/// it ends or waits. If it throws, the program goes no further and the launch throws the same.
class LaunchListener {
public:
    virtual ~LaunchListener() = default;

    /// As `TwProgram::plain`.
    virtual const TwBounds* plain_memory() const = 0;
    virtual void program_started(const TwProgram& program) = 0;
    virtual void program_ended() = 0;
    /// As `tw_triton_wait`. Gives whether others should run now.
    virtual bool program_waits(uint32_t idle_turns) = 0;
    virtual void program_resumed(const TwProgram& program) = 0;
    /// As `tw_triton_access` and `tw_triton_hook`.
    virtual bool access(const TwAccess& access) = 0;
    virtual void hook(uint32_t site, const void* values, uint32_t count) = 0;
};

/// What the sanitizer knows of a function that it has instrumented. The module outlives it.
class Instrumentation {
public:
    virtual ~Instrumentation() = default;

    virtual const Probes& probes() const = 0;
    /// Launches on several threads may ask at once.
    virtual std::unique_ptr<LaunchListener> listen(const Launch& launch) const = 0;
};

struct CheckOptions {
    uint32_t warps;
    /// It makes the kernel slower to compile and to run, so it is only for launches that may load such memory.
    bool follows_unwritten;
};

/// Adds hooks to a kernel's own copy of its module, after `prepare_to_run` and before `emit`, when checks are on.
std::unique_ptr<Instrumentation> instrument(Module& module, Operation& function, const CheckOptions& options);

}  // namespace tilework::triton
