// How a card repeats, rotates and folds: mostly by slicing and joining.

#include <bit>

#include "tilework/card/work_split.hpp"
#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/movement/permute.hpp"
#include "tilework/ops/movement/rearrange.hpp"
#include "tilework/ops/movement/reshape.hpp"
#include "tilework/ops/pool/resample.hpp"
#include "tilework/ops/reduction/card_steps.hpp"

namespace tilework {
namespace {

/// Each position gets a dimension of its own, along which copies of the rows are joined.
Tensor interleave_copies(const Tensor& input, uint32_t repeats, uint32_t axis, const MemoryConfig& memory) {
    constexpr uint32_t kMostJoined = 32;
    if (axis + 1 == input.logical_shape().rank()) {
        const Tensor turned = ttnn::transpose(input, -1, -2, memory);
        return ttnn::transpose(interleave_copies(turned, repeats, axis - 1, memory), -1, -2, memory);
    }
    const bool is_cast = is_block_float(input.dtype());
    const Tensor rows =
        ttnn::to_layout(is_cast ? ttnn::typecast(input, DataType::BFLOAT16, memory) : input, Layout::ROW_MAJOR);
    Shape shape = rows.logical_shape();
    shape[axis] *= repeats;
    const int added = static_cast<int>(axis) + 1;
    const Tensor joined = ttnn::concat(Tensors(std::min(repeats, kMostJoined), ttnn::unsqueeze(rows, added)), added);
    const Tensor all = repeats <= kMostJoined
                           ? ttnn::reshape(joined, shape)
                           : result_in(joined, {shape, joined.dtype(), Layout::ROW_MAJOR}, DRAM_MEMORY_CONFIG);
    const Tensor result = ttnn::to_layout(all, input.layout());
    return is_cast ? ttnn::typecast(result, input.dtype(), memory) : ttnn::to_memory_config(result, memory);
}

/// Shards of rows are taken as an image, which is made larger.
Tensor interleave_by_upsampling(const Tensor& input, int repeats, uint32_t axis) {
    const auto larger = [&](const Tensor& image, bool is_down) {
        return ttnn::upsample(image, std::array{is_down ? repeats : 1, is_down ? 1 : repeats});
    };
    if (axis == 3) {
        return ttnn::transpose(larger(ttnn::transpose(input, 2, 3), false), 2, 3);
    }
    if (axis != 0) {
        return larger(input, axis == 1);
    }
    const auto [batch, height, width, channels] = input.logical_shape().to_array_4D();
    const Tensor images = larger(ttnn::reshape(input, Shape{1, batch, height * width, channels}), true);
    return ttnn::reshape(images, Shape{batch * static_cast<uint32_t>(repeats), height, width, channels});
}

Tensor interleave_by_other_ops(const Tensor& input, uint32_t repeats, uint32_t axis,
                               const OptionalMemoryConfig& memory) {
    const Shape& shape = input.logical_shape();
    if (shape.rank() == 1) {
        const Tensor column = interleave_by_other_ops(ttnn::unsqueeze(input, 1), repeats, 0, memory);
        return ttnn::reshape(column, Shape{shape[0] * repeats});
    }
    if (!input.has_2d_shards()) {
        return interleave_copies(input, repeats, axis, memory.value_or(input.memory_config()));
    }
    const Tensor result =
        input.layout() == Layout::ROW_MAJOR && shape.rank() == 4 && input.memory_config().is_l1()
            ? interleave_by_upsampling(input, static_cast<int>(repeats), axis)
            : interleave_copies(ttnn::to_memory_config(input, DRAM_MEMORY_CONFIG), repeats, axis, DRAM_MEMORY_CONFIG);
    return memory ? ttnn::to_memory_config(result, *memory) : result;
}

/// A shift along one dimension, from 1 to its size less 1.
struct Turn {
    uint32_t axis;
    int64_t shift;
};

Tensor roll_by_slices(Tensor tensor, const std::vector<Turn>& turns) {
    const Shape shape = tensor.logical_shape();
    for (const auto& [axis, shift] : turns) {
        std::vector<int64_t> begins(shape.rank());
        Shape head = shape;
        head[axis] -= static_cast<uint32_t>(shift);
        begins[axis] = head[axis];
        tensor = ttnn::concat({ttnn::slice(tensor, begins, shape), cut_to(tensor, head)}, static_cast<int>(axis));
    }
    return tensor;
}

/// Full shards exchange whole tiles or parts of rows.
Tensor roll_shards(Planner& card, const Tensor& input, const ShardSpec& shards, const std::vector<Turn>& turns) {
    const Shape& shape = input.logical_shape();
    const MemoryConfig& memory = input.memory_config();
    if (shape.volume() != input.physical_volume() || rows_in_all(input) % shards.shape[0] != 0 ||
        shape.from_end(1) % shards.shape[1] != 0) {
        return roll_by_slices(ttnn::to_memory_config(input, DRAM_MEMORY_CONFIG), turns);
    }
    const bool is_tiled = input.layout() == Layout::TILE;
    const auto cuts_tiles = [&](const Turn& turn) {
        return turn.axis + 2 >= shape.rank() && turn.shift % kTileSide != 0;
    };
    if (is_tiled && std::ranges::any_of(turns, cuts_tiles)) {
        const Tensor rows = ttnn::untilize(input, memory);
        return ttnn::tilize(roll_shards(card, rows, shards, turns), memory, input.dtype());
    }
    CARD_REQUIRES(shards.num_cores() == shards.grid.bounding_box().size(),
                  "Native sharded roll requires a single contiguous rectangular CoreRange, but the shards are on {}",
                  shards.grid);
    Tensor tensor = input;
    for (const auto& [axis, shift] : turns) {
        const Tensor rolled = result_in(tensor, {shape, input.dtype(), input.layout()}, memory);
        card.program("RollDeviceOperation",
                     card.cores_for(shards.num_cores(), memory.is_l1() ? Cores(shards.grid) : std::nullopt))
            .only_moves()
            .buffer(2 * (aligned_page_bytes(card, rolled) + 32))
            .keyed_by(rolled, axis, shift);
        tensor = rolled;
    }
    return tensor;
}

MemoryConfig rows_spread_over(const CoreRangeSet& cores, const Shape& shape, ShardOrientation orientation) {
    const auto rows = static_cast<uint32_t>(div_up(matrix_count(shape) * shape.from_end(2), cores.num_cores()));
    return {TensorMemoryLayout::HEIGHT_SHARDED, BufferType::L1,
            ShardSpec(cores, {rows, shape.from_end(1)}, orientation)};
}

/// A chain of transposes in L1.
Tensor fold_by_transposes(Planner& card, const FoldPatches& op) {
    CARD_REQUIRES(!op.collapse_output, "collapse_output=True is not supported with use_transpose_as_fold=True");
    const Shape folded = op.folded_shape();
    MemoryConfig memory = L1_MEMORY_CONFIG;
    if (const std::optional<ShardSpec>& shards = op.input.shard_spec()) {
        CARD_REQUIRES(op.input.memory_config().memory_layout() == TensorMemoryLayout::HEIGHT_SHARDED,
                      "fold op does not support non height-sharding, but the input is in {}", op.input.memory_config());
        memory = op.override_memory_config.value_or(
            rows_spread_over(op.grid_size.value_or(CoreRange({0, 0}, {1, 1})), folded, shards->orientation));
    }
    Tensor output = result_in(op.input, {folded, regrouping_dtype(op.input.dtype()), Layout::ROW_MAJOR}, memory);
    card.program("TransposeDeviceOperation", card.cores_for(rows_in_all(output)))
        .only_moves()
        .tiles(4, op.input.dtype());
    return output;
}

/// Each core folds its own rows, so it needs whole rows of patches.
Tensor in_rows_of_patches(Planner& card, const FoldPatches& op, const ShardSpec& shards) {
    const Shape image = op.image_shape();
    const uint64_t pixels = uint64_t{op.stride_h} * image[2];
    if (image == op.input.logical_shape() && shards.shape[0] % pixels == 0) {
        return ttnn::to_layout(op.input, Layout::ROW_MAJOR);
    }
    const uint64_t patch_rows = uint64_t{image[0]} * image[1] / op.stride_h;
    CoreRangeSet cores = shards.grid;
    if (patch_rows % cores.num_cores() != 0 || image == op.input.logical_shape()) {
        uint32_t count = card.all_cores().num_cores();
        while (patch_rows % count != 0) {
            --count;
        }
        cores = num_cores_to_corerangeset(count, card.grid(), true);
    }
    return result_in(op.input, {image, regrouping_dtype(op.input.dtype()), Layout::ROW_MAJOR},
                     rows_spread_over(cores, image, shards.orientation));
}

}  // namespace

Tensor RepeatInterleave::plan(Planner& card) const {
    const Shape& shape = input_tensor.logical_shape();
    const MemoryConfig memory = memory_config.value_or(input_tensor.memory_config());
    if (repeats == 0 || shape.volume() == 0) {
        return results();
    }
    if (repeats == 1) {
        return ttnn::to_memory_config(input_tensor, memory);
    }
    const uint32_t axis = axis_of(kOp.name, dim, shape);
    const bool is_tiled = input_tensor.layout() == Layout::TILE;
    const bool repeats_pages = is_tiled ? axis + 2 < shape.rank() : axis + 1 < shape.rank() && shape[-1] > 1;
    if (!repeats_pages || shape.rank() > 4 || input_tensor.has_2d_shards() || memory.has_2d_shards() ||
        !has_dtype(input_tensor, {DataType::BFLOAT16, DataType::FLOAT32, DataType::INT32})) {
        return interleave_by_other_ops(input_tensor, repeats, axis, memory_config);
    }
    Tensor output = results();
    const uint64_t page = std::max(aligned_page_bytes(card, input_tensor), aligned_page_bytes(card, output));
    const uint64_t depth = is_tiled ? 8 : std::bit_floor(std::clamp<uint64_t>(card.free_l1() / page, 2, 8));
    card.program("RepeatInterleaveCodegenDeviceOperation",
                 card.cores_for(is_tiled ? tiles_in_all(output) : rows_in_all(output)))
        .only_moves()
        .buffer(depth * page);
    return output;
}

Tensor Roll::plan(Planner& card) const {
    const Shape& shape = input_tensor.logical_shape();
    const MemoryConfig memory = memory_config.value_or(input_tensor.memory_config());
    CARD_REQUIRES(!is_flat() || !input_tensor.has_2d_shards(),
                  "roll without dims does not support sharded inputs, but this one is in {}",
                  input_tensor.memory_config());
    const auto volume = static_cast<int64_t>(shape.volume());
    if (volume <= 1 || (is_flat() && shifts[0] % volume == 0)) {
        return results();
    }
    if (is_flat()) {
        const Tensor row = ttnn::reshape(input_tensor, Shape(std::array<int64_t, 2>{1, volume}));
        return ttnn::reshape(ttnn::roll(row, shifts[0], 1, memory_config), shape);
    }
    std::vector<Turn> turns;
    for (size_t i = 0; i < dims.size(); ++i) {
        const uint32_t axis = axis_of(kOp.name, dims[i], shape);
        const int64_t size = shape[axis];
        if (shifts[i] % size != 0) {
            turns.push_back({axis, (shifts[i] % size + size) % size});
        }
    }
    const std::optional<ShardSpec>& shards = input_tensor.shard_spec();
    return ttnn::to_memory_config(shards && !turns.empty() ? roll_shards(card, input_tensor, *shards, turns)
                                                           : roll_by_slices(input_tensor, turns),
                                  memory);
}

Tensor FoldPatches::plan(Planner& card) const {
    if (input.logical_volume() == 0) {
        return results();
    }
    if (use_transpose_as_fold) {
        return fold_by_transposes(card, *this);
    }
    const bool is_local =
        input.memory_config().is_l1() && input.memory_config().memory_layout() == TensorMemoryLayout::HEIGHT_SHARDED;
    Tensor image = input;
    if (const std::optional<ShardSpec>& shards = input.shard_spec(); shards && is_local) {
        image = in_rows_of_patches(card, *this, *shards);
    } else if (image_shape() != input.logical_shape()) {
        image = ttnn::pad(input, margins(), 0);
    }
    const DataType dtype = regrouping_dtype(input.dtype());
    const Shape folded = folded_shape();
    // Of tiles, a core untilizes a row of patches at a time, if that fits.
    const uint64_t staged = 4 * tiles_in_a_row(image) * tile_bytes(dtype) +
                            uint64_t{stride_h} * image.logical_shape()[2] * image.logical_shape()[3] *
                                (tile_bytes(dtype) / (kTileSide * kTileSide));
    if (image.layout() == Layout::TILE && (image.has_2d_shards() || staged > card.free_l1())) {
        image = ttnn::to_layout(image, Layout::ROW_MAJOR);
    }
    MemoryConfig memory = image.memory_config();
    if (std::optional<ShardSpec> shards = image.shard_spec()) {
        const uint32_t patch = stride_h * stride_w;
        CARD_REQUIRES(shards->shape[0] % patch == 0,
                      "sharded input shard height ({}) must be divisible by patch_size ({})", shards->shape[0], patch);
        shards->shape = {shards->shape[0] / patch, shards->shape[1] * patch};
        memory = memory.with_shard_spec(shards);
    }
    const Tensor output = result_in(image, {folded, dtype, Layout::ROW_MAJOR}, memory);
    CardProgram& program = card.program("Fold", card.cores_for(rows_in_all(output))).only_moves();
    if (!is_local) {
        program.buffer(image.layout() == Layout::TILE ? staged : 2 * aligned_page_bytes(card, output));
    }
    return override_memory_config ? ttnn::to_memory_config(output, *override_memory_config) : output;
}

}  // namespace tilework
