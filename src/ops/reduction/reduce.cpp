#include "tilework/ops/reduction/reduce.hpp"

#include <limits>

#include "tilework/ops/common.hpp"
#include "tilework/ops/movement/reshape.hpp"
#include "tilework/ops/reduction/card_sum.hpp"
#include "tilework/ops/reduction/fold.hpp"
#include "tilework/tensor/values.hpp"

namespace tilework {
namespace {

constexpr uint64_t kManyResults = 64;

Fold fold_for(Reduction reduction, DataType dtype, float scalar) {
    if (reduction == Reduction::Sum || reduction == Reduction::Mean) {
        return {BinaryOpType::ADD, 0};
    }
    if (reduction == Reduction::Product) {
        return {BinaryOpType::MUL, lane_of("prod", 1, dtype)};
    }
    constexpr double kInfinite = std::numeric_limits<double>::infinity();
    const auto [lowest, highest] = is_floating_point(dtype) ? ValueRange{-kInfinite, kInfinite} : value_range(dtype);
    // Scaling by a negative number afterwards turns the order round.
    const bool largest = (reduction == Reduction::Max) == (scalar >= 0);
    return {largest ? BinaryOpType::MAXIMUM : BinaryOpType::MINIMUM,
            lane_of("reduce", largest ? lowest : highest, dtype)};
}

/// One pass of a reduction.
struct FoldPass {
    static constexpr OpInfo kOp{.name = "reduce"};
    std::string_view op;
    Tensor input;
    Shape kept;
    Fold fold;
    Tensor output;
    TILEWORK_ARGUMENTS(op, input, kept, fold, output)

    std::string_view name() const { return op; }
    Tensor results() const { return overwritten(output); }
    Tensor plan(Planner& /*card*/) const { return output; }
    void run(const Run& run) const {
        const Pages& out = run.result();
        if (out.card() != nullptr && fold.combine == BinaryOpType::ADD) {
            sum_as_card(run[input], out, fold);
        } else {
            fold_into(run[input], kept, out, fold);
        }
    }
};

}  // namespace

Axes axes_of(std::string_view op, const ReductionDims& dims, const Shape& shape) {
    Axes axes;
    if (dims) {
        const int* single = std::get_if<int>(&*dims);
        for (const int dim : single != nullptr ? SmallVector<int>{*single} : std::get<SmallVector<int>>(*dims)) {
            const uint32_t axis = axis_of(op, dim, shape);
            CARD_REQUIRES(!axes[axis], "{}: dimension {} of {} is named twice", op, dim, shape);
            axes.set(axis);
        }
    }
    return axes.none() ? axes.set() : axes;
}

std::vector<uint32_t> listed_axes(Axes axes, const Shape& shape) {
    std::vector<uint32_t> found;
    for (uint32_t axis = 0; axis < shape.rank(); ++axis) {
        if (axes[axis]) {
            found.push_back(axis);
        }
    }
    return found;
}

Shape reduced_shape(const Shape& shape, Axes axes, bool keepdim) {
    Shape result;
    for (uint32_t axis = 0; axis < shape.rank(); ++axis) {
        if (!axes[axis] || keepdim) {
            result.push_back(axes[axis] ? 1 : shape[axis]);
        }
    }
    return result;
}

uint64_t reduced_count(const Shape& shape, Axes axes) { return reduced_shape(shape, ~axes, false).volume(); }

void reduce_into(std::string_view op, Reduction reduction, const Tensor& input, Axes axes, const Tensor& output,
                 float scalar) {
    const Shape& shape = input.logical_shape();
    const DataType dtype = input.dtype();
    const uint64_t count = reduced_count(shape, axes);
    const auto exact_tensor = [&](const Shape& its_shape) {
        const DataType exact = is_floating_point(dtype) ? DataType::FLOAT32 : dtype;
        return make_output(op, input, {its_shape, exact, Layout::ROW_MAJOR}, DRAM_MEMORY_CONFIG);
    };
    // A column of results has a page or a tile's row for each, so it is better written as a row.
    const bool may_turn = shape.rank() >= 2 && shape.from_end(1) > 1 && !card_math({});

    // Rows go first and on their own, so that the workers share them even when there is one result.
    Fold fold = fold_for(reduction, dtype, scalar);
    const Axes last = Axes().set(std::max<size_t>(shape.rank(), 1) - 1);
    const bool has_many_results = shape.rank() > 2 && reduced_shape(shape, axes, true).volume() >= kManyResults &&
                                  axes[shape.rank() - 2] && may_turn;
    const bool in_two_steps = (axes & last).any() && count != shape.from_end(1) && !has_many_results;
    Tensor source = input;
    if (in_two_steps) {
        source = exact_tensor(reduced_shape(shape, last, !may_turn));
        launch(FoldPass{op, input, reduced_shape(shape, last, true), fold, source});
    }

    fold.factor = scalar;
    fold.divisor = reduction == Reduction::Mean ? static_cast<float>(count) : 1;
    const Shape kept = reduced_shape(source.logical_shape(), axes, true);
    if (const auto with_ones = reshaped_view(output, kept)) {
        launch(FoldPass{op, source, kept, fold, *with_ones});
    } else if (may_turn && (axes & last).any() && count == shape.from_end(1) &&
               output.logical_shape().from_end(1) == shape.from_end(2)) {
        launch(FoldPass{op, source, kept, fold, output});
    } else {
        const Tensor results = exact_tensor(kept);
        launch(FoldPass{op, source, kept, fold, results});
        reshape_into(op, results, output);
    }
}

}  // namespace tilework
