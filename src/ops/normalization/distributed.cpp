#include "tilework/ops/normalization/distributed.hpp"

#include "tilework/base/math.hpp"
#include "tilework/device/blocks.hpp"
#include "tilework/ops/card_defaults.hpp"
#include "tilework/ops/common.hpp"
#include "tilework/ops/eltwise/binary.hpp"
#include "tilework/ops/normalization/moments.hpp"
#include "tilework/ops/normalization/operands.hpp"
#include "tilework/tile/card_rows.hpp"
#include "tilework/tile/elementwise.hpp"

namespace tilework {
namespace {

/// How one chip's statistics of a row are written in its tiles.
struct StatsFormat {
    bool centres;  // layer norm does, RMS norm does not
    bool as_means;
    bool as_variance;

    uint32_t width() const { return centres ? 2 * kTileSide : kTileSide; }

    void encode(const Moments& moments, Lane* row) const {
        const double squares = as_means ? moments.squares / moments.count : moments.squares;
        row[0] = static_cast<Lane>(centres && as_means ? moments.mean() : squares);
        if (centres) {
            row[kTileSide] = static_cast<Lane>(as_variance ? moments.variance() : as_means ? squares : moments.sum);
        }
    }

    Moments decode(const Lane* row, double count) const {
        const double first = row[0];
        if (!centres) {
            return {count, 0, as_means ? first * count : first};
        }
        const double second = row[kTileSide];
        return as_means ? Moments{count, first * count, (as_variance ? second + first * first : second) * count}
                        : Moments{count, second, first};
    }
};

StatsFormat checked_format(std::string_view op, bool centres, const Tensor& input, const OptionalNormConfig& config) {
    require_on_device(op, input);
    require_floats(op, input);
    require_tiled(op, input);
    TT_FATAL(!input.logical_shape().empty(), "{}: the input needs a dimension", op);
    const bool welford = uses_welford(config);
    TT_FATAL(centres || !welford, "{}: Welford's algorithm is not supported for RMSNorm", op);
    return {centres, input.is_sharded() || welford, welford};
}

Tensor row_statistics(std::string_view op, bool centres, const Tensor& input, DataType dtype,
                      const OptionalTensor& residual, const OptionalNormConfig& config,
                      const OptionalMemoryConfig& memory_config) {
    const StatsFormat format = checked_format(op, centres, input, config);
    check_norm_config(op, config, input, residual, memory_config);
    require_float_result(op, dtype);
    Shape shape = input.logical_shape();
    if (residual) {
        require_floats(op, *residual);
        TT_FATAL(residual->logical_shape() == shape, "{}: the residual is {}, but the input is {}", op,
                 residual->logical_shape(), shape);
    }
    shape[-1] = format.width();
    MemoryConfig memory = memory_config.value_or(input.memory_config());
    if (const auto& shard = input.shard_spec(); shard && memory.is_sharded()) {
        const auto rows = static_cast<uint32_t>(matrix_count(shape) * input.padded_shape()[-2]);
        memory = memory.with_shard_spec(ShardSpec(CoreRangeSet(shard->grid.bounding_box().start_coord),
                                                  {rows, format.width()}, shard->orientation));
    }
    Tensor output = make_output(op, input, {shape, dtype, Layout::TILE}, memory);

    OperandList inputs{{input}};
    const OperandList::Slot place = inputs.add(op, residual);
    launch(op, inputs.tensors, output, [format, place](std::span<const Pages> in, const Pages& out) {
        produce(out, true, [&](const Block& block, Lane* lanes, size_t stride) {
            const uint32_t width = in[0].width();
            const size_t pitch = round_up(size_t{width} + 1, kLaneGroup);
            const Scratch values(2 * pitch);
            fill_lanes(lanes, stride, block.rows, block.cols, 0);
            for (uint32_t row = 0; row < block.rows; ++row) {
                const Block line{block.matrix, block.row + row, 0, 1, width};
                in[0].read(line, values.data(), pitch);
                if (const Pages* added = place.in(in)) {
                    added->read(line, values.data() + pitch, pitch);
                    binary_routine(BinaryOpType::ADD, LaneKind::Float)(values.data(), values.data() + pitch,
                                                                       values.data(), width);
                }
                Moments moments;
                if (const CardMath* card = out.card()) {
                    moments = {static_cast<double>(width), sum_row(values.data(), width, *card),
                               sum_squares_of_row(values.data(), width, *card)};
                } else {
                    moments.add(values.data(), width);
                }
                format.encode(moments, lanes + row * stride);
            }
        });
    });
    // A card adds the residual in the input's own shard, which the second half then normalises.
    if (residual && input.is_sharded()) {
        on_behalf_of(op, [&] { return ttnn::add_(input, *residual); });
    }
    return output;
}

struct GatheredNorm {
    StatsFormat format;
    float epsilon;
    OperandList::Slot weight;
    OperandList::Slot bias;

    void operator()(std::span<const Pages> in, const Pages& out) const {
        const Pages& stats = in[1];
        const Scratch weights(round_up(size_t{out.width()}, kTileSide));
        const Scratch biases(round_up(size_t{out.width()}, kTileSide));
        read_parameter(weight.in(in), out.width(), 1, weights.data());
        read_parameter(bias.in(in), out.width(), 0, biases.data());
        const auto grid = BlockGrid::of_rows(out.shape());
        grid.for_each(1, [&](const Block& block, Lane* lanes) {
            const Scratch gathered(size_t{block.rows} * stats.width());
            stats.read({block.matrix, block.row, 0, block.rows, stats.width()}, gathered.data(), stats.width());
            in[0].read(block, lanes, grid.stride());
            for (size_t row = 0; row < block.rows; ++row) {
                Moments moments;
                for (size_t col = 0; col < stats.width(); col += format.width()) {
                    moments.add(format.decode(gathered.data() + row * stats.width() + col, out.width()));
                }
                const auto mean = static_cast<float>(moments.mean());
                const float scale = moments.inverse_deviation(epsilon);
                Lane* values = lanes + row * grid.stride();
                for (size_t col = 0; col < block.cols; ++col) {
                    values[col] = (values[col] - mean) * scale * weights.data()[col] + biases.data()[col];
                }
            }
            out.write(block, lanes, grid.stride());
        });
    }
};

Tensor normalized_by(std::string_view op, bool centres, const Tensor& input, const Tensor& stats, float epsilon,
                     const OptionalTensor& weight, const OptionalTensor& bias, const OptionalMemoryConfig& memory,
                     const OptionalNormConfig& config, const OptionalDataType& dtype) {
    const StatsFormat format = checked_format(op, centres, input, config);
    const bool in_place = check_norm_config(op, config, input, std::nullopt, memory);
    require_on_device(op, stats);
    require_floats(op, stats);
    const Shape& shape = input.logical_shape();
    const Shape& gathered = stats.logical_shape();
    TT_FATAL(gathered.from_end(1) != 0 && gathered.from_end(1) % format.width() == 0 &&
                 matrix_count(gathered) == matrix_count(shape) && gathered.from_end(2) >= shape.from_end(2),
             "{}: Stats is expected to have {} columns for each device and a row for each of the input's, but it is {} "
             "and the input is {}",
             op, format.width(), gathered, shape);
    if (weight) {
        check_parameter(op, "weight", *weight, shape);
    }
    if (bias) {
        check_parameter(op, "bias", *bias, shape);
    }
    const DataType result = dtype.value_or(input.dtype());
    require_float_result(op, result);
    Tensor output = in_place ? input : make_output(op, input, {shape, result, Layout::TILE}, memory);
    OperandList inputs{{input}};
    inputs.add(op, stats);
    const GatheredNorm body{format, epsilon, inputs.add(op, weight), inputs.add(op, bias)};
    launch(op, inputs.tensors, output, body);
    return output;
}

}  // namespace
}  // namespace tilework

namespace ttnn::TILEWORK_CURRENT {

#define TILEWORK_DEFINE(name, centres)                                                                             \
    Tensor name##_pre_all_gather(const Tensor& input, DataType dtype, const OptionalTensor& residual_input_tensor, \
                                 const OptionalComputeConfig& compute_kernel_config,                               \
                                 const OptionalNormConfig& program_config,                                         \
                                 const OptionalMemoryConfig& memory_config) {                                      \
        const tilework::MathScope math(tilework::math_of(compute_kernel_config, tilework::kNarrowMath));           \
        return tilework::row_statistics(#name "_pre_all_gather", centres, input, dtype, residual_input_tensor,     \
                                        program_config, memory_config);                                            \
    }                                                                                                              \
    Tensor name##_post_all_gather(const Tensor& input, const Tensor& stats, float epsilon,                         \
                                  const OptionalTensor& weight, const OptionalTensor& bias,                        \
                                  const OptionalMemoryConfig& memory_config,                                       \
                                  const OptionalComputeConfig& compute_kernel_config,                              \
                                  const OptionalNormConfig& program_config, const OptionalDataType& dtype) {       \
        const tilework::MathScope math(tilework::math_of(compute_kernel_config, tilework::kNarrowMath));           \
        return tilework::normalized_by(#name "_post_all_gather", centres, input, stats, epsilon, weight, bias,     \
                                       memory_config, program_config, dtype);                                      \
    }
TILEWORK_DEFINE(layer_norm, true)
TILEWORK_DEFINE(rms_norm, false)
#undef TILEWORK_DEFINE

}  // namespace ttnn::TILEWORK_CURRENT
