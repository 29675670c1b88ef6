#include "tilework/tensix/compute/engine.hpp"
#include "tilework/tile/product.hpp"

namespace tilework::compute {
namespace {

/// A block fits DST, so its shorter side has no more tiles than this.
constexpr uint32_t kMostHeldTiles = 4;

void multiply_integer_tiles(const Lane* left, const Lane* right, Lane* sums) {
    for (size_t i = 0; i < kTileLanes; ++i) {
        uint32_t sum = bits_of(sums[i]);
        for (size_t k = 0; k < kTileSide; ++k) {
            sum += bits_of(left[i - i % kTileSide + k]) * bits_of(right[k * kTileSide + i % kTileSide]);
        }
        sums[i] = lane_from_bits(sum);
    }
}

}  // namespace

TW_CALL void tw_matmul(uint32_t cb_a, uint32_t cb_b, uint32_t tile_a, uint32_t tile_b, uint32_t dst, uint32_t transpose,
                       uint32_t cols, uint32_t rows, uint32_t a_row_stride) {
    Engine& engine = TILEWORK_ENGINE;
    const Operand a = engine.operand(cb_a);
    const Operand b = engine.operand(cb_b);
    if (uint64_t{rows} * cols > engine.dst.capacity()) {
        engine.processor.fail("a block of {}x{} tiles does not fit DST, which holds {}", rows, cols,
                              engine.dst.capacity());
    }
    if ((a.kind() == LaneKind::Float) != (b.kind() == LaneKind::Float)) {
        engine.processor.fail("the matrix engine cannot mix {} (circular buffer {}) with {} (circular buffer {})",
                              a.format(), cb_a, b.format(), cb_b);
    }
    const bool transposes = transpose != 0 || (engine.modes & TW_TRANSPOSE_IN1) != 0;

    const auto unpack_left = [&](uint32_t row, TileLanes& to) { a.unpack(tile_a + row * a_row_stride, to.data()); };
    const auto unpack_right = [&](uint32_t col, TileLanes& to) {
        b.unpack(tile_b + col, to.data());
        if (transposes) {
            transpose_in_place(TW_TRANSPOSE_FACES | TW_TRANSPOSE_WITHIN_FACES, to.data());
        }
    };
    const auto multiply = [&](uint32_t row, uint32_t col, const TileLanes& left, const TileLanes& right) {
        Lane* sums = engine.dst.tile(dst + row * cols + col);
        if (a.kind() == LaneKind::Float) {
            multiply_by_panel({left.data(), kTileSide, sums, kTileSide, a.rows(), a.cols()}, right.data());
        } else {
            multiply_integer_tiles(left.data(), right.data(), sums);
        }
    };

    // Each tile is unpacked once: those of the shorter side are held while the others pass.
    std::array<TileLanes, kMostHeldTiles> held;
    TileLanes passing;
    if (rows <= cols) {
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

}  // namespace tilework::compute
