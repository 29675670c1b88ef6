#include "tilework/ops/reduction/map_lines.hpp"

#include "tilework/device/blocks.hpp"
#include "tilework/ops/movement/permute.hpp"

namespace tilework {

void map_lines(std::string_view op, std::vector<Tensor> inputs, uint32_t axis, const Tensor& output,
               const LineMap& map) {
    const bool moves = axis + 1 < output.logical_shape().rank();
    Tensor lines = output;
    if (moves) {
        for (Tensor& input : inputs) {
            input = swap_with_last(op, input, axis, regrouping_dtype(input.dtype()));
        }
        const DataType exact = is_block_float(output.dtype()) ? DataType::FLOAT32 : output.dtype();
        lines = make_output(op, output, {inputs[0].logical_shape(), exact, Layout::ROW_MAJOR}, DRAM_MEMORY_CONFIG);
    }
    launch(op, inputs, lines, [map](std::span<const Pages> in, const Pages& out) {
        const auto grid = BlockGrid::of_rows(out.shape());
        grid.for_each(in.size(), [&](const Block& block, Lane* lanes) {
            for (size_t i = 0; i < in.size(); ++i) {
                in[i].read(block, lanes + i * grid.lanes(), grid.stride());
            }
            for (size_t row = 0; row < block.rows; ++row) {
                map({lanes + row * grid.stride(), block.cols}, grid.lanes());
            }
            out.write(block, lanes, grid.stride());
        });
    });
    if (moves) {
        swap_with_last(op, lines, axis, output.dtype(), output);
    }
}

}  // namespace tilework
