#pragma once

#include "tilework/ops/ccl/collectives.hpp"

// Collectives that only move values. Think of a line's tensors as joined along `dim`: each chip gets a window on that.

#pragma GCC visibility push(default)

namespace tilework {

struct Exchange {
    enum class Kind : uint8_t {
        Reversed,      // all of it, with the last chip's part first
        OthersOnly,    // all of it, but the output keeps what it has in the chip's own place
        AllToAll,      // all of it, but only the chip's share of dimension `first`
        ZeroHalo,      // its own part, and `first` and `second` more of its neighbours'
        RepeatedHalo,  // the same, where the line's ends repeat
        Share,         // its share of the `second` positions from `first` on
    };

    static constexpr OpInfo kOp{.name = "exchange"};
    std::string_view op;
    Kind kind;
    Tensor input;
    int32_t dim;
    Route route;
    OptionalMemoryConfig memory_config{};
    OptionalTensor output{};
    int64_t first = 0;
    int64_t second = 0;
    TILEWORK_ARGUMENTS(op, kind, input, dim, route, memory_config, output, first, second)

    std::string_view name() const { return op; }
    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

/// Merges four chips' parts of attention, which are weighted values, sums of weights and largest scores for each core.
/// Only the root's results are written.
struct ReduceToRoot {
    static constexpr OpInfo kOp{.name = "reduce_to_root", .takes_small_tiles = true};
    std::array<Tensor, 3> states;
    uint32_t root;
    float scale;
    Route route;
    std::array<Tensor, 3> outputs;
    TILEWORK_ARGUMENTS(states, root, scale, route, outputs)

    Tensors results() const;
    Tensors plan(Planner& card) const;
    void run(const Run& run) const;
};

}  // namespace tilework

#pragma GCC visibility pop
