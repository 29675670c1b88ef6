#include "tilework/ops/transformer/embedding.hpp"

#include "tilework/device/blocks.hpp"
#include "tilework/ops/operands.hpp"

namespace tilework {
namespace {

constexpr size_t kRowsAhead = 2;

}  // namespace

void embed_into(const Tensor& indices, const Tensor& weight, const Tensor& output) {
    launch("embedding", {indices, weight}, output, [](std::span<const Pages> inputs, const Pages& out) {
        const std::vector<uint32_t> rows = checked_indices("embedding", inputs[0], inputs[1].shape(), -2);
        const Pages& table = inputs[1];
        const Pages copying = out.copying_from(table);
        const auto grid = BlockGrid::of_rows(out.shape());
        grid.for_each(1, [&](const Block& block, Lane* lanes) {
            const size_t first = block.matrix * out.height() + block.row;
            bool copied = true;
            for (uint32_t row = 0; row < block.rows; ++row) {
                const Block source{0, rows[first + row], 0, 1, block.cols};
                table.prefetch({0, rows[std::min(first + row + kRowsAhead, rows.size() - 1)], 0, 1, block.cols});
                copied = copying.copy({block.matrix, block.row + row, 0, 1, block.cols}, table, source);
                if (!copied) {
                    table.read(source, lanes + row * grid.stride(), grid.stride());
                }
            }
            if (!copied) {
                copying.write(block, lanes, grid.stride());
            }
        });
    });
}

}  // namespace tilework

namespace ttnn::TILEWORK_CURRENT {

using namespace tilework;

Tensor embedding(const Tensor& indices, const Tensor& weight, const std::optional<int>& /*padding_idx*/,
                 const std::optional<Layout>& layout, EmbeddingsType /*embeddings_type*/, const OptionalDataType& dtype,
                 const OptionalMemoryConfig& memory_config, const OptionalTensor& output_tensor) {
    constexpr std::string_view op = "embedding";
    require_on_device(op, indices);
    require_on_device(op, weight);
    require_apart(op, weight, output_tensor);
    const Shape& at = indices.logical_shape();
    const Shape& table = weight.logical_shape();
    TT_FATAL(indices.dtype() == DataType::UINT32 || indices.dtype() == DataType::BFLOAT16,
             "embedding: Input must be UINT32 or BFLOAT16, but the indices are {}", indices.dtype());
    // A card untilizes the weight first, which makes block floats bfloat16.
    TT_FATAL(weight.dtype() == DataType::BFLOAT16 || is_block_float(weight.dtype()),
             "embedding: Weights tensor must have BFLOAT16 dtype, but has {}", weight.dtype());
    TT_FATAL(table.rank() >= 2 && matrix_count(table) == 1, "embedding: the weight must be one matrix, but is {}",
             table);
    TT_FATAL(at.rank() == 1 || (at.rank() >= 2 && at.volume() == uint64_t{at[0]} * at[-1]),
             "embedding: the indices must be [S], [B, S] or [B, 1, 1, S], but are {}", at);

    const Shape shape = at.rank() == 1 ? Shape{at[0], table[-1]} : Shape{at[0], at[-1], table[-1]};
    const OutputSpec spec{shape, result_dtype(dtype, output_tensor, DataType::BFLOAT16),
                          layout.value_or(weight.layout())};
    require_float_result(op, spec.dtype);
    Tensor output = make_output(op, indices, spec, memory_config, output_tensor);
    embed_into(indices, weight, output);
    return output;
}

}  // namespace ttnn::TILEWORK_CURRENT
