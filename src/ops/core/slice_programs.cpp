#include "tilework/ops/core/slice_programs.hpp"

#include "tilework/ops/core/card.hpp"

namespace tilework {

CardProgram& add_padded_slice(Planner& card, const Tensor& images, uint64_t pixels, const Tensor& shards) {
    const ShardSpec& shard = shards_of(shards);
    const uint64_t across = div_up(shard.shape[1], kTileSide);
    const uint64_t rows_of_tiles = has_tiles(images) ? div_up(shard.shape[0], kTileSide) : 0;
    const uint64_t pages =
        has_tiles(images) ? div_up(pixels, uint64_t{kTileSide}) * (images.padded_shape()[-1] / kTileSide) : pixels;
    return by_indexed_rows(
        card.program("PaddedSliceDeviceOperation", shard.grid)
            .maps({images}, shards)
            .does({.packed_bytes = rows_of_tiles * across * tile_bytes(shards.dtype()),
                   .stalls = rows_of_tiles,
                   .streams = {Stream::reading(images, across).of(pages * bytes_per_page(images), pages)}}));
}

CardProgram& add_slice_write(Planner& card, const CoreRangeSet& cores, const Tensor& part, const Tensor& whole) {
    const TensorSpec& spec = part.tensor_spec();
    const Stream written = Stream::writing(whole, Stream::kAllAtOnce)
                               .of(spec.compute_packed_buffer_size_bytes(), spec.page_grid().pages());
    return by_indexed_rows(card.program("SliceWriteDeviceOperation", cores)
                               .maps({part}, whole)
                               .does({.streams = {Stream::reading(part), written}}));
}

}  // namespace tilework
