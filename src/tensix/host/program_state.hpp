#pragma once

#include <deque>

#include "tilework/tensix/host/program.hpp"
#include "tilework/tensix/program_spec.hpp"

namespace tilework {

struct NamedProgram;

/// What the host API keeps of a kernel beside its spec.
struct KernelRecord {
    bool dedicated_noc = false;
    std::vector<std::vector<RuntimeArgsData>> views{};
    RuntimeArgsData common_view{};
};

/// The inside of a Program. The deques run parallel to the spec's lists, and keep references valid as they grow.
struct ProgramState {
    ProgramSpec spec;
    std::deque<KernelRecord> kernels;
    std::deque<CircularBufferConfig> cbs;
    std::optional<ChipSpec> compiled_for;
    uint64_t runtime_id = 0;
    std::shared_ptr<NamedProgram> named;  // of one that was made from a Metal 2.0 spec
    bool awaits_run_args = false;

    /// Checks what depends on the chip, and forgets code that was compiled for another.
    ProgramSpec& spec_for(const ChipSpec& chip);
};

/// `source` has the file or the text.
KernelHandle add_kernel(Program& program, KernelSource source, const CoreRangeSet& cores, const KernelConfig& config);

/// With no id, the lowest that is free.
uint32_t add_semaphore(Program& program, const CoreRangeSet& cores, std::optional<uint32_t> id, uint32_t initial_value,
                       CoreType core_type);

std::string name_of(const KernelSource& source);

}  // namespace tilework
