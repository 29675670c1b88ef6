#include "tilework/ops/experimental/gates.hpp"

#include <cmath>
#include <numeric>

#include "tilework/ops/matmul/matmul.hpp"
#include "tilework/ops/operands.hpp"

namespace tilework {
namespace {

/// The positions of the largest values, largest first. A NaN is the largest.
std::vector<uint32_t> largest_of(std::span<const double> values, size_t count) {
    std::vector<uint32_t> order(values.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::partial_sort(order, order.begin() + static_cast<ptrdiff_t>(count), {},
                              [&](uint32_t i) { return std::pair(std::isnan(values[i]) ? -HUGE_VAL : -values[i], i); });
    order.resize(count);
    return order;
}

std::vector<uint32_t> best_in_groups(std::span<const double> ranked, const ChooseExperts::Groups& groups,
                                     uint32_t count) {
    if (groups.count == 1) {
        return largest_of(ranked, count);
    }
    const size_t size = ranked.size() / groups.count;
    std::vector<double> totals(groups.count);
    for (size_t group = 0; group < groups.count; ++group) {
        for (const uint32_t expert : largest_of(ranked.subspan(group * size, size), groups.summed)) {
            totals[group] += ranked[group * size + expert];
        }
    }
    std::vector<double> allowed(ranked.size(), -HUGE_VAL);
    for (const uint32_t group : largest_of(totals, groups.kept)) {
        std::ranges::copy(ranked.subspan(group * size, size), &allowed[group * size]);
    }
    return largest_of(allowed, count);
}

}  // namespace

Tensors ChooseExperts::results() const {
    const Shape& shape = scores.logical_shape();
    CARD_REQUIRES(!bias || bias->logical_shape() == shape, "the bias must have the shape of the scores, {}", shape);
    CARD_REQUIRES(score_func == "sigmoid" || score_func == "sqrtsoftplus",
                  "score_func must be sigmoid or sqrtsoftplus, but is {}", score_func);
    CARD_REQUIRES(chosen != 0 && chosen <= std::min(kTileSide, shape.from_end(1)), "cannot choose {} experts of {}",
                  chosen, shape);
    CARD_REQUIRES(groups.count == 1 || (groups.count == 8 && groups.summed == 2 && groups.kept == 4 && chosen == 8 &&
                                        shape.from_end(1) == 256),
                  "takes one group, or else 8 of 256 experts, from the 4 of 8 groups whose best 2 sum highest");
    CARD_REQUIRES(!table || (needed(ids, "input_ids").logical_volume() >= row_count(scores) &&
                             table->logical_shape().from_end(1) >= chosen),
                  "needs an id for each row of {}, and {} experts in each row of the table", shape, chosen);
    return {make_output(op, scores, {with_width(shape, chosen), DataType::BFLOAT16, weights_layout}, memory_config),
            make_output(op, scores, {with_width(shape, chosen), DataType::UINT16, Layout::TILE}, memory_config)};
}

Tensors ChooseExperts::plan(Planner& card) const {
    const uint64_t across = tiles_across(scores);
    if (table) {
        require_interleaved_tiles("the scores", scores, {DataType::FLOAT32});
        require_interleaved_rows("input_ids", needed(ids, "input_ids"), {DataType::UINT32});
        require_interleaved_rows("tid2eid", *table, {DataType::UINT16});
        return plan_as_one(card, *this, "MoeHashGateDeviceOperation",
                           55552 + 12288 * across + kTileSide * aligned_row_bytes(card, *table));
    }
    const bool is_narrow = op != kOp.name;
    require_interleaved_tiles("the scores", scores,
                              {DataType::BFLOAT16, is_narrow ? DataType::BFLOAT16 : DataType::FLOAT32});
    CARD_REQUIRES(!is_narrow || groups.count == 8, "n_groups must be 8");
    return plan_as_one(card, *this, "MoeGroupedTopkDeviceOperation",
                       is_narrow ? 184320 : 356352 + 4 * across * tile_bytes(scores.dtype()));
}

void ChooseExperts::run(const Run& run) const {
    std::vector<double> affinity = read_numbers(run[scores]);
    for (double& x : affinity) {
        x = score_func == "sigmoid" ? 1 / (1 + std::exp(-x))
                                    : std::sqrt(std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))));
    }
    std::vector<double> ranked = read_numbers(run[table ? *table : needed(bias, "bias")]);
    std::vector<uint32_t> rows;
    if (table) {
        rows = checked_indices(op, run[needed(ids, "input_ids")], table->logical_shape(), -2);
    } else {
        std::ranges::transform(ranked, affinity, ranked.begin(), std::plus());
    }
    const size_t width = scores.logical_shape().from_end(1);
    std::vector<double> weights;
    std::vector<double> indices;
    for (size_t token = 0; token < row_count(scores); ++token) {
        if (table) {
            std::copy_n(&ranked[size_t{rows[token]} * table->logical_shape().from_end(1)], chosen,
                        std::back_inserter(indices));
        } else {
            std::ranges::copy(best_in_groups(std::span(ranked).subspan(token * width, width), groups, chosen),
                              std::back_inserter(indices));
        }
        double total = epsilon;
        for (const double expert : std::span(indices).last(chosen)) {
            TT_FATAL(expert < static_cast<double>(width), "the table names expert {} of {}", expert, width);
            total += weights.emplace_back(affinity[token * width + static_cast<size_t>(expert)]);
        }
        std::ranges::for_each(std::span(weights).last(chosen), [&](double& weight) { weight *= scale / total; });
    }
    write_numbers(run.result(0), weights);
    write_numbers(run.result(1), indices);
}

TwoTensors GptRouter::results() const {
    const Shape& shape = input_tensor.logical_shape();
    CARD_REQUIRES(shape.rank() == 2 && shape[0] <= kTileSide && num_experts == 128 && k != 0 && k <= kTileSide &&
                      weight_tensor.logical_shape() == Shape({shape[1], num_experts}) &&
                      bias_tensor.logical_shape() == with_width(shape, num_experts),
                  "takes at most 32 rows, 128 experts and a bias for each row, but got {}, {} and {}", shape,
                  weight_tensor.logical_shape(), bias_tensor.logical_shape());
    const auto rows_of = [&](DataType dtype) {
        return make_output(kOp.name, input_tensor, {{shape[0], k}, dtype, Layout::ROW_MAJOR, Shape{kTileSide, k}},
                           L1_MEMORY_CONFIG);
    };
    return {rows_of(DataType::UINT16), rows_of(DataType::BFLOAT16)};
}

TwoTensors GptRouter::plan(Planner& card) const {
    for (const Tensor* operand : {&input_tensor, &weight_tensor, &bias_tensor}) {
        require_interleaved_tiles("each operand", *operand, {DataType::BFLOAT16});
    }
    // Four groups of cores beside the banks share the depth.
    const uint64_t depth = div_up(tiles_across(input_tensor), std::max(card.chip().dram_banks / 4, 1U));
    return plan_as_one(card, *this, "TopkRouterGptDeviceOperation", 48128 + 2 * depth * kNarrowTileBytes);
}

void GptRouter::run(const Run& run) const {
    const std::vector<double> logits =
        read_numbers(run[ttnn::linear(run.tensor(input_tensor), run.tensor(weight_tensor), run.tensor(bias_tensor))]);
    std::vector<double> indices;
    std::vector<double> weights;
    for (size_t first = 0; first < logits.size(); first += num_experts) {
        const std::vector<uint32_t> best = largest_of(std::span(logits).subspan(first, num_experts), k);
        double total = 0;
        for (const uint32_t expert : best) {
            indices.push_back(expert);
            total += weights.emplace_back(std::exp(logits[first + expert] - logits[first + best[0]]));
        }
        std::ranges::for_each(std::span(weights).last(k), [&](double& weight) { weight /= total; });
    }
    write_numbers(run.result(0), indices);
    write_numbers(run.result(1), weights);
}

Tensor LargestIndices::results() const {
    const uint32_t width = input.logical_shape().from_end(1);
    CARD_REQUIRES(k >= 16 && k <= 2048 && k % 16 == 0, "k must be a multiple of 16 up to 2048, but is {}", k);
    CARD_REQUIRES(k <= valid_length.value_or(width) && valid_length.value_or(width) <= width,
                  "cannot take {} of the first {} values of {}", k, valid_length.value_or(width),
                  input.logical_shape());
    return make_output(kOp.name, input, {with_width(input.logical_shape(), k), DataType::UINT32, Layout::ROW_MAJOR},
                       std::nullopt);
}

Tensor LargestIndices::plan(Planner& card) const {
    require_blackhole(card);
    require_interleaved_rows("the input", input, {DataType::BFLOAT16});
    Tensor result = results();
    card.program("TopkLargeIndicesDeviceOperation", card.cores_for(row_count(input), cores))
        .buffer(16UL * std::max(512U, std::bit_ceil(k)));
    return result;
}

void LargestIndices::run(const Run& run) const {
    const std::vector<double> values = read_numbers(run[input]);
    const uint32_t width = input.logical_shape().from_end(1);
    std::vector<double> indices;
    for (size_t first = 0; first < values.size(); first += width) {
        for (const uint32_t index : largest_of(std::span(values).subspan(first, valid_length.value_or(width)), k)) {
            indices.push_back(values[first + index] == -HUGE_VAL ? UINT32_MAX : index);
        }
    }
    write_numbers(run.result(), indices);
}

}  // namespace tilework
