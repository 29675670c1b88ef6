#include "tilework/ops/transformer/kv_cache.hpp"

#include "tilework/memory/blocks.hpp"
#include "tilework/ops/transformer/card.hpp"
#include "tilework/ops/transformer/operands.hpp"

namespace tilework {
namespace {

void check_cache_operands(std::string_view op, const Tensor& cache, const Tensor& input) {
    require_floats_of_rank("the cache", cache, 4);
    require_floats_of_rank("the input", input, 4);
    require_apart(op, input, cache);
    const Shape& stored = cache.logical_shape();
    const Shape& given = input.logical_shape();
    CARD_REQUIRES(given[0] == 1 && given[1] == stored[1] && given[3] == stored[3],
                  "the input must be [1, heads, rows, head size] with the cache's heads and head size, but the cache "
                  "is {} and the input {}",
                  stored, given);
}

/// One program serves every user and position.
CardProgram& cache_program(Planner& card, std::string_view op, const Tensor& cache, const Tensor& input) {
    require_movable_tiles("the cache", cache);
    require_movable_tiles("the input", input);
    if (!cache.memory_config().is_dram()) {
        require_not_sharded("a cache in L1", cache);
    }
    return card.program("UpdateKVCacheOperation", cores_working_on(card, input, tile_rows_in(input)))
        .keyed_by(op, cache, input);
}

}  // namespace

Tensor FillCache::results() const {
    check_cache_operands(kOp.name, cache_tensor, input_tensor);
    const Shape& shape = cache_tensor.logical_shape();
    CARD_REQUIRES(batch_idx < shape[0] && uint64_t{update_idx} + input_tensor.logical_shape()[2] <= shape[2],
                  "{} for user {} from position {} on does not fit the cache {}", input_tensor.logical_shape(),
                  batch_idx, update_idx, shape);
    return cache_tensor;
}

Tensor FillCache::plan(Planner& card) const {
    CARD_REQUIRES(cache_tensor.dtype() == input_tensor.dtype(),
                  "Input and cache tensors must have same dtype, but the cache is {} and the input {}",
                  cache_tensor.dtype(), input_tensor.dtype());
    CARD_REQUIRES(update_idx % kTileSide == 0, "update_idx ({}) must be a multiple of TILE_HEIGHT (32)", update_idx);
    require_whole_row_shards("the input", input_tensor, input_tensor.padded_shape()[2]);
    cache_program(card, kOp.name, cache_tensor, input_tensor)
        .tiles(input_tensor.has_2d_shards() ? 0 : 2, input_tensor.dtype())
        .does(copying_into_cache(input_tensor));
    return cache_tensor;
}

void FillCache::run(const Run& run) const {
    const Pages& in = run[input_tensor];
    const Pages& out = run.result();
    const auto grid = BlockGrid::of_about(kBlockLanes, in.shape(), true);
    grid.for_each(1, [&](Block block, Lane* lanes) {
        in.read(block, lanes, grid.stride());
        block.matrix += uint64_t{batch_idx} * out.shape()[1];
        block.row += update_idx;
        out.write(block, lanes, grid.stride());
    });
}

Tensor UpdateCache::results() const {
    check_cache_operands(kOp.name, cache, input);
    const Shape& shape = cache.logical_shape();
    TT_FATAL(update_idx < shape[2], "position {} is outside the cache {}", update_idx, shape);
    CARD_REQUIRES(uint64_t{batch_offset} + shape[0] <= input.logical_shape()[2],
                  "the input {} has no row for each user of the cache {} from row {} on", input.logical_shape(), shape,
                  batch_offset);
    return cache;
}

/// A card turns the tiles around the position into rows, changes one, and turns them back.
Tensor UpdateCache::plan(Planner& card) const {
    const uint32_t users = cache.logical_shape()[0];
    const uint32_t rows = round_up(input.logical_shape()[2], kTileSide);
    require_whole_row_shards("the input", input, tile_rows_in(input) * kTileSide);
    CARD_REQUIRES(rows == round_up(users, kTileSide),
                  "Input batch height ({}) must equal cache batch ({}) rounded up to a tile", rows, users);
    CARD_REQUIRES(users < kTileSide || batch_offset == 0,
                  "Batch offset must be 0 when cache tensor batch size >= 32, but is {}", batch_offset);
    const bool is_exact = cache.dtype() == DataType::FLOAT32;
    const uint64_t row_tile = is_exact || has_wide_dst(compute_kernel_config) ? kWideTileBytes : kNarrowTileBytes;
    const uint64_t across = tiles_across(cache);
    const uint64_t staged = (users % 2 == 0 ? 4 : 2) * across;
    cache_program(card, kOp.name, cache, input)
        .tiles(staged + rows * across, cache.dtype())
        .tiles(input.has_2d_shards() ? 0 : (is_exact ? 1 : 2) * across, input.dtype())
        .buffer((staged + (is_exact ? across : staged)) * row_tile)
        .does(
            updating_cache(cache, matrix_count(cache.logical_shape()),
                           std::max<uint64_t>(matrix_count(cache.logical_shape()) / std::max<uint64_t>(users, 1), 1)));
    return cache;
}

void UpdateCache::run(const Run& run) const {
    const Pages& in = run[input];
    const Pages& out = run.result();
    const uint32_t heads = out.shape()[1];
    const Scratch row(out.width());
    for (uint64_t matrix = 0; matrix < matrix_count(out.shape()); ++matrix) {
        const auto user = static_cast<uint32_t>(matrix / heads);
        in.read({matrix % heads, batch_offset + user, 0, 1, out.width()}, row.data(), out.width());
        out.write({matrix, update_idx, 0, 1, out.width()}, row.data(), out.width());
    }
}

}  // namespace tilework

namespace ttnn_builtin::ops {

Tensor fill_cache(const Tensor& cache, const Tensor& input, uint32_t batch_idx, uint32_t update_idx) {
    return launch(tilework::FillCache{cache, input, batch_idx, update_idx});
}

Tensor update_cache(const Tensor& cache, const Tensor& input, uint32_t update_idx, uint32_t batch_offset,
                    const OptionalComputeConfig& compute_kernel_config) {
    return launch(tilework::UpdateCache{cache, input, update_idx, batch_offset, compute_kernel_config});
}

}  // namespace ttnn_builtin::ops
