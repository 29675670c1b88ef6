#include "tilework/ops/transformer/card.hpp"

#include <fmt/ranges.h>

#include "tilework/card/work_split.hpp"

namespace tilework {

void require_dtype_among(std::string_view name, const Tensor& tensor, std::initializer_list<DataType> dtypes) {
    CARD_REQUIRES(std::ranges::find(dtypes, tensor.dtype()) != dtypes.end(),
                  "Unsupported data format: {} must be {}, but is {}", name,
                  fmt::format("{}", fmt::join(dtypes, " or ")), tensor.dtype());
}

void require_tilized(std::string_view name, const Tensor& tensor) {
    CARD_REQUIRES(tensor.layout() == Layout::TILE, "Inputs must be tilized, but {} is {}", name, tensor.layout());
}

void require_not_sharded(std::string_view name, const Tensor& tensor) {
    CARD_REQUIRES(!tensor.has_2d_shards(), "{} must be interleaved, but is in {}", name, tensor.memory_config());
}

void require_dram_resident(std::string_view name, const Tensor& tensor) {
    CARD_REQUIRES(tensor.memory_config().is_dram(), "{} must be in DRAM, but is in {}", name, tensor.memory_config());
}

void require_movable_tiles(std::string_view name, const Tensor& tensor) {
    require_dtype_among(name, tensor, {DataType::FLOAT32, DataType::BFLOAT16, DataType::BFLOAT8_B});
    require_tilized(name, tensor);
}

void require_index_rows(std::string_view name, const Tensor& tensor, std::initializer_list<DataType> dtypes) {
    require_dtype_among(name, tensor, dtypes);
    CARD_REQUIRES(tensor.layout() == Layout::ROW_MAJOR, "Expect {} to be ROW_MAJOR, got {}", name, tensor.layout());
}

void require_page_table_rows(const Tensor& table) {
    require_index_rows("the page table", table, {table.has_2d_shards() ? DataType::UINT16 : DataType::INT32});
}

void require_whole_row_shards(std::string_view name, const Tensor& tensor, uint64_t rows) {
    if (!tensor.has_2d_shards()) {
        return;
    }
    const ShardSpec shards = shards_of(tensor);
    CARD_REQUIRES(tensor.memory_config().memory_layout() != TensorMemoryLayout::WIDTH_SHARDED &&
                      shards.shape[1] == tensor.padded_shape()[-1],
                  "{} must not be WIDTH_SHARDED, and its shard width must equal its padded width {}, but it is in {}",
                  name, tensor.padded_shape()[-1], tensor.memory_config());
    CARD_REQUIRES(rows % shards.shape[0] == 0, "the {} rows of {} must be divisible by its shard height {}", rows, name,
                  shards.shape[0]);
}

MemoryConfig shards_in_turn(TensorMemoryLayout layout, const CoreRangeSet& grid, uint32_t skipped, uint32_t count,
                            std::array<uint32_t, 2> shard) {
    CARD_REQUIRES(count != 0 && uint64_t{skipped} + count <= grid.num_cores(),
                  "the result needs {} cores, but the grid has {}", uint64_t{skipped} + count, grid.num_cores());
    const CoreCoord start = corerange_to_cores(grid, skipped + 1, true).back();
    return {layout, BufferType::L1,
            ShardSpec(num_cores_to_corerangeset_in_subcoregrids(start, count, grid, true), shard,
                      ShardOrientation::ROW_MAJOR)};
}

CoreRangeSet every_core_beside(const Tensor& tensor) {
    const CoreCoord grid = tensor.device()->compute_with_storage_grid_size();
    return CoreRange({0, 0}, {grid.x - 1, grid.y - 1});
}

CoreRangeSet cores_working_on(const Planner& card, const Tensor& tensor, uint64_t units) {
    return tensor.has_2d_shards() ? shards_of(tensor).grid : card.cores_for(units);
}

uint64_t aligned_row_bytes(const Planner& card, const Tensor& tensor) {
    return round_up(uint64_t{tensor.padded_shape().from_end(1)} * tensor.element_size(),
                    tensor.memory_config().is_dram() ? card.chip().dram_alignment : kL1Alignment);
}

}  // namespace tilework
