// The matrix engine's reductions. Each face is weighted by the first row of the scaler's matching face, and a weight
// of zero leaves its values out altogether, which is how kernels mask padding.

#include <algorithm>
#include <bit>
#include <cmath>
#include <compare>

#include "tilework/tensix/compute/engine.hpp"

#include "tilework/tile/matrix_engine.hpp"

namespace tilework::compute {
namespace {

using Line = std::array<float, kTileSide>;

struct Summing {
    static constexpr float kNothing = 0;
    static float of(float a, float b) { return a + b; }
};
struct TakingLargest {
    static constexpr float kNothing = -INFINITY;
    static float of(float a, float b) { return std::max(a, b); }
};
struct TakingSmallest {
    static constexpr float kNothing = INFINITY;
    static float of(float a, float b) { return std::min(a, b); }
};

/// The matrix engine orders bit patterns, so to it a NaN is only large.
struct TakingLargestAsCard {
    static constexpr auto kNothing = std::bit_cast<float>(~0U);
    static float of(float a, float b) { return std::is_lt(std::strong_order(a, b)) ? b : a; }
};

/// Multiplying by one would change a signalling NaN.
template <class Pool>
float weighted(float value, float weight) {
    return std::is_same_v<Pool, TakingLargestAsCard> && weight == 1 ? value : value * weight;
}

struct Reduction {
    TwReduce dim;
    const Operand& source;
    TileView values;
    uint32_t rows;
    uint32_t cols;
    TileView scaler;
};

/// Folds the first `depth` rows into one. `weight(row, half)` scales half a row.
template <class Pool, class Weight>
Line fold_rows(const Lane* tile, size_t depth, Weight weight) {
    Line line;
    for (size_t left = 0; left < kTileSide; left += kFaceSide) {
        std::array<float, kFaceSide> half;  // small enough to stay in registers
        half.fill(Pool::kNothing);
        for (size_t row = 0; row < depth; ++row) {
            if (const float factor = weight(row, left); factor != 0) {
                const Lane* values = tile + row * kTileSide + left;
#pragma GCC unroll 4
                for (size_t col = 0; col < kFaceSide; ++col) {
                    half[col] = Pool::of(half[col], weighted<Pool>(values[col], factor));
                }
            }
        }
        std::ranges::copy(half, &line[left]);
    }
    return line;
}

template <class Pool>
void reduce_with(const Reduction& how, bool dst_is_clear, Lane* out) {
    // A cleared DST counts as nothing, not as zero: the largest of some negative numbers is negative.
    const auto store = [&](size_t at, float value) { out[at] = dst_is_clear ? value : Pool::of(out[at], value); };
    if (how.dim == TW_REDUCE_ROW) {
        TileLanes columns;
        transpose_lanes(how.values.lanes, kTileSide, columns.data(), kTileSide, kTileSide, kTileSide);
        const Line line = fold_rows<Pool>(
            columns.data(), how.cols, [&](size_t col, size_t top) { return how.scaler.lanes[top * kTileSide + col]; });
        for (size_t row = 0; row < how.rows; ++row) {
            store(row * kTileSide, line[row]);
        }
        return;
    }
    const Line line = fold_rows<Pool>(how.values.lanes, how.rows, [&](size_t row, size_t left) {
        return how.scaler.lanes[(row - row % kFaceSide) * kTileSide + left + row % kFaceSide];
    });
    if (how.dim == TW_REDUCE_COLUMN) {
        for (size_t col = 0; col < how.cols; ++col) {
            store(col, line[col]);
        }
        return;
    }
    float total = Pool::kNothing;
    for (size_t col = 0; col < how.cols; ++col) {
        total = Pool::of(total, weighted<Pool>(line[col], how.scaler.lanes[0]));
    }
    store(0, total);
}

/// Each row is multiplied by a column of weights, as in a matrix product.
void sum_rows_as_card(const Reduction& how, Lane* out) {
    for (uint32_t top = 0; top < how.rows; top += kFaceSide) {
        const uint32_t rows = std::min(how.rows - top, kFaceSide);
        TileLanes weights{};
        TileLanes sums{};
        copy_lanes(how.scaler.lanes + size_t{top} * kTileSide, 1, weights.data(), kTileSide, kTileSide, 1);
        Lane* results = out + size_t{top} * kTileSide;
        copy_lanes(results, kTileSide, sums.data(), kTileSide, rows, 1);
        multiply_exactly(
            {how.values.lanes + size_t{top} * kTileSide, kTileSide, sums.data(), kTileSide, rows, how.cols},
            weights.data(), *how.source.card(), 1);
        copy_lanes(sums.data(), kTileSide, results, kTileSide, rows, 1);
    }
}

/// A row of weights is multiplied by each face in turn. For a scalar, all faces go into one row, which is then
/// weighted again.
void sum_faces_as_card(const Reduction& how, Lane* out) {
    const CardMath& math = *how.source.card();
    std::array<Lane, kFaceSide> line{};
    TileLanes face;
    const Lane* weights = how.scaler.lanes;
    for (uint32_t top = 0; top < how.rows; top += kFaceSide) {
        for (uint32_t left = 0; left < how.cols; left += kFaceSide) {
            const size_t corner = size_t{top} * kTileSide + left;
            weights = how.scaler.lanes + corner;
            multiply_exactly({weights, 0, how.dim == TW_REDUCE_COLUMN ? out + left : line.data(), 0, 1,
                              std::min(how.rows - top, kFaceSide)},
                             how.values.lanes + corner, math, kFaceSide);
        }
    }
    if (how.dim == TW_REDUCE_SCALAR) {
        for (size_t row = 0; row < kFaceSide; ++row) {
            std::fill_n(&face[row * kTileSide], kFaceSide,
                        lane_from_bits(bits_of(line[row]) & how.source.source_bits()));
        }
        line.fill(*out);
        multiply_exactly({weights, 0, line.data(), 0, 1, kFaceSide}, face.data(), math, 1);
        *out = line[0];
    }
}

/// A card keeps the rows' largest values so far along the first row of each left face, and copies them down the first
/// column after each tile. So a kernel that reloads them must transpose within faces.
void copy_running_maxima(const DstTile& tile, bool to_column) {
    LaneSet unwritten = tile.unwritten.lanes();
    for (size_t row = 0; row < kTileSide; ++row) {
        const std::pair in_column{row, size_t{0}};
        const std::pair in_row{row - row % kFaceSide, row % kFaceSide};
        const auto [from_row, from_col] = to_column ? in_row : in_column;
        const auto [to_row, to_col] = to_column ? in_column : in_row;
        tile.lanes[to_row * kTileSide + to_col] = tile.lanes[from_row * kTileSide + from_col];
        unwritten[to_row] = (unwritten[to_row] & ~(1U << to_col)) | (unwritten[from_row] >> from_col & 1) << to_col;
    }
    if (tile.unwritten) {
        tile.unwritten = Unwritten(tile.unwritten.origin(), unwritten);
    }
}

void reduce_into(Engine& engine, TwPool pool, const Reduction& how, uint32_t dst) {
    const bool is_clear = engine.dst.is_clear(dst);
    const DstTile results = engine.dst.accumulator(dst);
    const bool keeps_maxima = pool == TW_POOL_MAX && how.dim == TW_REDUCE_ROW;
    if (keeps_maxima && !is_clear) {
        copy_running_maxima(results, true);
    }
    results.unwritten |= unwritten_after_reduction(how.dim, how.values, how.rows, how.cols, how.scaler);
    Lane* out = results.lanes;
    const bool as_card = how.source.card() != nullptr;
    if (as_card && pool != TW_POOL_MAX && pool != TW_POOL_MIN) {
        (how.dim == TW_REDUCE_ROW ? sum_rows_as_card : sum_faces_as_card)(how, out);
        return;
    }
    switch (pool) {
        case TW_POOL_MAX:
            (as_card ? reduce_with<TakingLargestAsCard> : reduce_with<TakingLargest>)(how, is_clear, out);
            break;
        case TW_POOL_MIN: reduce_with<TakingSmallest>(how, is_clear, out); break;
        default: reduce_with<Summing>(how, is_clear, out);
    }
    if (keeps_maxima) {
        copy_running_maxima(results, false);
    }
}

Operand float_operand(Engine& engine, uint32_t cb) {
    const Operand& operand = engine.operand(cb);
    if (operand.kind() != LaneKind::Float) {
        engine.processor.fail("the matrix engine reduces floats, and {} holds {}", operand.title(), operand.format());
    }
    return operand;
}

}  // namespace

TW_CALL void tw_reduce_tile(const char* call, TwPool pool, TwReduce dim, uint32_t cb, uint32_t scaler_cb, uint32_t tile,
                            uint32_t scaler_tile, uint32_t dst) {
    Engine& engine = TILEWORK_ENGINE;
    engine.processor.count(Counter::MatrixTiles);
    engine.log_maths(1, cb);
    const Operand in = float_operand(engine, cb);
    const Operand scaler = float_operand(engine, scaler_cb);
    engine.check<&Configuration::expect_reduction>(call, pool, dim, in, scaler);
    TileLanes values;
    TileLanes weights;
    const Unwritten unwritten = in.unpack(tile, values.data());
    const Unwritten unwritten_weights = scaler.unpack(scaler_tile, weights.data());
    reduce_into(engine, pool,
                {dim, in, {values.data(), unwritten}, in.rows(), in.cols(), {weights.data(), unwritten_weights}}, dst);
}

TW_CALL void tw_stage_rows(const char* call, uint32_t cb, uint32_t scaler_cb, uint32_t tiles, uint32_t scaler_tile,
                           uint32_t rows, uint32_t cols) {
    Engine& engine = TILEWORK_ENGINE;
    const Operand in = float_operand(engine, cb);
    engine.check<&Configuration::expect_pooling>(call, in, float_operand(engine, scaler_cb), tiles);
    cols = cols != 0 ? cols : in.cols();
    engine.staged = {cb,    scaler_cb, scaler_tile,
                     tiles, 0,         {rows != 0 ? rows : in.rows(), cols, uint64_t{tiles} * cols}};
}

TW_CALL void tw_reduce_staged(TwPool pool, TwReduce dim, uint32_t dst) {
    Engine& engine = TILEWORK_ENGINE;
    engine.processor.count(Counter::MatrixTiles);
    StagedRows& staged = engine.staged;
    if (staged.taken == staged.tiles) {
        engine.processor.fail("reduce_tile_math has no tile to reduce: unpack_tilizeA_B_block supplied {}",
                              staged.tiles);
    }
    const Operand& in = engine.operand(staged.cb);
    TileLanes values;
    TileLanes weights;
    const Unwritten unwritten = in.unpack_rows(
        in.front(0) + uint64_t{staged.taken++} * staged.shape.cols * in.value_bytes(), staged.shape, values.data());
    // This unpacker reads one face of the scaler and uses it for all.
    const Unwritten stored = engine.operand(staged.scaler_cb).unpack(staged.scaler_tile, weights.data());
    std::copy_n(weights.data(), kFaceSide, &weights[kFaceSide]);
    broadcast_lanes(TW_BROADCAST_ROW, 0, weights.data());
    LaneSet repeated;
    repeated.fill((stored.lanes()[0] & 0xFFFF) * 0x10001);
    const Unwritten unwritten_weights(stored.origin(), repeated);
    reduce_into(engine, pool,
                {dim,
                 in,
                 {values.data(), unwritten},
                 staged.shape.rows,
                 staged.shape.cols,
                 {weights.data(), unwritten_weights}},
                dst);
}

}  // namespace tilework::compute
