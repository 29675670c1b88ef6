#pragma once

#include "tilework/op/op.hpp"
#include "tilework/ops/pool/pool.hpp"

namespace tilework {

/// The input positions in one window, along one axis.
struct PoolSpan {
    int64_t first;
    int64_t end;
    int64_t step;
    int64_t counted;  // how many an average divides by
};

struct PoolAxis {
    WindowAxis window;
    uint32_t places;
    bool adaptive = false;
    bool counts_padding = false;

    PoolSpan operator[](uint64_t place) const;
};

enum class PoolKind : uint8_t { Largest, PlaceOfLargest, Average };

struct PoolWindows {
    PoolKind kind;
    PoolAxis rows;
    PoolAxis cols;
    std::optional<int32_t> divisor = std::nullopt;
};

/// Every pool.
struct Pool {
    static constexpr OpInfo kOp{.name = "pool2d"};
    static constexpr std::string_view kGlobal = "global_avg_pool2d";
    Tensor input_tensor;
    std::string_view called;
    uint32_t batch_size;
    uint32_t channels;
    PoolWindows windows;
    OptionalMemoryConfig memory_config{};
    OptionalSliceConfig dram_slice_config{};
    OptionalShardScheme applied_shard_scheme{};
    OptionalComputeConfig compute_kernel_config{};
    bool deallocate_input = false;
    bool reallocate_halo_output = true;
    DataType dtype = DataType::BFLOAT16;
    Layout output_layout = Layout::ROW_MAJOR;
    bool config_tensor_in_dram = false;
    bool return_indices = false;
    TILEWORK_ARGUMENTS(input_tensor, called, batch_size, channels, windows, memory_config, dram_slice_config,
                       applied_shard_scheme, compute_kernel_config, deallocate_input, reallocate_halo_output, dtype,
                       output_layout, config_tensor_in_dram, return_indices)

    std::string_view name() const { return called; }
    CardMath math() const;
    Tensors results() const;
    Tensors plan(Planner& card) const;
    void run(const Run& run) const;

    Shape input_images() const { return {batch_size, windows.rows.window.size, windows.cols.window.size, channels}; }
    Shape output_images() const { return {batch_size, windows.rows.places, windows.cols.places, channels}; }
    /// Whether the input is [H, W], with no dimension for its one channel.
    bool is_a_plane() const {
        return input_tensor.logical_shape().rank() == 2 && channels == 1 &&
               input_tensor.logical_volume() == input_images().volume();
    }
    DataType index_dtype() const;
    /// Whether a card sums each whole image, and slides no window.
    bool reduces() const;
    bool frees_input() const { return deallocate_input && input_tensor.has_2d_shards() && !reduces(); }
};

}  // namespace tilework
