#pragma once

#include <deque>

#include "tilework/op/op.hpp"
#include "tilework/queue/program_cache.hpp"

namespace tilework {

/// All that follows from an op's arguments and its tensors' specs. It holds no address.
struct OpPlan : Plan {
    struct Operand {
        PageLayout layout;
        TensorSpec spec;
        uint32_t memory_id;
        bool is_read = true;
        bool is_written = false;
        bool is_released = false;
    };
    /// A tensor that a card allocates for the op: a result's, or an intermediate one.
    struct Made {
        TensorSpec spec;
        Placement placement;
        bool is_result = false;
    };
    struct Result {
        PageLayout layout;
        TensorSpec spec;
        bool is_operand;
        uint32_t source;  // among the operands, or else among `made`
        bool is_view;     // its spec is not its source's
        /// Of a composed op: how many tensors it allocates before this one, which can then be written where it belongs.
        std::optional<uint32_t> turn{};
    };
    struct Step {
        enum class Kind : uint8_t { Allocate, Free, Release, Program };

        Kind kind;
        uint32_t index;
    };

    std::unique_ptr<AnyOp> op;  // with stand-ins for its tensors
    std::string name;
    std::vector<Operand> operands;
    std::vector<Made> made;
    std::vector<Result> results;
    std::deque<CardProgram> programs;
    std::vector<Step> steps;
    CardMath math;
    bool has_work = false;
    bool uploads = false;
    bool asks_for_free_l1 = false;
    std::optional<DeviceAddr> lowest_l1_buffer;
};

/// How much of a card a plan follows.
enum class Fidelity : uint8_t {
    Card,
    Placement,  // none of its rules, but results go where they were asked to
    Meaning,    // nothing: results are interleaved in DRAM
};

/// For each tensor, the place of the first that has the same memory.
using MemoryIds = std::span<const uint32_t>;

/// Throws what a card refuses.
std::shared_ptr<OpPlan> make_plan(const AnyOp& op, std::span<const Tensor* const> operands, MemoryIds memory_ids,
                                  Fidelity fidelity);

}  // namespace tilework
