#include "tilework/ops/models/images.hpp"

#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/movement/permute.hpp"
#include "tilework/ops/movement/reshape.hpp"
#include "tilework/ops/movement/windows.hpp"
#include "tilework/ops/reduction/scan.hpp"
#include "tilework/ops/transformer/card.hpp"

namespace tilework {
namespace {

void require_few_channels(const Shape& shape, uint32_t from_end) {
    CARD_REQUIRES(shape.rank() == 4 && shape[0] == 1 && shape.from_end(from_end) <= kTileSide,
                  "the input must have four dimensions, the first of them 1, and at most 32 channels, but is {}",
                  shape);
}

}  // namespace

Tensor ChannelsFirst::compose() const {
    require_few_channels(input.logical_shape(), 1);
    const Tensor rows =
        ttnn::to_layout(ttnn::typecast(input, regrouping_dtype(dtype.value_or(input.dtype()))), Layout::ROW_MAJOR);
    return ttnn::transpose(rows, 2, 3);
}

Tensor ChannelsFirst::plan(Planner& card) const {
    const Shape& shape = input.logical_shape();
    require_tilized("the input", input);
    CARD_REQUIRES(input.memory_config().memory_layout() == TensorMemoryLayout::HEIGHT_SHARDED,
                  "Input tensor must be height sharded, but is in {}", input.memory_config());
    CARD_REQUIRES(shape[1] == 1 && shape[2] % kTileSide == 0,
                  "the input must be one image of whole tiles of pixels, but is {}", shape);
    const ShardSpec shards = shards_of(input);
    Tensor output = fused_results(card, *this,
                                  {TensorMemoryLayout::WIDTH_SHARDED, BufferType::L1,
                                   ShardSpec(shards.grid, {shape[3], shards.shape[0]}, shards.orientation)});
    card.program("ConvertToCHWDeviceOperation", shards.grid).tiles(16, DataType::BFLOAT16);
    return output;
}

Tensor ChannelsLast::compose() const {
    const Shape& shape = input.logical_shape();
    require_few_channels(shape, 2);
    const Tensor pixels = ttnn::reshape(ttnn::transpose(input, 2, 3), Shape{1, 1, shape[1] * shape[3], shape[2]});
    const uint32_t added = round_up(shape[2], kL1Alignment / input.element_size()) - shape[2];
    return ttnn::typecast(ttnn::pad(pixels, {{0, 0}, {0, 0}, {0, 0}, {0, added}}, 0), dtype.value_or(input.dtype()));
}

Tensor ChannelsLast::plan(Planner& card) const {
    const Shape& shape = input.logical_shape();
    CARD_REQUIRES(input.layout() == Layout::ROW_MAJOR &&
                      input.memory_config().memory_layout() == TensorMemoryLayout::WIDTH_SHARDED,
                  "Input tensor must be row-major and width sharded, but is {}", input.tensor_spec());
    CARD_REQUIRES(memory_config || input.memory_config().is_l1(), "an input in DRAM needs a memory_config");
    const ShardSpec shards = shards_of(input);
    const std::array alike{shape[1] * shards.shape[1], round_up(shape[2], kL1Alignment / input.element_size())};
    const MemoryConfig memory = memory_config.value_or(MemoryConfig(TensorMemoryLayout::HEIGHT_SHARDED, BufferType::L1,
                                                                    ShardSpec(shards.grid, alike, shards.orientation)));
    CARD_REQUIRES(memory.memory_layout() == TensorMemoryLayout::HEIGHT_SHARDED,
                  "Output tensor must be height sharded, but {} was asked for", memory);
    Tensor output = fused_results(card, *this, memory);
    const uint64_t staged = std::min(shards_of(output).shape[0], 1024U);
    card.program("ConvertToHWCDeviceOperation", shards_of(output).grid)
        .tiles(3 * div_up(staged, kTileSide), DataType::BFLOAT16)
        .buffer(staged * shape[2] * input.element_size());
    return output;
}

Tensor IntegralImage::compose() const {
    const Shape& shape = input_tensor.logical_shape();
    CARD_REQUIRES(shape.rank() == 4 && shape[0] == 1, "the input must be [1, W, H, C], but is {}", shape);
    return ttnn::typecast(ttnn::cumsum(ttnn::cumsum(input_tensor, 1, DataType::FLOAT32), 2), input_tensor.dtype());
}

Tensor IntegralImage::plan(Planner& card) const {
    require_tilized("the input", input_tensor);
    require_dtype_among("the input", input_tensor, {DataType::BFLOAT16, DataType::FLOAT32});
    Tensor output = fused_results(card, *this, input_tensor.memory_config());
    card.program("IntImgDeviceOperation", card.cores_for(tiles_across(output))).tiles(294, output.dtype());
    return output;
}

}  // namespace tilework
