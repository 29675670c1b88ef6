#include "tilework/ops/models/small_ops.hpp"

#include <cmath>

#include "tilework/base/random.hpp"
#include "tilework/memory/blocks.hpp"
#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/eltwise/broadcast.hpp"
#include "tilework/ops/movement/parts.hpp"
#include "tilework/ops/movement/reshape.hpp"
#include "tilework/ops/operands.hpp"
#include "tilework/ops/transformer/card.hpp"

namespace tilework {
namespace {

CoreRangeSet cores_for_pages(const Planner& card, const Tensor& tensor, const OptionalCores& among = std::nullopt) {
    return card.cores_for(tensor.tensor_spec().page_grid().pages(), among);
}

}  // namespace

Tensor PlusOne::compose() const {
    require_dtype_among("the input", input_tensor, {DataType::INT32, DataType::UINT32});
    if (!skip_negative_entries) {
        return ttnn::add_(input_tensor, 1);
    }
    const Tensor bits = ttnn::typecast(input_tensor, DataType::INT32);
    const Tensor counts = ttnn::multiply(ttnn::ge(bits, 0), ttnn::lt(bits, INT32_MAX));
    return ttnn::add_(input_tensor, ttnn::typecast(counts, input_tensor.dtype()));
}

Tensor PlusOne::plan(Planner& card) const {
    const size_t rank = input_tensor.logical_shape().rank();
    CARD_REQUIRES(input_tensor.layout() == Layout::ROW_MAJOR && rank >= 1 && rank <= 4,
                  "the input must be ROW_MAJOR, with 1 to 4 dimensions, but is {}", input_tensor.tensor_spec());
    card.program("PlusOneDeviceOperation", sub_core_grids.value_or(CoreRangeSet(CoreCoord(0, 0))))
        .only_moves()
        .buffer(input_tensor.has_2d_shards() ? 0 : aligned_row_bytes(card, input_tensor));
    return input_tensor;
}

Tensor SeededDropout::results() const {
    require_floats(kOp.name, input_tensor);
    CARD_REQUIRES(probability >= 0 && probability <= 1, "the probability must be from 0 to 1, but is {}", probability);
    return make_output(kOp.name, input_tensor,
                       {input_tensor.logical_shape(), input_tensor.dtype(), input_tensor.layout()}, memory_config,
                       output_tensor);
}

Tensor SeededDropout::plan(Planner& card) const {
    require_tilized("the input", input_tensor);
    require_dtype_among("the input", input_tensor, {DataType::BFLOAT16});
    Tensor output = results();
    card.program("DropoutDeviceOperation", cores_for_pages(card, output))
        .does({.vector_tiles = div_up(output.physical_volume(), uint64_t{constants::TILE_HW} * card.chip().cores())})
        .tiles(4, output.dtype())
        .keyed_by(input_tensor, output, probability, scale, use_per_device_seed);
    return output;
}

void SeededDropout::run(const Run& run) const {
    const Pages& in = run[input_tensor];
    const uint64_t start = scrambled(uint64_t{seed} + (use_per_device_seed ? run.chip() : 0));
    produce(run.result(), in.tiled(), [&](const Block& block, Lane* lanes, size_t stride) {
        in.read(block, lanes, stride);
        for (uint32_t row = 0; row < block.rows; ++row) {
            const uint64_t first = (block.matrix * in.height() + block.row + row) * in.width() + block.col;
            for (uint32_t col = 0; col < block.cols; ++col) {
                const double drawn =
                    std::ldexp(static_cast<double>(scrambled(start + (first + col) * kGoldenStep) >> 11), -53);
                Lane& lane = lanes[row * stride + col];
                lane = drawn < probability ? 0 : lane * scale;
            }
        }
    });
}

Tensor BroadcastTo::compose() const {
    CARD_REQUIRES(output_shape.rank() <= 4 && broadcast_shape(input.logical_shape(), output_shape) == output_shape,
                  "{} cannot be broadcast to {}, or that has more than four dimensions", input.logical_shape(),
                  output_shape);
    const Shape shape = input.logical_shape().to_rank(output_shape.rank());
    std::vector<int64_t> repeats;
    std::ranges::transform(output_shape, shape, std::back_inserter(repeats),
                           [](uint32_t to, uint32_t from) { return from == to ? 1 : to; });
    return ttnn::assign(ttnn::repeat(ttnn::reshape(input, shape), repeats), DRAM_MEMORY_CONFIG, std::nullopt, output);
}

Tensor BroadcastTo::plan(Planner& card) const {
    require_tilized("the input", input);
    require_not_sharded("the input", input);
    Tensor result = fused_results(card, *this, memory_config.value_or(input.memory_config()));
    card.program("BcastToOperation", card.all_cores()).only_moves().tiles(4, input.dtype());
    return result;
}

Tensor RotateHalf::compose() const {
    CARD_REQUIRES(input.logical_shape().from_end(1) % (2 * kTileSide) == 0,
                  "Input X dimension must be divisible by 64, but the input is {}", input.logical_shape());
    const Tensors halves = ttnn::chunk(input, 2, -1);
    return ttnn::concat({ttnn::neg(halves[1]), halves[0]}, -1);
}

Tensor RotateHalf::plan(Planner& card) const {
    require_tilized("the input", input);
    require_not_sharded("the input", input);
    Tensor output = fused_results(card, *this, memory_config.value_or(input.memory_config()));
    card.program("RotateHalfDeviceOperation", card.cores_for(1))
        .only_moves()
        .tiles(6, input.dtype())
        .tiles(1, DataType::BFLOAT16);
    return output;
}

Tensor IsIn::results() const {
    CARD_REQUIRES(elements.dtype() == test_elements.dtype(), "the dtypes must be equal, but are {} and {}",
                  elements.dtype(), test_elements.dtype());
    return make_output(kOp.name, elements, {elements.logical_shape(), DataType::UINT32, elements.layout()},
                       std::nullopt, out);
}

Tensor IsIn::plan(Planner& card) const {
    Tensor output = results();
    card.program("IsInDeviceOperation", card.cores_for(1));
    return output;
}

void IsIn::run(const Run& run) const {
    const std::vector<double> values = read_numbers(run[elements]);
    std::vector<double> others = read_numbers(run[test_elements]);
    std::erase_if(others, [](double value) { return std::isnan(value); });
    std::ranges::sort(others);
    const Pages& to = run.result();
    write_numbers(to, [&](uint64_t matrix, uint32_t row, uint32_t col) {
        const double value = values[(matrix * to.height() + row) * to.width() + col];
        return (!std::isnan(value) && std::ranges::binary_search(others, value)) != invert ? double{UINT32_MAX} : 0;
    });
}

Tensor ClampedSiluGlu::compose() const {
    require_floats(kOp.name, gate);
    CARD_REQUIRES(limit > 0, "the limit must be positive, but is {}", limit);
    return map_formula(kOp.name, {gate, up}, common_dtype(gate, up, gate.dtype()), std::nullopt, std::nullopt,
                       formula_routine(Formula::clamped_swiglu), {limit});
}

Tensor ClampedSiluGlu::plan(Planner& card) const {
    CARD_REQUIRES(!sub_core_grids || !sub_device_id, "Cannot specify both sub_core_grids and sub_device_id");
    Tensor output = fused_results(card, *this, memory_config.value_or(gate.memory_config()));
    card.program("BinaryNgDeviceOperation", cores_for_pages(card, output, sub_core_grids)).tiles(8, gate.dtype());
    return output;
}

Tensor ExampleCopy::compose() const { return ttnn::clone(input_tensor, std::nullopt, DRAM_MEMORY_CONFIG); }

Tensors ExampleCopies::compose() const {
    Tensors copies(std::ranges::count(gives(), true));
    std::ranges::generate(copies, [&] { return launch(ExampleCopy{input_tensor}); });
    return copies;
}

}  // namespace tilework
