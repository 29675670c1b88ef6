#include "tilework/ops/core/sharding.hpp"

#include "tilework/base/math.hpp"
#include "tilework/ops/common.hpp"
#include "tilework/ops/core/card.hpp"
#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/core/conversion_ops.hpp"
#include "tilework/ops/movement/parts.hpp"

namespace tilework {
namespace {

uint32_t stacked_height(std::string_view op, const Tensor& tensor) {
    const Shape& padded = tensor.padded_shape();
    const uint64_t height = matrix_count(padded) * padded.from_end(2);
    CARD_REQUIRES(std::in_range<uint32_t>(height), "{}: the height of {} overflows", op, padded);
    return static_cast<uint32_t>(height);
}

/// The view of all of a tensor's padded rows as one matrix.
Tensor as_one_matrix(std::string_view op, const Tensor& tensor) {
    const uint32_t height = stacked_height(op, tensor);
    return tensor.reshape({1, 1, height, tensor.logical_shape().from_end(1)},
                          {1, 1, height, tensor.padded_shape().from_end(1)});
}

/// On as many of a rectangle's cores as the shards need.
MemoryConfig sharded_on(std::string_view op, const Tensor& tensor, const ShardGrid& grid, std::array<uint32_t, 2> shard,
                        TensorMemoryLayout scheme, ShardOrientation orientation) {
    CARD_REQUIRES(scheme != TensorMemoryLayout::INTERLEAVED && shard[0] != 0 && shard[1] != 0,
                  "{}: needs a sharded scheme and a shard with values in it, but got {} and [{}, {}]", op, scheme,
                  shard[0], shard[1]);
    if (const auto* cores = std::get_if<CoreRangeSet>(&grid)) {
        return {scheme, BufferType::L1, ShardSpec(*cores, shard, orientation)};
    }
    const CoreCoord size = std::get<CoreCoord>(grid);
    CARD_REQUIRES(size.x != 0 && size.y != 0, "{}: the grid {} has no cores", op, size);
    const uint32_t count = scheme == TensorMemoryLayout::HEIGHT_SHARDED
                               ? div_up(stacked_height(op, tensor), shard[0])
                               : div_up(tensor.padded_shape().from_end(1), shard[1]);
    const CoreRangeSet cores =
        scheme == TensorMemoryLayout::BLOCK_SHARDED
            ? CoreRange({0, 0}, {size.x - 1, size.y - 1})
            : on_behalf_of(op, [&] {
                  return num_cores_to_corerangeset(count, size, orientation == ShardOrientation::ROW_MAJOR);
              });
    return {scheme, BufferType::L1, ShardSpec(cores, shard, orientation)};
}

/// How many rows each slice has.
int64_t slice_height(std::string_view op, const Tensor& whole, int64_t num_slices, int64_t slice_index) {
    CARD_REQUIRES(slice_index >= 0 && slice_index < num_slices,
                  "{}: Slice index and num_slices don't match! Index = {} num_slices = {}", op, slice_index,
                  num_slices);
    const int64_t height = stacked_height(op, whole);
    CARD_REQUIRES(height % num_slices == 0,
                  "{}: Total height of a tensor must be divisible by num_slices! Got {} and {}", op, height,
                  num_slices);
    return height / num_slices;
}

/// The rectangles of a sharded matrix that lie on `cores`.
std::vector<Block> shards_on(const Tensor& matrix, const CoreRangeSet& cores) {
    const std::optional<ShardSpec>& sharding = matrix.shard_spec();
    CARD_REQUIRES(sharding.has_value(), "the tensor must be sharded");
    const ShardSpec& spec = *sharding;
    const bool by_rows = spec.orientation == ShardOrientation::ROW_MAJOR;
    const bool in_blocks = matrix.memory_config().memory_layout() == TensorMemoryLayout::BLOCK_SHARDED;
    const std::vector<CoreCoord> holders = corerange_to_cores(spec.grid, std::nullopt, by_rows);
    const CoreCoord box = spec.grid.bounding_box().grid_size();
    const size_t line = by_rows ? box.x : box.y;
    const uint32_t height = matrix.logical_shape()[-2];
    const uint32_t width = matrix.logical_shape()[-1];
    const auto [rows, cols] = spec.shape;
    std::vector<Block> shards;
    for (uint32_t down = 0; down < div_up(height, rows); ++down) {
        for (uint32_t across = 0; across < div_up(width, cols); ++across) {
            if (cores.contains(holders.at(in_blocks ? down * line + across : down + across))) {
                shards.push_back({0, down * rows, across * cols, std::min(rows, height - down * rows),
                                  std::min(cols, width - across * cols)});
            }
        }
    }
    return shards;
}

void require_interleaved_tiles(std::string_view op, const Tensor& whole) {
    require_tiled(op, whole);
    CARD_REQUIRES(!whole.has_2d_shards(), "the whole tensor must be Interleaved, but is in {}", whole.memory_config());
}

struct SliceToShards {
    static constexpr OpInfo kOp{.name = "interleaved_to_sharded_partial"};
    Tensor input;
    ShardGrid grid;
    ShardShape shard_shape;
    int64_t num_slices;
    int64_t slice_index;
    TensorMemoryLayout scheme;
    ShardOrientation orientation;
    OptionalDataType dtype;
    TILEWORK_ARGUMENTS(input, grid, shard_shape, num_slices, slice_index, scheme, orientation, dtype)

    Shape part() const {
        const auto rows = static_cast<uint32_t>(slice_height(kOp.name, input, num_slices, slice_index));
        return {1, 1, rows, input.padded_shape().from_end(1)};
    }

    Tensor compose() const {
        const Shape shape = part();
        const Shape padded = as_one_matrix(kOp.name, input).padded_shape();
        const Tensor rows = slice(input.reshape(padded, padded), {0, 0, slice_index * shape[2], 0},
                                  {1, 1, (slice_index + 1) * shape[2], int64_t{shape[3]}});
        return dtype.value_or(rows.dtype()) == rows.dtype() ? rows : typecast(rows, dtype.value_or(rows.dtype()));
    }

    Tensor plan(Planner& card) const {
        require_interleaved_tiles(kOp.name, input);
        const Tensor rows = place(card, part(), input.dtype(), Layout::TILE, DRAM_MEMORY_CONFIG);
        return interleaved_to_sharded(rows, grid, shard_shape, scheme, orientation, dtype);
    }
};

struct ShardsToSlice {
    static constexpr OpInfo kOp{.name = "sharded_to_interleaved_partial"};
    Tensor input;
    Tensor cache;
    int64_t num_slices;
    int64_t slice_index;
    OptionalMemoryConfig memory_config;
    OptionalDataType dtype;
    TILEWORK_ARGUMENTS(input, cache, num_slices, slice_index, memory_config, dtype)

    Tensor compose() const {
        const int64_t rows = slice_height(kOp.name, cache, num_slices, slice_index);
        TT_FATAL(dtype.value_or(cache.dtype()) == cache.dtype(), "the cache is {}, but {} was asked for", cache.dtype(),
                 dtype.value_or(cache.dtype()));
        const Tensor whole = as_one_matrix(kOp.name, cache);
        const Shape part{1, 1, static_cast<uint32_t>(rows), whole.logical_shape()[-1]};
        const Shape padded = as_one_matrix(kOp.name, input).padded_shape();
        TT_FATAL(padded[-2] == rows && padded[-1] == whole.padded_shape()[-1], "the input is {}, but a slice is {}",
                 input.logical_shape(), part);
        experimental::slice_write(input.reshape(part, padded), whole, {0, 0, slice_index * rows, 0},
                                  {1, 1, (slice_index + 1) * rows, int64_t{part[-1]}});
        return cache;
    }

    Tensor plan(Planner& card) const {
        require_interleaved_tiles(kOp.name, cache);
        require_tiled(kOp.name, input);
        CARD_REQUIRES(input.is_sharded(), "Input tensor must be sharded, but is in {}", input.memory_config());
        in_batches(moving_program(card, "ShardedToInterleavedPartialDeviceOperation", shards_of(input).grid, input,
                                  cache, num_slices, slice_index),
                   1, Stream::kAllAtOnce)
            .tiles(cache.dtype() == input.dtype() ? 0 : tiles_in(shards_of(input)), cache.dtype());
        return cache;
    }
};

}  // namespace
}  // namespace tilework

namespace ttnn_builtin::ops {

using namespace tilework;

Tensor interleaved_to_sharded(const Tensor& input, const MemoryConfig& memory_config, const OptionalDataType& dtype,
                              const std::optional<bool>& /*keep_l1_aligned*/, const OptionalTensor& output_tensor) {
    return launch(Relocate{input, memory_config, dtype, output_tensor, Relocate::Route::ToShards});
}

Tensor interleaved_to_sharded(const Tensor& input, const ShardGrid& grid, std::array<uint32_t, 2> shard_shape,
                              TensorMemoryLayout scheme, ShardOrientation orientation, const OptionalDataType& dtype,
                              const std::optional<bool>& /*keep_l1_aligned*/) {
    return interleaved_to_sharded(
        input, sharded_on("interleaved_to_sharded", input, grid, shard_shape, scheme, orientation), dtype);
}

Tensor sharded_to_interleaved(const Tensor& input, const OptionalMemoryConfig& memory_config,
                              const OptionalDataType& dtype) {
    return launch(
        Relocate{input, memory_config.value_or(DRAM_MEMORY_CONFIG), dtype, std::nullopt, Relocate::Route::FromShards});
}

Tensor reshard(const Tensor& input, const MemoryConfig& memory_config, const OptionalTensor& output_tensor) {
    return launch(Relocate{input, memory_config, std::nullopt, output_tensor, Relocate::Route::Reshard});
}

Tensor interleaved_to_sharded_partial(const Tensor& input, const ShardGrid& grid, std::array<uint32_t, 2> shard_shape,
                                      int64_t num_slices, int64_t slice_index, TensorMemoryLayout scheme,
                                      ShardOrientation orientation, const OptionalDataType& dtype) {
    return launch(SliceToShards{input, grid, shard_shape, num_slices, slice_index, scheme, orientation, dtype});
}

Tensor sharded_to_interleaved_partial(const Tensor& input, const Tensor& cache, int64_t num_slices, int64_t slice_index,
                                      const OptionalMemoryConfig& memory_config, const OptionalDataType& dtype) {
    return launch(ShardsToSlice{input, cache, num_slices, slice_index, memory_config, dtype});
}

void copy_host_to_device_tensor_partial(const Tensor& host_tensor, const Tensor& device_tensor,
                                        const CoreRangeSet& cores) {
    constexpr std::string_view op = "copy_host_to_device_tensor_partial";
    CARD_REQUIRES(host_tensor.device() == nullptr && device_tensor.has_2d_shards(),
                  "{}: needs a host tensor and a sharded device tensor", op);
    CARD_REQUIRES(host_tensor.logical_shape() == device_tensor.logical_shape() &&
                      host_tensor.dtype() == device_tensor.dtype() && host_tensor.layout() == device_tensor.layout() &&
                      stacked_height(op, host_tensor) == stacked_height(op, device_tensor) &&
                      (host_tensor.shard_count() == 1 || host_tensor.shard_count() == device_tensor.shard_count()),
                  "{}: {} and {} must agree in shape, dtype, layout and chips", op, host_tensor.tensor_spec(),
                  device_tensor.tensor_spec());
    const Tensor matrix = as_one_matrix(op, device_tensor);
    const std::vector<Block> shards = shards_on(matrix, cores);
    const auto sources = tt::tt_metal::distributed::get_device_tensors(as_one_matrix(op, host_tensor));
    for (const HostBuffer& shard : host_tensor.storage().host_shards) {
        shard.await_arrival();  // not while the queue is held
    }
    access_pages(op, matrix, Access::WritePart, [&](const Pages& to, uint32_t chip) {
        access_pages(op, sources[chip % sources.size()], Access::Read, [&](const Pages& from, uint32_t /*shard*/) {
            for (const Block& shard : shards) {
                const size_t stride = round_up(size_t{shard.cols}, kLaneGroup);
                const Scratch lanes(stride * shard.rows);
                from.read(shard, lanes.data(), stride);
                to.copying_from(from).write(shard, lanes.data(), stride);
            }
        });
    });
}

}  // namespace ttnn_builtin::ops
