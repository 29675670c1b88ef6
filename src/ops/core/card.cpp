#include "tilework/ops/core/card.hpp"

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

Work traffic(const Tensor& from, const Tensor& to) {
    const uint64_t written = to.tensor_spec().compute_packed_buffer_size_bytes();
    // A part of a tensor reads no more values than it has.
    const uint64_t read = std::min<uint64_t>(from.tensor_spec().compute_packed_buffer_size_bytes(),
                                             to.physical_volume() * from.element_size());
    Work work;
    const auto count = [&](const Tensor& tensor, uint64_t bytes) {
        if (tensor.memory_config().is_dram()) {
            work.dram_bytes += bytes;
        } else if (!tensor.has_2d_shards()) {
            work.noc_bytes += bytes;
        }
    };
    count(from, read);
    count(to, written);
    if (from.has_2d_shards() && to.has_2d_shards() && from.memory_config() != to.memory_config()) {
        work.noc_bytes += written;
    }
    return work;
}

}  // namespace tilework
