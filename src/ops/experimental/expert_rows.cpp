#include "tilework/ops/experimental/expert_rows.hpp"

#include <cmath>

#include "tilework/memory/blocks.hpp"
#include "tilework/ops/ccl/lines.hpp"
#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/eltwise/binary.hpp"
#include "tilework/ops/matmul/matmul.hpp"
#include "tilework/ops/movement/reshape.hpp"
#include "tilework/ops/operands.hpp"
#include "tilework/ops/reduction/reduction.hpp"

namespace tilework {
namespace {

constexpr uint32_t kValuesPerScale = 128;
constexpr double kLargestFloat8 = 448;

Shape shape_of_scales(const Tensor& values) {
    const Shape& shape = values.logical_shape();
    CARD_REQUIRES(shape.rank() >= 2 && shape[-1] % kValuesPerScale == 0,
                  "rows must be a multiple of 128 long, but the input is {}", shape);
    return with_width(shape, shape[-1] / kValuesPerScale);
}

/// The packer cuts the fraction short.
double cut_to_float8(double value) {
    const double unit = std::ldexp(1.0, std::max(std::ilogb(value), -6) - 3);
    return std::isfinite(value) ? std::trunc(value / unit) * unit : value;
}

}  // namespace

Tensor ExpertRegion::results() const {
    const Shape& shape = matrix.logical_shape();
    CARD_REQUIRES(shape.rank() == 2 && most_rows % kTileSide == 0 &&
                      (!rows || rows->logical_shape() == Shape({most_rows, shape[1]})),
                  "needs a matrix and whole tiles of its rows, but got {} and {} rows", shape, most_rows);
    CARD_REQUIRES(local_id < global_ids.logical_volume() && starts.logical_volume() == counts.logical_volume(),
                  "local_expert_id, {}, must be in the table, and start as long as counts", local_id);
    return rows
               ? matrix
               : make_output(name(), matrix, {{most_rows, shape[1]}, matrix.dtype(), Layout::TILE}, DRAM_MEMORY_CONFIG);
}

Tensor ExpertRegion::plan(Planner& card) const {
    require_interleaved_tiles("the matrix", matrix, {DataType::BFLOAT8_B, DataType::BFLOAT16});
    require_dtype_among("the rows", rows.value_or(matrix), {matrix.dtype()});
    for (const Tensor* table : {&starts, &counts, &global_ids}) {
        require_interleaved_rows("each table", *table, {DataType::UINT32});
    }
    return plan_as_one(card, *this, "ExtractDeviceOperation",
                       32UL * tile_bytes(matrix.dtype()) + 5 * aligned_row_bytes(card, starts));
}

void ExpertRegion::run(const Run& run) const {
    const uint32_t expert = checked_indices(name(), run[global_ids], starts.logical_shape(), -1)[local_id];
    const auto start = static_cast<uint32_t>(read_numbers(run[starts])[expert]);
    const uint64_t count = round_up(static_cast<uint64_t>(read_numbers(run[counts])[expert]), kTileSide);
    const Pages& from = run[rows.value_or(matrix)];
    const Pages to = run.result().copying_from(from);
    TT_FATAL(start % kTileSide == 0 && count <= most_rows && start + count <= matrix.logical_shape()[0],
             "expert {} has {} rows from {} on, but regions are whole tiles of {}, and at most {} rows", expert, count,
             start, matrix.logical_shape(), most_rows);
    const Scratch lanes(size_t{kTileSide} * from.width());
    for (uint32_t row = 0; row < (rows ? count : most_rows); row += kTileSide) {
        std::fill_n(lanes.data(), size_t{kTileSide} * from.width(), 0);
        if (row < count) {
            from.read({0, rows ? row : start + row, 0, kTileSide, from.width()}, lanes.data(), from.width());
        }
        to.write({0, rows ? start + row : row, 0, kTileSide, from.width()}, lanes.data(), from.width());
    }
}

Tensor CountChoices::results() const {
    const Shape& shape = input_tensor.logical_shape();
    CARD_REQUIRES(
        shape.rank() == 2 && num_experts_per_token <= shape[1] && n_routed_experts <= expert_mask.logical_volume(),
        "needs a matrix of {} choices a token and a mask of {} experts, but got {} and {}", num_experts_per_token,
        n_routed_experts, shape, expert_mask.logical_shape());
    return make_output(kOp.name, input_tensor, {Shape{n_routed_experts}, DataType::UINT32, Layout::ROW_MAJOR},
                       DRAM_MEMORY_CONFIG);
}

Tensor CountChoices::plan(Planner& card) const {
    require_interleaved_tiles("the input", input_tensor, {DataType::UINT16});
    require_interleaved_rows("the mask", expert_mask, {DataType::INT32});
    CARD_REQUIRES(row_count(input_tensor) % 64 == 0, "the tokens of {} must be a multiple of 64",
                  input_tensor.logical_shape());
    return plan_as_one(card, *this, "MaskedBincountDeviceOperation",
                       2 * kNarrowTileBytes + kTileSide * row_count(input_tensor) + 12UL * n_routed_experts);
}

void CountChoices::run(const Run& run) const {
    const std::vector<double> choices = read_numbers(run[input_tensor]);
    const std::vector<double> mask = read_numbers(run[expert_mask]);
    std::vector<double> totals(n_routed_experts);
    for (size_t i = 0; i < choices.size(); ++i) {
        const auto expert = static_cast<size_t>(choices[i]);
        if (i % input_tensor.logical_shape()[1] < num_experts_per_token && expert < totals.size() &&
            mask[expert] >= 0) {
            ++totals[expert];
        }
    }
    write_numbers(run.result(), totals);
}

Tensors RegionOffsets::results() const {
    const uint32_t experts = input_tensor.logical_shape().from_end(1);
    CARD_REQUIRES(input_tensor.logical_volume() == experts && experts_per_chip != 0 && experts % experts_per_chip == 0,
                  "the counts, {}, must be one row of {} experts a chip", input_tensor.logical_shape(),
                  experts_per_chip);
    Tensors made;
    for (const uint32_t rows : {1U, 1U, 1U, Lines(input_tensor, cluster_axis).length()}) {
        made.push_back(
            make_output(kOp.name, input_tensor, {{rows, experts}, DataType::UINT32, Layout::ROW_MAJOR}, memory_config));
    }
    return made;
}

Tensors RegionOffsets::plan(Planner& card) const {
    require_interleaved_rows("the counts", input_tensor, {DataType::UINT32});
    Tensors made = results();
    const uint64_t row = aligned_row_bytes(card, input_tensor);
    plan_on_fabric(card, input_tensor, {cluster_axis, num_links},
                   {.program = "OffsetCumsumDeviceOperation", .buffer_bytes = 6 * row, .sent_bytes = row});
    return made;
}

void RegionOffsets::run(const Run& run) const {
    const Lines lines(input_tensor, cluster_axis);
    const size_t experts = input_tensor.logical_volume();
    std::vector<double> totals(experts);
    std::vector<double> offsets;
    for (uint32_t place = 0; place < lines.length(); ++place) {
        offsets.insert(offsets.end(), totals.begin(), totals.end());
        std::ranges::transform(totals, read_numbers(run.operand_on(lines.peer(run.chip(), place), input_tensor)),
                               totals.begin(), std::plus());
    }
    std::vector<double> regions(experts);
    for (size_t expert = 0; expert < experts; ++expert) {
        regions[expert] = expert % experts_per_chip == 0
                              ? 0
                              : regions[expert - 1] + std::ceil(totals[expert - 1] / kTileSide) * kTileSide;
    }
    for (size_t i = 0; i < offsets.size(); ++i) {
        offsets[i] += regions[i % experts];
    }
    write_numbers(run.result(0), std::span(offsets).subspan(lines.place_of(run.chip()) * experts, experts));
    write_numbers(run.result(1), totals);
    write_numbers(run.result(2), regions);
    write_numbers(run.result(3), offsets);
}

Tensor ExpertFfn::compose() const {
    const auto times = [&](const Tensor& a, const Tensor& b, const std::optional<UnaryWithParam>& activation,
                           const OptionalTensor& into) {
        return ttnn::matmul(a, b, false, false, std::nullopt, std::nullopt, std::nullopt, activation,
                            compute_kernel_config, std::nullopt, std::nullopt, into);
    };
    return times(ttnn::multiply(times(x, gate_proj, UnaryWithParam("silu"), {}), times(x, up_proj, {}, {})), down_proj,
                 {}, output);
}

Tensor WeightedExperts::results() const {
    const Shape& shape = combine_output.logical_shape();
    CARD_REQUIRES(axis_of(kOp.name, expert_dim, shape) + 2 == shape.rank() &&
                      weights.logical_volume() == row_count(combine_output),
                  "the experts must be the last dimension but one of {}, with a weight each, but the weights are {}",
                  shape, weights.logical_shape());
    CARD_REQUIRES(indices.has_value() == expert_dispatch_table.has_value() &&
                      indices.value_or(weights).logical_volume() == weights.logical_volume(),
                  "indices, one for each weight, and expert_dispatch_table go together");
    std::vector<uint32_t> dims(shape.begin(), shape.end() - 1);
    dims.back() = shape[-1];
    return make_output(kOp.name, combine_output, {Shape(dims), DataType::BFLOAT16, Layout::TILE},
                       output_memory_config.value_or(L1_MEMORY_CONFIG));
}

Tensor WeightedExperts::plan(Planner& card) const {
    require_interleaved_rows("combine_output", combine_output, {DataType::BFLOAT16});
    require_interleaved_rows("the weights", weights, {DataType::BFLOAT16});
    return plan_as_one(card, *this, "PostCombineReduceDeviceOperation",
                       kNarrowTileBytes + 130UL * combine_output.logical_shape()[-1]);
}

void WeightedExperts::run(const Run& run) const {
    std::vector<double> shares = read_numbers(run[weights]);
    if (indices) {
        const std::vector<double> chips = read_numbers(run[needed(expert_dispatch_table, "expert_dispatch_table")]);
        std::ranges::transform(shares, read_numbers(run[*indices]), shares.begin(), [&](double share, double expert) {
            return expert >= 0 && expert < static_cast<double>(chips.size()) && chips[static_cast<size_t>(expert)] >= 0
                       ? share
                       : 0;
        });
    }
    const Pages& in = run[combine_output];
    const Pages& out = run.result();
    produce(out, false, [&](const Block& block, Lane* lanes, size_t stride) {
        const Scratch terms(block.cols);
        for (uint32_t row = 0; row < block.rows; ++row, lanes += stride) {
            const uint64_t token = block.matrix * out.height() + block.row + row;
            std::fill_n(lanes, block.cols, 0);
            // A row that is skipped may never have been written.
            for (uint32_t expert = 0; expert < in.height(); ++expert) {
                if (const auto share = static_cast<Lane>(shares[token * in.height() + expert]); share != 0) {
                    in.read({token, expert, block.col, 1, block.cols}, terms.data(), block.cols);
                    std::transform(lanes, lanes + block.cols, terms.data(), lanes,
                                   [=](Lane sum, Lane term) { return sum + share * term; });
                }
            }
        }
    });
}

Tensor WeightedPlanes::compose() const {
    const Shape& shape = input.logical_shape();
    const Shape& sets = weight.logical_shape();
    CARD_REQUIRES(dim == 1 && shape.rank() == 4 && shape[0] == 1 && sets.rank() == 4 &&
                      sets == Shape({sets[0], shape[1], shape[2], 1}),
                  "takes dim=1, [1, C, H, W] and [sets, C, H, 1], but got {}, {} and {}", dim, shape, sets);
    return ttnn::typecast(ttnn::sum(ttnn::multiply(input, weight, DataType::FLOAT32), 1, true), input.dtype());
}

Tensor WeightedPlanes::plan(Planner& card) const {
    require_blackhole(card);
    require_interleaved_tiles("the input", input, {DataType::BFLOAT16});
    require_interleaved_tiles("the weight", weight, {DataType::BFLOAT16, DataType::FLOAT32});
    const uint64_t tiles = 2 * (input.logical_shape()[1] + uint64_t{std::min(weight.logical_shape()[0], 8U)} * 3);
    return plan_as_one(card, *this, "AttnResWeightedReduceNCDeviceOperation", tiles * kNarrowTileBytes,
                       memory_config.value_or(input.memory_config()));
}

TwoTensors CastToFloat8::results() const {
    return {make_output(kOp.name, input_tensor, {input_tensor.logical_shape(), DataType::FP8_E4M3, Layout::ROW_MAJOR},
                        memory_config),
            make_output(kOp.name, input_tensor, {shape_of_scales(input_tensor), DataType::FLOAT32, Layout::ROW_MAJOR},
                        memory_config)};
}

TwoTensors CastToFloat8::plan(Planner& card) const {
    require_dtype_among("the input", input_tensor, {DataType::BFLOAT16, DataType::FLOAT32});
    require_dram_resident("the input", input_tensor);
    return plan_as_one(card, *this, "PerTokenCastToFp8DeviceOperation", 79872 + 8UL * tile_bytes(input_tensor.dtype()));
}

void CastToFloat8::run(const Run& run) const {
    std::vector<double> values = read_numbers(run[input_tensor]);
    std::vector<double> scales;
    for (size_t first = 0; first < values.size(); first += kValuesPerScale) {
        const std::span block = std::span(values).subspan(first, kValuesPerScale);
        const double largest = std::abs(std::ranges::max(block, {}, [](double x) { return std::abs(x); }));
        const double exact = std::max(largest, 1e-4) / kLargestFloat8;
        const double scale =
            scales.emplace_back(round_scale_to_power_of_two ? std::exp2(std::ceil(std::log2(exact))) : exact);
        std::ranges::for_each(block, [&](double& x) { x = cut_to_float8(static_cast<float>(x / scale)); });
    }
    write_numbers(run.result(0), values);
    write_numbers(run.result(1), scales);
}

Tensor CastFromFloat8::compose() const {
    CARD_REQUIRES(input_scale.logical_shape() == shape_of_scales(input_e4m3), "the scales must be {}, but are {}",
                  shape_of_scales(input_e4m3), input_scale.logical_shape());
    const auto blocks = static_cast<uint32_t>(input_scale.logical_volume());
    const Tensor scales = ttnn::typecast(input_scale, narrow_scales_to_bf16 ? DataType::BFLOAT16 : DataType::FLOAT32);
    const Tensor values = ttnn::reshape(ttnn::typecast(input_e4m3, DataType::FLOAT32), Shape{blocks, kValuesPerScale});
    return ttnn::reshape(
        ttnn::multiply(values, ttnn::reshape(scales, Shape{blocks, 1}), output_dtype.value_or(DataType::BFLOAT16)),
        input_e4m3.logical_shape());
}

Tensor CastFromFloat8::plan(Planner& card) const {
    require_interleaved_rows("the input", input_e4m3, {DataType::FP8_E4M3});
    require_interleaved_rows("the scales", input_scale, {DataType::FLOAT32});
    return plan_as_one(card, *this, "PerTokenCastBackDeviceOperation", 49 * kNarrowTileBytes,
                       memory_config.value_or(input_e4m3.memory_config()));
}

}  // namespace tilework
