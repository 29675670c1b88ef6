#pragma once

#include "tilework/base/math.hpp"
#include "tilework/ops/common.hpp"

// What the plans of the transformer ops share.

namespace tilework {

inline constexpr uint64_t kNarrowTileBytes = 2048;
inline constexpr uint64_t kWideTileBytes = 4096;

void require_dtype_among(std::string_view name, const Tensor& tensor, std::initializer_list<DataType> dtypes);
void require_tilized(std::string_view name, const Tensor& tensor);
void require_not_sharded(std::string_view name, const Tensor& tensor);
void require_dram_resident(std::string_view name, const Tensor& tensor);

/// Tiled, and of one of the three dtypes that the kernels which move heads know.
void require_movable_tiles(std::string_view name, const Tensor& tensor);

void require_index_rows(std::string_view name, const Tensor& tensor,
                        std::initializer_list<DataType> dtypes = {DataType::INT32, DataType::UINT32});
void require_page_table_rows(const Tensor& table);

/// Of a tensor that is sharded.
ShardSpec shards_of(const Tensor& tensor);

/// If it is sharded, then in whole rows, as many of which divide `rows`.
void require_whole_row_shards(std::string_view name, const Tensor& tensor, uint64_t rows);

/// `count` shards in L1, on the cores of `grid` that follow the first `skipped`, row by row.
MemoryConfig shards_in_turn(TensorMemoryLayout layout, const CoreRangeSet& grid, uint32_t skipped, uint32_t count,
                            std::array<uint32_t, 2> shard);
CoreRangeSet every_core_beside(const Tensor& tensor);

/// The cores of its shards, or else one for each unit of work.
CoreRangeSet cores_working_on(const Planner& card, const Tensor& tensor, uint64_t units);

/// The bytes of one row of a row-major tensor, as its memory aligns them.
uint64_t aligned_row_bytes(const Planner& card, const Tensor& tensor);

inline uint64_t tiles_across(const Tensor& tensor) { return div_up(tensor.padded_shape().from_end(1), kTileSide); }

/// Over all its matrices.
inline uint64_t tile_rows_in(const Tensor& tensor) {
    return matrix_count(tensor.padded_shape()) * div_up(tensor.padded_shape().from_end(2), kTileSide);
}

/// Filling a cache moves the input twice, however large the cache is.
inline Work copying_into_cache(const Tensor& input) {
    return {.dram_bytes =
                (input.memory_config().is_dram() ? 2 : 1) * input.tensor_spec().compute_packed_buffer_size_bytes()};
}

inline bool has_wide_dst(const OptionalComputeConfig& config) { return config && config->fp32_dest_acc_en; }

}  // namespace tilework
