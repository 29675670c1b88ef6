#include "tilework/ops/pool/pool.hpp"

#include <cmath>

#include "tilework/base/math.hpp"
#include "tilework/memory/blocks.hpp"
#include "tilework/ops/card_defaults.hpp"
#include "tilework/ops/common.hpp"
#include "tilework/ops/movement/reshape.hpp"
#include "tilework/ops/pool/pool_op.hpp"
#include "tilework/tile/elementwise.hpp"

namespace tilework {
namespace {

struct Pooling : PoolWindows {
    void operator()(const Pages& input, const Pages& out) const {
        // The lines under a block's windows should stay in the first-level cache.
        constexpr uint32_t kMostChannels = 256;
        const uint32_t channels = std::clamp(out.width(), 1U, kMostChannels);
        const BlockGrid grid(out.shape(), kBlockLanes / channels, channels);
        const size_t stride = grid.stride();
        grid.for_each(4, [&](const Block& block, Lane* lanes) {
            for (uint32_t done = 0; done < block.rows;) {
                const uint64_t pixel = block.matrix * out.height() + block.row + done;
                const uint32_t pixels =
                    std::min(block.rows - done, static_cast<uint32_t>(cols.places - pixel % cols.places));
                pool_run(input, {pixel, pixels, block.col, block.cols}, lanes + done * stride, stride);
                done += pixels;
            }
            out.write(block, lanes, stride);
        });
    }

    /// For output pixels in one row.
    void pool_run(const Pages& input, const PixelBlock& run, Lane* lanes, size_t stride) const {
        const bool finds_places = kind == PoolKind::PlaceOfLargest;
        const Scratch spare(finds_places ? run.pixels * stride : 1);
        Lane* folded = finds_places ? spare.data() : lanes;
        fill_lanes(lanes, stride, run.pixels, stride, 0);
        if (kind != PoolKind::Average) {
            fill_lanes(folded, stride, run.pixels, stride, -std::numeric_limits<float>::infinity());
        }
        const uint64_t line = run.pixel / cols.places;
        const uint64_t left = run.pixel % cols.places;
        const PoolSpan down = rows[line % rows.places];
        // With dilation, a window that starts in the padding may begin later than the next one.
        const int64_t first = std::max<int64_t>(cols[left].first - (cols.window.dilation - 1), 0);
        const auto count = static_cast<uint32_t>(std::max<int64_t>(cols[left + run.pixels - 1].end - first, 0));
        const Scratch values((count + 1) * stride);
        const BinaryRoutine fold =
            binary_routine(kind == PoolKind::Average ? BinaryOpType::ADD : BinaryOpType::MAXIMUM, LaneKind::Float);
        const uint64_t image_start = line / rows.places * rows.window.size * cols.window.size;
        const auto read_line = [&](int64_t y, Lane* to) {
            read_pixels(input, {image_start + y * cols.window.size + first, count, run.channel, run.channels}, to,
                        stride);
        };
        // Last to first, so that among equal values the first one's place is kept.
        const auto fold_line = [&](int64_t y) {
            for (size_t pixel = 0; pixel < run.pixels; ++pixel) {
                const PoolSpan across = cols[left + pixel];
                Lane* result = folded + pixel * stride;
                for (int64_t x = last_of(across); x >= across.first; x -= across.step) {
                    const Lane* from = values.data() + (x - first) * stride;
                    if (finds_places) {
                        note_places(from, result, run.channels, static_cast<uint32_t>(y * cols.window.size + x),
                                    lanes + pixel * stride);
                    }
                    fold(result, from, result, run.channels);
                }
            }
        };
        // Unless places matter, the lines fold into one first, which takes far fewer steps.
        const Scratch other(count * stride);
        for (int64_t y = last_of(down); y >= down.first; y -= down.step) {
            const bool starts = finds_places || y == last_of(down);
            read_line(y, starts ? values.data() : other.data());
            if (!starts) {
                fold(values.data(), other.data(), values.data(), count * stride);
            }
            if (finds_places || y == down.first) {
                fold_line(y);
            }
        }
        for (size_t pixel = 0; kind == PoolKind::Average && pixel < run.pixels; ++pixel) {
            const auto by = static_cast<float>(divisor ? *divisor : down.counted * cols[left + pixel].counted);
            std::for_each_n(lanes + pixel * stride, run.channels, [by](Lane& sum) { sum /= by; });
        }
    }

    static int64_t last_of(const PoolSpan& span) {
        return span.end > span.first
                   ? (span.step == 1 ? span.end - 1 : span.first + round_down(span.end - 1 - span.first, span.step))
                   : span.first - 1;
    }

    static void note_places(const Lane* values, const Lane* largest, size_t count, uint32_t place, Lane* places) {
        for (size_t i = 0; i < count; ++i) {
            places[i] = values[i] >= largest[i] || std::isnan(values[i]) ? lane_from_bits(place) : places[i];
        }
    }
};

PoolAxis sliding_axis(std::string_view op, const WindowAxis& window, bool ceil_mode, bool counts_padding) {
    CARD_REQUIRES(std::max(window.before, window.after) <= window.kernel / 2,
                  "{}: Padding ({}, {}) should not exceed half of kernel size ({})", op, window.before, window.after,
                  window.kernel);
    return {window, window.places(op, ceil_mode), false, counts_padding};
}

PoolAxis adaptive_axis(std::string_view op, uint32_t size, uint32_t places) {
    CARD_REQUIRES(places != 0, "{}: the output size must be greater than 0", op);
    return {{size}, places, true};
}

Tensors pooled(const Pool& pool) {
    Tensors results = launch(pool);
    if (pool.frees_input()) {
        pool.input_tensor.deallocate(true);
    }
    return results;
}

}  // namespace

PoolSpan PoolAxis::operator[](uint64_t place) const {
    if (adaptive) {
        const auto first = static_cast<int64_t>(place * window.size / places);
        const auto end = static_cast<int64_t>(div_up((place + 1) * window.size, places));
        return {first, end, 1, end - first};
    }
    const int64_t start = static_cast<int64_t>(place * window.stride) - window.before;
    const int64_t padded_end = std::min(start + window.extent(), int64_t{window.size} + window.after);
    const int64_t first = start < 0 ? start + round_up(-start, window.dilation) : start;
    const int64_t end = std::min<int64_t>(padded_end, window.size);
    return {first, end, window.dilation, counts_padding ? padded_end - start : end - first};
}

CardMath Pool::math() const { return math_of(compute_kernel_config, kWideMath); }

DataType Pool::index_dtype() const {
    return uint64_t{windows.rows.window.size} * windows.cols.window.size <= UINT16_MAX ? DataType::UINT16
                                                                                       : DataType::UINT32;
}

Tensors Pool::results() const {
    require_images(is_a_plane() ? ttnn::reshape(input_tensor, input_images()) : input_tensor, input_images());
    require_float_result(called, dtype);
    const Shape shape = called == kGlobal ? output_images() : flattened_images(output_images());
    const MemoryConfig memory = memory_config.value_or(DRAM_MEMORY_CONFIG);
    Tensors made{make_output(called, input_tensor, {shape, dtype, output_layout}, memory)};
    if (return_indices) {
        made.push_back(make_output(called, input_tensor, {shape, index_dtype(), output_layout}, memory));
    }
    return made;
}

void Pool::run(const Run& run) const {
    const Tensor images = is_a_plane() ? ttnn::reshape(run.tensor(input_tensor), input_images()) : input_tensor;
    Pooling pooling{windows};
    pooling(run[images], run.result());
    if (return_indices) {
        pooling.kind = PoolKind::PlaceOfLargest;
        pooling(run[images], run.result(1));
    }
}

}  // namespace tilework

namespace ttnn_builtin::ops {

using namespace tilework;

std::vector<Tensor> max_pool2d(const Tensor& input, uint32_t batch_size, uint32_t input_h, uint32_t input_w,
                               uint32_t channels, HeightWidth kernel_size, HeightWidth stride, const Padding2D& padding,
                               HeightWidth dilation, bool ceil_mode, const OptionalMemoryConfig& memory_config,
                               const OptionalSliceConfig& dram_slice_config, OptionalShardScheme applied_shard_scheme,
                               bool deallocate_input, bool reallocate_halo_output, bool return_indices, DataType dtype,
                               Layout output_layout, bool config_tensor_in_dram) {
    constexpr std::string_view op = "max_pool2d";
    const auto [rows, cols] = window_axes({input_h, input_w}, kernel_size, stride, dilation, padding);
    const PoolWindows windows{PoolKind::Largest, sliding_axis(op, rows, ceil_mode, false),
                              sliding_axis(op, cols, ceil_mode, false)};
    return pooled({input, op, batch_size, channels, windows, memory_config, dram_slice_config, applied_shard_scheme,
                   std::nullopt, deallocate_input, reallocate_halo_output, dtype, output_layout, config_tensor_in_dram,
                   return_indices});
}

Tensor avg_pool2d(const Tensor& input, uint32_t batch_size, uint32_t input_h, uint32_t input_w, uint32_t channels,
                  HeightWidth kernel_size, HeightWidth stride, const Padding2D& padding, bool ceil_mode,
                  bool count_include_pad, std::optional<int32_t> divisor_override,
                  const OptionalMemoryConfig& memory_config, const OptionalSliceConfig& dram_slice_config,
                  OptionalShardScheme applied_shard_scheme, const OptionalComputeConfig& compute_kernel_config,
                  bool deallocate_input, bool reallocate_halo_output, DataType dtype, Layout output_layout,
                  bool config_tensor_in_dram) {
    constexpr std::string_view op = "avg_pool2d";
    CARD_REQUIRES(divisor_override != 0, "{}: divisor_override must not be 0", op);
    const auto [rows, cols] = window_axes({input_h, input_w}, kernel_size, stride, {1, 1}, padding);
    const PoolWindows windows{PoolKind::Average, sliding_axis(op, rows, ceil_mode, count_include_pad),
                              sliding_axis(op, cols, ceil_mode, count_include_pad), divisor_override};
    return pooled({input, op, batch_size, channels, windows, memory_config, dram_slice_config, applied_shard_scheme,
                   compute_kernel_config, deallocate_input, reallocate_halo_output, dtype, output_layout,
                   config_tensor_in_dram})[0];
}

Tensor global_avg_pool2d(const Tensor& input, const OptionalMemoryConfig& memory_config,
                         const OptionalDataType& dtype) {
    constexpr std::string_view op = Pool::kGlobal;
    const Shape& shape = input.logical_shape();
    CARD_REQUIRES(shape.rank() >= 2 && shape.rank() <= 4, "{}: Input tensor must be rank 2, 3, or 4, but is {}", op,
                  shape);
    const Shape images = shape.rank() == 2 ? Shape{1, shape[0], shape[1], 1} : shape.to_rank(4);
    return pooled({.input_tensor = input,
                   .called = op,
                   .batch_size = images[0],
                   .channels = images[3],
                   .windows = {PoolKind::Average, adaptive_axis(op, images[1], 1), adaptive_axis(op, images[2], 1)},
                   .memory_config = memory_config,
                   .dtype = dtype.value_or(DataType::BFLOAT16),
                   .output_layout = Layout::TILE})[0];
}

Tensor adaptive_avg_pool2d(const Tensor& input, uint32_t batch_size, uint32_t input_h, uint32_t input_w,
                           uint32_t channels, HeightWidth output_size, const OptionalMemoryConfig& memory_config,
                           const OptionalSliceConfig& dram_slice_config, OptionalShardScheme applied_shard_scheme,
                           const OptionalComputeConfig& compute_kernel_config, bool deallocate_input,
                           bool reallocate_output) {
    constexpr std::string_view op = "adaptive_avg_pool2d";
    const PoolWindows windows{PoolKind::Average, adaptive_axis(op, input_h, output_size[0]),
                              adaptive_axis(op, input_w, output_size[1])};
    return pooled({input, op, batch_size, channels, windows, memory_config, dram_slice_config, applied_shard_scheme,
                   compute_kernel_config, deallocate_input, reallocate_output})[0];
}

Tensor adaptive_max_pool2d(const Tensor& input, uint32_t batch_size, uint32_t input_h, uint32_t input_w,
                           uint32_t channels, HeightWidth output_size, const OptionalMemoryConfig& memory_config,
                           const OptionalSliceConfig& dram_slice_config, OptionalShardScheme applied_shard_scheme,
                           bool deallocate_input, bool reallocate_output) {
    constexpr std::string_view op = "adaptive_max_pool2d";
    const PoolWindows windows{PoolKind::Largest, adaptive_axis(op, input_h, output_size[0]),
                              adaptive_axis(op, input_w, output_size[1])};
    return pooled({input, op, batch_size, channels, windows, memory_config, dram_slice_config, applied_shard_scheme,
                   std::nullopt, deallocate_input, reallocate_output})[0];
}

}  // namespace ttnn_builtin::ops
