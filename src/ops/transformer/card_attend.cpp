// A card takes keys a chunk at a time, and keeps each row's largest score, total weight and weighted values in L1
// between chunks. Most of its error comes from the rough exponential and from rounding those at every step.

#include "tilework/ops/transformer/card_attend.hpp"

#include <cmath>

#include "tilework/base/math.hpp"
#include "tilework/tile/card_packing.hpp"
#include "tilework/tile/card_product.hpp"
#include "tilework/tile/card_rows.hpp"
#include "tilework/tile/matrix_engine.hpp"

namespace tilework {
namespace {

constexpr Lane kUnseen = -std::numeric_limits<float>::infinity();

/// What one core has gathered for a band of rows. A row's total is the sum of its 32 `totals`.
struct Gathered {
    std::vector<Lane> largest;
    std::vector<Lane> totals;
    std::vector<Lane> sums;
    bool is_empty = true;
};

/// Attention for up to a tile's height of rows, from `top`.
class CardBand {
public:
    CardBand(const Queries& queries, const KeyStore& store, const CardMath& math, uint32_t top, uint32_t width)
        : queries_(queries),
          store_(store),
          steps_(queries.steps),
          sfpu_{math, steps_.approx_mode},
          top_(top),
          rows_(std::min(kTileSide, queries.block.rows - top)),
          depth_(queries.block.cols),
          width_(width),
          stride_(round_up(width, kTileSide)),
          visible_(queries.visible.subspan(top, rows_)),
          query_rows_(size_t{rows_} * depth_) {
        queries.pages->read({queries.block.matrix, queries.block.row + top, queries.block.col, rows_, depth_},
                            query_rows_.data(), depth_);
    }

    void write(const Pages& out, Block place) const {
        Gathered all = gather();
        if (!queries_.sinks.empty()) {
            Gathered sinks = nothing();
            for (size_t row = 0; row < rows_; ++row) {
                sinks.largest[row] = queries_.sinks[top_ + row];
                sinks.totals[row * kTileSide] = 1;
            }
            join(all, std::move(sinks));
        }
        std::vector<Lane> shares(kTileSide);
        for (size_t row = 0; row < rows_; ++row) {
            shares[row] = sum_row(&all.totals[row * kTileSide], kTileSide, sfpu_.math);
        }
        pack(shares, steps_.is_decode);
        sfpu_.apply(UnaryOpType::RECIP, shares.data(), kTileSide);
        std::ranges::replace(shares, INFINITY, 0);
        pack(shares, steps_.is_decode);
        scale_rows(all.sums, shares);
        place.row += top_;
        place.rows = rows_;
        out.write(place, all.sums.data(), stride_);
    }

private:
    Gathered nothing() const {
        return {std::vector<Lane>(kTileSide, kUnseen), std::vector<Lane>(size_t{rows_} * kTileSide),
                std::vector<Lane>(size_t{rows_} * stride_)};
    }

    /// Each core takes a run of chunks, and then they join in pairs.
    Gathered gather() const {
        const KeyRange seen = seen_by_any(visible_, {0, std::numeric_limits<uint32_t>::max()});
        if (seen.first >= seen.end) {
            return nothing();
        }
        const uint64_t first = seen.first / steps_.chunk;
        const uint64_t chunks = div_up(uint64_t{seen.end}, uint64_t{steps_.chunk}) - first;
        std::vector<Gathered> cores(std::min<uint64_t>(steps_.cores, chunks), nothing());
        for (uint64_t i = 0; i < chunks; ++i) {
            const uint64_t start = (first + i) * steps_.chunk;
            take_in(cores[i * cores.size() / chunks],
                    {static_cast<uint32_t>(std::max<uint64_t>(start, seen.first)),
                     static_cast<uint32_t>(std::min<uint64_t>(start + steps_.chunk, seen.end))});
        }
        for (size_t gap = 1; gap < cores.size(); gap *= 2) {
            for (size_t i = 0; i + gap < cores.size(); i += 2 * gap) {
                join(cores[i], std::move(cores[i + gap]));
            }
        }
        return std::move(cores.front());
    }

    /// Into a circular buffer, which is of bfloat16 unless it follows DST's width.
    void pack(std::vector<Lane>& lanes, bool is_bfloat16 = true) const {
        if (is_bfloat16 && sfpu_.math.wide_dst) {
            round_for_packer(lanes.data(), lanes.size(), DataFormat::Float16_b, sfpu_.math);
        }
    }

    /// Combines each row with its one value, on the matrix engine.
    void by_rows(BinaryOpType op, std::vector<Lane>& lanes, const std::vector<Lane>& values) const {
        const size_t stride = lanes.size() / rows_;
        const Scratch repeated(lanes.size());
        for (size_t row = 0; row < rows_; ++row) {
            std::fill_n(repeated.data() + row * stride, stride, values[row] == kUnseen ? 0 : values[row]);
        }
        combine_exactly(op, lanes.data(), repeated.data(), lanes.data(), lanes.size(), false, sfpu_.math);
    }
    void scale_rows(std::vector<Lane>& lanes, const std::vector<Lane>& factors) const {
        by_rows(BinaryOpType::MUL, lanes, factors);
    }

    /// Unscaled, with kUnseen for the keys that a row does not see.
    std::vector<Lane> scores_of(KeyRange keys) const {
        const uint32_t count = keys.end - keys.first;
        const size_t stride = round_up(count, kTileSide);
        std::vector<Lane> scores(rows_ * stride);
        const Scratch key_rows(size_t{kTileSide} * depth_);
        const Scratch panel(size_t{kTileSide} * depth_);
        for (uint32_t done = 0; done < count; done += kTileSide) {
            const uint32_t part = std::min(kTileSide, count - done);
            read_cached(*store_.keys, store_.key_head, store_.blocks, {keys.first + done, keys.first + done + part}, 0,
                        depth_, key_rows.data(), depth_);
            std::fill_n(key_rows.data() + size_t{part} * depth_, size_t{kTileSide - part} * depth_, 0);
            transpose_lanes(key_rows.data(), depth_, panel.data(), kTileSide, kTileSide, depth_);
            multiply_like_card({query_rows_.data(), depth_, &scores[done], stride, rows_, depth_}, panel.data(),
                               sfpu_.math);
        }
        if (queries_.mask != nullptr) {
            std::vector<Lane> added(scores.size());
            queries_.mask->read({queries_.mask_matrix, queries_.block.row + top_, keys.first, rows_, count},
                                added.data(), stride);
            for (size_t i = 0; i < scores.size(); ++i) {
                scores[i] += added[i] == 0 ? 0 : added[i] / queries_.scale;
            }
            round_to_dst(scores.data(), scores.size(), sfpu_.math);
        }
        pack(scores, steps_.is_decode);
        for (size_t row = 0; row < rows_; ++row) {
            Lane* line = &scores[row * stride];
            std::fill(line, line + (std::clamp(visible_[row].first, keys.first, keys.end) - keys.first), kUnseen);
            std::fill(line + (std::clamp(visible_[row].end, keys.first, keys.end) - keys.first), line + stride,
                      kUnseen);
        }
        return scores;
    }

    std::vector<Lane> weights_of(const std::vector<Lane>& scores, const std::vector<Lane>& largest) const {
        std::vector<Lane> weights = scores;
        by_rows(BinaryOpType::SUB, weights, largest);
        if (steps_.has_rough_exp) {
            sfpu_.rough_exp(weights.data(), weights.size(), queries_.scale, false);
        } else {
            std::ranges::transform(weights, weights.begin(), [&](Lane gap) { return gap * queries_.scale; });
            sfpu_.store(Storing::CutShort, weights.data(), weights.size());
            sfpu_.apply(UnaryOpType::EXP, weights.data(), weights.size());
        }
        for (size_t i = 0; i < weights.size(); ++i) {
            weights[i] = scores[i] == kUnseen ? 0 : std::max(weights[i], 0.0F);
        }
        pack(weights, steps_.is_decode);
        return weights;
    }

    void take_in(Gathered& so_far, KeyRange keys) const {
        const std::vector<Lane> scores = scores_of(keys);
        const size_t stride = scores.size() / rows_;
        Gathered chunk = nothing();
        for (size_t row = 0; row < rows_; ++row) {
            chunk.largest[row] =
                std::max(so_far.largest[row], std::ranges::max(std::span(&scores[row * stride], stride)));
        }
        pack(chunk.largest);
        const std::vector<Lane> weights = weights_of(scores, chunk.largest);
        for (size_t row = 0; row < rows_; ++row) {
            Lane* totals = &chunk.totals[row * kTileSide];
            if (steps_.is_decode) {
                totals[0] = sum_row(&weights[row * stride], stride, sfpu_.math);
                continue;
            }
            for (size_t col = 0; col < stride; col += kTileSide) {
                add_in_l1(totals, &weights[row * stride + col], kTileSide,
                          sfpu_.math.wide_dst ? DataFormat::Float32 : DataFormat::Float16_b);
            }
        }
        pack(chunk.totals, steps_.is_decode);

        const uint32_t count = keys.end - keys.first;
        std::vector<Lane> panel(size_t{count} * kTileSide);
        for (uint32_t col = 0; col < width_; col += kTileSide) {
            read_cached(*store_.values, store_.value_head, store_.blocks, keys, col, std::min(kTileSide, width_ - col),
                        panel.data(), kTileSide);
            multiply_like_card({weights.data(), stride, &chunk.sums[col], stride_, rows_, count}, panel.data(),
                               sfpu_.math);
        }
        pack(chunk.sums);
        if (!so_far.is_empty) {
            decay(so_far, chunk.largest);
            add(chunk, so_far);
        }
        so_far = std::move(chunk);
        so_far.is_empty = false;
    }

    /// Reweighs what was gathered against larger scores. For this a card has the scale only as a bfloat16.
    void decay(Gathered& gathered, const std::vector<Lane>& largest) const {
        const float scale = lane_from_bits(bits_of(queries_.scale) & 0xFFFF0000);
        std::vector<Lane> factors(kTileSide);
        for (size_t row = 0; row < rows_; ++row) {
            factors[row] = gathered.largest[row] == kUnseen ? kUnseen : (gathered.largest[row] - largest[row]) * scale;
        }
        sfpu_.apply(UnaryOpType::EXP, factors.data(), kTileSide);
        pack(factors);
        scale_rows(gathered.totals, factors);
        scale_rows(gathered.sums, factors);
        pack(gathered.totals, steps_.is_decode);
        pack(gathered.sums);
    }

    /// A prefill has the packer add them in L1, and a decode uses the matrix engine.
    void add(Gathered& to, const Gathered& other) const {
        const auto add_lanes = [&](std::vector<Lane>& lanes, const std::vector<Lane>& more, bool is_bfloat16) {
            if (steps_.is_decode) {
                combine_exactly(BinaryOpType::ADD, lanes.data(), more.data(), lanes.data(), lanes.size(), false,
                                sfpu_.math);
                pack(lanes);
            } else {
                add_in_l1(lanes.data(), more.data(), lanes.size(),
                          is_bfloat16 ? DataFormat::Float16_b : DataFormat::Float32);
            }
        };
        add_lanes(to.totals, other.totals, !sfpu_.math.wide_dst);
        add_lanes(to.sums, other.sums, true);
    }

    void join(Gathered& to, Gathered other) const {
        std::vector<Lane> largest(kTileSide);
        std::ranges::transform(to.largest, other.largest, largest.begin(),
                               [](Lane a, Lane b) { return std::max(a, b); });
        decay(to, largest);
        decay(other, largest);
        add(to, other);
        to.largest = std::move(largest);
    }

    const Queries& queries_;
    const KeyStore& store_;
    const CardSteps& steps_;
    CardSfpu sfpu_;
    uint32_t top_;
    uint32_t rows_;
    uint32_t depth_;
    uint32_t width_;
    size_t stride_;
    std::span<const KeyRange> visible_;
    Scratch query_rows_;
};

}  // namespace

void attend_like_card(const Queries& queries, const KeyStore& store, const Pages& out, const Block& place) {
    for (uint32_t top = 0; top < queries.block.rows; top += kTileSide) {
        CardBand(queries, store, *out.card(), top, place.cols).write(out, place);
    }
}

}  // namespace tilework
