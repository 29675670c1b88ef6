#include "tilework/ops/normalization/distributed.hpp"

#include "tilework/base/math.hpp"
#include "tilework/memory/blocks.hpp"
#include "tilework/ops/card_defaults.hpp"
#include "tilework/ops/eltwise/binary.hpp"
#include "tilework/ops/normalization/moments.hpp"
#include "tilework/ops/normalization/row_norm_plan.hpp"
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

StatsFormat stats_format(bool centres, const Tensor& input, const OptionalNormConfig& config) {
    const bool welford = uses_welford(config);
    return {centres, input.has_2d_shards() || welford, welford};
}

void check_half_input(std::string_view op, const Tensor& input) {
    require_floats(op, input);
    CARD_REQUIRES(!input.logical_shape().empty(), "the input needs a dimension");
}

struct RowStatistics {
    static constexpr OpInfo kOp{.name = "layer_norm_pre_all_gather"};
    Tensor input_tensor;
    DataType dtype;
    OptionalTensor residual_input_tensor;
    OptionalComputeConfig compute_kernel_config;
    OptionalNormConfig program_config;
    OptionalMemoryConfig memory_config;
    OptionalTensor recip_tensor;
    bool use_2d_core_grid;
    bool fast_and_approximate_mode;
    bool centres;
    TILEWORK_ARGUMENTS(input_tensor, dtype, residual_input_tensor, compute_kernel_config, program_config, memory_config,
                       recip_tensor, use_2d_core_grid, fast_and_approximate_mode, centres)

    std::string_view name() const { return centres ? kOp.name : "rms_norm_pre_all_gather"; }
    CardMath math() const { return math_of(compute_kernel_config, kNarrowMath); }

    /// A card adds the residual in the input's own shard, which the second half then normalises.
    Tensors updated() const {
        return residual_input_tensor && input_tensor.has_2d_shards() ? Tensors{input_tensor} : Tensors{};
    }

    Tensor results() const {
        check_half_input(name(), input_tensor);
        check_residual(residual_input_tensor, input_tensor.logical_shape());
        require_float_result(name(), dtype);
        Shape shape = input_tensor.logical_shape();
        shape[-1] = stats_format(centres, input_tensor, program_config).width();
        return make_output(name(), input_tensor,
                           {shape, input_tensor.has_2d_shards() ? DataType::BFLOAT16 : dtype, Layout::TILE},
                           memory_config);
    }

    Tensor plan(Planner& card) const {
        if (input_tensor.logical_volume() == 0) {
            return results();
        }
        const RowNormCall call{.op = name(),
                               .centres = centres,
                               .stage = NormStage::BeforeGather,
                               .input = input_tensor,
                               .residual = residual_input_tensor,
                               .reciprocals = recip_tensor,
                               .memory_config = memory_config,
                               .program_config = program_config,
                               .compute_config = compute_kernel_config,
                               .dtype = dtype,
                               .uses_2d_grid = use_2d_core_grid};
        require_norm_operands(call);
        return input_tensor.has_2d_shards() ? plan_sharded_norm(call, card) : plan_before_gather(call, card);
    }

    void run(const Run& run) const {
        const StatsFormat format = stats_format(centres, input_tensor, program_config);
        const Pages& in = run[input_tensor];
        const Pages* added = run[residual_input_tensor];
        const Pages& out = run.result();
        produce(out, true, [&](const Block& block, Lane* lanes, size_t stride) {
            const uint32_t width = in.width();
            const size_t pitch = round_up(size_t{width} + 1, kLaneGroup);
            const Scratch values(2 * pitch);
            fill_lanes(lanes, stride, block.rows, block.cols, 0);
            for (uint32_t row = 0; row < block.rows; ++row) {
                const Block line{block.matrix, block.row + row, 0, 1, width};
                in.read(line, values.data(), pitch);
                if (added != nullptr) {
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
        if (residual_input_tensor && input_tensor.has_2d_shards()) {
            ttnn::add_(run.tensor(input_tensor), run.tensor(*residual_input_tensor));
        }
    }
};

struct GatheredNorm {
    static constexpr OpInfo kOp{.name = "layer_norm_post_all_gather"};
    Tensor input_tensor;
    Tensor stats;
    float epsilon;
    OptionalTensor weight;
    OptionalTensor bias;
    OptionalMemoryConfig memory_config;
    OptionalComputeConfig compute_kernel_config;
    OptionalNormConfig program_config;
    OptionalDataType dtype;
    bool use_2d_core_grid;
    bool centres;
    TILEWORK_ARGUMENTS(input_tensor, stats, epsilon, weight, bias, memory_config, compute_kernel_config, program_config,
                       dtype, use_2d_core_grid, centres)

    std::string_view name() const { return centres ? kOp.name : "rms_norm_post_all_gather"; }
    CardMath math() const { return math_of(compute_kernel_config, kNarrowMath); }

    Tensor results() const {
        check_half_input(name(), input_tensor);
        require_floats(name(), stats);
        const Shape& shape = input_tensor.logical_shape();
        const Shape& gathered = stats.logical_shape();
        const uint32_t width = stats_format(centres, input_tensor, program_config).width();
        CARD_REQUIRES(
            gathered.from_end(1) != 0 && gathered.from_end(1) % width == 0 &&
                matrix_count(gathered) == matrix_count(shape) && gathered.from_end(2) >= shape.from_end(2),
            "Stats is expected to have {} columns for each device and a row for each of the input's, but it is {} "
            "and the input is {}",
            width, gathered, shape);
        check_parameter("weight", weight, shape);
        check_parameter("bias", bias, shape);
        const DataType result = dtype.value_or(input_tensor.dtype());
        require_float_result(name(), result);
        return input_tensor.has_2d_shards() && asks_for_in_place(program_config)
                   ? input_tensor
                   : make_output(name(), input_tensor, {shape, result, Layout::TILE}, memory_config);
    }

    Tensor plan(Planner& card) const {
        if (input_tensor.logical_volume() == 0) {
            return results();
        }
        const RowNormCall call{.op = name(),
                               .centres = centres,
                               .stage = NormStage::AfterGather,
                               .input = input_tensor,
                               .weight = weight,
                               .bias = bias,
                               .stats = stats,
                               .memory_config = memory_config,
                               .program_config = program_config,
                               .compute_config = compute_kernel_config,
                               .dtype = dtype,
                               .uses_2d_grid = use_2d_core_grid};
        require_norm_operands(call);
        return input_tensor.has_2d_shards() ? plan_sharded_norm(call, card) : plan_after_gather(call, card);
    }

    void run(const Run& run) const {
        const StatsFormat format = stats_format(centres, input_tensor, program_config);
        const Pages& in = run[input_tensor];
        const Pages& sums = run[stats];
        const Pages& out = run.result();
        const Scratch weights(round_up(size_t{out.width()}, kTileSide));
        const Scratch biases(round_up(size_t{out.width()}, kTileSide));
        read_parameter(run[weight], out.width(), 1, weights.data());
        read_parameter(run[bias], out.width(), 0, biases.data());
        const auto grid = BlockGrid::of_rows(out.shape());
        grid.for_each(1, [&](const Block& block, Lane* lanes) {
            const Scratch gathered(size_t{block.rows} * sums.width());
            sums.read({block.matrix, block.row, 0, block.rows, sums.width()}, gathered.data(), sums.width());
            in.read(block, lanes, grid.stride());
            for (size_t row = 0; row < block.rows; ++row) {
                Moments moments;
                for (size_t col = 0; col < sums.width(); col += format.width()) {
                    moments.add(format.decode(gathered.data() + row * sums.width() + col, out.width()));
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

}  // namespace
}  // namespace tilework

namespace ttnn_builtin::ops {

Tensor layer_norm_pre_all_gather(const Tensor& input, DataType dtype, const OptionalTensor& residual_input_tensor,
                                 const OptionalComputeConfig& compute_kernel_config,
                                 const OptionalNormConfig& program_config, const OptionalMemoryConfig& memory_config,
                                 const OptionalTensor& recip_tensor, bool fast_and_approximate_mode) {
    return tilework::launch(tilework::RowStatistics{input, dtype, residual_input_tensor, compute_kernel_config,
                                                    program_config, memory_config, recip_tensor, false,
                                                    fast_and_approximate_mode, true});
}

Tensor rms_norm_pre_all_gather(const Tensor& input, DataType dtype, const OptionalTensor& residual_input_tensor,
                               const OptionalComputeConfig& compute_kernel_config,
                               const OptionalNormConfig& program_config, const OptionalMemoryConfig& memory_config,
                               std::optional<bool> use_2d_core_grid, bool fast_and_approximate_mode) {
    return tilework::launch(tilework::RowStatistics{
        input, dtype, residual_input_tensor, compute_kernel_config, program_config, memory_config, std::nullopt,
        use_2d_core_grid.value_or(false), fast_and_approximate_mode, false});
}

Tensor layer_norm_post_all_gather(const Tensor& input, const Tensor& stats, float epsilon, const OptionalTensor& weight,
                                  const OptionalTensor& bias, const OptionalMemoryConfig& memory_config,
                                  const OptionalComputeConfig& compute_kernel_config,
                                  const OptionalNormConfig& program_config, const OptionalDataType& dtype) {
    return tilework::launch(tilework::GatheredNorm{input, stats, epsilon, weight, bias, memory_config,
                                                   compute_kernel_config, program_config, dtype, false, true});
}

Tensor rms_norm_post_all_gather(const Tensor& input, const Tensor& stats, float epsilon, const OptionalTensor& weight,
                                const OptionalTensor& bias, const OptionalMemoryConfig& memory_config,
                                const OptionalComputeConfig& compute_kernel_config,
                                const OptionalNormConfig& program_config, const OptionalDataType& dtype,
                                std::optional<bool> use_2d_core_grid) {
    return tilework::launch(tilework::GatheredNorm{input, stats, epsilon, weight, bias, memory_config,
                                                   compute_kernel_config, program_config, dtype,
                                                   use_2d_core_grid.value_or(false), false});
}

}  // namespace ttnn_builtin::ops
