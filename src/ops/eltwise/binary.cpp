#include "tilework/ops/eltwise/binary.hpp"

#include "tilework/device/blocks.hpp"
#include "tilework/ops/common.hpp"
#include "tilework/ops/eltwise/chain.hpp"
#include "tilework/tensor/values.hpp"

namespace tilework {
namespace {

/// Where an operand's lanes come from: one of the launch's inputs, or a number.
struct Source {
    int input = -1;
    Lane scalar = 0;

    void load(std::span<const Pages> inputs, const Shape& result, const Block& block, Lane* lanes,
              size_t stride) const {
        if (input < 0) {
            fill_lanes(lanes, stride, block.rows, stride, scalar);
            return;
        }
        const Pages& pages = inputs[input];
        const bool one_row = pages.height() == 1;
        const bool one_col = pages.width() == 1;
        const Block part{broadcast_matrix(pages.shape(), result, block.matrix), one_row ? 0 : block.row,
                         one_col ? 0 : block.col, one_row ? 1 : block.rows, one_col ? 1 : block.cols};
        pages.read(part, lanes, stride);
        for (size_t row = 0; row < part.rows && part.cols != block.cols; ++row) {
            fill_lanes(lanes + row * stride, stride, 1, stride, lanes[row * stride]);
        }
        copy_lanes(lanes, 0, lanes + stride, stride, block.rows - part.rows, block.cols);
    }
};

/// The tensors among an op's operands, and what they broadcast to.
struct Broadcast {
    std::string_view op;
    std::vector<Tensor> tensors{};
    Shape shape{};
    Layout layout = Layout::ROW_MAJOR;

    Source add(const Operand& operand, DataType scalar_dtype) {
        if (operand.tensor == nullptr) {
            return {.scalar = lane_of(op, operand.scalar, scalar_dtype)};
        }
        require_on_device(op, *operand.tensor);
        const Shape& other = operand.tensor->logical_shape();
        Shape joined;
        for (auto n = static_cast<uint32_t>(std::max(shape.rank(), other.rank())); n > 0; --n) {
            TT_FATAL(shape.from_end(n) == other.from_end(n) || shape.from_end(n) == 1 || other.from_end(n) == 1,
                     "{}: Broadcasting rule violation: {} and {} differ in a dimension where neither is 1", op, shape,
                     other);
            joined.push_back(shape.from_end(n) == 1 ? other.from_end(n) : shape.from_end(n));
        }
        shape = joined;
        layout = operand.tensor->layout() == Layout::TILE ? Layout::TILE : layout;
        tensors.push_back(*operand.tensor);
        return {.input = static_cast<int>(tensors.size()) - 1};
    }

    Tensor output(DataType dtype, const OptionalMemoryConfig& memory, const OptionalTensor& supplied) const {
        for (const Tensor& tensor : tensors) {
            if (tensor.logical_volume() != shape.volume()) {
                require_apart(op, tensor, supplied && supplied->logical_shape() == shape ? supplied : std::nullopt);
            }
        }
        const auto sharded = std::ranges::find_if(tensors, &Tensor::is_sharded);
        return make_output(op, sharded != tensors.end() ? *sharded : tensors.front(), {shape, dtype, layout}, memory,
                           supplied);
    }
};

BlockGrid grid_for(std::span<const Pages> inputs, const Pages& out) {
    return BlockGrid::of_about(kLanesForSeveralAreas, out.shape(),
                               out.tiled() || std::ranges::any_of(inputs, &Pages::tiled));
}

/// The dtype that two operands are computed in.
DataType common_dtype(std::string_view op, const Operand& a, const Operand& b, DataType if_neither) {
    if (a.tensor != nullptr && b.tensor != nullptr) {
        const DataType first = a.tensor->dtype();
        const DataType second = b.tensor->dtype();
        TT_FATAL(first == second || (is_floating_point(first) && is_floating_point(second)),
                 "{}: Mixed dtype is not supported, but the operands are {} and {}; use typecast", op, first, second);
    }
    const Tensor* tensor = a.tensor != nullptr ? a.tensor : b.tensor;
    return tensor != nullptr ? tensor->dtype() : if_neither;
}

bool compares(BinaryOpType type) {
    using enum BinaryOpType;
    return type == EQ || type == NE || type == LT || type == LE || type == GT || type == GE;
}

}  // namespace

Tensor binary_op(BinaryOpType type, const Operand& a, const Operand& b, const BinaryOptions& options) {
    const std::string_view op = name_of(type);
    TT_FATAL(a.tensor != nullptr || b.tensor != nullptr, "{}: at least one operand must be a tensor", op);
    const DataType stored = common_dtype(op, a, b, DataType::INVALID);
    const DataType computed = type == BinaryOpType::DIV && !is_floating_point(stored) ? DataType::FLOAT32 : stored;
    const LaneKind kind = lane_kind(computed);
    const BinaryRoutine routine = binary_routine(type, kind);
    TT_FATAL(routine != nullptr, "{}: is not supported for {}", op, stored);

    Broadcast operands{op};
    operands.tensors.reserve(2);
    std::array sources{operands.add(a, computed), operands.add(b, computed)};
    if (compares(type) && stored == DataType::BFLOAT16) {
        // As on a card and in PyTorch, x == 0.1 holds where x is the bfloat16 nearest to 0.1.
        for (Source& source : sources) {
            source.scalar = bfloat16(source.scalar);
        }
    }
    std::array chains{UnaryChain(op, options.a_activations, computed), UnaryChain(op, options.b_activations, computed),
                      UnaryChain(op, options.activations, computed)};

    Tensor output = operands.output(result_dtype(options.dtype, options.output_tensor, computed), options.memory_config,
                                    options.output_tensor);
    launch(op, operands.tensors, output,
           [=, chains = std::move(chains)](std::span<const Pages> inputs, const Pages& out) {
               const BlockGrid grid = grid_for(inputs, out);
               grid.for_each(2, [&](const Block& block, Lane* scratch) {
                   const size_t count = block.rows * grid.stride();
                   for (size_t i = 0; i < 2; ++i) {
                       Lane* lanes = scratch + i * grid.lanes();
                       sources[i].load(inputs, out.shape(), block, lanes, grid.stride());
                       convert_lanes(lanes, count, sources[i].input < 0 ? kind : inputs[0].kind(), kind);
                       chains[i](lanes, count);
                   }
                   routine(scratch, scratch + grid.lanes(), scratch, count);
                   chains[2](scratch, count);
                   convert_lanes(scratch, count, kind, out.kind());
                   out.write(block, scratch, grid.stride());
               });
           });
    return output;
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
        const BlockGrid grid = grid_for(inputs, out);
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
        if (min->tensor == nullptr && max->tensor == nullptr && is_floating_point(input.dtype())) {
            return hardtanh(input, static_cast<float>(min->scalar.value), static_cast<float>(max->scalar.value),
                            memory_config, output_tensor);
        }
        return minimum(maximum(input, *min), *max, std::nullopt, memory_config, output_tensor);
    }
    if (min) {
        return maximum(input, *min, std::nullopt, memory_config, output_tensor);
    }
    if (max) {
        return minimum(input, *max, std::nullopt, memory_config, output_tensor);
    }
    TT_THROW("clamp: needs a min or a max for its {}", input.logical_shape());
}

}  // namespace ttnn::TILEWORK_CURRENT
