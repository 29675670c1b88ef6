#include "tilework/tensix/compute/custom_abi.h"
#include "tilework/tensix/compute/engine.hpp"
#include "tilework/tile/matrix_engine.hpp"
#include "tilework/tile/pairs.hpp"

namespace tilework::compute {
namespace {

/// A block fits DST, so its shorter side has no more tiles than this.
constexpr uint32_t kMostHeldTiles = 4;

struct Factor {
    TileLanes lanes;
    alignas(64) std::array<Lane, kTileLanes / 2> pairs;
    Unwritten unwritten;
};

void multiply_integer_tiles(const Lane* left, const Lane* right, Lane* sums) {
    for (size_t i = 0; i < kTileLanes; ++i) {
        uint32_t sum = bits_of(sums[i]);
        for (size_t k = 0; k < kTileSide; ++k) {
            sum += bits_of(left[i - i % kTileSide + k]) * bits_of(right[k * kTileSide + i % kTileSide]);
        }
        sums[i] = lane_from_bits(sum);
    }
}

CardMath tuned(CardMath math, TwMatmulTuning tuning) {
    if (tuning.phases == 0) {
        return math;
    }
    math.phases = static_cast<uint8_t>(tuning.phases);
    return card_math(math).value_or(math);
}

[[gnu::always_inline]] inline void multiply_block(Engine& engine, const char* call, uint32_t cb_a, uint32_t cb_b,
                                                  uint32_t tile_a, uint32_t tile_b, uint32_t dst, uint32_t transpose,
                                                  uint32_t cols, uint32_t rows, uint32_t a_row_stride,
                                                  TwMatmulTuning tuning) {
    engine.processor.count(Counter::MatrixTiles, uint64_t{rows} * cols);
    engine.log_maths(rows * cols, cb_a, rows, cb_b, cols);
    const Operand& a = engine.operand(cb_a);
    const Operand& b = engine.operand(cb_b);
    if (uint64_t{rows} * cols > engine.dst.capacity()) {
        engine.dst.refuse(fmt::format("a block of {}x{} tiles does not fit", rows, cols));
    }
    if ((a.kind() == LaneKind::Float) != (b.kind() == LaneKind::Float)) {
        engine.processor.fail("the matrix engine cannot mix {} ({}) with {} ({})", a.format(), a.title(), b.format(),
                              b.title());
    }
    const bool transposes = transpose != 0 || (engine.modes & TW_TRANSPOSE_IN1) != 0;
    engine.check<&Configuration::expect_matmul>(call, a, b, transpose != 0, cols, rows, a_row_stride);

    // The sanitizer looks at the lanes.
    if (engine.processor.listener() == nullptr && a.kind() == LaneKind::Float && a.card() == nullptr && !transposes &&
        a.is_full_tile() && b.is_full_tile() && rows != 0 && cols != 0 && tuning.b_col_stride == 1) {
        engine.products.add({a, b, tile_a, tile_b, a_row_stride, dst, rows, cols}, engine.dst);
        return;
    }
    engine.products.run();

    const bool paired = a.card() == nullptr && multiplies_pairs(a.format(), b.format());
    const auto unpack_left = [&](uint32_t row, Factor& to) {
        to.unwritten = a.unpack(tile_a + row * a_row_stride, to.lanes.data());
        if (paired) {
            pair_lanes(Pairing::Across, to.lanes.data(), kTileSide, to.pairs.data(), kFaceSide, a.rows(), kTileSide);
        }
    };
    const auto unpack_right = [&](uint32_t col, Factor& to) {
        to.unwritten = b.unpack(tile_b + col * tuning.b_col_stride, to.lanes.data());
        if (transposes) {
            transpose_in_place(kWholeTranspose, to.lanes.data());
            to.unwritten.transpose(kWholeTranspose);
        }
        if (paired) {
            pair_lanes(Pairing::Down, to.lanes.data(), kTileSide, to.pairs.data(), kTileSide, kTileSide, kTileSide);
        }
    };
    const auto multiply = [&](uint32_t row, uint32_t col, const Factor& left, const Factor& right) {
        const DstTile sums = engine.dst.accumulator(dst + row * cols + col);
        if (left.unwritten || right.unwritten) {
            sums.unwritten |= unwritten_after_matmul(a.kind(), {left.lanes.data(), left.unwritten},
                                                     {right.lanes.data(), right.unwritten});
        }
        const Product product{left.lanes.data(), kTileSide, sums.lanes, kTileSide, a.rows(), a.cols()};
        if (paired) {
            multiply_pairs({left.pairs.data(), kFaceSide, sums.lanes, kTileSide, a.rows(), a.cols() / 2},
                           right.pairs.data());
        } else if (a.card() != nullptr) {
            multiply_exactly(product, right.lanes.data(), tuned(*a.card(), tuning));
        } else if (a.kind() == LaneKind::Float) {
            multiply_by_panel(product, right.lanes.data());
        } else {
            multiply_integer_tiles(left.lanes.data(), right.lanes.data(), sums.lanes);
        }
    };

    // Each tile is unpacked once: those of the shorter side are held while the others pass. Passing rows
    // walks DST in order, which the product prefetches.
    std::array<Factor, kMostHeldTiles> held;
    Factor passing;
    if (rows < cols) {
        for (uint32_t row = 0; row < rows; ++row) {
            unpack_left(row, held[row]);
        }
        for (uint32_t col = 0; col < cols; ++col) {
            unpack_right(col, passing);
            for (uint32_t row = 0; row < rows; ++row) {
                multiply(row, col, held[row], passing);
            }
        }
        return;
    }
    for (uint32_t col = 0; col < cols; ++col) {
        unpack_right(col, held[col]);
    }
    for (uint32_t row = 0; row < rows; ++row) {
        unpack_left(row, passing);
        for (uint32_t col = 0; col < cols; ++col) {
            multiply(row, col, passing, held[col]);
        }
    }
}

}  // namespace

TW_CALL void tw_matmul(const char* call, uint32_t cb_a, uint32_t cb_b, uint32_t tile_a, uint32_t tile_b, uint32_t dst,
                       uint32_t transpose, uint32_t cols, uint32_t rows, uint32_t a_row_stride) {
    multiply_block(Engine::in_mid_product(TILEWORK_CALLER), call, cb_a, cb_b, tile_a, tile_b, dst, transpose, cols,
                   rows, a_row_stride, {1, 0});
}

TW_CALL void tw_tuned_matmul(const char* call, uint32_t cb_a, uint32_t cb_b, uint32_t tile_a, uint32_t tile_b,
                             uint32_t dst, uint32_t transpose, uint32_t cols, uint32_t rows, uint32_t a_row_stride,
                             TwMatmulTuning tuning) {
    multiply_block(Engine::in_mid_product(TILEWORK_CALLER), call, cb_a, cb_b, tile_a, tile_b, dst, transpose, cols,
                   rows, a_row_stride, tuning);
}

}  // namespace tilework::compute
