// How a card sums, averages and finds extremes. Its programs reduce the rows or the columns of matrices, so it turns
// any other dimension into the height first. Only sums of bfloat16 and bfloat8_b have a program for those.

#include "tilework/ops/reduction/reduce_plan.hpp"

#include <numeric>

#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/movement/reshape.hpp"
#include "tilework/ops/reduction/reduce.hpp"

namespace tilework {
namespace {

enum class Along : uint8_t { Width, Height, Both };

// Columns of at least so many tiles are cut into slices, if cores would be idle otherwise.
constexpr uint64_t kTallInRows = 16;
constexpr uint64_t kTallInTiles = 20;
constexpr uint64_t kTilesPerRead = 4;
constexpr uint64_t kMostStagedTiles = 8;

class ReducePlan {
public:
    ReducePlan(Planner& card, const Reduce& op)
        : card_(card),
          op_(op),
          memory_(op.memory_config.value_or(op.input_tensor.memory_config())),
          config_(op.compute_kernel_config.value_or(
              ComputeKernelConfig{.math_fidelity = card.is_blackhole() ? MathFidelity::HiFi4 : MathFidelity::HiFi3,
                                  .math_approx_mode = false,
                                  .fp32_dest_acc_en = true})),
          kind_(op.kind) {
        if (!adds() && op.scalar < 0) {
            kind_ = kind_ == Reduction::Max ? Reduction::Min : Reduction::Max;
        }
    }

    /// The result keeps its reduced dimensions, but may have four whatever the input has.
    Tensor over(std::vector<uint32_t> axes) {
        const auto rank = static_cast<uint32_t>(op_.input_tensor.logical_shape().rank());
        Tensor tensor = with_padding_filled(op_.input_tensor);
        // Between the steps of a sum, bfloat16 is widened.
        const bool is_chain = adds() && axes.size() > 1 && axes.size() < rank && tensor.dtype() == DataType::BFLOAT16;
        const OptionalDataType between = is_chain ? OptionalDataType(DataType::FLOAT32) : std::nullopt;
        const DataType last = tensor.dtype();
        const auto is_batch = [&](uint32_t axis) { return axis + 2 < rank; };

        if (kind_ == Reduction::Sum && op_.scalar == 1 && is_batch(axes.front()) &&
            has_dtype(tensor, {DataType::BFLOAT16, DataType::BFLOAT8_B})) {
            const auto sides = std::ranges::find_if_not(axes, is_batch);
            tensor = sum_matrices(tensor, {axes.begin(), sides}, between.value_or(last),
                                  sides == axes.end() ? last : between.value_or(last));
            axes.erase(axes.begin(), sides);
        }
        if (axes.empty()) {
            return tensor;
        }
        if (!is_batch(axes.front())) {
            const Along side = axes.front() + 1 == rank ? Along::Width : Along::Height;
            return reduce_matrices(with_four_dims(tensor), axes.size() == 2 ? Along::Both : side, last,
                                   op_.output_layout);
        }
        kind_ = adds() && axes.size() > 1 ? Reduction::Sum : kind_;
        for (const uint32_t axis : std::views::reverse(axes)) {
            const uint32_t side = std::max(axis, rank - 2);
            tensor = with_axes_swapped(tensor, axis, side, memory_);
            Shape kept = tensor.logical_shape();
            kept[side] = 1;
            tensor = reduce_matrices(with_four_dims(tensor), side + 1 == rank ? Along::Width : Along::Height,
                                     axis == axes.front() ? last : between.value_or(last), std::nullopt);
            tensor = with_axes_swapped(ttnn::reshape(tensor, kept), axis, side, memory_);
        }
        return tensor;
    }

private:
    bool adds() const { return kind_ == Reduction::Sum || kind_ == Reduction::Mean; }

    /// The matrix unit has no minimum, so where the vector unit is not used, a card takes the maximum of the negatives.
    bool negates(const Tensor& input) const { return kind_ == Reduction::Min && !uses_vector_unit(input); }

    bool uses_vector_unit(const Tensor& input) const {
        return input.dtype() == DataType::INT32 || (input.dtype() == DataType::UINT32 && !adds()) ||
               (input.dtype() == DataType::BFLOAT16 && kind_ == Reduction::Min) ||
               (input.dtype() == DataType::FLOAT32 && config_.fp32_dest_acc_en && !op_.fast_and_approximate_mode);
    }

    CoreRangeSet cores_for(uint64_t units) const { return card_.cores_for(units, op_.sub_core_grids); }

    Tensor sum_matrices(const Tensor& input, const std::vector<uint32_t>& axes, DataType between, DataType last) {
        Tensor tensor = in_padded_tiles(input, memory_);
        Shape logical = input.logical_shape();
        for (const uint32_t axis : std::views::reverse(axes)) {
            Shape shape = tensor.padded_shape();
            uint64_t per_read = 8;
            while (shape[axis] % per_read != 0) {
                --per_read;
            }
            shape[axis] = logical[axis] = 1;
            const Tensor sums =
                result_in(tensor, {shape, axis == axes.front() ? last : between, Layout::TILE}, memory_);
            const CoreRangeSet cores = cores_for(tiles_in_all(sums));
            card_.program("FastReduceNCDeviceOperation", cores)
                .tiles(2 * per_read, tensor.dtype())
                .tiles(1, DataType::BFLOAT16)
                .tiles(2, sums.dtype())
                .does({.matrix_tiles = div_up(tiles_in_all(tensor), cores.num_cores())})
                .keyed_by(tensor, sums, axis, config_, op_.sub_core_grids);
            tensor = sums;
        }
        return cut_to(tensor, logical);
    }

    Tensor reduce_matrices(const Tensor& input, Along along, DataType dtype, std::optional<Layout> layout) {
        CARD_REQUIRES(has_dtype(input, {DataType::BFLOAT16, DataType::FLOAT32, DataType::BFLOAT8_B, DataType::UINT32,
                                        DataType::INT32}),
                      "Only FLOAT32, BFLOAT16, BFLOAT8_B, UINT32 and INT32 are supported for generic reduction, but "
                      "the input is {}; typecast it first",
                      input.dtype());
        const bool is_interleaved = !input.has_2d_shards() && !memory_.has_2d_shards();
        const bool is_plain = is_interleaved && has_dtype(input, {DataType::BFLOAT16, DataType::FLOAT32});
        if (input.layout() == Layout::ROW_MAJOR && is_plain && adds() &&
            (along == Along::Height || (along == Along::Width && layout != Layout::TILE))) {
            return in_slices(input, along, along == Along::Height ? slices_of(input, kTallInRows) : 1, dtype,
                             layout.value_or(Layout::ROW_MAJOR));
        }
        const Tensor tiles = in_padded_tiles(input, negates(input) ? memory_ : input.memory_config());
        if (along == Along::Both && (tiles_in_all(tiles) > 1 || uses_vector_unit(tiles))) {
            const bool stays_wide = kind_ == Reduction::Sum && dtype == DataType::BFLOAT16 &&
                                    (tiles.dtype() == DataType::FLOAT32 || config_.fp32_dest_acc_en);
            const Tensor rows = pass(tiles, Along::Width, 1, stays_wide ? DataType::FLOAT32 : dtype, Layout::TILE);
            return pass(rows, Along::Height, 1, dtype, Layout::TILE);
        }
        const bool may_slice = along == Along::Height && !negates(tiles) &&
                               (is_plain || (is_interleaved && adds() && is_block_float(tiles.dtype())));
        return in_slices(tiles, along, may_slice ? slices_of(tiles, kTallInTiles) : 1, dtype, Layout::TILE);
    }

    uint64_t slices_of(const Tensor& input, uint64_t tall) const {
        const uint64_t cores = op_.sub_core_grids.value_or(card_.all_cores()).num_cores();
        const uint64_t columns = matrix_count(input.logical_shape()) * tiles_in_a_row(input);
        return tiles_in_a_column(input) < tall ? 1 : std::clamp<uint64_t>(cores / columns, 1, tiles_in_a_column(input));
    }

    Tensor in_slices(const Tensor& input, Along along, uint64_t slices, DataType dtype, Layout layout) {
        if (slices == 1) {
            return pass(input, along, 1, dtype, layout);
        }
        const Tensor parts = pass(input, along, slices, adds() ? DataType::FLOAT32 : input.dtype(), Layout::ROW_MAJOR);
        return pass(parts, along, 1, dtype, layout);
    }

    /// One program. It leaves a row for each slice of the height.
    Tensor pass(const Tensor& input, Along along, uint64_t slices, DataType dtype, Layout layout) {
        Shape shape = input.logical_shape();
        shape[-2] = along == Along::Width ? shape[-2] : static_cast<uint32_t>(slices);
        shape[-1] = along == Along::Height ? shape[-1] : 1;
        Tensor output = reduced_result(card_, input, {shape, dtype, layout}, memory_);
        const CoreRangeSet allowed = op_.sub_core_grids.value_or(card_.all_cores());
        for (const Tensor& tensor : {input, output}) {
            const std::optional<ShardSpec>& shards = tensor.shard_spec();
            CARD_REQUIRES(!shards || tensor.memory_config().is_dram() || allowed.contains(shards->grid),
                          "the shard grid of {} must be contained in program core grid {}", tensor.memory_config(),
                          allowed);
        }

        const uint64_t columns = matrix_count(shape) * tiles_in_a_row(input) * slices;
        const uint64_t lines = along == Along::Height ? columns : rows_of_tiles(input);
        const std::optional<CoreRangeSet> own_cores = cores_of_own_shards(input, output, along);
        const CoreRangeSet cores = own_cores ? *own_cores : cores_for(lines);
        const uint64_t tiles = div_up(lines, cores.num_cores()) * div_up(tiles_in_all(input), lines);
        CardProgram& program = card_.program("ReduceDeviceOperation", cores);
        program.tiles(1, input.dtype() == DataType::FLOAT32 ? DataType::FLOAT32 : DataType::BFLOAT16)
            .does(uses_vector_unit(input)
                      ? Work{.vector_tiles = tiles}
                      : Work{.matrix_tiles = tiles, .fidelity = config_.math_fidelity, .filled_tiles = 1})
            .keyed_by(input, output, kind_, along, config_, op_.sub_core_grids, uses_vector_unit(input));
        if (own_cores) {
            program.tiles(2, input.dtype());
        } else if (input.layout() == Layout::ROW_MAJOR) {
            const uint64_t length = along == Along::Width ? tiles_in_a_row(input) : tiles_in_a_column(input);
            const uint64_t staged = std::min(length, kMostStagedTiles);
            program.tiles(2 * (along == Along::Width ? staged : 1) + 1 + std::max<uint64_t>(staged, 2), input.dtype())
                .tiles(3, dtype);
        } else if (along == Along::Height) {
            add_column_buffers(program, input, output, columns, slices);
        } else {
            const uint64_t fewest = lines / cores.num_cores();
            const bool reads_many = fewest * tiles_in_a_row(input) >= kTilesPerRead && (fewest > 1 || !negates(input));
            program.tiles(reads_many ? 2 * kTilesPerRead : 2, input.dtype()).tiles(negates(input) ? 4 : 2, dtype);
        }
        return output;
    }

    void add_column_buffers(CardProgram& program, const Tensor& input, const Tensor& output, uint64_t columns,
                            uint64_t slices) {
        const uint64_t registers = (config_.fp32_dest_acc_en ? 4UL : 8UL) * (config_.dst_full_sync_en ? 2 : 1);
        const uint64_t fewest = columns / program.cores.num_cores();
        if (negates(input)) {
            // If the negatives of a core's columns do not fit, programs of their own make them.
            const uint64_t held =
                2 * tiles_in_a_column(input) * std::lcm(fewest, div_up(columns, program.cores.num_cores()));
            if (held * tile_bytes(input.dtype()) <= card_.free_l1()) {
                program.tiles(registers, input.dtype()).tiles(registers + held, output.dtype());
                return;
            }
        }
        const bool reads_many = fewest >= registers || (slices > 1 && input.dtype() != DataType::FLOAT32);
        program.tiles(reads_many ? 2 * registers : 2, input.dtype()).tiles(2, output.dtype());
    }

    /// Where each core has whole lines and their results, it works on its shards in place.
    static std::optional<CoreRangeSet> cores_of_own_shards(const Tensor& input, const Tensor& output, Along along) {
        const TensorMemoryLayout whole_lines =
            along == Along::Width ? TensorMemoryLayout::HEIGHT_SHARDED : TensorMemoryLayout::WIDTH_SHARDED;
        const auto has_whole_lines = [&](const MemoryConfig& memory) {
            return memory.is_l1() && memory.memory_layout() == whole_lines;
        };
        const std::optional<ShardSpec>& shards = input.shard_spec();
        if (!shards || !has_whole_lines(input.memory_config()) || !has_whole_lines(output.memory_config()) ||
            (along != Along::Height &&
             uint64_t{shards->shape[0]} * shards->num_cores() != rows_of_tiles(input) * kTileSide)) {
            return std::nullopt;
        }
        return shards->grid;
    }

    Planner& card_;
    const Reduce& op_;
    MemoryConfig memory_;
    ComputeKernelConfig config_;
    Reduction kind_;
};

}  // namespace

Tensor reduced_result(Planner& card, const Tensor& input, const OutputSpec& spec, const MemoryConfig& memory) {
    TensorMemoryLayout scheme = memory.memory_layout();
    if (!memory.has_2d_shards()) {
        return result_in(input, spec, memory);
    }
    const std::optional<ShardSpec>& given = memory.shard_spec() ? memory.shard_spec() : input.shard_spec();
    CARD_REQUIRES(given, "Sharded memory layout requires a shard_spec on the output memory config {} or on the input",
                  memory);
    const bool in_blocks = scheme == TensorMemoryLayout::BLOCK_SHARDED;
    CARD_REQUIRES(!in_blocks || memory.is_l1(), "DRAM block sharding is not supported, but the result is to be in {}",
                  memory);
    uint64_t down = scheme == TensorMemoryLayout::HEIGHT_SHARDED ? given->num_cores() : 1;
    uint64_t across = scheme == TensorMemoryLayout::WIDTH_SHARDED ? given->num_cores() : 1;
    if (in_blocks) {
        const CoreCoord box = given->grid.bounding_box().grid_size();
        down = given->orientation == ShardOrientation::ROW_MAJOR ? box.y : box.x;
        across = given->orientation == ShardOrientation::ROW_MAJOR ? box.x : box.y;
    }
    const uint64_t height = matrix_count(spec.shape) * round_up(spec.shape.from_end(2), kTileSide);
    const auto rows = static_cast<uint32_t>(round_up(div_up(height, down), kTileSide));
    const auto cols = static_cast<uint32_t>(round_up(div_up(spec.shape.from_end(1), across), kTileSide));
    if (!in_blocks && rows >= height) {
        scheme = TensorMemoryLayout::WIDTH_SHARDED;  // what a card calls one shard, too
    }
    const MemoryConfig spread(scheme, memory.buffer_type(), ShardSpec(given->grid, {rows, cols}, given->orientation));
    return card.allocate({spec.shape, {spec.dtype, spec.layout, spread}});
}

Tensor Reduce::plan(Planner& card) const {
    const Shape& shape = input_tensor.logical_shape();
    const Axes axes = axes_of(name(), dim, shape);
    const Shape reduced = reduced_shape(shape, axes, keepdim);
    CARD_REQUIRES(kind != Reduction::Min || !fast_and_approximate_mode || input_tensor.dtype() != DataType::FLOAT32,
                  "ttnn.min does not support fast_and_approximate_mode=True on Float32 input");
    if (shape.empty() || shape.volume() == 0) {
        return make_output(name(), input_tensor,
                           {reduced, input_tensor.dtype(), output_layout.value_or(input_tensor.layout())},
                           memory_config);
    }
    const Tensor result = ttnn::reshape(ReducePlan(card, *this).over(listed_axes(axes, shape)), reduced);
    return output_layout ? ttnn::to_layout(result, *output_layout) : result;
}

}  // namespace tilework
