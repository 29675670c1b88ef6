#include "tilework/train/ops/attention_bands.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "tilework/base/math.hpp"
#include "tilework/base/workers.hpp"
#include "tilework/memory/blocks.hpp"
#include "tilework/ops/transformer/attend.hpp"
#include "tilework/tile/gradients.hpp"
#include "tilework/tile/product.hpp"
#include "tilework/tile/rows.hpp"

namespace tilework {
namespace {

constexpr uint32_t kBand = kTileSide;

/// Rows of lanes with room for whole panels. The pitch is an odd number of cache lines, so rows do not share sets.
class Sheet {
public:
    Sheet(size_t rows, size_t cols) : stride_(round_up(cols, kTileSide) + kLaneGroup), lanes_(rows * stride_) {}

    size_t stride() const { return stride_; }
    Lane* row(size_t index) const { return lanes_.data() + index * stride_; }
    void clear(size_t rows, size_t cols) const { fill_lanes(row(0), stride_, rows, round_up(cols, kTileSide), 0); }

private:
    size_t stride_;
    Scratch lanes_;
};

/// The right operand of products, as panels of 32 columns with zeros beyond its last.
class Panels {
public:
    Panels(uint32_t depth, uint32_t cols) : depth_(depth), cols_(cols), lanes_(depth_ * round_up(cols, kTileSide)) {
        if (cols % kTileSide != 0) {
            std::fill_n(panel(round_down(cols, kTileSide)), depth_ * kTileSide, 0);
        }
    }

    void load(const Pages& pages, uint64_t matrix, uint32_t row, uint32_t rows) const {
        for (uint32_t col = 0; col < cols_; col += kTileSide) {
            pages.read({matrix, row, col, rows, std::min(kTileSide, cols_ - col)}, panel(col), kTileSide);
        }
    }

    void load_transposed(const Pages& pages, uint64_t matrix) const {
        const Scratch stored(depth_ * kTileSide);
        for (uint32_t col = 0; col < cols_; col += kTileSide) {
            const uint32_t count = std::min(kTileSide, cols_ - col);
            pages.read({matrix, col, 0, count, pages.width()}, stored.data(), depth_);
            transpose_lanes(stored.data(), depth_, panel(col), kTileSide, count, depth_);
        }
    }

    /// sums[rows, cols] += left[rows, depth] * this[depth, cols]
    void multiply(const Sheet& left, const Sheet& sums, uint32_t rows, uint32_t depth, uint32_t cols) const {
        for (uint32_t col = 0; col < cols; col += kTileSide) {
            multiply_by_panel({left.row(0), left.stride(), sums.row(0) + col, sums.stride(), rows, depth}, panel(col));
        }
    }

private:
    Lane* panel(uint32_t col) const { return lanes_.data() + col * depth_; }

    size_t depth_;
    uint32_t cols_;
    Scratch lanes_;
};

/// Which keys each query sees. Most masks are causal, and then cost nothing beyond this one reading.
class Visibility {
public:
    struct Row {
        uint32_t end;
        bool has_gaps;
    };

    explicit Visibility(const AttentionInputs& inputs) : inputs_(inputs) {
        if (inputs.mask == nullptr) {
            return;
        }
        const Pages& mask = *inputs.mask;
        rows_.resize(matrix_count(mask.shape()) * mask.height());
        const BlockGrid grid = BlockGrid::of_rows(mask.shape());
        grid.for_each(1, [&](const Block& block, Lane* lanes) {
            mask.read(block, lanes, grid.stride());
            for (size_t row = 0; row < block.rows; ++row) {
                const Lane* first = lanes + row * grid.stride();
                const Lane* end = first + block.cols;
                while (end != first && end[-1] == 0) {
                    --end;
                }
                rows_[block.matrix * mask.height() + block.row + row] = {static_cast<uint32_t>(end - first),
                                                                         std::find(first, end, 0.0F) != end};
            }
        });
    }

    Row of(uint64_t head, uint32_t query) const {
        if (inputs_.mask == nullptr) {
            return {inputs_.causal ? query + 1 : inputs_.key.height(), false};
        }
        return rows_[mask_matrix(head) * inputs_.mask->height() + query];
    }

    void hide_gaps(uint64_t head, uint32_t query, Lane* scores, uint32_t count) const {
        const Scratch seen(count);
        inputs_.mask->read({mask_matrix(head), query, 0, 1, count}, seen.data(), count);
        std::transform(scores, scores + count, seen.data(), scores, [](Lane score, Lane shown) {
            return shown != 0 ? score : -std::numeric_limits<Lane>::infinity();
        });
    }

    bool has_gaps() const { return std::ranges::any_of(rows_, &Row::has_gaps); }

    uint64_t mask_matrix(uint64_t head) const {
        return broadcast_matrix(inputs_.mask->shape(), inputs_.query.shape(), head);
    }

private:
    const AttentionInputs& inputs_;
    std::vector<Row> rows_;
};

/// The weights that bands of queries give to one group's keys.
class BandWeights {
public:
    BandWeights(const AttentionInputs& inputs, const Visibility& visibility, uint64_t group)
        : weights(kBand, inputs.key.height()),
          scale(1 / std::sqrt(static_cast<float>(inputs.query.width()))),
          query_(inputs.query),
          visibility_(visibility),
          keys_(inputs.key.width(), inputs.key.height()),
          queries_(kBand, inputs.query.width()) {
        keys_.load_transposed(inputs.key, group);
    }

    /// Returns how many keys, from the first, any of them sees.
    uint32_t compute(uint64_t head, uint32_t top, uint32_t rows) const {
        std::array<Visibility::Row, kBand> seen{};
        uint32_t count = 0;
        for (uint32_t row = 0; row < rows; ++row) {
            seen[row] = visibility_.of(head, top + row);
            count = std::max(count, seen[row].end);
        }
        query_.read({head, top, 0, rows, query_.width()}, queries_.row(0), queries_.stride());
        scale_lanes(queries_.row(0), rows * queries_.stride(), scale);
        weights.clear(rows, count);
        keys_.multiply(queries_, weights, rows, query_.width(), count);
        for (uint32_t row = 0; row < rows; ++row) {
            Lane* line = weights.row(row);
            if (seen[row].has_gaps) {
                visibility_.hide_gaps(head, top + row, line, seen[row].end);
            }
            if (seen[row].end != 0) {
                softmax_row(line, seen[row].end);
            }
            std::fill(line + seen[row].end, line + count, 0);
        }
        return count;
    }

    Sheet weights;
    float scale;

private:
    const Pages& query_;
    const Visibility& visibility_;
    Panels keys_;
    Sheet queries_;
};

uint64_t heads_per_group(const AttentionInputs& inputs) { return inputs.query.shape()[1] / inputs.key.shape()[1]; }

size_t cost_of_head(const AttentionInputs& inputs) {
    return size_t{inputs.query.height()} * inputs.key.height() * div_up(inputs.query.width(), 8);
}

/// A group's heads add to its keys' and values' gradients one after another, so one task takes them all.
void group_backward(const AttentionInputs& inputs, const Visibility& visibility, const Pages& grad,
                    const AttentionGrads& out, uint64_t group) {
    const uint32_t length = inputs.key.height();
    const uint32_t key_size = inputs.key.width();
    const uint32_t value_size = inputs.value.width();
    const BandWeights band(inputs, visibility, group);
    const Panels keys(length, key_size);
    const Panels values_transposed(value_size, length);
    const Panels queries(kBand, key_size);
    const Panels grad_panels(kBand, value_size);
    const Sheet grad_rows(kBand, value_size);
    const Sheet score_grad(kBand, length);
    const Sheet transposed(length, kBand);
    const Sheet query_grad(kBand, key_size);
    const Sheet key_grad(length, key_size);
    const Sheet value_grad(length, value_size);
    keys.load(inputs.key, group, 0, length);
    values_transposed.load_transposed(inputs.value, group);
    key_grad.clear(length, key_size);
    value_grad.clear(length, value_size);

    for (uint64_t head = group * heads_per_group(inputs); head < (group + 1) * heads_per_group(inputs); ++head) {
        for (uint32_t top = 0; top < grad.height(); top += kBand) {
            const uint32_t rows = std::min(kBand, grad.height() - top);
            const uint32_t count = band.compute(head, top, rows);

            grad_panels.load(grad, head, top, rows);
            transpose_lanes(band.weights.row(0), band.weights.stride(), transposed.row(0), transposed.stride(), rows,
                            count);
            grad_panels.multiply(transposed, value_grad, count, rows, value_size);

            grad.read({head, top, 0, rows, value_size}, grad_rows.row(0), grad_rows.stride());
            score_grad.clear(rows, count);
            values_transposed.multiply(grad_rows, score_grad, rows, value_size, count);
            for (uint32_t row = 0; row < rows && count != 0; ++row) {
                softmax_row_backward(band.weights.row(row), score_grad.row(row), count);
            }

            query_grad.clear(rows, key_size);
            keys.multiply(score_grad, query_grad, rows, count, key_size);
            scale_lanes(query_grad.row(0), rows * query_grad.stride(), band.scale);
            out.query.write({head, top, 0, rows, key_size}, query_grad.row(0), query_grad.stride());

            queries.load(inputs.query, head, top, rows);
            transpose_lanes(score_grad.row(0), score_grad.stride(), transposed.row(0), transposed.stride(), rows,
                            count);
            queries.multiply(transposed, key_grad, count, rows, key_size);
        }
    }
    scale_lanes(key_grad.row(0), length * key_grad.stride(), band.scale);
    out.key.write({group, 0, 0, length, key_size}, key_grad.row(0), key_grad.stride());
    out.value.write({group, 0, 0, length, value_size}, value_grad.row(0), value_grad.stride());
}

}  // namespace

void attention_forward(const AttentionInputs& inputs, FunctionRef<const Pages&()> additive_mask, const Pages& out) {
    // Enough rows that each key is widened once for most sequences, and few enough that their sums stay in the cache.
    constexpr uint32_t kTaskRows = 512;
    const Visibility visibility(inputs);
    const Pages* added = visibility.has_gaps() ? &additive_mask() : nullptr;
    const uint32_t heads = inputs.query.shape()[1];
    const float scale = 1 / std::sqrt(static_cast<float>(inputs.query.width()));
    run_ranges(matrix_count(out.shape()), cost_of_head(inputs), [&](size_t begin, size_t end) {
        std::vector<KeyRange> visible;
        for (uint64_t head = begin; head < end; ++head) {
            const std::array user{static_cast<uint32_t>(head / heads)};
            const auto group = static_cast<uint32_t>(head % heads / heads_per_group(inputs));
            for (uint32_t top = 0; top < out.height(); top += kTaskRows) {
                const uint32_t rows = std::min(kTaskRows, out.height() - top);
                visible.resize(rows);
                for (uint32_t row = 0; row < rows; ++row) {
                    visible[row] = {0, visibility.of(head, top + row).end};
                }
                attend({&inputs.query,
                        {head, top, 0, rows, inputs.query.width()},
                        visible,
                        {},
                        added,
                        added != nullptr ? visibility.mask_matrix(head) : 0,
                        scale},
                       {&inputs.key, &inputs.value, group, group, user}, out, {head, top, 0, rows, out.width()});
            }
        }
    });
}

void attention_backward(const AttentionInputs& inputs, const Pages& grad, const AttentionGrads& out) {
    const Visibility visibility(inputs);
    run_ranges(matrix_count(inputs.key.shape()), cost_of_head(inputs) * heads_per_group(inputs),
               [&](size_t begin, size_t end) {
                   for (uint64_t group = begin; group < end; ++group) {
                       group_backward(inputs, visibility, grad, out, group);
                   }
               });
}

}  // namespace tilework
