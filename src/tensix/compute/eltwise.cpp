// The matrix engine's copies, transposes, broadcasts and element-wise arithmetic.

#include <algorithm>

#include "tilework/tensix/compute/custom_abi.h"
#include "tilework/tensix/compute/engine.hpp"
#include "tilework/tile/absorbing_product.hpp"
#include "tilework/tile/card_packing.hpp"
#include "tilework/tile/matrix_engine.hpp"

namespace tilework::compute {
namespace {

BinaryRoutine matrix_engine_routine(Engine& engine, TwBinaryOp op, LaneKind kind) {
    if (op != TW_BINARY_ADD && op != TW_BINARY_SUB && op != TW_BINARY_MUL) {
        engine.processor.fail("the matrix engine adds, subtracts and multiplies tiles; it cannot {}",
                              name_of(static_cast<BinaryOpType>(op)));
    }
    return op == TW_BINARY_MUL && kind == LaneKind::Float ? absorbing_product
                                                          : binary_routine(static_cast<BinaryOpType>(op), kind);
}

}  // namespace

void broadcast_lanes(TwBroadcast broadcast, uint32_t row, Lane* tile) {
    switch (broadcast) {
        case TW_NO_BROADCAST: break;
        case TW_BROADCAST_SCALAR: std::fill_n(tile, kTileLanes, *tile); break;
        case TW_BROADCAST_COLUMN:
            for (Lane* first = tile; first != tile + kTileLanes; first += kTileSide) {
                std::fill_n(first, kTileSide, *first);
            }
            break;
        case TW_BROADCAST_ROW: {
            std::array<Lane, kTileSide> repeated;
            std::copy_n(tile + size_t{row} * kTileSide, kTileSide, repeated.data());
            copy_lanes(repeated.data(), 0, tile, kTileSide, kTileSide, kTileSide);
        }
    }
}

void transpose_in_place(uint32_t modes, Lane* tile) {
    if ((modes & kWholeTranspose) == 0) {
        return;
    }
    TileLanes before;
    std::copy_n(tile, kTileLanes, before.data());
    const auto move_face = (modes & TW_TRANSPOSE_WITHIN_FACES) != 0 ? transpose_lanes : copy_lanes;
    for (size_t top = 0; top < kTileSide; top += kFaceSide) {
        for (size_t left = 0; left < kTileSide; left += kFaceSide) {
            const size_t from = top * kTileSide + left;
            const size_t to = (modes & TW_TRANSPOSE_FACES) != 0 ? left * kTileSide + top : from;
            move_face(&before[from], kTileSide, tile + to, kTileSide, kFaceSide, kFaceSide);
        }
    }
}

TW_CALL void tw_copy_tile(const char* call, uint32_t cb, uint32_t tile, uint32_t dst) {
    Engine& engine = TILEWORK_ENGINE;
    engine.log_maths(0, cb);
    const DstTile out = engine.dst.overwrite(dst);
    const Operand& in = engine.operand(cb);
    engine.check<&Configuration::expect_copy>(call, in);
    out.unwritten = in.unpack(tile, out.lanes);
    transpose_in_place(engine.modes, out.lanes);
    out.unwritten.transpose(engine.modes);
}

TW_CALL void tw_broadcast_tile(const char* call, TwBroadcast broadcast, uint32_t cb, uint32_t tile, uint32_t dst) {
    Engine& engine = TILEWORK_ENGINE;
    engine.log_maths(0, cb);
    const DstTile out = engine.dst.overwrite(dst);
    const Operand& in = engine.operand(cb);
    engine.check<&Configuration::expect_broadcast>(call, broadcast, in);
    out.unwritten = in.unpack(tile, out.lanes);
    broadcast_lanes(broadcast, 0, out.lanes);
    out.unwritten.broadcast(broadcast, 0);
}

TW_CALL void tw_transpose_tile(const char* call, uint32_t cb, uint32_t tile, uint32_t dst) {
    Engine& engine = TILEWORK_ENGINE;
    engine.log_maths(0, cb);
    const DstTile out = engine.dst.overwrite(dst);
    const Operand& in = engine.operand(cb);
    engine.check<&Configuration::expect_transpose>(call, in);
    TileLanes values;
    out.unwritten = in.unpack(tile, values.data());
    transpose_lanes(values.data(), kTileSide, out.lanes, kTileSide, kTileSide, kTileSide);
    out.unwritten.transpose(kWholeTranspose);
}

TW_CALL void tw_transpose_dst(const char* call, uint32_t dst, uint32_t modes) {
    Engine& engine = TILEWORK_ENGINE;
    engine.check<&Configuration::expect_transpose_dst>(call);
    const DstTile tile = engine.dst.input(dst);
    transpose_in_place(modes, tile.lanes);
    tile.unwritten.transpose(modes);
}

TW_CALL void tw_binary_tiles(const char* call, TwBinaryOp op, TwBroadcast broadcast, uint32_t row, uint32_t cb_a,
                             uint32_t cb_b, uint32_t tile_a, uint32_t tile_b, uint32_t dst) {
    Engine& engine = TILEWORK_ENGINE;
    engine.log_maths(op == TW_BINARY_MUL ? 1 : 0, cb_a, 1, cb_b, 1);
    engine.processor.count(Counter::MatrixTiles);
    const Operand& a = engine.operand(cb_a);
    const Operand& b = engine.operand(cb_b);
    if ((a.kind() == LaneKind::Float) != (b.kind() == LaneKind::Float)) {
        engine.processor.fail("the matrix engine cannot mix {} ({}) with {} ({})", a.format(), a.title(), b.format(),
                              b.title());
    }
    if (row >= kTileSide) {
        engine.processor.fail("row {} cannot be broadcast: a tile has {} rows", row, kTileSide);
    }
    engine.check<&Configuration::expect_binary>(call, op, broadcast, a, b);
    // A product is added to DST whatever the init said.
    const bool accumulates = (op == TW_BINARY_MUL || (engine.modes & TW_ACCUMULATE) != 0) && !engine.dst.is_clear(dst);
    const DstTile out = engine.dst.overwrite(dst);
    TileLanes term;
    TileLanes right;
    Lane* result = accumulates ? term.data() : out.lanes;
    Unwritten unwritten = a.unpack(tile_a, result);
    Unwritten unwritten_right = b.unpack(tile_b, right.data());
    broadcast_lanes(broadcast, row, right.data());
    if (unwritten || unwritten_right) {
        unwritten_right.broadcast(broadcast, row);
        unwritten = unwritten_after(op, a.kind(), {result, unwritten}, {right.data(), unwritten_right});
    }
    const BinaryRoutine routine = matrix_engine_routine(engine, op, a.kind());
    if (a.card() != nullptr) {
        combine_exactly(static_cast<BinaryOpType>(op), result, right.data(), out.lanes, kTileLanes, accumulates,
                        *a.card());
    } else {
        routine(result, right.data(), result, kTileLanes);
        if (accumulates) {
            binary_routine(BinaryOpType::ADD, a.kind())(out.lanes, result, out.lanes, kTileLanes);
        }
    }
    if (accumulates) {
        unwritten |= out.unwritten;
    }
    out.unwritten = unwritten;
}

TW_CALL void tw_binary_with_dst(const char* call, TwBinaryOp op, uint32_t dst_is_first, uint32_t cb, uint32_t tile,
                                uint32_t dst) {
    Engine& engine = TILEWORK_ENGINE;
    engine.log_maths(op == TW_BINARY_MUL ? 1 : 0, cb);
    engine.processor.count(Counter::MatrixTiles);
    const Operand& operand = engine.operand(cb);
    engine.check<&Configuration::expect_binary_with_dst>(call, op, dst_is_first != 0, operand);
    TileLanes other;
    const Unwritten unwritten = operand.unpack(tile, other.data());
    const DstTile out = op == TW_BINARY_ADD ? engine.dst.accumulator(dst) : engine.dst.input(dst);
    out.unwritten = unwritten_after(op, operand.kind(), out.view(), {other.data(), unwritten});
    const BinaryRoutine routine = matrix_engine_routine(engine, op, operand.kind());
    const Lane* first = dst_is_first != 0 ? out.lanes : other.data();
    const Lane* second = dst_is_first != 0 ? other.data() : out.lanes;
    if (operand.card() != nullptr) {
        narrow_to_sources(out.lanes, kTileLanes, operand.source_bits());
        combine_exactly(static_cast<BinaryOpType>(op), first, second, out.lanes, kTileLanes, false, *operand.card());
    } else {
        routine(first, second, out.lanes, kTileLanes);
    }
}

TW_CALL void tw_add_middle_column(uint32_t cb, uint32_t tile, uint32_t dst) {
    Engine& engine = TILEWORK_ENGINE;
    engine.processor.count(Counter::MatrixTiles);
    const Operand& operand = engine.operand(cb);
    TileLanes terms;
    const Unwritten stored = operand.unpack(tile, terms.data());
    LaneSet unwritten{};
    for (size_t row = 0; row < kTileSide; ++row) {
        terms[row * kTileSide] = terms[row * kTileSide + kFaceSide];
        unwritten[row] = stored.has(row, kFaceSide) ? ~0U : 0;
    }
    broadcast_lanes(TW_BROADCAST_COLUMN, 0, terms.data());
    const DstTile out = engine.dst.input(dst);
    out.unwritten |= Unwritten(stored.origin(), unwritten);
    if (operand.card() != nullptr) {
        const TileLanes zeros{};
        combine_exactly(BinaryOpType::ADD, zeros.data(), terms.data(), out.lanes, kTileLanes, true, *operand.card());
    } else {
        binary_routine(BinaryOpType::ADD, operand.kind())(out.lanes, terms.data(), out.lanes, kTileLanes);
    }
}

}  // namespace tilework::compute
