// What a card does to join tensors.

#include "tilework/ops/common.hpp"
#include "tilework/ops/core/card.hpp"
#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/core/conversion_ops.hpp"
#include "tilework/ops/movement/permute.hpp"
#include "tilework/ops/movement/reshaping_ops.hpp"

namespace tilework {
namespace {

struct Joint {
    uint32_t axis;
    MemoryConfig memory;
    OptionalCores cores;
};

Tensors each_of(const Tensors& tensors, FunctionRef<Tensor(const Tensor&)> change) {
    Tensors changed;
    changed.reserve(tensors.size());
    for (const Tensor& tensor : tensors) {
        changed.push_back(change(tensor));
    }
    return changed;
}

/// 1 for the width, 2 for the height.
size_t place_from_end(const Tensors& tensors, uint32_t axis) { return tensors.front().logical_shape().rank() - axis; }

/// Whether each core has a part of every tensor to join.
bool joins_within_shards(const Tensors& tensors, uint32_t axis) {
    const TensorMemoryLayout kind = strategy_of(tensors.front());
    const size_t n = place_from_end(tensors, axis);
    return (n == 1 && kind != TensorMemoryLayout::WIDTH_SHARDED) ||
           (n == 2 && kind != TensorMemoryLayout::HEIGHT_SHARDED);
}

void require_alike(const Tensors& tensors) {
    const Tensor& first = tensors.front();
    for (const Tensor& tensor : tensors) {
        CARD_REQUIRES(tensor.dtype() == first.dtype() && tensor.layout() == first.layout() &&
                          tensor.has_2d_shards() == first.has_2d_shards(),
                      "the tensors must agree in dtype and layout, and be all sharded or none, but got {} and {}",
                      first.tensor_spec(), tensor.tensor_spec());
    }
}

void require_same_cores(const Tensor& first, const MemoryConfig& other) {
    CARD_REQUIRES(other.memory_layout() == strategy_of(first) && shards_of(other).grid == shards_of(first).grid &&
                      shards_of(other).orientation == orientation_of(first),
                  "Sharded output and inputs must have the same grid, memory layout and orientation, but got {} and {}",
                  first.memory_config(), other);
}

Tensor joined_result(Planner& card, const Tensors& tensors, const Joint& joint) {
    require_alike(tensors);
    const Tensor& first = tensors.front();
    return place(card, joined_shape(tensors, joint.axis), first.dtype(), first.layout(), joint.memory);
}

CardProgram& joining_program(Planner& card, const CoreRangeSet& cores, const Tensors& tensors, const Tensor& to) {
    // One reader takes the inputs in turn.
    const uint64_t bytes = to.tensor_spec().compute_packed_buffer_size_bytes();
    Stream read = Stream::reading(tensors.front()).of(bytes, 0);
    for (const Tensor& tensor : tensors) {
        read.transfers += tensor.tensor_spec().page_grid().pages();
    }
    if (to.has_2d_shards() && tensors.front().has_2d_shards()) {
        read.memory = Stream::Memory::OwnL1;
    }
    return card.program("ConcatDeviceOperation", cores)
        .keyed_by(tensors, to.tensor_spec(), cores)
        .maps(tensors, to)
        .does({.streams = {read, Stream::writing(to)}});
}

Tensor joined_in_shards(Planner& card, const Tensors& tensors, const Joint& joint) {
    Tensor output = joined_result(card, tensors, joint);
    const Tensor& first = tensors.front();
    for (const Tensor& tensor : tensors) {
        require_same_cores(first, tensor.memory_config());
    }
    require_same_cores(first, joint.memory);
    CARD_REQUIRES(joins_within_shards(tensors, joint.axis),
                  "Only width or height concat on sharded tensors, and across their shards, but dimension {} of {} is "
                  "joined in {}",
                  joint.axis, first.logical_shape(), strategy_of(first));
    const bool in_blocks = strategy_of(first) == TensorMemoryLayout::BLOCK_SHARDED;
    constexpr size_t kMostInBlocks = 16;
    CARD_REQUIRES(!in_blocks || tensors.size() <= kMostInBlocks,
                  "Block-sharded concat supports at most {} input tensors (got {})", kMostInBlocks, tensors.size());
    const bool is_pair = !in_blocks && tensors.size() == 2 && place_from_end(tensors, joint.axis) == 1;
    for (const Tensor& tensor : tensors) {
        if (in_blocks) {
            require_aligned_shards(tensor, tensor.memory_config());
        }
        // The program for a pair takes rows to be multiples of 32 B.
        CARD_REQUIRES(!is_pair || has_tiles(tensor) || aligned_page(card, tensor) % 32 == 0,
                      "two tensors in shards by height need rows of a multiple of 32 B, but those of {} have {} B",
                      tensor.logical_shape(), bytes_per_page(tensor));
    }
    // A pair of tiled tensors is transposed, a row of tiles at a time.
    joining_program(card, shards_of(first).grid, tensors, output)
        .tiles(is_pair && has_tiles(first) ? 3 * uint64_t{shards_of(output).shape[1] / kTileSide} : 0,
               regrouping_dtype(first.dtype()));
    return output;
}

Tensor joined_by_pages(Planner& card, const Tensors& tensors, const Joint& joint) {
    Tensor output = joined_result(card, tensors, joint);
    const uint64_t page = round_up(aligned_page(card, output), page_alignment(card, tensors.front().memory_config()));
    joining_program(card, card.cores_for(output.tensor_spec().page_grid().pages(), joint.cores), tensors, output)
        .buffer(has_l1_for(card, 2 * page) ? 2 * page : page);
    return output;
}

/// Of tensors that end with their pages along the axis.
Tensor joined(Planner& card, const Tensors& tensors, const Joint& joint) {
    const Tensor& first = tensors.front();
    const MemoryConfig& memory = joint.memory;
    if (!first.has_2d_shards()) {
        const bool has_odd_rows = std::ranges::any_of(tensors, [](const Tensor& tensor) {
            return !has_tiles(tensor) && !fills_its_tiles(tensor.padded_shape());
        });
        const Layout layout = has_odd_rows ? Layout::ROW_MAJOR : first.layout();
        const Tensors alike = each_of(tensors, [&](const Tensor& tensor) { return to_layout(tensor, layout); });
        if (layout == Layout::TILE || !memory.has_2d_shards() ||
            memory.memory_layout() == TensorMemoryLayout::HEIGHT_SHARDED) {
            return joined_by_pages(card, alike, joint);
        }
        return to_memory_config(joined_by_pages(card, alike, {joint.axis, DRAM_MEMORY_CONFIG, joint.cores}), memory);
    }
    const bool is_in_l1 = first.memory_config().is_l1() && (memory.is_l1() || !memory.has_2d_shards());
    if (is_in_l1 && memory.has_2d_shards()) {
        return joined_in_shards(card, tensors, joint);
    }
    if (is_in_l1 && joins_within_shards(tensors, joint.axis)) {
        ShardSpec shards = shards_of(first);
        const size_t side = place_from_end(tensors, joint.axis) == 1 ? 1 : 0;
        shards.shape[side] = 0;
        for (const Tensor& tensor : tensors) {
            CARD_REQUIRES(tensor.has_2d_shards(), "the tensors must be all sharded or none, but got {} and {}",
                          first.tensor_spec(), tensor.tensor_spec());
            shards.shape[side] += shards_of(tensor).shape[side];
        }
        return to_memory_config(
            joined_in_shards(card, tensors, {joint.axis, first.memory_config().with_shard_spec(shards), {}}), memory);
    }
    const MemoryConfig meanwhile = interleaved_like(memory);
    return joined(card, each_of(tensors, [&](const Tensor& tensor) { return to_memory_config(tensor, meanwhile); }),
                  joint);
}

/// Rows that end between two words of their memory are joined as columns.
Tensor joined_at_any_width(Planner& card, const Tensors& tensors, const Joint& joint) {
    const bool is_unaligned = std::ranges::any_of(tensors, [&](const Tensor& tensor) {
        return uint64_t{tensor.padded_shape()[-1]} * tensor.element_size() %
                   page_alignment(card, tensor.memory_config()) !=
               0;
    });
    if (place_from_end(tensors, joint.axis) != 1 || !is_unaligned) {
        return joined(card, tensors, joint);
    }
    const Shape shape = joined_shape(tensors, joint.axis);
    const size_t rank = std::max<size_t>(shape.rank(), 2);
    const Tensors columns = each_of(tensors, [&](const Tensor& tensor) {
        return transpose(seen_as(tensor, tensor.logical_shape().to_rank(rank)), -2, -1);
    });
    const Tensor whole = joined(card, columns, {static_cast<uint32_t>(rank - 2), joint.memory, joint.cores});
    return seen_as(transpose(whole, -2, -1, joint.memory), shape);
}

/// The buffers of the program that joins unaligned widths a row of tiles at a time, if it takes the call.
std::optional<uint64_t> buffers_for_bands(Planner& card, const Tensors& tensors, const Joint& joint) {
    constexpr size_t kMostTensors = 32;
    const DataType dtype = tensors.front().dtype();
    if (tensors.size() > kMostTensors || joint.memory.has_2d_shards() || joint.axis == 0 ||
        place_from_end(tensors, joint.axis) != 1 || (dtype != DataType::BFLOAT16 && dtype != DataType::FLOAT32)) {
        return std::nullopt;
    }
    const Shape padded = tiled_shape(joined_shape(tensors, joint.axis));
    uint64_t across = padded[-1] / kTileSide;
    for (const Tensor& tensor : tensors) {
        if (!has_tiles(tensor) || tensor.has_2d_shards()) {
            return std::nullopt;
        }
        across += tensor.padded_shape()[-1] / kTileSide;
    }
    const uint64_t bytes = 3 * across * tile_bytes(dtype);
    const uint64_t result =
        joint.memory.is_l1() ? padded.volume() * tensors.front().element_size() / card.chip().cores() : 0;
    return has_l1_for(card, bytes + result) ? std::optional(bytes) : std::nullopt;
}

}  // namespace

Tensor Concat::plan(Planner& card) const {
    CARD_REQUIRES(!output_tensor, "optional output tensor currently unsupported; use the result, or ttnn.copy it");
    const Joint joint{axis(), memory_config.value_or(DRAM_MEMORY_CONFIG), sub_core_grids};
    if (tensors.size() == 1) {
        return to_memory_config(tensors.front(), joint.memory);
    }
    CARD_REQUIRES(!has_nd_shards(joint.memory), "the result cannot have N-dimensional shards, as {} asks",
                  joint.memory);
    if (std::ranges::any_of(tensors, [](const Tensor& tensor) { return tensor.logical_volume() == 0; })) {
        return joined_by_pages(card, tensors, joint);
    }
    if (!cuts_tiles()) {
        return joined_at_any_width(card, tensors, joint);
    }
    if (const auto bytes = buffers_for_bands(card, tensors, joint)) {
        Tensor output = joined_result(card, tensors, joint);
        joining_program(card, card.cores_for(output.tensor_spec().page_grid().rows, sub_core_grids), tensors, output)
            .buffer(*bytes);
        return output;
    }
    const Tensors rows = each_of(tensors, [](const Tensor& tensor) {
        CARD_REQUIRES(has_tiles(tensor), "expected all input tensors to be in tile layout, but {} is not",
                      tensor.tensor_spec());
        return untilize_with_unpadding(tensor, last_position(tensor));
    });
    return tilize_with_zero_padding(joined_at_any_width(card, rows, joint));
}

}  // namespace tilework
