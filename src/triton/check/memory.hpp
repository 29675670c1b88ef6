#pragma once

#include "tilework/triton/run/arguments.hpp"

namespace tilework::triton::checks {

/// What a pointer argument may reach. One with no name is for pointers that came from no argument.
class Memory {
public:
    Memory() = default;
    Memory(std::string_view name, const Pointer& pointer, bool is_steady);

    bool spans(uint64_t first, uint64_t bytes) const {
        return first >= extent.begin && first < extent.end && extent.end - first >= bytes;
    }
    /// Whether all those bytes are its elements', and none is in a gap of a strided view.
    bool holds(uint64_t first, uint64_t bytes) const {
        return spans(first, bytes) && (!has_gaps() || misses_gaps(first, bytes));
    }
    bool has_gaps() const { return !outer_axes_.empty(); }

    /// From the argument's own address.
    int64_t index_of(uint64_t at, uint32_t bytes) const { return static_cast<int64_t>(at - address) / int64_t{bytes}; }
    /// `x[12]`.
    std::string element_at(uint64_t at, uint32_t bytes) const;

    std::string_view name;
    uint64_t address = 0;
    Extent extent{0, UINTPTR_MAX};
    /// Nothing in the launch writes it.
    bool is_steady = false;
    bool began_empty = false;

private:
    bool misses_gaps(uint64_t first, uint64_t bytes) const;

    std::vector<Axis> outer_axes_;  // the longest stride first
    uint64_t run_bytes_ = 0;        // of the elements that lie together
};

}  // namespace tilework::triton::checks
