// The matrix engine's copies, transposes, broadcasts and element-wise arithmetic.

#include <algorithm>

#include "tilework/tensix/compute/engine.hpp"
#include "tilework/tile/elementwise.hpp"

namespace tilework::compute {
namespace {

constexpr uint32_t kWholeTranspose = TW_TRANSPOSE_FACES | TW_TRANSPOSE_WITHIN_FACES;

BinaryRoutine matrix_engine_routine(Engine& engine, TwBinaryOp op, LaneKind kind) {
    if (op != TW_BINARY_ADD && op != TW_BINARY_SUB && op != TW_BINARY_MUL) {
        engine.processor.fail("the matrix engine adds, subtracts and multiplies tiles; it cannot {}",
                              name_of(static_cast<BinaryOpType>(op)));
    }
    return binary_routine(static_cast<BinaryOpType>(op), kind);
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

TW_CALL void tw_copy_tile(uint32_t cb, uint32_t tile, uint32_t dst) {
    Engine& engine = TILEWORK_ENGINE;
    Lane* out = engine.dst.overwrite(dst);
    engine.operand(cb).unpack(tile, out);
    transpose_in_place(engine.modes, out);
}

TW_CALL void tw_broadcast_tile(TwBroadcast broadcast, uint32_t cb, uint32_t tile, uint32_t dst) {
    Engine& engine = TILEWORK_ENGINE;
    Lane* out = engine.dst.overwrite(dst);
    engine.operand(cb).unpack(tile, out);
    broadcast_lanes(broadcast, 0, out);
}

TW_CALL void tw_transpose_tile(uint32_t cb, uint32_t tile, uint32_t dst) {
    Engine& engine = TILEWORK_ENGINE;
    TileLanes in;
    engine.operand(cb).unpack(tile, in.data());
    transpose_lanes(in.data(), kTileSide, engine.dst.overwrite(dst), kTileSide, kTileSide, kTileSide);
}

TW_CALL void tw_transpose_dst(uint32_t dst, uint32_t modes) {
    transpose_in_place(modes, TILEWORK_ENGINE.dst.tile(dst));
}

TW_CALL void tw_binary_tiles(TwBinaryOp op, TwBroadcast broadcast, uint32_t row, uint32_t cb_a, uint32_t cb_b,
                             uint32_t tile_a, uint32_t tile_b, uint32_t dst) {
    Engine& engine = TILEWORK_ENGINE;
    const Operand a = engine.operand(cb_a);
    const Operand b = engine.operand(cb_b);
    if ((a.kind() == LaneKind::Float) != (b.kind() == LaneKind::Float)) {
        engine.processor.fail("the matrix engine cannot mix {} (circular buffer {}) with {} (circular buffer {})",
                              a.format(), cb_a, b.format(), cb_b);
    }
    if (row >= kTileSide) {
        engine.processor.fail("row {} cannot be broadcast: a tile has {} rows", row, kTileSide);
    }
    // A product is added to DST whatever the init said.
    const bool accumulates = (op == TW_BINARY_MUL || (engine.modes & TW_ACCUMULATE) != 0) && !engine.dst.is_clear(dst);
    Lane* out = engine.dst.overwrite(dst);
    TileLanes term;
    TileLanes right;
    Lane* result = accumulates ? term.data() : out;
    a.unpack(tile_a, result);
    b.unpack(tile_b, right.data());
    broadcast_lanes(broadcast, row, right.data());
    matrix_engine_routine(engine, op, a.kind())(result, right.data(), result, kTileLanes);
    if (accumulates) {
        binary_routine(BinaryOpType::ADD, a.kind())(out, result, out, kTileLanes);
    }
}

TW_CALL void tw_binary_with_dst(TwBinaryOp op, uint32_t dst_is_first, uint32_t cb, uint32_t tile, uint32_t dst) {
    Engine& engine = TILEWORK_ENGINE;
    const Operand operand = engine.operand(cb);
    TileLanes other;
    operand.unpack(tile, other.data());
    Lane* out = engine.dst.tile(dst);
    const BinaryRoutine routine = matrix_engine_routine(engine, op, operand.kind());
    if (dst_is_first != 0) {
        routine(out, other.data(), out, kTileLanes);
    } else {
        routine(other.data(), out, out, kTileLanes);
    }
}

}  // namespace tilework::compute
