// The vector engine's library functions that are rows of the element-wise table, and its casts.

#include <algorithm>
#include <cmath>

#include "tilework/tensix/compute/engine.hpp"
#include "tilework/tensix/compute/sfpu_abi.h"
#include "tilework/tile/absorbing_product.hpp"
#include "tilework/tile/card_sfpu.hpp"
#include "tilework/tile/casts.hpp"
#include "tilework/tile/elementwise.hpp"
#include "tilework/tile/sfpu_passes.hpp"

namespace tilework::compute {
namespace {

static_assert(TW_SIGNED == static_cast<uint32_t>(LaneKind::Signed) &&
              TW_UNSIGNED == static_cast<uint32_t>(LaneKind::Unsigned));
static_assert(TW_APPROXIMATE == static_cast<uint32_t>(Approximation::Yes) &&
              TW_NEAREST_EVEN == static_cast<uint32_t>(Storing::NearestEven));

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

/// result = op(a, b) on some faces, by `routine`.
template <class Routine>
[[gnu::always_inline]] inline void combine_tiles(TwBinaryOp op, TwLanes lanes, TileView a, TileView b,
                                                 const DstTile& result, uint32_t faces, Routine routine) {
    if (a.unwritten || b.unwritten || result.unwritten) {
        const LaneSet changed = lanes_of_faces(faces);
        Unwritten unwritten = unwritten_after(op, static_cast<LaneKind>(lanes), a, b).inside(changed);
        unwritten |= result.unwritten.outside(changed);
        result.unwritten = unwritten;
    }
    for_lanes_of_faces(faces,
                       [&](size_t at, size_t count) { routine(a.lanes + at, b.lanes + at, result.lanes + at, count); });
}

/// `tiles` are the two operands and the result.
template <class Routine>
[[gnu::always_inline]] inline void combine_in_dst(Engine& engine, TwBinaryOp op, TwLanes lanes,
                                                  std::array<uint32_t, 3> tiles, uint32_t faces, Routine routine) {
    engine.processor.count(Counter::VectorRows, kTileSide);
    const auto operand = [&](uint32_t tile) {
        return op == TW_BINARY_ADD && tile == tiles[2] ? engine.dst.accumulator(tile) : engine.dst.input(tile);
    };
    const DstTile left = operand(tiles[0]);
    const DstTile right = operand(tiles[1]);
    combine_tiles(op, lanes, left.view(), right.view(), engine.dst.accumulator(tiles[2]), faces, routine);
}

/// None under `fast` numerics, or for integers.
std::optional<CardSfpu> sfpu_of(const Engine& engine, TwLanes lanes = TW_FLOAT) {
    if (!engine.card || lanes != TW_FLOAT) {
        return std::nullopt;
    }
    return CardSfpu{*engine.card, engine.processor.kernel().source.compute.math_approx_mode};
}

void store_tile(Engine& engine, uint32_t dst, Storing storing) {
    if (const std::optional<CardSfpu> sfpu = sfpu_of(engine)) {
        sfpu->store(storing, engine.dst.accumulator(dst).lanes, kTileLanes);
    }
}

struct FunctionArguments {
    float first;
    float second;
    Approximation approximation = Approximation::Unsaid;
    bool for_float32 = false;
};

/// The first pass is counted with the tile.
inline void log_further_passes(Engine& engine, UnaryOpType op) {
    if (engine.processor.log() != nullptr) [[unlikely]] {
        engine.processor.log_event(KernelEvent::Kind::Vector, static_cast<uint32_t>(sfpu_passes(op) - 1) * kTileSide);
    }
}

[[gnu::always_inline]] inline void apply_function(Engine& engine, TwUnaryOp op, TwLanes lanes, uint32_t dst,
                                                  uint32_t faces, FunctionArguments given) {
    engine.processor.count(Counter::VectorRows, kTileSide);
    log_further_passes(engine, static_cast<UnaryOpType>(op));
    const UnaryRoutine routine = defined_routine(engine, unary_routine, op, lanes);
    Lane* tile = engine.dst.input(dst).lanes;
    if (std::optional<CardSfpu> sfpu = sfpu_of(engine, lanes)) {
        sfpu->for_float32 = given.for_float32;
        for_lanes_of_faces(faces, [&](size_t at, size_t count) {
            sfpu->apply(static_cast<UnaryOpType>(op), tile + at, count, given.approximation, given.first, given.second);
        });
    } else {
        for_lanes_of_faces(faces,
                           [&](size_t at, size_t count) { routine(tile + at, count, given.first, given.second); });
    }
}

}  // namespace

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
    apply_function(TILEWORK_ENGINE, op, lanes, dst, faces, {first, second});
}

TW_CALL void tw_sfpu_function(TwUnaryOp op, TwApproximation approximation, uint32_t dst, float first, float second,
                              uint32_t faces, uint32_t for_float32) {
    apply_function(TILEWORK_ENGINE, op, TW_FLOAT, dst, faces,
                   {first, second, static_cast<Approximation>(approximation), for_float32 != 0});
}

TW_CALL void tw_sfpu_exp(uint32_t dst, float scale, uint32_t rough, uint32_t clamped, uint32_t faces) {
    Engine& engine = TILEWORK_ENGINE;
    engine.processor.count(Counter::VectorRows, kTileSide);
    if (rough == 0) {
        log_further_passes(engine, UnaryOpType::EXP);
    }
    const std::optional<CardSfpu> sfpu = sfpu_of(engine);
    const UnaryRoutine accurate = unary_routine(UnaryOpType::EXP, LaneKind::Float);
    Lane* tile = engine.dst.input(dst).lanes;
    for_lanes_of_faces(faces, [&](size_t at, size_t count) {
        if (sfpu && rough != 0) {
            sfpu->rough_exp(tile + at, count, scale, clamped != 0);
            return;
        }
        if (scale != 1) {
            std::transform(tile + at, tile + at + count, tile + at, [=](Lane x) { return x * scale; });
        }
        sfpu ? sfpu->apply(UnaryOpType::EXP, tile + at, count) : accurate(tile + at, count, 0, 0);
    });
}

TW_CALL void tw_sfpu_binary(TwBinaryOp op, TwLanes lanes, uint32_t a, uint32_t b, uint32_t out, uint32_t faces) {
    Engine& engine = TILEWORK_ENGINE;
    if (const std::optional<CardSfpu> sfpu = sfpu_of(engine, lanes)) {
        combine_in_dst(engine, op, lanes, {a, b, out}, faces,
                       [&](auto... operands) { sfpu->combine(static_cast<BinaryOpType>(op), operands...); });
        return;
    }
    const bool zero_absorbs =
        op == TW_BINARY_MUL && lanes == TW_FLOAT && !engine.processor.kernel().source.compute.fp32_dest_acc_en;
    combine_in_dst(engine, op, lanes, {a, b, out}, faces,
                   zero_absorbs ? absorbing_product : defined_routine(engine, binary_routine, op, lanes));
}

TW_CALL void tw_sfpu_binary_rounded(TwBinaryOp op, uint32_t a, uint32_t b, uint32_t out) {
    Engine& engine = TILEWORK_ENGINE;
    combine_in_dst(engine, op, TW_FLOAT, {a, b, out}, TW_ALL_FACES,
                   defined_routine(engine, binary_routine, op, TW_FLOAT));
    store_tile(engine, out, Storing::NearestEven);
}

TW_CALL void tw_sfpu_times_log(uint32_t a, uint32_t b, uint32_t out) {
    Engine& engine = TILEWORK_ENGINE;
    const std::optional<CardSfpu> sfpu = sfpu_of(engine);
    const auto accurately = [](const Lane* x, const Lane* y, Lane* results, size_t count) {
        TileLanes logarithms;
        std::copy_n(y, count, logarithms.data());
        unary_routine(UnaryOpType::LOG, LaneKind::Float)(logarithms.data(), count, 0, 0);
        for (size_t i = 0; i < count; ++i) {
            results[i] = x[i] == 0 && !std::isnan(y[i]) ? 0 : x[i] * logarithms[i];
        }
    };
    // Like a quotient, every lane of it depends on both operands.
    combine_in_dst(engine, TW_BINARY_DIV, TW_FLOAT, {a, b, out}, TW_ALL_FACES,
                   [&](auto... operands) { sfpu ? sfpu->times_log(operands...) : accurately(operands...); });
}

TW_CALL void tw_sfpu_stored(uint32_t dst, TwStoring storing) {
    store_tile(TILEWORK_ENGINE, dst, static_cast<Storing>(storing));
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
    const BinaryRoutine routine = defined_routine(engine, binary_routine, op, lanes);
    const std::optional<CardSfpu> sfpu = sfpu_of(engine, lanes);
    const bool is_first = scalar_is_first != 0;
    combine_tiles(op, lanes, is_first ? scalar : tile.view(), is_first ? tile.view() : scalar, tile, faces,
                  [&](auto... operands) {
                      sfpu ? sfpu->combine_with_number(static_cast<BinaryOpType>(op), operands..., is_first)
                           : routine(operands...);
                  });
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
    combine_tiles(op, TW_FLOAT, tile.view(), {lanes.data(), unwritten}, tile, TW_ALL_FACES,
                  defined_routine(engine, binary_routine, op, TW_FLOAT));
    store_tile(engine, dst, Storing::CutShort);
}

TW_CALL void tw_sfpu_map(TwUnaryOp op, float* lanes) {
    Engine& engine = TILEWORK_ENGINE;
    // Of the functions built this way, only the logarithms to other bases use the library's own.
    if (const std::optional<CardSfpu> sfpu = sfpu_of(engine); sfpu && op == TW_UNARY_LOG) {
        sfpu->evaluate(UnaryOpType::LOG, lanes, kTileLanes, Approximation::Unsaid, 0, 0);
        return;
    }
    defined_routine(engine, unary_routine, op, TW_FLOAT)(lanes, kTileLanes, 1, INFINITY);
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
