#include "tilework/ops/core/card.hpp"

#include <cmath>

namespace tilework {

Shape tiled_shape(const Shape& shape) {
    return TensorSpec(shape, {DataType::BFLOAT16, Layout::TILE, {}}).padded_shape();
}

uint32_t page_alignment(const Planner& card, const MemoryConfig& memory) {
    return memory.is_dram() ? card.chip().dram_alignment : kL1Alignment;
}

bool has_aligned_shards(const Tensor& tensor, const MemoryConfig& memory) {
    return !memory.has_2d_shards() || has_tiles(tensor) ||
           shards_of(memory).shape[1] * tensor.element_size() % kL1Alignment == 0;
}

void require_aligned_shards(const Tensor& tensor, const MemoryConfig& memory) {
    CARD_REQUIRES(has_aligned_shards(tensor, memory),
                  "Shard page size must be aligned to {}B for L1 Tensor, but a shard's rows are {} values of {}",
                  kL1Alignment, shards_of(memory).shape[1], tensor.dtype());
}

Tensor place(Planner& card, const Shape& shape, DataType dtype, Layout layout, const MemoryConfig& memory,
             const std::optional<Shape>& padded) {
    if (!memory.has_2d_shards()) {
        return card.allocate({shape, padded.value_or(shape), {dtype, layout, memory}});
    }
    const uint32_t rows = shards_of(memory).shape[0];
    TensorSpec spec(shape, {dtype, layout, memory});
    CARD_REQUIRES(
        memory.memory_layout() != TensorMemoryLayout::WIDTH_SHARDED || rows == stacked_rows(spec.padded_shape()),
        "Shard height {} must match physical height {} for width sharded; the tensor is {}", rows,
        stacked_rows(spec.padded_shape()), shape);
    return card.allocate(std::move(spec));
}

Tensor seen_as(const Tensor& tensor, const Shape& shape) {
    return {TensorSpec(shape, tensor.tensor_spec().tensor_layout()), tensor.storage()};
}

bool has_l1_for(Planner& card, uint64_t bytes) {
    // A plan that asks is made again whenever L1 changes, which small buffers are not worth.
    constexpr uint64_t kSmall = 32768;
    return bytes <= kSmall || bytes < card.free_l1();
}

Work traffic(const Tensor& from, const Tensor& to, uint64_t cores) {
    Stream read = Stream::reading(from);
    Stream written = Stream::writing(to);
    const uint64_t bytes = to.tensor_spec().compute_packed_buffer_size_bytes();
    // Only a part of the larger one is touched, unless padding makes the difference.
    const auto cut_to = [](Stream& stream, const Tensor& whole, const Tensor& part) {
        const double share = static_cast<double>(part.physical_volume()) / static_cast<double>(whole.physical_volume());
        const auto cut = [&](uint64_t count) {
            return static_cast<uint64_t>(std::ceil(static_cast<double>(count) * share));
        };
        stream = share < 1 && part.logical_volume() < whole.logical_volume()
                     ? stream.of(cut(stream.bytes), cut(stream.transfers))
                     : stream;
    };
    cut_to(read, from, to);
    if (from.has_2d_shards()) {
        cut_to(written, to, from);
    }

    // A row that is cut among shards is moved in pieces.
    if (!has_tiles(from) && !has_tiles(to) && from.has_2d_shards() != to.has_2d_shards()) {
        (from.has_2d_shards() ? written : read).transfers =
            (from.has_2d_shards() ? from : to).tensor_spec().page_grid().pages();
    }

    Work work;
    const uint64_t share = std::max<uint64_t>(cores, 1);
    if (from.layout() != to.layout() || from.dtype() != to.dtype()) {
        const Tensor& tiled = has_tiles(from) ? from : to;
        const uint64_t tiles = div_up(tiled.physical_volume(), constants::TILE_HW * share);
        work.packed_bytes = tiles * tile_bytes(to.dtype());
        if (!has_tiles(to) && has_tiles(from)) {
            const uint64_t across =
                (from.has_2d_shards() ? shards_of(from).shape[1] : from.padded_shape()[-1]) / kTileSide;
            work.stalls = div_up(tiles, std::max<uint64_t>(across, 1));
        }
    } else if (read.transfers + written.transfers == 0) {
        const bool stays = from.memory_config() == to.memory_config();
        read = Stream{.memory = stays ? Stream::Memory::OwnL1 : Stream::Memory::L1, .batch = Stream::kAllAtOnce}.of(
            bytes, stays || !has_tiles(to) ? share : to.tensor_spec().page_grid().pages());
    }
    work.streams = {read, written};
    return work;
}

CardProgram& in_batches(CardProgram& program, uint64_t reads, uint64_t writes) {
    for (Stream& stream : program.work.streams) {
        stream.batch = std::max(stream.batch, stream.writes ? writes : reads);
    }
    return program;
}

CardProgram& by_indexed_rows(CardProgram& program) {
    for (Stream& stream : program.work.streams) {
        if ((stream.writes ? program.outputs : program.inputs).front().layout() == Layout::ROW_MAJOR) {
            stream.is_indexed = true;
            stream.batch = Stream::kAllAtOnce;
            program.work.read_steps = program.work.write_steps = stream.transfers;
        }
    }
    return program;
}

uint64_t face_rows_in(const Tensor& tensor) {
    const uint64_t width = std::max(tensor.logical_shape().from_end(1), 1U);
    return tensor.logical_volume() / width * div_up(width, uint64_t{constants::FACE_WIDTH});
}

}  // namespace tilework
