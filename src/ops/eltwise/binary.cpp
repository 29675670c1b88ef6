#include "tilework/ops/eltwise/binary.hpp"

#include <cmath>

#include "tilework/base/math.hpp"
#include "tilework/ops/eltwise/broadcast.hpp"
#include "tilework/ops/eltwise/chain.hpp"
#include "tilework/tensor/values.hpp"
#include "tilework/tile/stored_arithmetic.hpp"

namespace tilework {
namespace {

constexpr uint32_t kStoredBlockLanes = 16 * kBlockLanes;

/// The dtype that a product or quotient is computed in: as upstream, only these take an integer with a float.
DataType promoted_dtype(std::string_view op, const Operand& a, const Operand& b) {
    for (const auto& [integer, other] : {std::pair{&a, &b}, {&b, &a}}) {
        if (integer->tensor == nullptr || is_floating_point(integer->tensor->dtype())) {
            continue;
        }
        if (other->tensor == nullptr && other->scalar.value != std::trunc(other->scalar.value)) {
            return DataType::FLOAT32;
        }
        if (other->tensor != nullptr && is_floating_point(other->tensor->dtype())) {
            return other->tensor->dtype();
        }
    }
    return common_dtype(op, a, b, DataType::INVALID);
}

void require_a_tensor(std::string_view op, const Operand& a, const Operand& b) {
    TT_FATAL(a.tensor != nullptr || b.tensor != nullptr, "{}: at least one operand must be a tensor", op);
}

/// Whether both operands' stored tiles line up with the result's, or the second is one row.
bool combines_as_stored(std::span<const Pages> inputs, const Pages& out) {
    const auto suits = [&](const Pages& pages, bool may_be_a_row) {
        return pages.tiled() && pages.format() == DataFormat::Float16_b && pages.width() == out.width() &&
               (pages.height() == out.height() || (may_be_a_row && pages.height() == 1));
    };
    return inputs.size() == 2 && out.card() == nullptr && out.shape().volume() >= kStoredBlockLanes &&
           suits(out, false) && suits(inputs[0], false) && suits(inputs[1], true);
}

/// Does the block's whole tiles, and gives what is left of it.
Block combine_stored(StoredArithmetic arithmetic, std::span<const Pages> inputs, const Pages& out, Block block) {
    const uint32_t cols = block.rows % kTileSide == 0 ? round_down(block.cols, kTileSide) : 0;
    if (cols != 0) {
        thread_local std::array<std::vector<std::byte*>, 3> tiles;
        const bool repeats_row = inputs[1].height() != out.height();
        for (size_t i = 0; i < tiles.size(); ++i) {
            const Pages& pages = i < inputs.size() ? inputs[i] : out;
            pages.list_tiles({broadcast_matrix(pages.shape(), out.shape(), block.matrix),
                              i == 1 && repeats_row ? 0 : block.row, block.col, kTileSide, cols},
                             Pages::Onward::Across, tiles[i]);
        }
        arithmetic(tiles[0].data(), tiles[1].data(), tiles[2].data(), cols / kTileSide, repeats_row);
    }
    block.col += cols;
    block.cols -= cols;
    return block;
}

/// `type` says how to take an operand that is a number.
Tensor combine_pairs(std::string_view op, BinaryRoutine routine, DataType computed, const Operand& a, const Operand& b,
                     const BinaryOptions& options, std::optional<BinaryOpType> type = std::nullopt) {
    TT_FATAL(routine != nullptr, "{}: is not supported for {}", op, computed);
    const LaneKind kind = lane_kind(computed);
    Broadcast operands{op};
    operands.tensors.reserve(2);
    const auto source_of = [&](const Operand& operand) {
        return operand.tensor == nullptr && type
                   ? OperandSource{.scalar = operand_lane(op, *type, operand.scalar, computed)}
                   : operands.add(operand, computed);
    };
    const std::array sources{source_of(a), source_of(b)};
    std::array chains{UnaryChain(op, options.a_activations, computed), UnaryChain(op, options.b_activations, computed),
                      UnaryChain(op, options.activations, computed)};

    Tensor output = operands.output(result_dtype(options.dtype, options.output_tensor, computed), options.memory_config,
                                    options.output_tensor);
    const bool has_activations =
        !options.a_activations.empty() || !options.b_activations.empty() || !options.activations.empty();
    const StoredArithmetic stored = type && !has_activations ? stored_arithmetic_for(*type) : nullptr;
    launch(op, operands.tensors, output,
           [=, chains = std::move(chains)](std::span<const Pages> inputs, const Pages& out) {
               const bool as_stored = stored != nullptr && combines_as_stored(inputs, out);
               const BlockGrid grid = as_stored ? BlockGrid(out.shape(), kTileSide, kStoredBlockLanes / kTileSide)
                                                : broadcast_grid(inputs, out);
               grid.for_each(2, [&](const Block& whole, Lane* scratch) {
                   const Block block = as_stored ? combine_stored(stored, inputs, out, whole) : whole;
                   if (block.cols == 0) {
                       return;
                   }
                   const size_t stride = round_up(block.cols, kLaneGroup);
                   const size_t count = block.rows * stride;
                   for (size_t i = 0; i < 2; ++i) {
                       Lane* lanes = scratch + i * grid.lanes();
                       sources[i].load_as(kind, inputs, out.shape(), block, lanes, stride);
                       chains[i](lanes, count);
                   }
                   routine(scratch, scratch + grid.lanes(), scratch, count);
                   chains[2](scratch, count);
                   convert_lanes(scratch, count, kind, out.kind());
                   out.write(block, scratch, stride);
               });
           });
    return output;
}

}  // namespace

Tensor binary_op(BinaryOpType type, const Operand& a, const Operand& b, const BinaryOptions& options) {
    using enum BinaryOpType;
    const std::string_view op = name_of(type);
    require_a_tensor(op, a, b);
    const bool promotes = type == MUL || type == DIV || type == DIV_FLOOR || type == DIV_TRUNC;
    const DataType stored = promotes ? promoted_dtype(op, a, b) : common_dtype(op, a, b, DataType::INVALID);
    const DataType computed = type == DIV && !is_floating_point(stored) ? DataType::FLOAT32 : stored;
    return combine_pairs(op, binary_routine(type, lane_kind(computed)), computed, a, b, options, type);
}

Tensor binary_op(const BinaryFormula& formula, const Operand& a, const Operand& b, const BinaryOptions& options) {
    require_a_tensor(formula.name, a, b);
    const DataType dtype = common_dtype(formula.name, a, b, DataType::INVALID);
    const BinaryRoutine routine = is_floating_point(dtype)   ? formula.floats
                                  : dtype == DataType::INT32 ? formula.signed_integers
                                                             : formula.unsigned_integers;
    return combine_pairs(formula.name, routine, dtype, a, b, options);
}

}  // namespace tilework

namespace ttnn::TILEWORK_CURRENT {

using namespace tilework;

Tensor div(const Operand& a, const Operand& b, bool /*fast_and_approximate_mode*/,
           const std::optional<std::string>& rounding_mode, const OptionalDataType& dtype,
           const OptionalMemoryConfig& memory_config, const OptionalTensor& output_tensor,
           const Activations& activations, const Activations& a_activations, const Activations& b_activations) {
    BinaryOpType type = BinaryOpType::DIV;
    if (rounding_mode) {
        TT_FATAL(rounding_mode == "floor" || rounding_mode == "trunc",
                 "div: Incorrect rounding mode '{}' (expected None, 'trunc', or 'floor')", *rounding_mode);
        type = rounding_mode == "floor" ? BinaryOpType::DIV_FLOOR : BinaryOpType::DIV_TRUNC;
    }
    return binary_op(type, a, b, {dtype, memory_config, output_tensor, activations, a_activations, b_activations});
}

Tensor where(const Tensor& predicate, const Operand& true_value, const Operand& false_value,
             const OptionalMemoryConfig& memory_config, const OptionalTensor& output_tensor) {
    constexpr std::string_view op = "where";
    const DataType dtype = common_dtype(op, true_value, false_value, predicate.dtype());
    Broadcast operands{op};
    const std::array sources{operands.add(predicate, dtype), operands.add(true_value, dtype),
                             operands.add(false_value, dtype)};

    Tensor output = operands.output(result_dtype(std::nullopt, output_tensor, dtype), memory_config, output_tensor);
    launch(op, operands.tensors, output, [=](std::span<const Pages> inputs, const Pages& out) {
        const BlockGrid grid = broadcast_grid(inputs, out);
        grid.for_each(3, [&](const Block& block, Lane* lanes) {
            for (size_t i = 0; i < 3; ++i) {
                sources[i].load(inputs, out.shape(), block, lanes + i * grid.lanes(), grid.stride());
            }
            const size_t count = block.rows * grid.stride();
            select_lanes(lanes, inputs[0].kind(), lanes + grid.lanes(), lanes + 2 * grid.lanes(), count);
            convert_lanes(lanes, count, lane_kind(dtype), out.kind());
            out.write(block, lanes, grid.stride());
        });
    });
    return output;
}

Tensor clamp(const Tensor& input, const std::optional<Operand>& min, const std::optional<Operand>& max,
             const OptionalMemoryConfig& memory_config, const OptionalTensor& output_tensor) {
    require_on_device("clamp", input);
    if (min && max) {
        if (min->tensor == nullptr && max->tensor == nullptr) {
            return hardtanh(input, min->scalar.value, max->scalar.value, memory_config, output_tensor);
        }
        return minimum(maximum(input, *min), *max, std::nullopt, memory_config, output_tensor);
    }
    if (min) {
        return maximum(input, *min, std::nullopt, memory_config, output_tensor);
    }
    if (max) {
        return minimum(input, *max, std::nullopt, memory_config, output_tensor);
    }
    TT_THROW("clamp: Only one of 'min' or 'max' can be None. Please provide one value for this {}",
             input.logical_shape());
}

}  // namespace ttnn::TILEWORK_CURRENT
