#include "tilework/ops/moreh/reductions.hpp"

#include <cmath>

#include "tilework/ops/eltwise/broadcast.hpp"
#include "tilework/ops/moreh/steps.hpp"
#include "tilework/ops/movement/parts.hpp"
#include "tilework/ops/normalization/softmax.hpp"
#include "tilework/ops/reduction/reduce.hpp"

namespace tilework::moreh {
namespace {

Shape kept_shape(std::string_view op, const Shape& shape, const ReductionDims& dim) {
    return reduced_shape(shape, axes_of(op, dim, shape), true);
}

Tensor summed(std::string_view op, const Tensor& input, const ReductionDims& dim, bool keepdim) {
    const Shape& shape = input.logical_shape();
    const Axes of_batch = axes_of(op, dim, shape) & ~(Axes().set() << (std::max<size_t>(shape.rank(), 2) - 2));
    return ttnn::reshape(ttnn::sum(widened(input), dim, true),
                         reduced_shape(kept_shape(op, shape, dim), of_batch, keepdim));
}

Tensor spread_back(std::string_view op, const Tensor& grad, const Shape& shape, const ReductionDims& dim) {
    const Shape kept = kept_shape(op, shape, dim);
    CARD_REQUIRES(kept.volume() == grad.logical_volume(), "the gradient is {}, but {} reduces to {}",
                  grad.logical_shape(), shape, kept);
    std::vector<int64_t> repeats;
    std::ranges::transform(shape, kept, std::back_inserter(repeats),
                           [](uint32_t whole, uint32_t left) { return left == whole ? 1 : whole; });
    return ttnn::repeat(widened(grad, kept), repeats);
}

double shrinkage(const Tensor& from, const Tensor& to) {
    return static_cast<double>(to.logical_volume()) / static_cast<double>(from.logical_volume());
}

/// Sums along a tile's sides also hold a mask and a scaler.
uint64_t tiles_for_sum(std::string_view op, const Shape& shape, const ReductionDims& dim, uint64_t in_tiles) {
    return (axes_of(op, dim, shape) >> (std::max<size_t>(shape.rank(), 2) - 2)).any() ? in_tiles : 5;
}

}  // namespace

Tensor Sum::compose() const { return delivered(summed(kOp.name, input, dim, keepdim), input.dtype(), output); }

Tensor Sum::plan(Planner& card) const {
    return planned(card, *this, input, memory_config, tiles_for_sum(kOp.name, input.logical_shape(), dim, 9));
}

Tensor Mean::compose() const {
    CARD_REQUIRES(!divisor, "divisor not supported yet");
    const Tensor sum = summed(kOp.name, input, dim, keepdim);
    return delivered(ttnn::multiply(sum, shrinkage(input, sum)), input.dtype(), output);
}

Tensor Mean::plan(Planner& card) const { return planned(card, *this, input, memory_config, 7); }

Tensor SumBackward::compose() const {
    const Shape& shape = (input ? *input : required(input_grad, "input or input_grad")).logical_shape();
    return delivered(spread_back(kOp.name, output_grad, shape, dim), output_grad.dtype(), input_grad);
}

Tensor SumBackward::plan(Planner& card) const { return planned(card, *this, output_grad, memory_config, 5); }

Tensor MeanBackward::compose() const {
    const Shape shape =
        input_grad_shape ? *input_grad_shape : required(input_grad, "input_grad_shape or input_grad").logical_shape();
    const Tensor copies = spread_back(kOp.name, output_grad, shape, dim);
    return delivered(ttnn::multiply(copies, shrinkage(copies, output_grad)), output_grad.dtype(), input_grad);
}

Tensor MeanBackward::plan(Planner& card) const { return planned(card, *this, output_grad, memory_config, 7); }

Tensor NormBackward::compose() const {
    const Shape kept = kept_shape(kOp.name, input.logical_shape(), dim);
    return map_formula(kOp.name, {input, widened(output, kept), widened(output_grad, kept)}, input.dtype(),
                       std::nullopt, input_grad, formula_routine(Formula::norm_slope), {p});
}

Tensor NormBackward::plan(Planner& card) const { return planned(card, *this, input, memory_config, 13); }

Tensor AbsPow::compose() const {
    return map_formula(kOp.name, {input}, input.dtype(), std::nullopt, output, formula_routine(Formula::abs_pow), {p});
}

Tensor AbsPow::plan(Planner& card) const { return planned(card, *this, input, memory_config, 9); }

std::string_view Softmax::name() const {
    constexpr std::array kNames{"moreh_softmax",          "moreh_softmin",          "moreh_logsoftmax",
                                "moreh_softmax_backward", "moreh_softmin_backward", "moreh_logsoftmax_backward"};
    return kNames.at(static_cast<size_t>(kind) + (output_grad ? 3 : 0));
}

Tensor Softmax::compose() const {
    using namespace ttnn;
    const Tensor x = widened(tensor);
    Tensor result;
    if (output_grad && kind == SoftmaxKind::LogSoftmax) {
        const Tensor grad = widened(*output_grad);
        result = subtract(grad, multiply(ttnn::exp(x), sum(grad, dim, true)));
    } else if (output_grad) {
        const Tensor weighted = multiply(x, *output_grad);
        result = subtract(weighted, multiply(x, sum(weighted, dim, true)));
        result = kind == SoftmaxKind::Softmin ? neg(result) : result;
    } else if (kind == SoftmaxKind::LogSoftmax) {
        const Tensor lowered = subtract(x, ttnn::max(x, dim, true));
        result = subtract(lowered, ttnn::log(sum(ttnn::exp(lowered), dim, true)));
    } else {
        result = softmax(kind == SoftmaxKind::Softmin ? neg(x) : x, dim);
    }
    return delivered(result, tensor.dtype(), supplied);
}

Tensor Softmax::plan(Planner& card) const {
    using enum SoftmaxStrategy;
    const Shape& shape = tensor.logical_shape();
    const auto from_end = static_cast<uint32_t>(shape.rank() - axis_of(name(), dim, shape));
    const bool is_small = strategy == SmallW || strategy == SmallH;
    const uint32_t meant = strategy == SmallW || strategy == LargeW ? 1 : strategy == LargeC ? 3 : 2;
    CARD_REQUIRES(strategy == None || meant == std::min(from_end, 3U),
                  "the parallelization strategy does not suit dimension {} of {}", dim, shape);
    constexpr uint64_t kRoom = 512 << 10;
    const uint64_t room = is_small ? UINT64_MAX : strategy == None ? kRoom : 0;
    const uint64_t tiles =
        from_end > 2 ? 10
                     : tiles_for_line(div_up(shape.from_end(from_end), kTileSide), output_grad ? 3 : 4, 6, room, 13);
    CARD_REQUIRES(!is_small || tiles * tile_bytes(DataType::BFLOAT16) <= kRoom,
                  "not enough circular buffer memory for a small strategy along {}", shape);
    return output_grad ? planned(card, *this, tensor, memory_config, tiles, kNarrowFloats)
                       : planned(card, *this, tensor, memory_config, tiles,
                                 {DataType::BFLOAT16, DataType::BFLOAT8_B, DataType::FLOAT32});
}

}  // namespace tilework::moreh
