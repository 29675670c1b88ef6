#include "tilework/tensix/compute/product_batch.hpp"

#include <span>
#include <utility>

#include "tilework/tile/pairs.hpp"
#include "tilework/tile/product.hpp"

namespace tilework::compute {
namespace {

void unpack_factor(const std::byte* tile, DataFormat format, std::optional<Pairing> pairing, Lane* to, size_t stride) {
    if (!pairing) {
        kernel_codec_of(format)->unpack_tile(tile, 0, kTileSide, to, stride, nullptr);
    } else if (format == DataFormat::Float16_b) {
        pair_tile(*pairing, tile, 0, kTileSide, to, stride, tile);
    } else {
        TileLanes lanes;
        unpack_factor(tile, format, std::nullopt, lanes.data(), kTileSide);
        pair_lanes(*pairing, lanes.data(), kTileSide, to, stride, kTileSide, kTileSide);
    }
}

/// The tiles to be unpacked next. Where many cores take turns, they have left the cache since they arrived.
struct Upcoming {
    std::span<const std::byte* const> tiles;
    size_t bytes = 0;
};

/// In bands of rows with a part of the prefetching before each, since a burst would stall.
void multiply_and_prefetch(Product product, const Lane* panel, bool paired, const Upcoming& upcoming) {
    const uint32_t bands = upcoming.tiles.empty() ? 1 : paired ? 4 : 2;
    product.rows /= bands;
    for (size_t band = 1, at = 0; band <= bands; ++band) {
        for (; at < upcoming.bytes / bands * band; at += 64) {
            for (const std::byte* tile : upcoming.tiles) {
                __builtin_prefetch(tile + at);
            }
        }
        (paired ? multiply_pairs : multiply_by_panel)(product, panel);
        product.left += product.rows * product.left_stride;
        product.sums += product.rows * product.sums_stride;
    }
}

}  // namespace

void ProductBatch::add(const Step& step, Dst& dst) {
    const Shape shape{step.a.format(), step.b.format(), step.dst, step.rows, step.cols};
    if (steps_ == kMostSteps || shape != shape_) {
        run();
    }
    shape_ = shape;
    for (uint32_t row = 0; row < step.rows; ++row) {
        left_[row][steps_] = step.a.stored_tile(step.tile_a + row * step.a_row_stride);
    }
    for (uint32_t col = 0; col < step.cols; ++col) {
        right_[col][steps_] = step.b.stored_tile(step.tile_b + col);
    }
    for (uint32_t tile = 0; steps_ == 0 && tile < step.rows * step.cols; ++tile) {
        sums_[tile] = dst.accumulator(step.dst + tile).lanes;
    }
    ++steps_;
}

void ProductBatch::multiply() {
    const uint32_t steps = std::exchange(steps_, 0);
    const bool paired = multiplies_pairs(shape_.left, shape_.right);
    const auto pairing = [&](Pairing along) { return paired ? std::optional(along) : std::nullopt; };
    const size_t step_lanes = paired ? kFaceSide : kTileSide;
    const size_t depth = steps * step_lanes;
    const size_t stride = depth | kLaneGroup;  // an odd number of cache lines, so that rows do not share sets

    const Scratch scratch((shape_.rows * stride + depth) * kTileSide);
    Lane* panel = scratch.data();
    const auto left = [&](size_t row) { return panel + (depth + row * stride) * kTileSide; };
    for (size_t col = 0; col < shape_.cols; ++col) {
        for (size_t step = 0; step < steps; ++step) {
            unpack_factor(right_[col][step], shape_.right, pairing(Pairing::Down),
                          panel + step * step_lanes * kTileSide, kTileSide);
        }
        for (size_t row = 0; row < shape_.rows; ++row) {
            for (size_t step = 0; col == 0 && step < steps; ++step) {
                unpack_factor(left_[row][step], shape_.left, pairing(Pairing::Across), left(row) + step * step_lanes,
                              stride);
            }
            Upcoming upcoming;
            if (col == 0 && row + 1 < shape_.rows) {
                upcoming = {std::span(left_[row + 1]).first(steps), tt::tile_size(shape_.left)};
            } else if (row + 1 == shape_.rows && col + 1 < shape_.cols) {
                upcoming = {std::span(right_[col + 1]).first(steps), tt::tile_size(shape_.right)};
            }
            multiply_and_prefetch(
                {left(row), stride, sums_[row * shape_.cols + col], kTileSide, kTileSide, static_cast<uint32_t>(depth)},
                panel, paired, upcoming);
        }
    }
}

}  // namespace tilework::compute
