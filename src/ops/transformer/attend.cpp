#include "tilework/ops/transformer/attend.hpp"

#include <cmath>

#include "tilework/base/math.hpp"
#include "tilework/ops/transformer/card_attend.hpp"
#include "tilework/tile/columns.hpp"
#include "tilework/tile/gradients.hpp"
#include "tilework/tile/product.hpp"

namespace tilework {
namespace {

// A band's scores and one panel of a stretch's values fit a 32 KiB cache. 24 rows suit every target's product.
constexpr uint32_t kStretchKeys = 128;
constexpr uint32_t kBandRows = 24;
constexpr Lane kHiddenScore = -std::numeric_limits<float>::infinity();

/// The rows of sums are whole tiles apart.
void write_shares(Lane* sums, std::span<const RunningSoftmax> softmaxes, const Pages& out, const Block& place) {
    const size_t stride = round_up(place.cols, kTileSide);
    for (size_t row = 0; row < softmaxes.size(); ++row) {
        const float total = softmaxes[row].total;
        scale_lanes(sums + row * stride, place.cols, total == 0 ? 0 : 1 / total);
    }
    out.write(place, sums, stride);
}

class Attention {
public:
    Attention(const Queries& queries, uint32_t width)
        : queries_(queries),
          rows_(queries.block.rows),
          depth_(queries.block.cols),
          width_(width),
          sums_stride_(round_up(size_t{width}, kTileSide)),
          scaled_(rows_ * depth_),
          sums_(rows_ * sums_stride_),
          key_rows_(kTileSide * depth_),
          key_panels_(kStretchKeys * depth_),
          value_panels_(kStretchKeys * sums_stride_),
          scores_(size_t{kBandRows} * kStretchKeys),
          softmaxes_(rows_) {
        queries.pages->read(queries.block, scaled_.data(), depth_);
        for (Lane& lane : std::span(scaled_.data(), rows_ * depth_)) {
            lane *= queries.scale;
        }
        std::fill_n(sums_.data(), rows_ * sums_stride_, 0);
        for (size_t row = 0; row < queries.sinks.size(); ++row) {
            softmaxes_[row] = {queries.sinks[row] * queries.scale, 1};
        }
    }

    void take_in(const KeyStore& store) {
        const KeyRange all = seen_by_any(queries_.visible, {0, std::numeric_limits<uint32_t>::max()});
        for (uint32_t first = all.first; first < all.end;) {
            const uint32_t count = std::min(kStretchKeys - first % kStretchKeys, all.end - first);
            take_in(store, {first, first + count});
            first += count;
        }
    }

    void write(const Pages& out, const Block& place) { write_shares(sums_.data(), softmaxes_, out, place); }
    AttendedPart part() const { return {{sums_.data(), sums_.data() + rows_ * sums_stride_}, softmaxes_}; }

private:
    void take_in(const KeyStore& store, KeyRange stretch) {
        load(store, stretch);
        for (size_t top = 0; top < rows_; top += kBandRows) {
            const auto band = queries_.visible.subspan(top, std::min<size_t>(kBandRows, rows_ - top));
            if (const KeyRange seen = seen_by_any(band, stretch); seen.first < seen.end) {
                weigh_band(top, band, stretch.first, seen);
            }
        }
    }

    void load(const KeyStore& store, KeyRange stretch) {
        for (uint32_t done = 0; done < stretch.end - stretch.first; done += kTileSide) {
            const uint32_t first = stretch.first + done;
            const uint32_t count = std::min(kTileSide, stretch.end - first);
            read_cached(*store.keys, store.key_head, store.blocks, {first, first + count}, 0,
                        static_cast<uint32_t>(depth_), key_rows_.data(), depth_);
            std::fill_n(key_rows_.data() + count * depth_, (kTileSide - count) * depth_, 0);
            transpose_lanes(key_rows_.data(), depth_, key_panels_.data() + done * depth_, kTileSide, kTileSide, depth_);
        }
        for (uint32_t col = 0; col < width_; col += kTileSide) {
            Lane* panel = value_panels_.data() + size_t{col} * kStretchKeys;
            const uint32_t cols = std::min(kTileSide, width_ - col);
            if (cols < kTileSide) {
                std::fill_n(panel, kStretchKeys * kTileSide, 0);
            }
            read_cached(*store.values, store.value_head, store.blocks, stretch, col, cols, panel, kTileSide);
        }
    }

    /// `origin` is the position of the loaded stretch's first key, and so of the scores' first column.
    void weigh_band(size_t top, std::span<const KeyRange> band, uint32_t origin, KeyRange seen) {
        const auto rows = static_cast<uint32_t>(band.size());
        const uint32_t first = seen.first - origin;
        const uint32_t count = seen.end - seen.first;
        const uint32_t left = round_down(first, kTileSide);
        const uint32_t right = round_up(first + count, kTileSide);
        Lane* scores = scores_.data();
        if (queries_.mask != nullptr && count != right - left) {
            fill_lanes(scores + left, kStretchKeys, rows, right - left, 0);
        }
        if (queries_.mask != nullptr) {
            const auto row = static_cast<uint32_t>(queries_.block.row + top);
            queries_.mask->read({queries_.mask_matrix, row, seen.first, rows, count}, scores + first, kStretchKeys);
        } else {
            std::fill_n(scores, rows * kStretchKeys, 0);
        }
        for (uint32_t col = left; col < right; col += kTileSide) {
            multiply_by_panel({scaled_.data() + top * depth_, depth_, scores + col, kStretchKeys, rows,
                               static_cast<uint32_t>(depth_)},
                              key_panels_.data() + col * depth_);
        }

        Lane* sums = sums_.data() + top * sums_stride_;
        for (size_t row = 0; row < rows; ++row) {
            Lane* line = scores + row * kStretchKeys;
            std::fill(line + left, line + (std::clamp(band[row].first, seen.first, seen.end) - origin), kHiddenScore);
            std::fill(line + (std::clamp(band[row].end, seen.first, seen.end) - origin), line + right, kHiddenScore);
            weigh_scores(softmaxes_[top + row], line + left, right - left, sums + row * sums_stride_, sums_stride_);
        }
        for (size_t col = 0; col < width_; col += kTileSide) {
            multiply_by_panel({scores + first, kStretchKeys, sums + col, sums_stride_, rows, count},
                              value_panels_.data() + col * kStretchKeys + size_t{first} * kTileSide);
        }
    }

    const Queries& queries_;
    size_t rows_;
    size_t depth_;
    uint32_t width_;
    size_t sums_stride_;
    Scratch scaled_;
    Scratch sums_;
    Scratch key_rows_;
    Scratch key_panels_;
    Scratch value_panels_;
    Scratch scores_;
    std::vector<RunningSoftmax> softmaxes_;
};

}  // namespace

KeyRange seen_by_any(std::span<const KeyRange> rows, KeyRange limits) {
    KeyRange seen{limits.end, limits.first};
    for (const KeyRange& row : rows) {
        const KeyRange part{std::max(row.first, limits.first), std::min(row.end, limits.end)};
        if (part.first < part.end) {
            seen = {std::min(seen.first, part.first), std::max(seen.end, part.end)};
        }
    }
    return seen;
}

void read_cached(const Pages& cache, uint32_t head, std::span<const uint32_t> blocks, KeyRange positions, uint32_t col,
                 uint32_t cols, Lane* lanes, size_t stride) {
    for (uint32_t at = positions.first; at < positions.end;) {
        const uint32_t row = at % cache.height();
        const uint32_t rows = std::min(positions.end - at, cache.height() - row);
        const uint64_t block = blocks[at / cache.height() % blocks.size()];
        cache.read({block * cache.shape()[1] + head, row, col, rows, cols}, lanes + (at - positions.first) * stride,
                   stride);
        at += rows;
    }
}

void attend(const Queries& queries, const KeyStore& store, const Pages& out, const Block& place) {
    if (out.card() != nullptr) {
        attend_like_card(queries, store, out, place);
        return;
    }
    Attention attention(queries, place.cols);
    attention.take_in(store);
    attention.write(out, place);
}

AttendedPart attend_to_part(const Queries& queries, const KeyStore& store, uint32_t width) {
    Attention attention(queries, width);
    attention.take_in(store);
    return attention.part();
}

void write_parts(std::span<AttendedPart> parts, const Pages& out, const Block& place) {
    AttendedPart& whole = parts.front();
    const size_t stride = round_up(place.cols, kTileSide);
    for (const AttendedPart& part : parts.subspan(1)) {
        for (size_t row = 0; row < place.rows; ++row) {
            RunningSoftmax& own = whole.softmaxes[row];
            const RunningSoftmax& other = part.softmaxes[row];
            const float largest = std::max(own.largest, other.largest);
            const auto weight_of = [&](const RunningSoftmax& one) {
                return one.total == 0 ? 0 : std::exp(one.largest - largest);
            };
            const float kept = weight_of(own);
            const float added = weight_of(other);
            Lane* sums = &whole.sums[row * stride];
            blend_lanes(sums, kept, &part.sums[row * stride], added, sums, place.cols);
            own = {largest, own.total * kept + other.total * added};
        }
    }
    write_shares(whole.sums.data(), whole.softmaxes, out, place);
}

}  // namespace tilework
