// What a card does to copy a tensor into other memory or another dtype.

#include "tilework/ops/common.hpp"
#include "tilework/ops/core/card.hpp"
#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/core/conversion_ops.hpp"

namespace tilework {
namespace {

using Route = Relocate::Route;

void require_tiles_to_convert(const Tensor& input, DataType dtype) {
    CARD_REQUIRES(dtype == input.dtype() || has_tiles(input),
                  "Only tile layout supports dtype conversion, but this row-major {} is {} and would become {}; use "
                  "typecast",
                  input.logical_shape(), input.dtype(), dtype);
}

Tensor destination(Planner& card, const Tensor& input, DataType dtype, const MemoryConfig& memory,
                   const OptionalTensor& supplied) {
    if (!supplied && input.tensor_spec().tile() != Tile()) {
        return card.allocate({input.logical_shape(), {dtype, input.tensor_spec().page_config(), memory}});
    }
    if (!supplied) {
        return place(card, input.logical_shape(), dtype, input.layout(), memory);
    }
    CARD_REQUIRES(supplied->layout() == input.layout(), "Input tensor layout ({}) must equal output tensor layout ({})",
                  input.layout(), supplied->layout());
    CARD_REQUIRES(supplied->memory_config() == memory,
                  "Mismatched output memory config: the tensor is in {}, not in {}", supplied->memory_config(), memory);
    return *supplied;
}

/// Two pages of the input, and two of the output if that has another dtype.
uint64_t double_buffered(const Planner& card, const Tensor& from, const Tensor& to) {
    return 2 * (aligned_page(card, from) + (to.dtype() == from.dtype() ? 0 : aligned_page(card, to)));
}

void copy_pages(Planner& card, const Tensor& from, const Tensor& to) {
    constexpr uint64_t kLongestPiece = 262144;
    CARD_REQUIRES(from.dtype() != DataType::INT8, "ttnn.copy does not support {} inputs", from.dtype());
    uint64_t bytes = double_buffered(card, from, to);
    const bool fits = bytes < card.chip().l1_bytes - card.chip().l1_unreserved_base;
    if (!has_tiles(from) && (from.memory_config() != to.memory_config() || !fits)) {
        bytes = std::min(bytes_per_page(from), kLongestPiece) + 2 * std::min(aligned_page(card, to), kLongestPiece);
    }
    moving_program(card, "CopyDeviceOperation", from, to).buffer(bytes);
}

uint64_t pages_in_a_shard(const Tensor& like, const ShardSpec& shards) {
    return has_tiles(like) ? tiles_in(shards) : shards.shape[0];
}

uint64_t shard_page(const Tensor& like, const ShardSpec& shards, DataType dtype) {
    return has_tiles(like) ? tile_bytes(dtype) : uint64_t{shards.shape[1]} * like.element_size();
}

uint64_t shard_bytes(const Planner& card, const Tensor& like, const MemoryConfig& memory, DataType dtype) {
    const ShardSpec& shards = shards_of(memory);
    return pages_in_a_shard(like, shards) * round_up(shard_page(like, shards, dtype), page_alignment(card, memory));
}

/// A shard of what is converted or goes to DRAM, and four rows in which to align what is read.
uint64_t buffers_into_shards(const Planner& card, const Tensor& from, const MemoryConfig& memory, DataType dtype) {
    const uint32_t alignment = card.chip().dram_alignment;
    const uint64_t page = shard_page(from, shards_of(memory), from.dtype());
    return (dtype == from.dtype() ? 0 : shard_bytes(card, from, memory, from.dtype())) +
           (memory.is_dram() ? shard_bytes(card, from, memory, dtype) : 0) +
           (has_tiles(from) ? 0 : 4 * round_up(page + alignment, alignment));
}

uint64_t buffers_out_of_shards(const Planner& card, const Tensor& from, DataType dtype) {
    return dtype == from.dtype() ? 0 : shard_bytes(card, from, from.memory_config(), dtype);
}

bool are_both_by_height(const Tensor& from, const MemoryConfig& memory) {
    return strategy_of(from) == TensorMemoryLayout::HEIGHT_SHARDED && memory.memory_layout() == strategy_of(from);
}

bool can_reshard(const Tensor& from, const MemoryConfig& memory) {
    return are_both_by_height(from, memory) ||
           (has_aligned_shards(from, from.memory_config()) && has_aligned_shards(from, memory));
}

/// Shards in DRAM have no cores of their own.
CoreRangeSet cores_of_shards(const Planner& card, const Tensor& tensor) {
    const ShardSpec& shards = shards_of(tensor);
    return tensor.memory_config().is_l1() ? shards.grid : card.cores_for(shards.num_cores());
}

/// The route that `to_memory_config` takes in one step. A plain copy takes anything.
Route route_for(Planner& card, const Tensor& from, const MemoryConfig& memory, const OptionalDataType& asked) {
    const DataType dtype = asked.value_or(from.dtype());
    if (from.has_2d_shards() && memory.has_2d_shards()) {
        const bool cuts_rows_anew = !has_tiles(from) && strategy_of(from) != memory.memory_layout() &&
                                    shards_of(from).shape[1] != shards_of(memory).shape[1];
        if (!cuts_rows_anew && (asked || can_reshard(from, memory))) {
            return asked ? Route::Copy : Route::Reshard;
        }
    }
    if (from.has_2d_shards()) {
        return from.memory_config().is_l1() && has_aligned_shards(from, from.memory_config()) &&
                       has_l1_for(card, buffers_out_of_shards(card, from, dtype))
                   ? Route::FromShards
                   : Route::Copy;
    }
    if (!memory.has_2d_shards() || !has_aligned_shards(from, memory)) {
        return Route::Copy;
    }
    const uint64_t buffers = buffers_into_shards(card, from, memory, dtype);
    return buffers == 0 || has_l1_for(card, buffers + (memory.is_l1() ? shard_bytes(card, from, memory, dtype) : 0))
               ? Route::ToShards
               : Route::Copy;
}

void copy_by(Planner& card, Route route, const Tensor& from, const Tensor& to) {
    const MemoryConfig& memory = to.memory_config();
    if (route == Route::ToShards) {
        CARD_REQUIRES(!from.has_2d_shards(), "Input tensor memory layout must be INTERLEAVED, but got {}; use reshard",
                      from.memory_config());
        CARD_REQUIRES(memory.has_2d_shards(), "the output must be sharded, but {} was asked for", memory);
        require_aligned_shards(from, memory);
        in_batches(moving_program(card, "InterleavedToShardedDeviceOperation", cores_of_shards(card, to), from, to),
                   has_tiles(from) ? Stream::kAllAtOnce : 1, Stream::kAllAtOnce)
            .buffer(buffers_into_shards(card, from, memory, to.dtype()));
    } else if (route == Route::FromShards) {
        CARD_REQUIRES(from.memory_config().is_l1(), "Input tensor must be in L1, but is in {}; use to_memory_config",
                      from.memory_config());
        CARD_REQUIRES(!memory.has_2d_shards(), "the output must be Interleaved, but {} was asked for", memory);
        require_aligned_shards(from, from.memory_config());
        in_batches(moving_program(card, "ShardedToInterleavedDeviceOperation", shards_of(from).grid, from, to), 1,
                   Stream::kAllAtOnce)
            .buffer(buffers_out_of_shards(card, from, to.dtype()));
    } else if (route == Route::Reshard) {
        CARD_REQUIRES(from.has_2d_shards() && memory.has_2d_shards(),
                      "the input and the output must be sharded, but are in {} and {}", from.memory_config(), memory);
        if (!are_both_by_height(from, memory)) {
            require_aligned_shards(from, from.memory_config());
            require_aligned_shards(from, memory);
        }
        const bool is_aligned = has_aligned_shards(from, from.memory_config());
        moving_program(card, "ReshardDeviceOperation", cores_of_shards(card, memory.is_l1() ? to : from), from, to)
            .buffer(is_aligned ? 0 : shard_bytes(card, from, from.memory_config(), from.dtype()));
    } else {
        copy_pages(card, from, to);
    }
}

}  // namespace

Tensor Relocate::plan(Planner& card) const {
    const DataType type = result_dtype(dtype, output_tensor, tensor.dtype());
    CARD_REQUIRES(memory_config.memory_layout() != TensorMemoryLayout::BLOCK_SHARDED || !memory_config.is_dram(),
                  "We don't support DRAM block sharding, and {} was asked for", memory_config);
    require_tiles_to_convert(tensor, type);
    const MemoryConfig settled =
        memory_config.nd_shard_spec()
            ? TensorSpec(tensor.logical_shape(), {type, tensor.layout(), memory_config}).memory_config()
            : memory_config;
    if (has_nd_shards(settled) || has_nd_shards(tensor.memory_config())) {
        CARD_REQUIRES(route != Route::ToShards,
                      "interleaved_to_sharded does not support ND sharding. Please use ttnn.to_memory_config or "
                      "ttnn.copy instead");
        Tensor output = destination(card, tensor, type, memory_config, output_tensor);
        const bool has_same_pages = bytes_per_page(output) == bytes_per_page(tensor);
        CARD_REQUIRES(route != Route::Reshard || has_same_pages || !has_nd_shards(settled) ||
                          !has_nd_shards(tensor.memory_config()),
                      "Number of input and output pages must match, but {} would go to {}; use to_memory_config",
                      tensor.memory_config(), settled);
        if (tensor.is_sharded() && output.is_sharded() && has_same_pages && route != Route::Copy) {
            moving_program(card, "ReshardDeviceOperation", tensor, output);
        } else {
            copy_pages(card, tensor, output);
        }
        return output;
    }
    const Route taken = route == Route::Any ? route_for(card, tensor, settled, dtype) : route;
    if (route == Route::Any && taken == Route::FromShards && settled.has_2d_shards()) {
        return to_memory_config(to_memory_config(tensor, DRAM_MEMORY_CONFIG, type), memory_config, type, output_tensor);
    }
    const MemoryConfig& memory =
        route == Route::Reshard && output_tensor ? output_tensor->memory_config() : memory_config;
    Tensor output = destination(card, tensor, type, memory, output_tensor);
    copy_by(card, taken, tensor, output);
    return output;
}

Tensor Typecast::plan(Planner& card) const {
    const Tensor& input = input_tensor;
    const MemoryConfig memory =
        output_tensor ? output_tensor->memory_config() : memory_config.value_or(input.memory_config());
    CARD_REQUIRES(has_tiles(input) || !sub_core_grids,
                  "Typecast operation does not support sub_core_grids when input tensor is in Row-Major layout");
    CARD_REQUIRES(memory.memory_layout() == strategy_of(input),
                  "Typecast operation requires Input and Output memory layout to match, but they are {} and {}",
                  strategy_of(input), memory.memory_layout());
    require_aligned_shards(input, input.memory_config());
    Tensor output = destination(card, input, dtype, memory, output_tensor);
    constexpr uint64_t kTileValues = uint64_t{kTileSide} * kTileSide;
    // Between tiles of one size, the shards themselves are the buffers.
    const bool in_shards = input.has_2d_shards() && input.memory_config().is_l1() && memory.is_l1() &&
                           !sub_core_grids && tile_bytes(dtype) == tile_bytes(input.dtype()) &&
                           uint64_t{shards_of(input).shape[0]} * shards_of(input).shape[1] % kTileValues == 0;
    const uint64_t tiles = div_up(input.physical_volume(), kTileValues);
    const uint64_t each =
        input.has_2d_shards() && !has_tiles(input) ? div_up(shards_of(input).shape[1], kTileValues) : 1;
    const CoreRangeSet cores = in_shards ? shards_of(input).grid : card.cores_for(tiles, sub_core_grids);
    moving_program(card, "TypecastDeviceOperation", cores, input, output)
        .tiles(in_shards ? 0 : 2 * each, input.dtype())
        .tiles(in_shards ? 0 : 2 * each, dtype)
        .work.vector_tiles = div_up(tiles, cores.num_cores());
    return output;
}

Tensor Clone::plan(Planner& card) const {
    const MemoryConfig memory = memory_config.value_or(input.memory_config());
    require_tiles_to_convert(input, dtype.value_or(input.dtype()));
    CARD_REQUIRES(!has_nd_shards(memory) && !has_nd_shards(input.memory_config()),
                  "N-dimensional shards cannot be cloned; use to_memory_config");
    CARD_REQUIRES(
        memory.has_2d_shards() == input.has_2d_shards(),
        "mixed sharded/interleaved layout not currently supported, and {} would go to {}; use to_memory_config",
        input.memory_config(), memory);
    CARD_REQUIRES(memory.memory_layout() == strategy_of(input) && memory.shard_spec() == input.shard_spec(),
                  "input and output shard specs must be identical, but {} would go to {}; use to_memory_config",
                  input.memory_config(), memory);
    Tensor output =
        place(card, input.logical_shape(), dtype.value_or(input.dtype()), input.layout(), memory, input.padded_shape());
    const CoreRangeSet cores =
        input.has_2d_shards() ? cores_of_shards(card, input) : card.cores_for(input.tensor_spec().page_grid().pages());
    moving_program(card, "CloneOperation", cores, input, output, compute_kernel_config)
        .buffer(double_buffered(card, input, output));
    return output;
}

Tensor FillPadding::plan(Planner& card) const {
    const Tensor& input = input_tensor;
    const Shape& shape = input.logical_shape();
    CARD_REQUIRES(has_tiles(input), "FillPad should only be used for tile layout, but this {} is row-major", shape);
    if (is_block_float(input.dtype())) {
        return typecast(fill_implicit_tile_padding(typecast(input, DataType::BFLOAT16), fill_value), input.dtype());
    }
    CARD_REQUIRES(!is_a_byte(input.dtype()), "Unsupported datatype {} for filling padding", input.dtype());
    const bool in_shards = input.has_2d_shards() && input.memory_config().is_l1();
    CARD_REQUIRES(!in_shards || matrix_count(shape) <= 1,
                  "N_slices > 1 not yet supported: the padding of shards is filled only in one matrix, but {} has {}",
                  shape, matrix_count(shape));
    // A mask for each edge that has padding.
    const uint64_t masks = (shape.from_end(1) % kTileSide != 0 ? 1 : 0) + (shape.from_end(2) % kTileSide != 0 ? 1 : 0);
    const CoreRangeSet cores =
        in_shards ? shards_of(input).grid : card.cores_for(input.tensor_spec().page_grid().pages());
    moving_program(card, "FillPadDeviceOperation", cores, input, input, fill_value).tiles(4 + masks, input.dtype());
    return input;
}

}  // namespace tilework
