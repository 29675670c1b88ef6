#pragma once

#include "tilework/ops/conv/shards.hpp"

// Before a window slides on a card, each core gathers the padded pixels that its results need: their halo.

namespace tilework {

/// A window's way along one axis. A transposed convolution's pixels are `spacing` apart, with zeros between.
struct SweepAxis {
    int64_t size = 1;
    int64_t kernel = 1;
    int64_t stride = 1;
    int64_t dilation = 1;
    int64_t before = 0;
    int64_t after = 0;
    int64_t spacing = 1;

    int64_t extent() const { return dilation * (kernel - 1) + 1; }
    int64_t padded_size() const { return (size - 1) * spacing + 1 + before + after; }
    int64_t places() const { return (padded_size() - extent()) / stride + 1; }
    bool is_padded() const { return before != 0 || after != 0; }
};

/// With as much more padding at the end as that many places need.
SweepAxis sweep_axis(const WindowAxis& window, uint32_t places);

struct Sweep {
    int64_t batch;
    SweepAxis rows;
    SweepAxis cols;

    uint64_t input_pixels() const { return static_cast<uint64_t>(batch * rows.size * cols.size); }
    uint64_t output_pixels() const { return static_cast<uint64_t>(batch * rows.places() * cols.places()); }
    uint32_t taps() const { return static_cast<uint32_t>(rows.kernel * cols.kernel); }

    /// Where a core's halo starts and ends among the padded pixels, if it has `count` results from `first` on.
    std::array<int64_t, 2> halo_span(uint64_t first, uint64_t count) const;
    /// The most pixels in a core's halo, if each core has so many results.
    uint64_t halo_pixels(uint64_t results) const;
    /// In how many lines so many consecutive results may lie.
    uint64_t lines_of(uint64_t results) const;
};

/// Halos are row-major, so block floats are widened.
inline uint32_t halo_value_bytes(DataType dtype) { return dtype == DataType::FLOAT32 ? 4 : 2; }

/// The circular buffers of the program that gathers a halo from shards so wide.
uint64_t halo_buffer_bytes(uint32_t channels, DataType dtype, Layout layout);

/// For cores that each have so many results.
Tensor gather_halo(Planner& card, const Tensor& shards, const Sweep& sweep, uint64_t results, bool tables_in_dram);

/// A table of 16-bit indices for each core. It stays in L1_SMALL, or is read from DRAM into a circular buffer.
void add_index_table(const Planner& card, CardProgram& program, uint64_t entries, bool in_dram);

}  // namespace tilework
