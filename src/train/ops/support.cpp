#include "tilework/train/ops/support.hpp"

#include "tilework/base/math.hpp"
#include "tilework/base/workers.hpp"
#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/reduction/reduce.hpp"
#include "tilework/tile/elementwise.hpp"

namespace tilework {
namespace {

struct SumOfRows {
    static constexpr OpInfo kOp{.name = "sum_of_rows"};
    Tensor input;
    Shape shape;
    TILEWORK_ARGUMENTS(input, shape)

    Tensor results() const { return tiled_output(kOp.name, input, shape); }
    Tensor plan(Planner& card) const { return plan_pass(card, *this, "MorehSumOperation", input, 2); }
    void run(const Run& run) const {
        const Pages& in = run[input];
        sum_rows(
            in.shape(), [&](const Block& block, Lane* lanes, size_t stride, size_t) { in.read(block, lanes, stride); },
            run.result());
    }
};

struct SumToShape {
    static constexpr OpInfo kOp{.name = "sum"};
    Tensor input;
    Shape shape;
    float scale;
    TILEWORK_ARGUMENTS(input, shape, scale)

    Tensor compose() const {
        const size_t rank = input.logical_shape().rank();
        Axes axes;
        for (uint32_t n = 1; n <= rank; ++n) {
            axes[rank - n] = shape.from_end(n) == 1;
        }
        Tensor output = tiled_output(kOp.name, input, shape, input.dtype());
        reduce_into(kOp.name, Reduction::Sum, input, axes, output, scale);
        return output;
    }

    Tensor plan(Planner& card) const {
        Tensor result = tiled_output(kOp.name, input, shape, input.dtype());
        add_pass(card, "MorehSumOperation", input, 2);
        return result;
    }
};

}  // namespace

CardProgram& add_pass(Planner& card, std::string program, const Tensor& streamed, size_t operands) {
    const uint64_t tiles = div_up(streamed.physical_volume(), constants::TILE_HW);
    const CoreRangeSet cores = card.cores_for(tiles);
    return card.program(std::move(program), cores)
        .tiles(2 * operands, streamed.dtype())
        .does({.vector_tiles = div_up(tiles, cores.num_cores()) * operands});
}

Tensor in_dram_tiles(const Tensor& tensor) {
    if (tensor.layout() == Layout::TILE && tensor.memory_config() == DRAM_MEMORY_CONFIG) {
        return tensor;
    }
    return ttnn::to_layout(ttnn::to_memory_config(tensor, DRAM_MEMORY_CONFIG), Layout::TILE);
}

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
        return launch(SumOfRows{tensor, shape});
    }
    return launch(SumToShape{tensor, shape, scale});
}

void add_summed_grad(const autograd::TensorPtr& tensor, FunctionRef<Tensor()> grad) {
    if (wants_grad(tensor)) {
        tensor->add_grad(sum_to_shape(grad(), tensor->get_shape()));
    }
}

void sum_rows(const Shape& shape, RowSource source, const Pages& out) {
    constexpr size_t kMostParts = 64;
    const BlockGrid grid = BlockGrid::of_rows(shape);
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
                source(block, scratch.data(), stride, grid.lanes());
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
}

void require_row(std::string_view op, const char* role, const Tensor& row, uint32_t width) {
    TT_FATAL(row.logical_volume() == width && row.logical_shape().from_end(1) == width,
             "{}: {} must be one row of {} values, but is {}", op, role, width, row.logical_shape());
}

}  // namespace tilework
