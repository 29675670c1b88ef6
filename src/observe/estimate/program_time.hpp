#pragma once

#include <string>
#include <vector>

#include "tilework/base/tied_fields.hpp"
#include "tilework/card/board.hpp"

// How long programs would take on a card. A built-in op's come from its plan, and a user's from replaying its log. Both
// use the rates of src/card/rates.hpp, and neither depends on the host's speed or on the number of workers.

#pragma GCC visibility push(default)

namespace tilework {

class LaunchLog;
struct OpPlan;

namespace estimate {

/// What takes most of a program's time.
enum class Bound : uint8_t { Maths, Dram, Noc, Fabric, Fixed };
inline constexpr std::array kBoundNames{"maths", "dram", "noc", "fabric", "fixed"};
inline const char* name_of(Bound bound) { return kBoundNames.at(static_cast<size_t>(bound)); }

/// The part of the critical path that one line of a kernel takes.
struct PathStep {
    std::string kernel;
    std::string file;
    uint32_t line;
    Bound bound;
    uint64_t ns;
    TILEWORK_TIED(kernel, file, line, bound, ns)
};

/// In the words of upstream's profiler.
struct TensorSummary {
    std::vector<uint32_t> shape;
    std::vector<uint32_t> padded;
    std::string dtype;
    std::string layout;
    std::string memory;
    TILEWORK_TIED(shape, padded, dtype, layout, memory)
};

struct ProgramTime {
    std::string name;
    uint64_t ns = 0;
    uint32_t cores = 0;
    Bound bound = Bound::Fixed;
    bool is_modelled = false;  // if not, `ns` is a lower bound
    uint64_t flops = 0;        // of the matrix engine, on one chip
    uint64_t dram_bytes = 0;
    uint8_t phases = 0;  // of a product
    std::string attributes{};
    std::string advice{};
    std::vector<PathStep> path{};  // the longest first
    std::vector<TensorSummary> inputs{};
    std::vector<TensorSummary> outputs{};
    TILEWORK_TIED(name, ns, cores, bound, is_modelled, flops, dram_bytes, phases, attributes, advice, path, inputs,
                  outputs)
};

/// The programs of one command, which run one after another.
using Programs = std::vector<ProgramTime>;

inline constexpr uint64_t kFlopsOfAProduct = uint64_t{2} * 32 * 32 * 32;

/// One with no model if the plan lists no program, as that of a user's kernel does not.
Programs planned_times(const OpPlan& plan, const ChipSpec& chip);

ProgramTime replayed_time(const LaunchLog& log);

/// What a change of the program's might gain, in a sentence. Empty if nothing stands out.
std::string advice_for(const ProgramTime& time, const ChipSpec& chip);

/// The sum of their times, under the name, cores and bound of the longest.
ProgramTime summed(const Programs& programs);

}  // namespace estimate
}  // namespace tilework

#pragma GCC visibility pop
