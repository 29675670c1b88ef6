#include "tilework/ops/reduction/map_lines.hpp"

#include "tilework/memory/blocks.hpp"
#include "tilework/ops/movement/permute.hpp"

namespace tilework {
namespace {

struct RowPass {
    static constexpr OpInfo kOp{.name = "map_lines"};
    std::string_view op;
    Tensors inputs;
    Tensor output;
    LineMap map;
    TILEWORK_ARGUMENTS(op, inputs, output, map)

    std::string_view name() const { return op; }
    Tensor results() const { return overwritten(output); }
    Tensor plan(Planner& /*card*/) const { return output; }
    void run(const Run& run) const {
        std::vector<Pages> pages;
        pages.reserve(inputs.size());
        for (const Tensor& input : inputs) {
            pages.push_back(run[input]);
        }
        map_rows(pages, run.result(), [this](std::span<Lane> line, size_t pitch) { map(line, pitch); });
    }
};

}  // namespace

void map_rows(std::span<const Pages> inputs, const Pages& out, FunctionRef<void(std::span<Lane>, size_t)> map) {
    const auto grid = BlockGrid::of_rows(out.shape());
    grid.for_each(inputs.size(), [&](const Block& block, Lane* lanes) {
        for (size_t i = 0; i < inputs.size(); ++i) {
            inputs[i].read(block, lanes + i * grid.lanes(), grid.stride());
        }
        for (size_t row = 0; row < block.rows; ++row) {
            map({lanes + row * grid.stride(), block.cols}, grid.lanes());
        }
        out.write(block, lanes, grid.stride());
    });
}

void map_lines(std::string_view op, std::vector<Tensor> inputs, uint32_t axis, const Tensor& output, LineMap map) {
    const bool moves = axis + 1 < output.logical_shape().rank();
    Tensor lines = output;
    if (moves) {
        for (Tensor& input : inputs) {
            input = swap_with_last(op, input, axis, regrouping_dtype(input.dtype()));
        }
        const DataType exact = is_block_float(output.dtype()) ? DataType::FLOAT32 : output.dtype();
        lines = make_output(op, output, {inputs[0].logical_shape(), exact, Layout::ROW_MAJOR}, DRAM_MEMORY_CONFIG);
    }
    launch(RowPass{op, std::move(inputs), lines, map});
    if (moves) {
        swap_with_last(op, lines, axis, output.dtype(), output);
    }
}

}  // namespace tilework
