// How a card takes variances, norms and losses.

#include <cmath>

#include "tilework/ops/eltwise/binary.hpp"
#include "tilework/ops/eltwise/composite.hpp"
#include "tilework/ops/eltwise/unary.hpp"
#include "tilework/ops/movement/permute.hpp"
#include "tilework/ops/movement/reshape.hpp"
#include "tilework/ops/reduction/reduce.hpp"
#include "tilework/ops/reduction/reduce_plan.hpp"
#include "tilework/ops/reduction/statistics.hpp"

namespace tilework {
namespace {

/// The program reduces a side of each matrix, or the last dimensions. It passes over the values twice, so it keeps a
/// long line of tiles in L1 if there is room.
Tensor variance_of_tiles(Planner& card, const Variance& op, const Tensor& tiles, Axes axes,
                         const MemoryConfig& memory) {
    CARD_REQUIRES(tiles.dtype() != DataType::BFLOAT4_B,
                  "Only FLOAT32, BFLOAT16, and BFLOAT8_B are supported for Std/Var reduction, but the input is {}",
                  tiles.dtype());
    CARD_REQUIRES(
        tiles.dtype() != DataType::FLOAT32 || !op.compute_kernel_config || op.compute_kernel_config->fp32_dest_acc_en,
        "a Float32 input requires fp32_dest_acc_en=true in the compute kernel config");
    const Shape& shape = tiles.logical_shape();
    Tensor output =
        reduced_result(card, tiles, {reduced_shape(shape, axes, true), tiles.dtype(), Layout::TILE}, memory);
    const uint64_t units = tiles_in_all(output);
    const CoreRangeSet cores = card.cores_for(units, op.sub_core_grids);
    const bool is_whole = axes.count() > 1;
    const uint64_t line = !is_whole && axes[shape.rank() - 1] ? tiles_in_a_row(tiles) : tiles_in_a_column(tiles);
    const uint64_t once = is_whole && tiles_in_all(tiles) > units * line ? 16 : 24;
    const uint64_t size = tile_bytes(tiles.dtype());
    const uint64_t others = 2 * size + (is_whole ? 5UL * tile_bytes(DataType::FLOAT32) : 0);
    const bool keeps_line = line >= (units > cores.num_cores() ? 8 : once) && line * size + others < card.free_l1();
    card.program("WelfordReduceDeviceOperation", cores)
        .buffer((keeps_line ? line : 8) * size + others)
        .does({.vector_tiles = 2 * div_up(tiles_in_all(tiles), cores.num_cores())})
        .keyed_by(tiles, output, op.takes_root, op.correction, op.compute_kernel_config, op.sub_core_grids, keeps_line);
    return output;
}

Tensor statistic_of_matrices(MatrixStatistic::Kind kind, const Tensor& input, const OptionalMemoryConfig& memory) {
    const SmallVector<int> sides{2, 3};
    const Tensor means = ttnn::mean(input, sides, true);
    const Tensor centred =
        bcast(in_padded_tiles(input, input.memory_config()), means, BcastOpMath::SUB, BcastOpDim::HW);
    const Tensor variance = ttnn::sum(ttnn::square(centred, memory), sides, true);
    if (kind == MatrixStatistic::Kind::Variance || kind == MatrixStatistic::Kind::Deviation) {
        return kind == MatrixStatistic::Kind::Variance ? variance : ttnn::sqrt(variance);
    }
    return ttnn::multiply(centred, variance, std::nullopt, memory);
}

}  // namespace

Tensor Variance::plan(Planner& card) const {
    const Shape& shape = input_tensor.logical_shape();
    const Axes axes = axes_of(name(), dim, shape);
    if (reduced_count(shape, axes) == 1 || shape.volume() == 0) {
        return results();
    }
    const MemoryConfig memory = memory_config.value_or(input_tensor.memory_config());
    const std::vector<uint32_t> reduced = listed_axes(axes, shape);
    const auto rank = static_cast<uint32_t>(shape.rank());
    Tensor tensor;
    if (reduced.size() == 1) {
        const uint32_t axis = reduced.front();
        const uint32_t side = axis + 2 < rank ? rank - 2 : axis;
        tensor = in_padded_tiles(with_axes_swapped(input_tensor, axis, side, memory), memory);
        tensor =
            with_axes_swapped(variance_of_tiles(card, *this, tensor, Axes().set(side), memory), axis, side, memory);
    } else {
        const std::vector<uint32_t> kept = listed_axes(~axes, shape);
        SmallVector<int64_t> order(kept.begin(), kept.end());
        order.insert(order.end(), reduced.begin(), reduced.end());
        tensor = in_padded_tiles(ttnn::permute(input_tensor, order, memory), memory);
        tensor = variance_of_tiles(card, *this, tensor, Axes().set() << kept.size(), memory);
    }
    return ttnn::reshape(tensor, reduced_shape(shape, axes, keepdim));
}

Tensor MatrixStatistic::plan(Planner& /*card*/) const {
    if (input_tensor.logical_volume() == 0) {
        return results();
    }
    if (kind != Kind::NormalizedGlobally) {
        return statistic_of_matrices(kind, input_tensor, memory_config);
    }
    CARD_REQUIRES(!is_block_float(input_tensor.dtype()), "Input tensor dtype must be BFLOAT16 or FLOAT32 but got {}",
                  input_tensor.dtype());
    const Shape& shape = input_tensor.logical_shape();
    const Shape one(std::array<uint64_t, 4>{1, 1, shape[2], shape.volume() / shape[2]});
    return ttnn::reshape(statistic_of_matrices(kind, ttnn::reshape(input_tensor, one), memory_config), shape);
}

Tensor ElementLoss::plan(Planner& /*card*/) const {
    Tensor each = errors(std::nullopt, output_tensor);
    if (reduction == LossReductionMode::NONE) {
        return each;
    }
    return launch(Reduce{.kind = reduction == LossReductionMode::MEAN ? Reduction::Mean : Reduction::Sum,
                         .input_tensor = each,
                         .memory_config = memory_config.value_or(input_reference.memory_config())});
}

Tensor MorehNorm::plan(Planner& card) const {
    const bool takes_powers = p != 0 && !std::isinf(p);
    CARD_REQUIRES(input.dtype() == DataType::BFLOAT16 || (takes_powers && input.dtype() == DataType::INT32),
                  "the input only supports BFLOAT16, but is {}", input.dtype());
    CARD_REQUIRES(input.layout() == Layout::TILE, "the input only supports TILE layout, but is {}", input.layout());
    const MemoryConfig memory = memory_config.value_or(input.memory_config());
    const auto step = [&](const char* program, const Tensor& from, const Shape& shape, uint64_t tiles) {
        Tensor to = result_in(from, {shape, from.dtype(), Layout::TILE}, memory);
        const CoreRangeSet cores = card.cores_for(rows_of_tiles(to));
        card.program(program, cores)
            .tiles(tiles, from.dtype())
            .does({.vector_tiles = div_up(tiles_in_all(from), cores.num_cores())});
        return to;
    };
    Shape shape = input.logical_shape();
    Tensor tensor = takes_powers ? step("MorehAbsPowOperation", input, shape, 9) : input;
    const std::vector<uint32_t> axes = listed_axes(axes_of(kOp.name, dim, shape), shape);
    for (const uint32_t axis : std::views::reverse(axes)) {
        shape[axis] = 1;
        tensor = step(takes_powers ? "MorehSumOperation" : "MorehNormOperation", tensor, shape, 5);
    }
    tensor = takes_powers ? step("MorehAbsPowOperation", tensor, shape, 9) : tensor;
    return results();
}

}  // namespace tilework
