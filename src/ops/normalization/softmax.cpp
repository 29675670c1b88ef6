#include "tilework/ops/normalization/softmax.hpp"

#include "tilework/base/math.hpp"
#include "tilework/device/blocks.hpp"
#include "tilework/ops/card_defaults.hpp"
#include "tilework/ops/common.hpp"
#include "tilework/ops/movement/permute.hpp"
#include "tilework/ops/normalization/operands.hpp"
#include "tilework/tile/card_rows.hpp"
#include "tilework/tile/rows.hpp"

namespace tilework {
namespace {

enum class MaskForm : uint8_t { FirstRow, FoldedRow, Rows };

struct Masking {
    float scale = 1;
    MaskForm form = MaskForm::FirstRow;
};

/// The mask for a block, into lanes that have room for a tile's width more. Returns its row pitch.
size_t read_mask(const Pages& mask, MaskForm form, Block block, Lane* lanes, size_t stride) {
    if (form == MaskForm::FoldedRow) {
        mask.read({block.matrix, 0, 0, mask.height(), kTileSide}, lanes, kTileSide);
        return 0;
    }
    if (form == MaskForm::FirstRow) {
        mask.read({block.matrix, 0, 0, 1, block.cols}, lanes, stride);
        return 0;
    }
    for (uint32_t done = 0; done < block.rows;) {
        const uint32_t row = (block.row + done) % mask.height();
        const uint32_t rows = std::min(block.rows - done, mask.height() - row);
        mask.read({block.matrix, row, 0, rows, block.cols}, lanes + done * stride, stride);
        done += rows;
    }
    return stride;
}

void add_mask(const Pages& mask, Masking masking, Block block, uint64_t matrices, Lane* lanes, size_t stride) {
    const Scratch terms(block.rows * stride + kTileSide);
    block.matrix /= matrices / matrix_count(mask.shape());
    const size_t pitch = read_mask(mask, masking.form, block, terms.data(), stride);
    for (size_t row = 0; row < block.rows; ++row) {
        Lane* values = lanes + row * stride;
        const Lane* added = terms.data() + row * pitch;
        for (size_t col = 0; col < block.cols; ++col) {
            values[col] = values[col] * masking.scale + added[col];
        }
    }
}

Tensor softmax_rows(std::string_view op, const Tensor& input, const Tensor& output,
                    const OptionalTensor& mask = std::nullopt, Masking masking = {}) {
    OperandList operands{{input}};
    const OperandList::Slot place = operands.add(op, mask);
    launch(op, operands.tensors, output, [place, masking](std::span<const Pages> inputs, const Pages& out) {
        const auto mask_block = [&](const Block& block, Lane* lanes, size_t stride) {
            if (const Pages* terms = place.in(inputs)) {
                add_mask(*terms, masking, block, matrix_count(out.shape()), lanes, stride);
            }
        };
        map_rows(inputs[0], out, mask_block, [&](Lane* row) {
            out.card() != nullptr ? softmax_row(row, out.width(), *out.card()) : softmax_row(row, out.width());
        });
    });
    return output;
}

void check_softmax(std::string_view op, const Tensor& input, const SoftmaxProgramConfig& config = {}) {
    require_on_device(op, input);
    require_floats(op, input);
    require_tiled(op, input);
    if (const auto* sharded = std::get_if<SoftmaxShardedMultiCoreProgramConfig>(&config)) {
        check_shard_blocks(op, input, sharded->block_h, sharded->block_w, sharded->subblock_w);
        TT_FATAL(sharded->block_w * kTileSide == input.padded_shape()[-1],
                 "{}: shard width must equal to input tensor shape[3], but block_w is {} tiles and the input is {}", op,
                 sharded->block_w, input.logical_shape());
    }
}

enum class MaskKind : uint8_t { Padding, Causal, SharedCausal };

Masking masking_of(std::string_view op, const Tensor& input, std::optional<float> scale, const OptionalTensor& mask,
                   MaskKind kind) {
    if (!mask) {
        TT_FATAL(!scale, "{}: Scale value must not be set when mask is not present", op);
        return {};
    }
    require_on_device(op, *mask);
    require_floats(op, *mask);
    require_apart(op, *mask, input);
    const Shape& shape = input.logical_shape();
    const Shape& own = mask->logical_shape();
    const uint32_t width = shape.from_end(1);
    const bool whole = mask->is_sharded() && own == shape;
    const uint64_t batches = kind == MaskKind::SharedCausal ? 1 : shape.rank() > 3 ? shape[0] : 1;
    TT_FATAL(whole || (matrix_count(own) == batches && own.from_end(3) == 1 && own.from_end(2) != 0),
             "{}: Input and mask batch sizes must match, and the mask's intermediate dimensions must be 1, got {} for "
             "input and {} for mask",
             op, shape, own);
    if (kind == MaskKind::Padding && mask->layout() == Layout::ROW_MAJOR && own.from_end(1) == kTileSide &&
        own.from_end(2) == div_up(width, kTileSide)) {
        return {scale.value_or(1), MaskForm::FoldedRow};
    }
    TT_FATAL(own.from_end(1) >= width && own.from_end(1) <= round_up(width, kTileSide),
             "{}: Input and mask inner dimensions must match, got input: {} vs mask: {}", op, shape, own);
    if (kind == MaskKind::Padding && !whole) {
        TT_FATAL(own.from_end(2) <= kTileSide,
                 "{}: Mask height must be 1 or input tensor tile height unless it is causal, got: {}", op, own);
        return {scale.value_or(1), MaskForm::FirstRow};
    }
    return {scale.value_or(1), MaskForm::Rows};
}

}  // namespace
}  // namespace tilework

namespace ttnn::TILEWORK_CURRENT {

using namespace tilework;

Tensor softmax(const Tensor& input, int dim, const OptionalMemoryConfig& memory_config,
               const OptionalComputeConfig& compute_kernel_config, bool /*numeric_stable*/) {
    const MathScope math(math_of(compute_kernel_config, input));
    constexpr std::string_view op = "softmax";
    check_softmax(op, input);
    const Shape& shape = input.logical_shape();
    const uint32_t axis = axis_of(op, dim, shape);
    const Tensor output = make_output(op, input, {shape, input.dtype(), Layout::TILE}, memory_config);
    if (axis + 1 >= shape.rank()) {
        return softmax_rows(op, input, output);
    }
    const Tensor rows = swap_with_last(op, input, axis, DataType::FLOAT32);
    return swap_with_last(op, softmax_rows(op, rows, rows), axis, output.dtype(), output);
}

Tensor softmax_in_place(const Tensor& input, int dim, const SoftmaxProgramConfig& program_config,
                        const OptionalComputeConfig& compute_kernel_config, bool /*numeric_stable*/) {
    const MathScope math(math_of(compute_kernel_config, input));
    constexpr std::string_view op = "softmax_in_place";
    check_softmax(op, input, program_config);
    TT_FATAL(axis_of(op, dim, input.logical_shape()) + 1 >= input.logical_shape().rank(),
             "{}: Invalid dimension: {}. Currently softmax inplace supports dim -1.", op, dim);
    return softmax_rows(op, input, input);
}

Tensor scale_mask_softmax(const Tensor& input, std::optional<float> scale, const OptionalTensor& mask,
                          const OptionalMemoryConfig& memory_config, bool is_causal_mask,
                          const OptionalComputeConfig& compute_kernel_config, bool /*numeric_stable*/) {
    const MathScope math(math_of(compute_kernel_config, input));
    constexpr std::string_view op = "scale_mask_softmax";
    check_softmax(op, input);
    const Masking masking = masking_of(op, input, scale, mask, is_causal_mask ? MaskKind::Causal : MaskKind::Padding);
    const Tensor output = make_output(op, input, {input.logical_shape(), input.dtype(), Layout::TILE}, memory_config);
    return softmax_rows(op, input, output, mask, masking);
}

Tensor scale_mask_softmax_in_place(const Tensor& input, std::optional<float> scale, const OptionalTensor& mask,
                                   const SoftmaxProgramConfig& program_config, bool is_causal_mask,
                                   const OptionalComputeConfig& compute_kernel_config, bool /*numeric_stable*/) {
    const MathScope math(math_of(compute_kernel_config, input));
    constexpr std::string_view op = "scale_mask_softmax_in_place";
    check_softmax(op, input, program_config);
    return softmax_rows(op, input, input, mask,
                        masking_of(op, input, scale, mask, is_causal_mask ? MaskKind::Causal : MaskKind::Padding));
}

Tensor scale_causal_mask_hw_dims_softmax_in_place(const Tensor& input, std::optional<float> scale,
                                                  const OptionalTensor& mask,
                                                  const SoftmaxProgramConfig& program_config,
                                                  const OptionalComputeConfig& compute_kernel_config,
                                                  bool /*numeric_stable*/) {
    const MathScope math(math_of(compute_kernel_config, input));
    constexpr std::string_view op = "scale_causal_mask_hw_dims_softmax_in_place";
    check_softmax(op, input, program_config);
    TT_FATAL(!mask || std::holds_alternative<SoftmaxShardedMultiCoreProgramConfig>(program_config),
             "{}: Scale causal mask HW dims softmax not supported in default program config", op);
    return softmax_rows(op, input, input, mask, masking_of(op, input, scale, mask, MaskKind::SharedCausal));
}

}  // namespace ttnn::TILEWORK_CURRENT
