#include "tilework/ops/conv/shards.hpp"

#include "tilework/base/math.hpp"
#include "tilework/device/mesh_state.hpp"
#include "tilework/ops/core/card.hpp"
#include "tilework/ops/movement/reshape.hpp"

namespace tilework {
namespace {

/// The most cores that leave none idle, when each takes an equal number of steps.
uint32_t busy_cores(uint64_t units, uint32_t most, uint32_t step) {
    while (most > 1 && round_up(div_up(units, most), step) * (most - 1) >= units) {
        --most;
    }
    return most;
}

uint32_t cores_across(const SplitUnits& units, uint32_t most) {
    if (units.also_divides == 0) {
        return busy_cores(units.across, most, 1);
    }
    while (units.across % most != 0 || units.also_divides % most != 0) {
        --most;
    }
    return most;
}

}  // namespace

uint32_t ImageSplit::down() const {
    if (!in_blocks()) {
        return by_height() ? cores.num_cores() : 1;
    }
    const CoreCoord box = cores.bounding_box().grid_size();
    return static_cast<uint32_t>(orientation == ShardOrientation::ROW_MAJOR ? box.y : box.x);
}

uint32_t ImageSplit::across() const { return std::max(cores.num_cores() / down(), 1U); }

HeightWidth ImageSplit::shard(uint64_t pixels, uint32_t channels, HeightWidth unit) const {
    const uint64_t rows = round_up(div_up(pixels, down()), unit[0]);
    CARD_REQUIRES(std::in_range<uint32_t>(rows), "a shard of {} pixels is too large", rows);
    return {static_cast<uint32_t>(rows), round_up(div_up(channels, across()), unit[1])};
}

TensorSpec ImageSplit::spec(const Shape& shape, HeightWidth shard, DataType dtype, Layout layout) const {
    Shape padded = shape;
    padded[-1] = by_height() ? std::max(shard[1], shape[-1]) : shape[-1];
    return {shape, padded, {dtype, layout, MemoryConfig(kind, BufferType::L1, ShardSpec(cores, shard, orientation))}};
}

ImageSplit split_of(const Tensor& sharded) {
    const auto& shards = sharded.shard_spec();
    TILEWORK_ASSERT(shards.has_value(), "{} has no shards", sharded.tensor_spec());
    return {sharded.memory_config().memory_layout(), shards->grid, shards->orientation};
}

HeightWidth shard_shape_of(const Tensor& sharded) {
    const auto& shards = sharded.shard_spec();
    TILEWORK_ASSERT(shards.has_value(), "{} has no shards", sharded.tensor_spec());
    return shards->shape;
}

ImageSplit split_over(const CoreCoord& grid, TensorMemoryLayout kind, const SplitUnits& units,
                      ShardOrientation block_orientation) {
    const auto all = static_cast<uint32_t>(grid.x * grid.y);
    if (kind == TensorMemoryLayout::HEIGHT_SHARDED) {
        return {kind, num_cores_to_corerangeset(busy_cores(units.down, all, units.down_step), grid, true)};
    }
    if (kind == TensorMemoryLayout::WIDTH_SHARDED) {
        return {kind, num_cores_to_corerangeset(cores_across(units, all), grid, true)};
    }
    CARD_REQUIRES(kind == TensorMemoryLayout::BLOCK_SHARDED,
                  "Conv2d supports Height, Block or Width Sharded Layouts but got {}", kind);
    const bool by_rows = block_orientation == ShardOrientation::ROW_MAJOR;
    const uint32_t down = busy_cores(units.down, static_cast<uint32_t>(by_rows ? grid.y : grid.x), units.down_step);
    const uint32_t across = cores_across(units, static_cast<uint32_t>(by_rows ? grid.x : grid.y));
    const CoreCoord last = by_rows ? CoreCoord(across - 1, down - 1) : CoreCoord(down - 1, across - 1);
    return {kind, CoreRange({0, 0}, last), block_orientation};
}

Tensor into_shards(Planner& card, const Tensor& images, TensorSpec spec) {
    Tensor shards = card.allocate(std::move(spec));
    CardProgram& program =
        card.program(images.has_2d_shards() ? "ReshardDeviceOperation" : "InterleavedToShardedDeviceOperation",
                     split_of(shards).cores);
    if (!images.has_2d_shards() && images.layout() == Layout::ROW_MAJOR) {
        program.buffer(4 * (round_up(shards.tensor_spec().compute_page_size_bytes(), 32U) + 32));
    }
    program.keyed_by(images, shards).maps({images}, shards).does(traffic(images, shards, program.cores.num_cores()));
    in_batches(program, images.layout() == Layout::TILE ? Stream::kAllAtOnce : 1, 1);
    return shards;
}

Tensor flattened(const Tensor& images) {
    const Shape& shape = images.logical_shape();
    CARD_REQUIRES(shape.rank() == 4, "Expected 4D shape, but the input is {}", shape);
    return ttnn::reshape(images, flattened_images(shape));
}

uint64_t unallocated_l1(Planner& card, const Tensor& operand) {
    // Asking the planner too has the plan made again when L1 changes.
    return std::max<uint64_t>(card.free_l1(), operand.device()->state().statistics(BufferType::L1).total_free_bytes);
}

}  // namespace tilework
