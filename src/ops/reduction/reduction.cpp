#include "tilework/ops/reduction/reduction.hpp"

#include <bitset>
#include <limits>

#include "tilework/device/blocks.hpp"
#include "tilework/ops/common.hpp"
#include "tilework/ops/movement/permute.hpp"
#include "tilework/ops/movement/reshape.hpp"
#include "tilework/ops/reduction/fold.hpp"
#include "tilework/tensor/values.hpp"
#include "tilework/tile/rows.hpp"

namespace tilework {
namespace {

enum class Reduction : uint8_t { Sum, Mean, Max, Min };

using Axes = std::bitset<kMaxRank>;

Axes axes_of(std::string_view op, const ReductionDims& dims, const Shape& shape) {
    Axes axes;
    if (dims) {
        const int* single = std::get_if<int>(&*dims);
        for (const int dim : single != nullptr ? SmallVector<int>{*single} : std::get<SmallVector<int>>(*dims)) {
            const uint32_t axis = axis_of(op, dim, shape);
            TT_FATAL(!axes[axis], "{}: dimension {} of {} is named twice", op, dim, shape);
            axes.set(axis);
        }
    }
    return axes.none() ? axes.set() : axes;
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

/// How many values each result stands for.
uint64_t reduced_count(const Shape& shape, Axes axes) { return reduced_shape(shape, ~axes, false).volume(); }

Fold fold_for(Reduction reduction, DataType dtype, float scalar) {
    if (reduction == Reduction::Sum || reduction == Reduction::Mean) {
        return {BinaryOpType::ADD, 0};
    }
    constexpr double kInfinite = std::numeric_limits<double>::infinity();
    const auto [lowest, highest] = is_floating_point(dtype) ? ValueRange{-kInfinite, kInfinite} : value_range(dtype);
    // Scaling by a negative number afterwards turns the order round.
    const bool largest = (reduction == Reduction::Max) == (scalar >= 0);
    return {largest ? BinaryOpType::MAXIMUM : BinaryOpType::MINIMUM,
            lane_of("reduce", largest ? lowest : highest, dtype)};
}

Tensor folded(std::string_view op, const Tensor& input, const Fold& fold, Tensor output) {
    launch(op, {input}, output,
           [=](std::span<const Pages> inputs, const Pages& out) { fold_into(inputs[0], out, fold); });
    return output;
}

Tensor reduced(std::string_view op, Reduction reduction, const Tensor& input, const ReductionDims& dims, bool keepdim,
               const OptionalMemoryConfig& memory_config, float scalar) {
    require_on_device(op, input);
    const Shape& shape = input.logical_shape();
    const DataType dtype = input.dtype();
    const Axes axes = axes_of(op, dims, shape);
    const uint64_t count = reduced_count(shape, axes);
    const bool adds = reduction == Reduction::Sum || reduction == Reduction::Mean;
    TT_FATAL(adds || count != 0, "{}: Expected reduction dim to have non-zero size, but the input is {}", op, shape);
    if (reduction == Reduction::Mean || scalar != 1) {
        require_floats(op, input);
    }

    const bool along_a_matrix_side = shape.rank() >= 2 && axes.count() == 1 && (axes >> (shape.rank() - 2)).any();
    const Layout layout = adds && along_a_matrix_side ? input.layout() : Layout::TILE;
    const Tensor output = make_output(op, input, {reduced_shape(shape, axes, keepdim), dtype, layout}, memory_config);
    const auto exact_tensor = [&](Axes folded_axes) {
        const DataType exact = is_floating_point(dtype) ? DataType::FLOAT32 : dtype;
        return make_output(op, input, {reduced_shape(shape, folded_axes, true), exact, Layout::ROW_MAJOR},
                           DRAM_MEMORY_CONFIG);
    };

    // Rows go first and on their own, so that the workers share them even when there is one result.
    Fold fold = fold_for(reduction, dtype, scalar);
    const Axes last = Axes().set(std::max<size_t>(shape.rank(), 1) - 1);
    const bool in_two_steps = (axes & last).any() && count != shape.from_end(1);
    const Tensor source = in_two_steps ? folded(op, input, fold, exact_tensor(last)) : input;

    fold.factor = scalar;
    fold.divisor = reduction == Reduction::Mean ? static_cast<float>(count) : 1;
    if (const auto with_ones = reshaped_view(output, reduced_shape(shape, axes, true))) {
        folded(op, source, fold, *with_ones);
    } else {
        reshape_into(op, folded(op, source, fold, exact_tensor(axes)), output);
    }
    return output;
}

}  // namespace
}  // namespace tilework

namespace ttnn::TILEWORK_CURRENT {

using namespace tilework;

#define TILEWORK_DEFINE(name, Kind)                                                                                \
    Tensor name(const Tensor& input, const ReductionDims& dim, bool keepdim,                                       \
                const OptionalMemoryConfig& memory_config, const OptionalComputeConfig& /*compute_kernel_config*/, \
                float scalar) {                                                                                    \
        return reduced(#name, Reduction::Kind, input, dim, keepdim, memory_config, scalar);                        \
    }
TILEWORK_DEFINE(sum, Sum)
TILEWORK_DEFINE(mean, Mean)
TILEWORK_DEFINE(max, Max)
TILEWORK_DEFINE(min, Min)
#undef TILEWORK_DEFINE

Tensor argmax(const Tensor& input, const std::optional<int>& dim, bool keepdim,
              const std::optional<CoreRangeSet>& /*sub_core_grids*/, const OptionalMemoryConfig& memory_config,
              const OptionalTensor& output_tensor) {
    constexpr std::string_view op = "argmax";
    require_on_device(op, input);
    const Shape& shape = input.logical_shape();
    const Axes axes = axes_of(op, dim ? ReductionDims(*dim) : std::nullopt, shape);
    const uint64_t count = reduced_count(shape, axes);
    TT_FATAL(count != 0 && std::in_range<uint32_t>(count),
             "argmax: Expected reduction dim to have non-zero size that uint32 can count, but the input is {}", shape);
    const OutputSpec spec{reduced_shape(shape, axes, keepdim), DataType::UINT32, Layout::ROW_MAJOR};
    Tensor output = make_output(op, input, spec, memory_config.value_or(DRAM_MEMORY_CONFIG), output_tensor);

    // Make the searched values the rows, and keep the order of the other dimensions.
    Tensor rows = input;
    const DataType exact = regrouping_dtype(input.dtype());
    if (!dim && shape.rank() > 1) {
        rows = make_output(op, input, {{static_cast<uint32_t>(count)}, exact, Layout::ROW_MAJOR}, DRAM_MEMORY_CONFIG);
        reshape_into(op, input, rows);
    } else if (const uint32_t axis = axis_of(op, dim.value_or(0), shape); axis + 1 < shape.rank()) {
        const Shape inner(shape.view().subspan(axis + 1));
        const Shape outer(shape.view().first(axis));
        const Shape three(std::array{outer.volume(), count, inner.volume()});
        const Tensor stacked = make_output(op, input, {three, exact, Layout::ROW_MAJOR}, DRAM_MEMORY_CONFIG);
        reshape_into(op, input, stacked);
        rows = swap_with_last(op, stacked, 1, exact);
    }

    Shape per_row = rows.logical_shape().to_rank(std::max<size_t>(rows.logical_shape().rank(), 1));
    per_row[-1] = 1;
    const Tensor positions = make_output(op, input, {per_row, DataType::UINT32, Layout::ROW_MAJOR}, DRAM_MEMORY_CONFIG);
    launch(op, {rows}, positions, [](std::span<const Pages> inputs, const Pages& out) {
        const Pages& in = inputs[0];
        const auto grid = BlockGrid::of_rows(in.shape());
        grid.for_each(1, [&](const Block& block, Lane* lanes) {
            in.read(block, lanes, grid.stride());
            for (uint32_t row = 0; row < block.rows; ++row, lanes += grid.stride()) {
                const auto below = [&](Lane a, Lane b) { return value_of(a, in.kind()) < value_of(b, in.kind()); };
                const size_t best = in.kind() == LaneKind::Float
                                        ? argmax_row(lanes, block.cols)
                                        : std::max_element(lanes, lanes + block.cols, below) - lanes;
                const Lane position = lane_from_bits(static_cast<uint32_t>(best));
                out.write({block.matrix, block.row + row, 0, 1, 1}, &position, 1);
            }
        });
    });
    reshape_into(op, positions, output);
    return output;
}

}  // namespace ttnn::TILEWORK_CURRENT
