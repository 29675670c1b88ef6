#include "tilework/ops/reduction/reduction.hpp"

#include "tilework/memory/blocks.hpp"
#include "tilework/ops/card_defaults.hpp"
#include "tilework/ops/common.hpp"
#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/eltwise/binary.hpp"
#include "tilework/ops/movement/permute.hpp"
#include "tilework/ops/movement/reshape.hpp"
#include "tilework/ops/reduction/reduce.hpp"
#include "tilework/tensor/values.hpp"
#include "tilework/tile/rows.hpp"

namespace tilework {
namespace {

void write_largest_positions(const Pages& in, const Pages& out) {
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
}

}  // namespace

std::string_view Reduce::name() const {
    return std::array{"sum", "mean", "max", "min", "prod"}[static_cast<size_t>(kind)];
}

CardMath Reduce::math() const { return math_of(compute_kernel_config, kWideMath); }

Tensor Reduce::results() const {
    const Shape& shape = input_tensor.logical_shape();
    const DataType dtype = input_tensor.dtype();
    const Axes axes = axes_of(name(), dim, shape);
    const bool adds = kind == Reduction::Sum || kind == Reduction::Mean;
    CARD_REQUIRES(adds || reduced_count(shape, axes) != 0,
                  "Expected reduction dim to have non-zero size, but the input is {}", shape);
    if (kind == Reduction::Mean) {
        require_floats(name(), input_tensor);
    }
    CARD_REQUIRES(output_layout != Layout::ROW_MAJOR || !is_block_float(dtype),
                  "output_layout=ROW_MAJOR is not supported for a {} result, which exists only in tiles", dtype);
    const bool along_a_matrix_side = shape.rank() >= 2 && axes.count() == 1 && (axes >> (shape.rank() - 2)).any();
    const Layout layout = output_layout.value_or(adds && along_a_matrix_side ? input_tensor.layout() : Layout::TILE);
    return make_output(name(), input_tensor, {reduced_shape(shape, axes, keepdim), dtype, layout}, memory_config);
}

void Reduce::run(const Run& run) const {
    const Tensor input = run.tensor(input_tensor);
    const Tensor output = run.result_tensor();
    const Axes axes = axes_of(name(), dim, input.logical_shape());
    if (scalar == 1 || is_floating_point(input.dtype())) {
        reduce_into(name(), kind, input, axes, output, scalar);
        return;
    }
    // Integers are scaled afterwards, as floats, which turns the order round if the scalar is negative.
    const Reduction opposite = kind == Reduction::Max ? Reduction::Min : Reduction::Max;
    const Tensor whole = run.scratch(output.logical_shape(), input.dtype(), output.layout());
    reduce_into(name(), scalar < 0 && kind != Reduction::Sum ? opposite : kind, input, axes, whole);
    ttnn::typecast(ttnn::multiply(ttnn::typecast(whole, DataType::FLOAT32), scalar), input.dtype(), std::nullopt,
                   output);
}

Tensor Prod::results() const {
    const Shape& shape = input_tensor.logical_shape();
    const Shape reduced = reduced_shape(shape, axes_of(kOp.name, dim, shape), keepdim);
    return make_output(kOp.name, input_tensor, {reduced, input_tensor.dtype(), Layout::TILE}, memory_config,
                       output_tensor);
}

void Prod::run(const Run& run) const {
    reduce_into(kOp.name, Reduction::Product, run.tensor(input_tensor),
                axes_of(kOp.name, dim, input_tensor.logical_shape()), run.result_tensor());
}

Tensor ArgMax::results() const {
    const Shape& shape = input_tensor.logical_shape();
    const Axes axes = axes_of(kOp.name, dim ? ReductionDims(*dim) : std::nullopt, shape);
    const uint64_t count = reduced_count(shape, axes);
    CARD_REQUIRES(count != 0 && std::in_range<uint32_t>(count),
                  "Expected reduction dim to have non-zero size that uint32 can count, but the input is {}", shape);
    Shape reduced = reduced_shape(shape, axes, keepdim);
    if (output_tensor && output_tensor->logical_volume() == reduced.volume() &&
        output_tensor->logical_shape().from_end(1) == reduced.from_end(1)) {
        reduced = output_tensor->logical_shape();  // it has the same pages
    }
    return make_output(kOp.name, input_tensor, {reduced, DataType::UINT32, Layout::ROW_MAJOR}, memory_config,
                       output_tensor);
}

void ArgMax::run(const Run& run) const {
    const Tensor input = run.tensor(input_tensor);
    const Shape& shape = input.logical_shape();

    // Make the searched values the rows, and keep the order of the other dimensions.
    Tensor rows = input;
    const DataType exact = regrouping_dtype(input.dtype());
    if (!dim && shape.rank() > 1) {
        rows = run.scratch({static_cast<uint32_t>(shape.volume())}, exact, Layout::ROW_MAJOR);
        reshape_into(kOp.name, input, rows);
    } else if (const uint32_t axis = axis_of(kOp.name, dim.value_or(0), shape); axis + 1 < shape.rank()) {
        const Shape inner(shape.view().subspan(axis + 1));
        const Shape outer(shape.view().first(axis));
        const Shape three(std::array{outer.volume(), uint64_t{shape[axis]}, inner.volume()});
        const Tensor stacked = run.scratch(three, exact, Layout::ROW_MAJOR);
        reshape_into(kOp.name, input, stacked);
        rows = swap_with_last(kOp.name, stacked, 1, exact);
    }

    Shape per_row = rows.logical_shape().to_rank(std::max<size_t>(rows.logical_shape().rank(), 1));
    per_row[-1] = 1;
    const Tensor positions = run.scratch(per_row, DataType::UINT32, Layout::ROW_MAJOR);
    write_largest_positions(run[rows], run[positions]);
    reshape_into(kOp.name, positions, run.result_tensor());
}

}  // namespace tilework

namespace ttnn_builtin::ops {

using namespace tilework;

#define TILEWORK_DEFINE(name, Kind, layout, ...)                                                                 \
    Tensor name(const Tensor& input, const ReductionDims& dim, bool keepdim,                                     \
                const OptionalMemoryConfig& memory_config, const OptionalComputeConfig& compute_kernel_config,   \
                float scalar, bool /*correction*/, const std::optional<CoreRangeSet>& sub_core_grids,            \
                bool fast_and_approximate_mode __VA_OPT__(, ) __VA_ARGS__) {                                     \
        return launch(Reduce{Reduction::Kind, input, dim, keepdim, memory_config, compute_kernel_config, scalar, \
                             sub_core_grids, fast_and_approximate_mode, layout});                                \
    }
TILEWORK_DEFINE(sum, Sum, output_layout, const std::optional<Layout>& output_layout)
TILEWORK_DEFINE(mean, Mean, output_layout, const std::optional<Layout>& output_layout)
TILEWORK_DEFINE(max, Max, std::nullopt)
TILEWORK_DEFINE(min, Min, std::nullopt)
#undef TILEWORK_DEFINE

Tensor prod(const Tensor& input, const std::optional<int>& dim, bool keepdim,
            const OptionalMemoryConfig& memory_config) {
    Prod op{.input_tensor = input, .keepdim = keepdim, .memory_config = memory_config};
    if (dim) {
        op.dim.emplace(*dim);
    }
    return launch(std::move(op));
}

Tensor prod(const Tensor& input, const Tensor& output_tensor, const SmallVector<int>& dims,
            const OptionalMemoryConfig& memory_config) {
    return launch(Prod{input, dims, true, memory_config, output_tensor});
}

Tensor argmax(const Tensor& input, const std::optional<int>& dim, bool keepdim,
              const std::optional<CoreRangeSet>& sub_core_grids, const OptionalMemoryConfig& memory_config,
              const OptionalTensor& output_tensor) {
    return launch(ArgMax{input, dim, keepdim, sub_core_grids, memory_config, output_tensor});
}

}  // namespace ttnn_builtin::ops
