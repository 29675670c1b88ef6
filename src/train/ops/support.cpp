#include "tilework/train/ops/support.hpp"

#include "tilework/base/math.hpp"
#include "tilework/device/workers.hpp"
#include "tilework/ops/reduction/reduce.hpp"
#include "tilework/tile/elementwise.hpp"

namespace tilework {

Tensor tiled_output(std::string_view op, const Tensor& like, const Shape& shape, DataType dtype) {
    return make_output(op, like, {shape, dtype, Layout::TILE}, DRAM_MEMORY_CONFIG);
}

Tensor sum_to_shape(const Tensor& tensor, const Shape& shape, float scale) {
    const Shape& from = tensor.logical_shape();
    if (from == shape && scale == 1) {
        return tensor;
    }
    if (scale == 1 && tensor.dtype() == DataType::BFLOAT16 && shape.from_end(1) == from.from_end(1) &&
        shape.volume() == shape.from_end(1)) {
        return sum_of_rows("sum_of_rows", {tensor}, shape,
                           [](std::span<const Pages> inputs, const Block& block, Lane* scratch, size_t stride, size_t) {
                               inputs[0].read(block, scratch, stride);
                           });
    }
    Axes axes;
    for (uint32_t n = 1; n <= from.rank(); ++n) {
        axes[from.rank() - n] = shape.from_end(n) == 1;
    }
    Tensor output = tiled_output("sum", tensor, shape, tensor.dtype());
    reduce_into("sum", Reduction::Sum, tensor, axes, output, scale);
    return output;
}

void add_summed_grad(const autograd::TensorPtr& tensor, FunctionRef<Tensor()> grad) {
    if (wants_grad(tensor)) {
        tensor->add_grad(sum_to_shape(grad(), tensor->get_shape()));
    }
}

Tensor sum_of_rows(std::string_view op, std::initializer_list<Tensor> inputs, const Shape& shape,
                   const RowSource& source) {
    Tensor output = tiled_output(op, *inputs.begin(), shape);
    launch(op, inputs, output, [source](std::span<const Pages> pages, const Pages& out) {
        constexpr size_t kMostParts = 64;
        const BlockGrid grid = BlockGrid::of_rows(pages[0].shape());
        const size_t parts = std::min(grid.size(), kMostParts);
        const size_t stride = grid.stride();
        const BinaryRoutine add = binary_routine(BinaryOpType::ADD, LaneKind::Float);
        std::vector<Lane> sums((parts + 1) * stride);
        run_ranges(parts, grid.lanes() * div_up(grid.size(), kMostParts), [&](size_t begin, size_t end) {
            const Scratch scratch(2 * grid.lanes());
            for (size_t part = begin; part < end; ++part) {
                Lane* sum = &sums[(part + 1) * stride];
                for (size_t index = grid.size() * part / parts; index < grid.size() * (part + 1) / parts; ++index) {
                    const Block block = grid[index];
                    source(pages, block, scratch.data(), stride, grid.lanes());
                    for (size_t row = 0; row < block.rows; ++row) {
                        add(sum, scratch.data() + row * stride, sum, stride);
                    }
                }
            }
        });
        for (size_t part = 1; part <= parts; ++part) {
            add(sums.data(), &sums[part * stride], sums.data(), stride);
        }
        out.write({0, 0, 0, 1, out.width()}, sums.data(), stride);
    });
    return output;
}

void require_row(std::string_view op, const char* role, const Tensor& row, uint32_t width) {
    TT_FATAL(row.logical_volume() == width && row.logical_shape().from_end(1) == width,
             "{}: {} must be one row of {} values, but is {}", op, role, width, row.logical_shape());
}

}  // namespace tilework
