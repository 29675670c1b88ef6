#pragma once

#include "tilework/base/math.hpp"
#include "tilework/op/op.hpp"
#include "tilework/ops/core/shards.hpp"

// What the plans of ops that only move values have in common.

namespace tilework {

using OptionalCores = std::optional<CoreRangeSet>;

inline bool has_tiles(const Tensor& tensor) { return tensor.layout() == Layout::TILE; }
inline TensorMemoryLayout strategy_of(const Tensor& tensor) { return tensor.memory_config().memory_layout(); }
inline bool has_nd_shards(const MemoryConfig& memory) { return memory.is_sharded() && !memory.has_2d_shards(); }
inline MemoryConfig interleaved_like(const MemoryConfig& memory) {
    return {TensorMemoryLayout::INTERLEAVED, memory.buffer_type()};
}

/// With its last two dimensions in whole tiles.
Shape tiled_shape(const Shape& shape);
inline bool fills_its_tiles(const Shape& shape) { return is_whole_tiles({shape.from_end(2), shape.from_end(1)}); }

inline uint64_t bytes_per_page(const Tensor& tensor) { return tensor.tensor_spec().compute_page_size_bytes(); }
uint32_t page_alignment(const Planner& card, const MemoryConfig& memory);
inline uint64_t aligned_page(const Planner& card, const Tensor& tensor) {
    return round_up(bytes_per_page(tensor), page_alignment(card, tensor.memory_config()));
}

/// Whether a tensor's pages would be a whole number of L1's words in these shards.
bool has_aligned_shards(const Tensor& tensor, const MemoryConfig& memory);
void require_aligned_shards(const Tensor& tensor, const MemoryConfig& memory);

/// Allocates exactly where `memory` says, so its shards must be given and must fit. Shards allow no extra padding.
Tensor place(Planner& card, const Shape& shape, DataType dtype, Layout layout, const MemoryConfig& memory,
             const std::optional<Shape>& padded = std::nullopt);

/// The same memory under a shape whose rows lie alike.
Tensor seen_as(const Tensor& tensor, const Shape& shape);

/// Whether circular buffers of this size fit beside what is in L1 now.
bool has_l1_for(Planner& card, uint64_t bytes);

/// Half of a core's L1, less the firmware's part, which is all that some programs allow themselves.
inline uint64_t half_of_l1(const Planner& card) { return card.chip().l1_bytes / 2 - card.chip().l1_unreserved_base; }

/// What moving one tensor into another takes, with a barrier after each page. A plan then says where its kernels
/// differ.
Work traffic(const Tensor& from, const Tensor& to, uint64_t cores);

/// For a program from `traffic`: so many transfers go between barriers.
CardProgram& in_batches(CardProgram& program, uint64_t reads, uint64_t writes);
/// The same, if it finds each row of a row-major tensor by its index and moves many at once.
CardProgram& by_indexed_rows(CardProgram& program);
/// Transfers that put a tiled tensor together from pieces of rows, which are at most a face wide.
uint64_t face_rows_in(const Tensor& tensor);

/// A program that writes `to` from `from`. The cache knows it by their specs and `attributes`, whichever op runs it.
template <class... Attributes>
CardProgram& moving_program(Planner& card, const char* name, const CoreRangeSet& cores, const Tensor& from,
                            const Tensor& to, const Attributes&... attributes) {
    return card.program(name, cores)
        .keyed_by(from.tensor_spec(), to.tensor_spec(), cores, attributes...)
        .maps({from}, to)
        .does(traffic(from, to, cores.num_cores()));
}

/// The same on a core for each page of `to`.
inline CardProgram& moving_program(Planner& card, const char* name, const Tensor& from, const Tensor& to,
                                   const OptionalCores& among = std::nullopt) {
    return moving_program(card, name, card.cores_for(to.tensor_spec().page_grid().pages(), among), from, to);
}

}  // namespace tilework
