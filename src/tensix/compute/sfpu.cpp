// The vector engine's library functions that are rows of the element-wise table, its casts, and its view of DST.

#include <algorithm>
#include <cmath>

#include "tilework/tensix/compute/engine.hpp"
#include "tilework/tile/elementwise.hpp"

namespace tilework::compute {
namespace {

static_assert(TW_SIGNED == static_cast<uint32_t>(LaneKind::Signed) &&
              TW_UNSIGNED == static_cast<uint32_t>(LaneKind::Unsigned));

template <class Op, class Routine>
Routine defined_routine(Engine& engine, Routine (*find)(Op, LaneKind), uint32_t op, TwLanes lanes) {
    const Routine routine = find(static_cast<Op>(op), static_cast<LaneKind>(lanes));
    if (routine == nullptr) {
        engine.processor.fail("{} is not defined on {}", name_of(static_cast<Op>(op)),
                              lanes == TW_FLOAT ? "floats" : "integers");
    }
    return routine;
}

/// Calls `work(first, count)` for runs of lanes that cover some faces.
template <class Work>
void for_lanes_of_faces(uint32_t faces, Work work) {
    if (faces == TW_ALL_FACES) {
        work(0, kTileLanes);
        return;
    }
    for (size_t first = 0; first < kTileLanes; first += kFaceSide) {
        const size_t face = first / (kTileLanes / 2) * 2 + first / kFaceSide % 2;
        if (((faces >> face) & 1) != 0) {
            work(first, kFaceSide);
        }
    }
}

/// A vector is the even or the odd columns of four rows of a face. Calls `move(lane_in_dst, lane)` for each lane.
template <class Move>
void for_lanes_of_vector(Engine& engine, uint32_t vector, Move move) {
    const size_t face = vector / 8 % 4;
    const size_t top = face / 2 * kFaceSide + size_t{vector % 8 / 2} * 4;
    Lane* first = engine.dst.tile(vector / 32) + top * kTileSide + face % 2 * kFaceSide + vector % 2;
#pragma GCC unroll 32
    for (size_t lane = 0; lane < 32; ++lane) {
        move(first[lane / 8 * kTileSide + lane % 8 * 2], lane);
    }
}

void clamp_integers(Lane* tile, LaneKind kind, int64_t lowest, int64_t highest) {
    std::transform(tile, tile + kTileLanes, tile, [=](Lane lane) {
        const int64_t value = kind == LaneKind::Signed ? int64_t{std::bit_cast<int32_t>(lane)} : int64_t{bits_of(lane)};
        return lane_from_bits(static_cast<uint32_t>(std::clamp(value, lowest, highest)));
    });
}

}  // namespace

TW_CALL void tw_dst_load(uint32_t vector, void* lanes) {
    for_lanes_of_vector(TILEWORK_ENGINE, vector, [=](Lane held, size_t at) { static_cast<Lane*>(lanes)[at] = held; });
}

TW_CALL void tw_dst_store(uint32_t vector, const void* lanes) {
    for_lanes_of_vector(TILEWORK_ENGINE, vector,
                        [=](Lane& held, size_t at) { held = static_cast<const Lane*>(lanes)[at]; });
}

TW_CALL void tw_sfpu_unary(TwUnaryOp op, TwLanes lanes, uint32_t dst, float first, float second, uint32_t faces) {
    Engine& engine = TILEWORK_ENGINE;
    const UnaryRoutine routine = defined_routine(engine, unary_routine, op, lanes);
    Lane* tile = engine.dst.tile(dst);
    for_lanes_of_faces(faces, [&](size_t at, size_t count) { routine(tile + at, count, first, second); });
}

TW_CALL void tw_sfpu_binary(TwBinaryOp op, TwLanes lanes, uint32_t a, uint32_t b, uint32_t out, uint32_t faces) {
    Engine& engine = TILEWORK_ENGINE;
    const BinaryRoutine routine = defined_routine(engine, binary_routine, op, lanes);
    const Lane* left = engine.dst.tile(a);
    const Lane* right = engine.dst.tile(b);
    Lane* result = engine.dst.tile(out);
    for_lanes_of_faces(faces, [&](size_t at, size_t count) { routine(left + at, right + at, result + at, count); });
}

TW_CALL void tw_sfpu_scalar(TwBinaryOp op, TwLanes lanes, uint32_t dst, uint32_t bits, uint32_t scalar_is_first,
                            uint32_t faces) {
    Engine& engine = TILEWORK_ENGINE;
    const BinaryRoutine routine = defined_routine(engine, binary_routine, op, lanes);
    Lane* tile = engine.dst.tile(dst);
    TileLanes scalar;
    scalar.fill(lane_from_bits(bits));
    const Lane* left = scalar_is_first != 0 ? scalar.data() : tile;
    const Lane* right = scalar_is_first != 0 ? tile : scalar.data();
    for_lanes_of_faces(faces, [&](size_t at, size_t count) { routine(left + at, right + at, tile + at, count); });
}

TW_CALL void tw_sfpu_map(TwUnaryOp op, float* lanes) {
    defined_routine(TILEWORK_ENGINE, unary_routine, op, TW_FLOAT)(lanes, kTileLanes, 1, INFINITY);
}

TW_CALL void tw_sfpu_typecast(uint32_t dst, uint32_t from_format, uint32_t to_format) {
    Engine& engine = TILEWORK_ENGINE;
    const auto to = static_cast<DataFormat>(to_format);
    const Codec* source = kernel_codec_of(static_cast<DataFormat>(from_format));
    const Codec* target = kernel_codec_of(to);
    if (source == nullptr || target == nullptr) {
        engine.processor.fail("typecast_tile from data format {} to {} is not emulated", from_format, to_format);
    }
    Lane* tile = engine.dst.tile(dst);
    if (to == DataFormat::UInt16 && source->kind == LaneKind::Float) {
        unary_routine(UnaryOpType::ROUND, LaneKind::Float)(tile, kTileLanes, 0, 0);  // the one cast that rounds
    }
    convert_lanes(tile, kTileLanes, source->kind, target->kind);
    if (to == DataFormat::UInt16) {
        clamp_integers(tile, source->kind == LaneKind::Signed ? LaneKind::Signed : LaneKind::Unsigned, 0, UINT16_MAX);
    } else if (target->kind == LaneKind::Float && target->pack_run != nullptr) {
        std::array<std::byte, sizeof(TileLanes)> stored;
        target->pack_run(stored.data(), kTileLanes, tile, nullptr);
        target->unpack_run(stored.data(), kTileLanes, tile, nullptr);
    }
}

}  // namespace tilework::compute
