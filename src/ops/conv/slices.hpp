#pragma once

#include "tilework/ops/conv/halo.hpp"

// A card takes images in DRAM a slice at a time, by height or by width.

namespace tilework {

struct Slicing {
    Sweep whole;
    Layout layout;  // of the result
    /// A core's bytes for one slice, as upstream reckons them.
    FunctionRef<uint64_t(const Sweep& slice)> l1_needed;

    /// As many as were asked for, or else the fewest that fit. A lone slice is the whole.
    std::vector<Sweep> slices(const OptionalSliceConfig& asked, uint64_t room) const;
};

/// Reads a slice into row-major shards.
Tensor read_slice(Planner& card, const Tensor& images, const Sweep& slice, const ImageSplit& split, HeightWidth shard);

void write_slice(Planner& card, const Tensor& slice, const Tensor& result);

}  // namespace tilework
