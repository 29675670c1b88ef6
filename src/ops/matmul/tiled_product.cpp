#include "tilework/ops/matmul/tiled_product.hpp"

#include "tilework/base/math.hpp"

namespace tilework {

TiledOperand::TiledOperand(const Tensor& tensor, bool transposed)
    : shape(tensor.logical_shape()),
      dtype(tensor.dtype()),
      layout(tensor.layout()),
      memory(tensor.memory_config()),
      tile(tensor.tensor_spec().tile()),
      is_transposed(transposed),
      batch(matrix_count(tensor.padded_shape())),
      rows(div_up(tensor.padded_shape().from_end(transposed ? 1 : 2), tile.get_height())),
      cols(div_up(tensor.padded_shape().from_end(transposed ? 2 : 1), tile.get_width())) {
    if (const auto& shards = memory.shard_spec(); shards && memory.has_2d_shards()) {
        cores = shards->grid;
        orientation = shards->orientation;
        shard_rows = div_up(shards->shape[0], tile.get_height());
        shard_cols = div_up(shards->shape[1], tile.get_width());
    }
}

std::optional<CoreCoord> block_grid_of(const MemoryConfig& memory) {
    const auto& shards = memory.shard_spec();
    if (memory.memory_layout() != TensorMemoryLayout::BLOCK_SHARDED || !shards) {
        return std::nullopt;
    }
    return shards->grid.bounding_box().grid_size();
}

}  // namespace tilework
