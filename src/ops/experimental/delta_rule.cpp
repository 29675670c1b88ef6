#include "tilework/ops/experimental/delta_rule.hpp"

#include <cmath>
#include <numeric>

#include "tilework/base/workers.hpp"
#include "tilework/ops/eltwise/binary.hpp"
#include "tilework/ops/matmul/matmul.hpp"
#include "tilework/ops/movement/reshape.hpp"
#include "tilework/ops/movement/windows.hpp"
#include "tilework/ops/operands.hpp"

namespace tilework {
namespace {

struct DeltaSizes {
    explicit DeltaSizes(const DeltaRule& op) {
        const Shape& gates = op.beta.logical_shape();
        const Shape& keys = op.k.logical_shape();
        const Shape& values = op.v.logical_shape();
        CARD_REQUIRES(gates.rank() == 3 && gates == op.g.logical_shape() && keys == op.q.logical_shape() &&
                          gates.volume() * keys.volume() * values.volume() != 0,
                      "g and beta must be [B, T, heads] and q like k, but g is {}, beta {}, q {} and k {}",
                      op.g.logical_shape(), gates, op.q.logical_shape(), keys);
        batch = gates[0];
        tokens = gates[1];
        heads = gates[2];
        width = static_cast<uint32_t>(values.volume() / gates.volume());
        depth = keys.rank() == 4 ? keys[3] : width;
        key_heads = static_cast<uint32_t>(keys.volume() / std::max<uint64_t>(uint64_t{batch} * tokens * depth, 1));
        CARD_REQUIRES(values.volume() == gates.volume() * width && key_heads != 0 && heads % key_heads == 0 &&
                          keys.volume() == uint64_t{batch} * tokens * key_heads * depth,
                      "k, {}, and v, {}, must have the tokens of g, {}, and k a divisor of its heads", keys, values,
                      gates);
    }

    uint32_t batch;
    uint32_t tokens;
    uint32_t heads;
    uint32_t key_heads;
    uint32_t depth;
    uint32_t width;
};

void normalise_runs(std::vector<double>& values, size_t length) {
    for (auto first = values.begin(); first != values.end(); first += static_cast<ptrdiff_t>(length)) {
        const std::span run(first, length);
        const double norm = std::sqrt(std::inner_product(run.begin(), run.end(), run.begin(), 1e-6));
        std::ranges::for_each(run, [&](double& value) { value /= norm; });
    }
}

/// Adds factor * (row @ state) to `sums`.
void add_row_times(const double* row, std::span<const double> state, double factor, std::span<double> sums) {
    for (size_t i = 0; i < state.size() / sums.size(); ++i) {
        for (size_t j = 0; j < sums.size(); ++j) {
            sums[j] += factor * row[i] * state[i * sums.size() + j];
        }
    }
}

}  // namespace

Tensors DeltaRule::results() const {
    const DeltaSizes n(*this);
    const Shape last{n.batch, n.heads, n.depth, n.width};
    CARD_REQUIRES(!initial_state || initial_state->logical_volume() == last.volume(), "initial_state must be {}", last);
    const MemoryConfig memory = memory_config.value_or(DRAM_MEMORY_CONFIG);
    const Shape shape =
        is_head_major ? Shape{n.batch * n.heads, n.tokens, n.width} : Shape{n.batch, n.tokens, n.heads, n.width};
    Tensors made{make_output(
        name(), q, {shape, DataType::FLOAT32, chunk_size && !is_head_major ? Layout::ROW_MAJOR : Layout::TILE},
        memory)};
    if (states != States::None) {
        const Shape each{n.batch, n.tokens, n.heads, n.depth, n.width};
        made.push_back(
            make_output(name(), q, {states == States::Each ? each : last, DataType::FLOAT32, Layout::TILE}, memory));
    }
    return made;
}

Tensors DeltaRule::plan(Planner& card) const {
    for (const Tensor* operand : {&q, &k, &v, &g, &beta}) {
        require_tilized("each operand", *operand);
    }
    const DeltaSizes n(*this);
    CARD_REQUIRES(n.depth % kTileSide == 0 && n.width % kTileSide == 0,
                  "the heads' sizes, {} and {}, must be multiples of 32", n.depth, n.width);
    CARD_REQUIRES(chunk_size.value_or(32) == 32 || chunk_size == 64, "chunk_size must be 32 or 64");
    CARD_REQUIRES(q.logical_shape().rank() == 4 || (chunk_size == 32 && n.tokens % 32 == 0),
                  "a flat {} needs the chunked op, a chunk_size of 32, and whole chunks", q.logical_shape());
    const uint64_t state = uint64_t{n.depth} * n.width / constants::TILE_HW;
    const uint64_t chunk = chunk_size.value_or(32) / kTileSide * (uint64_t{n.depth} + n.width) / kTileSide;
    return plan_as_one(card, *this, "GatedDeltaRuleDeviceOperation",
                       kWideTileBytes * (chunk_size ? 21 * chunk / 2 : 5 * state + 4 * chunk));
}

void DeltaRule::run(const Run& run) const {
    const DeltaSizes n(*this);
    std::vector<double> queries = read_numbers(run[q]);
    std::vector<double> keys = read_numbers(run[k]);
    const std::vector<double> values = read_numbers(run[v]);
    const std::vector<double> decays = read_numbers(run[g]);
    const std::vector<double> rates = read_numbers(run[beta]);
    if (q.logical_shape().rank() == 3) {
        normalise_runs(queries, n.depth);
        normalise_runs(keys, n.depth);
    }
    const size_t area = size_t{n.depth} * n.width;
    std::vector<double> last =
        initial_state ? read_numbers(run[*initial_state]) : std::vector<double>(area * n.batch * n.heads);
    std::vector<double> each(states == States::Each ? last.size() * n.tokens : 0);
    std::vector<double> answers(values.size());
    run_tasks(size_t{n.batch} * n.heads, [&](size_t head) {
        const std::span state = std::span(last).subspan(head * area, area);
        for (size_t token = 0; token < n.tokens; ++token) {
            const size_t step = head / n.heads * n.tokens + token;
            const size_t at = step * n.heads + head % n.heads;
            const size_t key = (step * n.key_heads + head % n.heads / (n.heads / n.key_heads)) * n.depth;
            const double decay = std::exp(decays[at]);
            std::vector<double> error(&values[at * n.width], &values[at * n.width] + n.width);
            add_row_times(&keys[key], state, -decay, error);
            for (size_t i = 0; i < n.depth; ++i) {
                for (size_t j = 0; j < n.width; ++j) {
                    state[i * n.width + j] = decay * state[i * n.width + j] + rates[at] * keys[key + i] * error[j];
                }
            }
            add_row_times(
                &queries[key], state, scale.value_or(1 / std::sqrt(n.depth)),
                std::span(answers).subspan((is_head_major ? head * n.tokens + token : at) * n.width, n.width));
            if (states == States::Each) {
                std::ranges::copy(state, &each[at * area]);
            }
        }
    });
    write_numbers(run.result(0), answers);
    if (states != States::None) {
        write_numbers(run.result(1), states == States::Each ? each : last);
    }
}

TwoTensors DeltaRuleScan::compose() const {
    const Shape& shape = L_unit.logical_shape();
    CARD_REQUIRES(shape.rank() == 4 && shape[1] != 0 && shape[2] == 128,
                  "chunk_size must be exactly 128, but L_unit is {}", shape);
    const auto part = [&](const Tensor& whole, uint32_t chunk, int64_t top = 0, int64_t rows = 0, int64_t cols = 0) {
        const Shape& of = whole.logical_shape();
        CARD_REQUIRES(of.rank() == 4 && of[0] == shape[0] && of[1] == shape[1],
                      "{} must have the heads and chunks of {}", of, shape);
        return ttnn::slice(whole, {0, chunk, top, 0},
                           {of[0], chunk + 1, rows == 0 ? of[2] : top + rows, cols == 0 ? of[3] : cols});
    };
    const Shape last{shape[0], k_bd_sc.logical_shape().from_end(1), v_beta_sc.logical_shape().from_end(1)};
    OptionalTensor state = initial_state
                               ? OptionalTensor(ttnn::reshape(*initial_state, Shape{last[0], 1, last[1], last[2]}))
                               : std::nullopt;
    Tensors outputs;
    for (uint32_t chunk = 0; chunk < shape[1]; ++chunk) {
        const Tensor given = state ? ttnn::subtract(part(v_beta_sc, chunk), ttnn::matmul(part(k_bd_sc, chunk), *state))
                                   : part(v_beta_sc, chunk);
        // Forward substitution, by blocks whose inverses are given.
        Tensor solved;
        for (int64_t top = 0; top < shape[2]; top += kTileSide) {
            Tensor rows = ttnn::slice(given, {0, 0, top, 0}, {last[0], 1, top + kTileSide, last[2]});
            rows =
                top == 0 ? rows : ttnn::subtract(rows, ttnn::matmul(part(L_unit, chunk, top, kTileSide, top), solved));
            rows = ttnn::matmul(part(L_inv, chunk, top, kTileSide), rows);
            solved = top == 0 ? rows : ttnn::concat({solved, rows}, 2);
        }
        const Tensor within = ttnn::matmul(part(intra_attn, chunk), solved);
        const Tensor learnt = ttnn::matmul(part(k_decay_t, chunk), solved);
        outputs.push_back(state ? ttnn::add(within, ttnn::matmul(part(q_decay, chunk), *state)) : within);
        state = state ? ttnn::add(ttnn::multiply(*state, part(dl_exp, chunk)), learnt) : learnt;
    }
    return {ttnn::concat(outputs, 1), ttnn::reshape(needed(state, "a chunk or an initial state"), last)};
}

TwoTensors DeltaRuleScan::plan(Planner& card) const {
    for (const Tensor* operand : {&L_unit, &v_beta_sc, &k_bd_sc, &intra_attn, &q_decay, &k_decay_t, &dl_exp, &L_inv}) {
        require_interleaved_tiles("each operand", *operand, {DataType::FLOAT32});
    }
    const uint64_t tiles = 4 * (8 + 5 * (tiles_across(k_bd_sc) + tiles_across(v_beta_sc)));
    return plan_as_one(card, *this, "GatedDeltaAttnSeqDeviceOperation", tiles * kWideTileBytes,
                       memory_config.value_or(DRAM_MEMORY_CONFIG));
}

}  // namespace tilework
