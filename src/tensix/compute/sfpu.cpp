// The vector engine's library functions that are rows of the element-wise table, its casts, and its view of DST.

#include <algorithm>
#include <cmath>

#include "tilework/tensix/compute/engine.hpp"
#include "tilework/tile/absorbing_product.hpp"
#include "tilework/tile/card_packing.hpp"
#include "tilework/tile/casts.hpp"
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

/// A vector is the even or the odd columns of four rows of a face.
struct VectorPlace {
    explicit VectorPlace(uint32_t vector)
        : top(vector / 16 % 2 * kFaceSide + vector % 8 / 2 * 4), left(vector / 8 % 2 * kFaceSide + vector % 2) {}

    /// Calls `move(lane_in_dst, lane)` for each lane.
    template <class Move>
    void for_each_lane(const DstTile& tile, Move move) const {
        Lane* first = tile.lanes + top * kTileSide + left;
#pragma GCC unroll 32
        for (size_t lane = 0; lane < 32; ++lane) {
            move(first[lane / 8 * kTileSide + lane % 8 * 2], lane);
        }
    }

    LaneSet lanes() const {
        LaneSet lanes{};
        std::fill_n(&lanes[top], 4, 0x5555U << left);
        return lanes;
    }

    size_t top;
    size_t left;
};

void round_results(const Engine& engine, TwLanes lanes, Lane* tile, uint32_t faces) {
    if (engine.card && lanes == TW_FLOAT) {
        for_lanes_of_faces(faces, [&](size_t at, size_t count) { round_to_dst(tile + at, count, *engine.card); });
    }
}

void store_vector(Engine& engine, uint32_t vector, const void* lanes, uint32_t kept) {
    const DstTile tile = engine.dst.accumulator(vector / 32, DstUser::EitherThread);
    engine.processor.count(Counter::VectorRows);
    const VectorPlace place(vector);
    place.for_each_lane(
        tile, [=](Lane& held, size_t at) { held = lane_from_bits(static_cast<const uint32_t*>(lanes)[at] & kept); });
    if (tile.unwritten) {
        tile.unwritten = tile.unwritten.outside(place.lanes());
    }
}

/// result = op(a, b) on some faces.
void combine_tiles(Engine& engine, TwBinaryOp op, TwLanes lanes, TileView a, TileView b, const DstTile& result,
                   uint32_t faces, bool zero_absorbs = false) {
    const BinaryRoutine routine = zero_absorbs ? absorbing_product : defined_routine(engine, binary_routine, op, lanes);
    if (a.unwritten || b.unwritten || result.unwritten) {
        const LaneSet changed = lanes_of_faces(faces);
        Unwritten unwritten = unwritten_after(op, static_cast<LaneKind>(lanes), a, b).inside(changed);
        unwritten |= result.unwritten.outside(changed);
        result.unwritten = unwritten;
    }
    for_lanes_of_faces(faces,
                       [&](size_t at, size_t count) { routine(a.lanes + at, b.lanes + at, result.lanes + at, count); });
    round_results(engine, lanes, result.lanes, faces);
}

}  // namespace

TW_CALL void tw_dst_load(uint32_t vector, void* lanes) {
    const DstTile tile = TILEWORK_ENGINE.dst.accumulator(vector / 32, DstUser::EitherThread);
    VectorPlace(vector).for_each_lane(tile, [=](Lane held, size_t at) { static_cast<Lane*>(lanes)[at] = held; });
}

TW_CALL void tw_dst_store(uint32_t vector, const void* lanes) { store_vector(TILEWORK_ENGINE, vector, lanes, ~0U); }

TW_CALL void tw_dst_store_floats(uint32_t vector, const void* lanes) {
    Engine& engine = TILEWORK_ENGINE;
    store_vector(engine, vector, lanes, engine.card && !engine.card->wide_dst ? 0xFFFF0000 : ~0U);
}

TW_CALL void tw_dst_load_origins(uint32_t vector, void* origins) {
    const DstTile tile = TILEWORK_ENGINE.dst.accumulator(vector / 32, DstUser::EitherThread);
    VectorPlace(vector).for_each_lane(tile, [&](const Lane& held, size_t at) {
        const auto place = static_cast<size_t>(&held - tile.lanes);
        static_cast<Origin*>(origins)[at] =
            tile.unwritten && tile.unwritten.has(place / kTileSide, place % kTileSide) ? tile.unwritten.origin() : 0;
    });
}

TW_CALL void tw_dst_store_origins(uint32_t vector, const void* origins) {
    const DstTile tile = TILEWORK_ENGINE.dst.accumulator(vector / 32, DstUser::EitherThread);
    Origin origin = 0;
    LaneSet lanes{};
    VectorPlace(vector).for_each_lane(tile, [&](const Lane& held, size_t at) {
        if (const Origin own = static_cast<const Origin*>(origins)[at]) {
            const auto place = static_cast<size_t>(&held - tile.lanes);
            lanes[place / kTileSide] |= 1U << place % kTileSide;
            origin = own;
        }
    });
    tile.unwritten |= Unwritten(origin, lanes);
}

TW_CALL void tw_dst_depends(uint32_t out, TwDependence how, uint32_t a, uint32_t b, uint32_t c) {
    Engine& engine = TILEWORK_ENGINE;
    engine.processor.count(Counter::VectorRows, kTileSide);
    if (engine.processor.listener() == nullptr) {
        return;
    }
    const auto unwritten_in = [&](uint32_t tile) {
        return tile == TW_NO_TILE ? Unwritten() : engine.dst.input(tile).unwritten;
    };
    Unwritten unwritten;
    if (how == TW_ON_ALL) {
        for (const uint32_t tile : {a, b, c}) {
            unwritten |= unwritten_in(tile);
        }
    } else if (how == TW_ON_PRODUCT) {
        unwritten =
            unwritten_after(TW_BINARY_MUL, LaneKind::Float, engine.dst.input(a).view(), engine.dst.input(b).view());
        unwritten |= c == out ? engine.dst.accumulator(c).unwritten : unwritten_in(c);
    } else {
        unwritten = unwritten_after_choice(how == TW_ON_FLOAT_CHOICE ? LaneKind::Float : LaneKind::Unsigned,
                                           engine.dst.input(a).view(), unwritten_in(b), unwritten_in(c));
    }
    engine.dst.accumulator(out).unwritten = unwritten;
}

TW_CALL void tw_sfpu_unary(TwUnaryOp op, TwLanes lanes, uint32_t dst, float first, float second, uint32_t faces) {
    Engine& engine = TILEWORK_ENGINE;
    engine.processor.count(Counter::VectorRows, kTileSide);
    const UnaryRoutine routine = defined_routine(engine, unary_routine, op, lanes);
    Lane* tile = engine.dst.input(dst).lanes;
    for_lanes_of_faces(faces, [&](size_t at, size_t count) { routine(tile + at, count, first, second); });
    round_results(engine, lanes, tile, faces);
}

TW_CALL void tw_sfpu_binary(TwBinaryOp op, TwLanes lanes, uint32_t a, uint32_t b, uint32_t out, uint32_t faces) {
    Engine& engine = TILEWORK_ENGINE;
    engine.processor.count(Counter::VectorRows, kTileSide);
    const auto operand = [&](uint32_t tile) {
        return op == TW_BINARY_ADD && tile == out ? engine.dst.accumulator(tile) : engine.dst.input(tile);
    };
    const DstTile left = operand(a);
    const DstTile right = operand(b);
    const bool zero_absorbs =
        op == TW_BINARY_MUL && lanes == TW_FLOAT && !engine.processor.kernel().source.compute.fp32_dest_acc_en;
    combine_tiles(engine, op, lanes, left.view(), right.view(), engine.dst.accumulator(out), faces, zero_absorbs);
}

TW_CALL void tw_sfpu_scalar(TwBinaryOp op, TwLanes lanes, uint32_t dst, uint32_t bits, uint32_t scalar_is_first,
                            uint32_t faces) {
    Engine& engine = TILEWORK_ENGINE;
    engine.processor.count(Counter::VectorRows, kTileSide);
    const DstTile tile = op == TW_BINARY_ADD ? engine.dst.accumulator(dst) : engine.dst.input(dst);
    TileLanes repeated;
    repeated.fill(lane_from_bits(bits));
    const Unwritten none;
    const TileView scalar{repeated.data(), none};
    combine_tiles(engine, op, lanes, scalar_is_first != 0 ? scalar : tile.view(),
                  scalar_is_first != 0 ? tile.view() : scalar, tile, faces);
}

TW_CALL void tw_sfpu_broadcast(TwBinaryOp op, TwBroadcast broadcast, uint32_t dst, uint32_t repeated) {
    Engine& engine = TILEWORK_ENGINE;
    engine.processor.count(Counter::VectorRows, kTileSide);
    const DstTile tile = engine.dst.input(dst);
    const DstTile line = engine.dst.input(repeated);
    TileLanes lanes;
    std::copy_n(line.lanes, kTileLanes, lanes.data());
    broadcast_lanes(broadcast, 0, lanes.data());
    Unwritten unwritten = line.unwritten;
    unwritten.broadcast(broadcast, 0);
    combine_tiles(engine, op, TW_FLOAT, tile.view(), {lanes.data(), unwritten}, tile, TW_ALL_FACES);
}

TW_CALL void tw_sfpu_map(TwUnaryOp op, float* lanes) {
    defined_routine(TILEWORK_ENGINE, unary_routine, op, TW_FLOAT)(lanes, kTileLanes, 1, INFINITY);
}

TW_CALL void tw_sfpu_typecast(uint32_t dst, uint32_t from_format, uint32_t to_format) {
    Engine& engine = TILEWORK_ENGINE;
    engine.processor.count(Counter::VectorRows, kTileSide);
    const auto to = static_cast<DataFormat>(to_format);
    const Codec* source = kernel_codec_of(static_cast<DataFormat>(from_format));
    const Codec* target = kernel_codec_of(to);
    if (source == nullptr || target == nullptr) {
        engine.processor.fail("typecast_tile from data format {} to {} is not emulated", from_format, to_format);
    }
    Lane* tile = engine.dst.input(dst).lanes;
    cast_lanes(tile, kTileLanes, source->kind, to);
    if (target->kind == LaneKind::Float && target->pack_run != nullptr) {
        std::array<std::byte, sizeof(TileLanes)> stored;
        target->pack_run(stored.data(), kTileLanes, tile, nullptr);
        target->unpack_run(stored.data(), kTileLanes, tile, nullptr);
    }
}

}  // namespace tilework::compute
