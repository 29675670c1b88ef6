#pragma once

#include "tilework/base/math.hpp"
#include "tilework/ops/common.hpp"
#include "tilework/ops/core/shards.hpp"

// What the plans of the transformer ops share.

#pragma GCC visibility push(default)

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
    const Stream written{.writes = true,
                         .bytes = input.tensor_spec().compute_packed_buffer_size_bytes(),
                         .transfers = input.tensor_spec().page_grid().pages()};
    return {.streams = {Stream::reading(input), written}};
}

/// Changing one position reads its row of tiles, untilizes it, tilizes it and writes it back.
inline Work updating_cache(const Tensor& cache, uint64_t rows, uint64_t cores) {
    const uint64_t across = cache.padded_shape()[-1] / kTileSide;
    const uint64_t tiles = rows * across;
    const uint64_t bytes = tiles * tile_bytes(cache.dtype());
    return {
        .packed_bytes = 2 * div_up(rows, cores) * across * tile_bytes(DataType::BFLOAT16),
        .stalls = 2 * div_up(rows, cores),
        .streams = {Stream::reading(cache, across).of(bytes, tiles), Stream::writing(cache, across).of(bytes, tiles)}};
}

inline bool has_wide_dst(const OptionalComputeConfig& config) { return config && config->fp32_dest_acc_en; }

}  // namespace tilework

#pragma GCC visibility pop
