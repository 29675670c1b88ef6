// What a card does for a reshape that is not a view.

#include "tilework/ops/core/card.hpp"
#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/core/sharding.hpp"
#include "tilework/ops/movement/reshaping_ops.hpp"

namespace tilework {
namespace {

/// The most parts, up to `most`, that are equal multiples of `unit`; 0 if there are none.
uint64_t equal_parts(uint64_t size, uint64_t most, uint64_t unit) {
    while (most > 0 && size % (most * unit) != 0) {
        --most;
    }
    return most;
}

/// New shards on the cores that were asked for, or else on the input's. Where there are none, it is interleaved.
MemoryConfig reshaped_memory(const Reshape& op) {
    const Tensor& input = op.input;
    MemoryConfig memory = op.memory_config.value_or(input.memory_config());
    if (!memory.has_2d_shards()) {
        return memory;
    }
    const ShardSpec& old = is_left_open(memory) && input.has_2d_shards() ? shards_of(input) : shards_of(memory);
    const CoreRange box = old.grid.bounding_box();
    if (box.size() != old.num_cores()) {
        return interleaved_like(memory);
    }
    const Shape padded = has_tiles(input) ? tiled_shape(op.shape) : op.shape;
    if (memory.memory_layout() != TensorMemoryLayout::BLOCK_SHARDED) {
        return memory.with_shard_spec(
            refitted_shards(memory.memory_layout(), old, padded, has_tiles(input) ? kTileShards : ShardShape{1, 1}));
    }
    const bool by_rows = old.orientation == ShardOrientation::ROW_MAJOR;
    const CoreCoord size = box.grid_size();
    const uint64_t most_down = by_rows ? size.y : size.x;
    const uint64_t most_across = by_rows ? size.x : size.y;
    const uint64_t rows = stacked_rows(padded);
    const uint64_t cols = padded.from_end(1);
    if (op.memory_config && !is_left_open(memory) && has_tiles(input) && is_whole_tiles(old.shape) &&
        most_down * old.shape[0] >= rows && most_across * old.shape[1] >= cols) {
        return memory;
    }
    const uint64_t down = equal_parts(rows, most_down, has_tiles(input) ? kTileSide : 1);
    const uint64_t across = equal_parts(cols, most_across, has_tiles(input) ? kTileSide : 64 / input.element_size());
    if (down == 0 || across == 0) {
        return interleaved_like(memory);
    }
    const CoreCoord last(box.start_coord.x + (by_rows ? across : down) - 1,
                         box.start_coord.y + (by_rows ? down : across) - 1);
    return memory.with_shard_spec(ShardSpec(CoreRange(box.start_coord, last),
                                            {static_cast<uint32_t>(rows / down), static_cast<uint32_t>(cols / across)},
                                            old.orientation));
}

/// Two rows of the input and one of the output, or up to eight if they are not aligned, for each of two kernels.
uint64_t buffers_for_rows(Planner& card, const Tensor& from, const Tensor& to) {
    const uint64_t source = bytes_per_page(from);
    const uint64_t target = bytes_per_page(to);
    const bool divide = source % target == 0 || target % source == 0;
    const uint64_t kernels = divide && (target % kL1Alignment == 0 || to.memory_config().is_l1()) ? 2 : 1;
    const auto bytes_with = [&](uint64_t slots) {
        return kernels * (2 * (round_up(source, 64U) + 64) + slots * (round_up(target, 64U) + 16));
    };
    uint64_t slots = source % kL1Alignment == 0 && target % kL1Alignment == 0 ? 1 : 8;
    while (slots > 1 && !has_l1_for(card, bytes_with(slots))) {
        --slots;
    }
    return bytes_with(slots);
}

/// A tile of each, and a table of the runs of values that make up a tile of the output, which is estimated.
uint64_t buffers_for_tiles(const Tensor& from, const Tensor& to) {
    constexpr uint64_t kBytesPerRun = 16;
    const Shape& shape = to.logical_shape();
    const uint32_t width = from.logical_shape().from_end(1);
    const uint32_t cols = std::min(shape.from_end(1), kTileSide);
    const bool keeps_rows = width == shape.from_end(1);
    const bool stays_in_faces = keeps_rows || cols == 1 || (width % kFaceSide == 0 && cols % kFaceSide == 0);
    uint64_t runs = uint64_t{std::min(shape.from_end(2), kTileSide)} *
                    (div_up(cols, std::min(width, kFaceSide)) + (stays_in_faces ? 0 : 1));
    // Rows that shift come from two tiles, and each has room for all of them.
    const uint32_t height = from.logical_shape().from_end(2);
    runs *= keeps_rows && height > kFaceSide && height % kTileSide != 0 ? 2 : 1;
    return 2 * bytes_per_page(from) + (runs + runs % kL1Alignment) * kBytesPerRun;
}

Tensor reshaped_by_program(Planner& card, const Reshape& op, const Tensor& from, const MemoryConfig& memory) {
    CARD_REQUIRES(!is_a_byte(from.dtype()) && from.dtype() != DataType::UINT16,
                  "Can only work with bfloat16/float32 or int32/uint32 tensors, unless it is a view, but this {} is {}",
                  from.logical_shape(), from.dtype());
    Tensor to = place(card, op.shape, from.dtype(), from.layout(), memory, op.padded_shape);
    Work& work = moving_program(card, "ReshapeViewDeviceOperation", from, to, op.sub_core_grids)
                     .buffer(has_tiles(from) ? buffers_for_tiles(from, to) : buffers_for_rows(card, from, to))
                     .work;
    if (has_tiles(from)) {
        // Each tile of the result fetches every tile that it has a piece of, and then copies the pieces.
        const uint64_t pieces = std::max(face_rows_in(from), face_rows_in(to));
        Stream& read = work.streams.front();
        const bool keeps_rows = from.logical_shape().from_end(1) == to.logical_shape().from_end(1);
        const uint64_t tiles =
            keeps_rows ? std::max(read.transfers, work.streams.back().transfers) : div_up(pieces, uint64_t{2});
        read = read.of(tiles * tile_bytes(from.dtype()), tiles);
        work.streams.push_back({.memory = Stream::Memory::OwnL1,
                                .writes = true,
                                .bytes = to.logical_volume() * to.element_size(),
                                .transfers = pieces,
                                .batch = Stream::kAllAtOnce,
                                .is_indexed = true});
    }
    return to;
}

}  // namespace

Tensor Reshape::plan(Planner& card) const {
    if (input.logical_volume() == 0) {
        return results();
    }
    const MemoryConfig asked = memory_config.value_or(input.memory_config());
    if (only_moves()) {
        return to_memory_config(input, asked);
    }
    const bool has_exponents = is_block_float(input.dtype());
    CARD_REQUIRES(!sub_core_grids || !(asked.has_2d_shards() || has_exponents),
                  "a sharded or block-float reshape does not support sub core grid specification");
    const MemoryConfig memory = reshaped_memory(*this);
    const bool is_filled =
        has_tiles(input) && !fills_its_tiles(shape) && (has_exponents || (pad_value && !skip_padding_fill));
    // Only tiles of plain values go straight from shards to shards.
    const bool is_direct = has_tiles(input) && !has_exponents && !is_filled;
    Tensor tensor = input;
    if (!has_tiles(input) || (asked.has_2d_shards() && (has_exponents || !memory.has_2d_shards()))) {
        tensor = sharded_to_interleaved(tensor, interleaved_like(tensor.memory_config()));
    }
    tensor = has_exponents ? typecast(tensor, DataType::BFLOAT16) : tensor;
    tensor = reshaped_by_program(card, *this, tensor, is_direct ? memory : interleaved_like(memory));
    tensor = is_filled ? fill_implicit_tile_padding(tensor, pad_value.value_or(0)) : tensor;
    tensor = has_exponents ? typecast(tensor, input.dtype()) : tensor;
    return memory.has_2d_shards() && !is_direct ? interleaved_to_sharded(tensor, memory) : tensor;
}

}  // namespace tilework
