#include "tilework/ops/pool/pool.hpp"

#include <cmath>

#include "tilework/base/math.hpp"
#include "tilework/device/blocks.hpp"
#include "tilework/ops/common.hpp"
#include "tilework/ops/movement/reshape.hpp"
#include "tilework/tile/elementwise.hpp"

namespace tilework {
namespace {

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

    PoolSpan operator[](uint64_t place) const {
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
};

enum class PoolKind : uint8_t { Largest, PlaceOfLargest, Average };

struct Pooling {
    PoolKind kind;
    PoolAxis rows;
    PoolAxis cols;
    std::optional<int32_t> divisor = std::nullopt;

    void operator()(std::span<const Pages> in, const Pages& out) const {
        produce(out, false, [&](const Block& block, Lane* lanes, size_t stride) {
            for (uint32_t done = 0; done < block.rows;) {
                const uint64_t pixel = block.matrix * out.height() + block.row + done;
                const uint32_t pixels =
                    std::min(block.rows - done, static_cast<uint32_t>(cols.places - pixel % cols.places));
                pool_run(in[0], {pixel, pixels, block.col, block.cols}, lanes + done * stride, stride);
                done += pixels;
            }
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
        // Last to first, so that among equal values the first one's place is kept.
        for (int64_t y = last_of(down); y >= down.first; y -= down.step) {
            read_pixels(input, {image_start + y * cols.window.size + first, count, run.channel, run.channels},
                        values.data(), stride);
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
        }
        for (size_t pixel = 0; kind == PoolKind::Average && pixel < run.pixels; ++pixel) {
            const auto by = static_cast<float>(divisor ? *divisor : down.counted * cols[left + pixel].counted);
            std::for_each_n(lanes + pixel * stride, run.channels, [by](Lane& sum) { sum /= by; });
        }
    }

    static int64_t last_of(const PoolSpan& span) {
        return span.end > span.first ? span.first + round_down(span.end - 1 - span.first, span.step) : span.first - 1;
    }

    static void note_places(const Lane* values, const Lane* largest, size_t count, uint32_t place, Lane* places) {
        for (size_t i = 0; i < count; ++i) {
            places[i] = values[i] >= largest[i] || std::isnan(values[i]) ? lane_from_bits(place) : places[i];
        }
    }
};

PoolAxis sliding_axis(std::string_view op, const WindowAxis& window, bool ceil_mode, bool counts_padding) {
    TT_FATAL(std::max(window.before, window.after) <= window.kernel / 2,
             "{}: Padding ({}, {}) should not exceed half of kernel size ({})", op, window.before, window.after,
             window.kernel);
    return {window, window.places(op, ceil_mode), false, counts_padding};
}

PoolAxis adaptive_axis(std::string_view op, uint32_t size, uint32_t places) {
    TT_FATAL(places != 0, "{}: the output size must be greater than 0", op);
    return {{size}, places, true};
}

struct PoolCall {
    std::string_view op;
    const Tensor& input;
    uint32_t batch;
    uint32_t channels;
    const OptionalMemoryConfig& memory_config;
    const OptionalSliceConfig& slices;
    OptionalShardScheme scheme;
    bool deallocates;
    DataType dtype = DataType::BFLOAT16;
    Layout layout = Layout::ROW_MAJOR;
    bool tables_in_dram = false;
};

/// Results are sharded in L1, unless a card would slice the input because it is too large for that.
MemoryConfig pooled_memory(const PoolCall& call, const Shape& result) {
    const CoreCoord grid = call.input.device()->compute_with_storage_grid_size();
    constexpr uint64_t kMostValuesInACore = 256 << 10;
    const bool large = call.input.physical_volume() + result.volume() > grid.x * grid.y * kMostValuesInACore;
    const bool sliced = call.slices ? call.slices->slice_type != Op2DSliceConfig::SliceType::L1_FULL
                                    : large && call.input.memory_config().is_dram();
    return sliced ? DRAM_MEMORY_CONFIG : sharded_like(call.input, call.scheme);
}

std::vector<Tensor> pooled(const PoolCall& call, Pooling pooling, bool with_places = false) {
    const std::string_view op = call.op;
    const Tensor& input = call.input;
    const uint32_t height = pooling.rows.window.size;
    const uint32_t width = pooling.cols.window.size;
    require_on_device(op, input);
    require_images(op, input, {call.batch, height, width, call.channels});
    require_float_result(op, call.dtype);
    TT_FATAL(call.scheme != TensorMemoryLayout::INTERLEAVED,
             "{}: Only height, width, or block sharding strategies are supported", op);
    TT_FATAL(!call.scheme || !input.is_sharded(),
             "{}: A sharding scheme should not be specified for a sharded input tensor", op);
    // A card reduces a whole interleaved image with no sliding window.
    const bool reduces = pooling.kind == PoolKind::Average && pooling.rows.places == 1 && pooling.cols.places == 1 &&
                         !input.is_sharded();
    if (!call.tables_in_dram && !reduces) {
        require_small_l1(op, *input.device());
    }
    const Shape shape = flattened_images(op, {call.batch, pooling.rows.places, pooling.cols.places, call.channels});
    const MemoryConfig memory =
        call.memory_config.value_or(reduces ? input.memory_config() : pooled_memory(call, shape));
    std::vector<Tensor> results{make_output(op, input, {shape, call.dtype, call.layout}, memory)};
    launch(op, {input}, results[0], pooling);
    if (with_places) {
        const DataType dtype = uint64_t{height} * width <= UINT16_MAX ? DataType::UINT16 : DataType::UINT32;
        pooling.kind = PoolKind::PlaceOfLargest;
        results.push_back(make_output(op, input, {shape, dtype, call.layout}, memory));
        launch(op, {input}, results[1], pooling);
    }
    if (call.deallocates && input.is_sharded()) {
        input.deallocate(true);
    }
    return results;
}

}  // namespace
}  // namespace tilework

namespace ttnn::TILEWORK_CURRENT {

using namespace tilework;

std::vector<Tensor> max_pool2d(const Tensor& input, uint32_t batch_size, uint32_t input_h, uint32_t input_w,
                               uint32_t channels, HeightWidth kernel_size, HeightWidth stride, const Padding2D& padding,
                               HeightWidth dilation, bool ceil_mode, const OptionalMemoryConfig& memory_config,
                               const OptionalSliceConfig& dram_slice_config, OptionalShardScheme applied_shard_scheme,
                               bool deallocate_input, bool /*reallocate_halo_output*/, bool return_indices,
                               DataType dtype, Layout output_layout, bool config_tensor_in_dram) {
    constexpr std::string_view op = "max_pool2d";
    const auto [rows, cols] = window_axes({input_h, input_w}, kernel_size, stride, dilation, padding);
    return pooled(
        {op, input, batch_size, channels, memory_config, dram_slice_config, applied_shard_scheme, deallocate_input,
         dtype, output_layout, config_tensor_in_dram},
        {PoolKind::Largest, sliding_axis(op, rows, ceil_mode, false), sliding_axis(op, cols, ceil_mode, false)},
        return_indices);
}

Tensor avg_pool2d(const Tensor& input, uint32_t batch_size, uint32_t input_h, uint32_t input_w, uint32_t channels,
                  HeightWidth kernel_size, HeightWidth stride, const Padding2D& padding, bool ceil_mode,
                  bool count_include_pad, std::optional<int32_t> divisor_override,
                  const OptionalMemoryConfig& memory_config, const OptionalSliceConfig& dram_slice_config,
                  OptionalShardScheme applied_shard_scheme, const OptionalComputeConfig& /*compute_kernel_config*/,
                  bool deallocate_input, bool /*reallocate_halo_output*/, DataType dtype, Layout output_layout,
                  bool config_tensor_in_dram) {
    constexpr std::string_view op = "avg_pool2d";
    TT_FATAL(divisor_override != 0, "{}: divisor_override must not be 0", op);
    const auto [rows, cols] = window_axes({input_h, input_w}, kernel_size, stride, {1, 1}, padding);
    return pooled({op, input, batch_size, channels, memory_config, dram_slice_config, applied_shard_scheme,
                   deallocate_input, dtype, output_layout, config_tensor_in_dram},
                  {PoolKind::Average, sliding_axis(op, rows, ceil_mode, count_include_pad),
                   sliding_axis(op, cols, ceil_mode, count_include_pad), divisor_override})[0];
}

Tensor global_avg_pool2d(const Tensor& input, const OptionalMemoryConfig& memory_config,
                         const OptionalDataType& dtype) {
    constexpr std::string_view op = "global_avg_pool2d";
    require_on_device(op, input);
    const Shape& shape = input.logical_shape();
    TT_FATAL(shape.rank() >= 2 && shape.rank() <= 4, "{}: Input tensor must be rank 2, 3, or 4, but is {}", op, shape);
    const MemoryConfig memory =
        memory_config.value_or(MemoryConfig(TensorMemoryLayout::INTERLEAVED, input.memory_config().buffer_type()));
    const Tensor images =
        shape.rank() == 2
            ? on_behalf_of(op, [&] { return reshape(input, Shape{shape[0], shape[1], 1}, DRAM_MEMORY_CONFIG); })
            : input;
    const Shape sizes = images.logical_shape().to_rank(4);
    require_images(op, images, sizes);
    const DataType result = dtype.value_or(DataType::BFLOAT16);
    require_float_result(op, result);
    Tensor output = make_output(op, input, {{sizes[0], 1, 1, sizes[3]}, result, Layout::TILE}, memory);
    launch(op, {images}, output,
           Pooling{PoolKind::Average, adaptive_axis(op, sizes[1], 1), adaptive_axis(op, sizes[2], 1)});
    return output;
}

Tensor adaptive_avg_pool2d(const Tensor& input, uint32_t batch_size, uint32_t input_h, uint32_t input_w,
                           uint32_t channels, HeightWidth output_size, const OptionalMemoryConfig& memory_config,
                           const OptionalSliceConfig& dram_slice_config, OptionalShardScheme applied_shard_scheme,
                           const OptionalComputeConfig& /*compute_kernel_config*/, bool deallocate_input,
                           bool /*reallocate_output*/) {
    constexpr std::string_view op = "adaptive_avg_pool2d";
    return pooled(
        {op, input, batch_size, channels, memory_config, dram_slice_config, applied_shard_scheme, deallocate_input},
        {PoolKind::Average, adaptive_axis(op, input_h, output_size[0]), adaptive_axis(op, input_w, output_size[1])})[0];
}

Tensor adaptive_max_pool2d(const Tensor& input, uint32_t batch_size, uint32_t input_h, uint32_t input_w,
                           uint32_t channels, HeightWidth output_size, const OptionalMemoryConfig& memory_config,
                           const OptionalSliceConfig& dram_slice_config, OptionalShardScheme applied_shard_scheme,
                           bool deallocate_input, bool /*reallocate_output*/) {
    constexpr std::string_view op = "adaptive_max_pool2d";
    return pooled(
        {op, input, batch_size, channels, memory_config, dram_slice_config, applied_shard_scheme, deallocate_input},
        {PoolKind::Largest, adaptive_axis(op, input_h, output_size[0]), adaptive_axis(op, input_w, output_size[1])})[0];
}

}  // namespace ttnn::TILEWORK_CURRENT
