#include "tilework/ops/reduction/statistics.hpp"

#include <cmath>

#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/eltwise/broadcast.hpp"
#include "tilework/ops/movement/reshape.hpp"
#include "tilework/ops/reduction/reduce.hpp"

namespace tilework {
namespace {

Tensor exact_reduction(std::string_view op, Reduction reduction, const Tensor& input, Axes axes, bool keepdim,
                       float scalar = 1) {
    const OutputSpec spec{reduced_shape(input.logical_shape(), axes, keepdim), DataType::FLOAT32, Layout::ROW_MAJOR};
    Tensor output = make_output(op, input, spec, DRAM_MEMORY_CONFIG);
    reduce_into(op, reduction, input, axes, output, scalar);
    return output;
}

/// Each value less the mean. Subtracting first keeps a large mean from swamping the variance.
Tensor deviations(std::string_view op, const Tensor& input, Axes axes) {
    return subtract(input, exact_reduction(op, Reduction::Mean, input, axes, true), DataType::FLOAT32);
}

/// Writes `factor` times the sum of the squared deviations, or its root.
void spread_into(std::string_view op, bool takes_root, const Tensor& input, Axes axes, float factor,
                 const Tensor& output) {
    const Tensor squares = deviations(op, input, axes);
    square(squares, std::nullopt, squares);
    const bool keepdim = output.logical_shape().rank() == input.logical_shape().rank();
    const FusableOp finish = takes_root ? FusableOp::SQRT : FusableOp::IDENTITY;
    unary_chain(exact_reduction(op, Reduction::Sum, squares, axes, keepdim, factor), {finish}, std::nullopt, output);
}

}  // namespace

Tensor Variance::results() const {
    const Shape& shape = input_tensor.logical_shape();
    const Shape reduced = reduced_shape(shape, axes_of(name(), dim, shape), keepdim);
    require_floats(name(), input_tensor);
    return make_output(name(), input_tensor, {reduced, input_tensor.dtype(), Layout::TILE}, memory_config);
}

void Variance::run(const Run& run) const {
    const Shape& shape = input_tensor.logical_shape();
    const Axes axes = axes_of(name(), dim, shape);
    const float divisor = std::max(static_cast<float>(reduced_count(shape, axes)) - (correction ? 1.0F : 0.0F), 0.0F);
    spread_into(name(), takes_root, run.tensor(input_tensor), axes, scalar * scalar / divisor, run.result_tensor());
}

std::string_view MatrixStatistic::name() const {
    return std::array{"var_hw", "std_hw", "normalize_hw", "normalize_global"}[static_cast<size_t>(kind)];
}

Tensor MatrixStatistic::results() const {
    Shape shape = input_tensor.logical_shape();
    CARD_REQUIRES(shape.rank() == 4, "needs four dimensions, but the input is {}", shape);
    require_floats(name(), input_tensor);
    if (kind == Kind::Variance || kind == Kind::Deviation) {
        shape[2] = shape[3] = 1;
    }
    return make_output(name(), input_tensor, {shape, input_tensor.dtype(), Layout::TILE}, memory_config);
}

void MatrixStatistic::run(const Run& run) const {
    const Tensor input = run.tensor(input_tensor);
    const bool is_global = kind == Kind::NormalizedGlobally;
    const Axes axes = is_global ? Axes().set() : Axes().set(2).set(3);
    // The `_hw` ops divide by the area of the padded matrix, though only its logical values are summed.
    const Shape& padded = input.padded_shape();
    const float factor = 1 / static_cast<float>(is_global ? input.logical_volume() : uint64_t{padded[2]} * padded[3]);
    if (kind == Kind::Variance || kind == Kind::Deviation) {
        spread_into(name(), kind == Kind::Deviation, input, axes, factor, run.result_tensor());
        return;
    }
    const Tensor centred = deviations(name(), input, axes);
    const Tensor variance = exact_reduction(name(), Reduction::Sum, square(centred), axes, true, factor);
    divide(centred, sqrt(variance), std::nullopt, std::nullopt, run.result_tensor());
}

Tensor ElementLoss::errors(const OptionalDataType& dtype, const OptionalTensor& output) const {
    const FusableOp penalty = squares ? FusableOp::SQUARE : FusableOp::ABS;
    return subtract(input_reference, input_prediction, dtype, memory_config, output, {penalty});
}

Tensor ElementLoss::compose() const {
    if (reduction == LossReductionMode::NONE) {
        return errors(std::nullopt, output_tensor);
    }
    if (reduction == LossReductionMode::MEAN) {
        require_floats(name(), input_reference);
    }
    const DataType dtype = input_reference.dtype();
    Tensor loss = make_output(name(), input_reference, {Shape(), dtype, Layout::TILE}, memory_config);
    reduce_into(name(), reduction == LossReductionMode::MEAN ? Reduction::Mean : Reduction::Sum,
                errors(is_floating_point(dtype) ? DataType::FLOAT32 : dtype, std::nullopt), Axes().set(), loss);
    if (output_tensor) {
        errors(std::nullopt, output_tensor);
    }
    return loss;
}

Tensor MorehNorm::results() const {
    const Shape& shape = input.logical_shape();
    const Axes axes = axes_of(kOp.name, dim, shape);
    const Axes of_batch = axes & ~(Axes().set() << (std::max<size_t>(shape.rank(), 2) - 2));
    Shape reduced = reduced_shape(reduced_shape(shape, axes, true), of_batch, keepdim);
    if (output && output->logical_volume() == reduced.volume()) {
        reduced = output->logical_shape();
    }
    const DataType dtype = result_dtype(std::nullopt, output, input.dtype());
    return make_output(kOp.name, input, {reduced, dtype, Layout::TILE}, memory_config, output);
}

void MorehNorm::run(const Run& run) const {
    const Tensor sizes = ttnn::abs(typecast(run.tensor(input), DataType::FLOAT32));
    const Axes axes = axes_of(kOp.name, dim, input.logical_shape());
    const auto reduced = [&](Reduction reduction, const Tensor& terms) {
        return exact_reduction(kOp.name, reduction, terms, axes, false);
    };
    Tensor exact;
    if (std::isinf(p)) {
        exact = reduced(p > 0 ? Reduction::Max : Reduction::Min, sizes);
    } else if (p == 0) {
        exact = reduced(Reduction::Sum, nez(sizes));
    } else {
        exact = ttnn::pow(reduced(Reduction::Sum, ttnn::pow(sizes, p)), 1 / p);
    }
    const Tensor result = run.result_tensor();
    typecast(reshape(exact, result.logical_shape()), result.dtype(), std::nullopt, result);
}

}  // namespace tilework

namespace ttnn_builtin::ops {

using namespace tilework;

Tensor var(const Tensor& input, const ReductionDims& dim, bool keepdim, const OptionalMemoryConfig& memory_config,
           const OptionalComputeConfig& compute_kernel_config, float scalar, bool correction,
           const std::optional<CoreRangeSet>& sub_core_grids) {
    return launch(
        Variance{false, input, dim, keepdim, memory_config, compute_kernel_config, scalar, correction, sub_core_grids});
}

Tensor std(const Tensor& input, const ReductionDims& dim, bool keepdim, const OptionalMemoryConfig& memory_config,
           const OptionalComputeConfig& compute_kernel_config, float scalar, bool correction,
           const std::optional<CoreRangeSet>& sub_core_grids) {
    return launch(
        Variance{true, input, dim, keepdim, memory_config, compute_kernel_config, scalar, correction, sub_core_grids});
}

Tensor var_hw(const Tensor& input, const OptionalMemoryConfig& memory_config) {
    return launch(MatrixStatistic{MatrixStatistic::Kind::Variance, input, memory_config});
}

Tensor std_hw(const Tensor& input, const OptionalMemoryConfig& memory_config) {
    return launch(MatrixStatistic{MatrixStatistic::Kind::Deviation, input, memory_config});
}

Tensor normalize_hw(const Tensor& input, const OptionalMemoryConfig& memory_config) {
    return launch(MatrixStatistic{MatrixStatistic::Kind::Normalized, input, memory_config});
}

Tensor normalize_global(const Tensor& input, const OptionalMemoryConfig& memory_config) {
    return launch(MatrixStatistic{MatrixStatistic::Kind::NormalizedGlobally, input, memory_config});
}

Tensor l1_loss(const Tensor& reference, const Tensor& prediction, LossReductionMode reduction,
               const OptionalMemoryConfig& memory_config, const OptionalTensor& output_tensor) {
    return launch(ElementLoss{false, reference, prediction, reduction, memory_config, output_tensor});
}

Tensor mse_loss(const Tensor& reference, const Tensor& prediction, LossReductionMode reduction,
                const OptionalMemoryConfig& memory_config, const OptionalTensor& output_tensor) {
    return launch(ElementLoss{true, reference, prediction, reduction, memory_config, output_tensor});
}

}  // namespace ttnn_builtin::ops
