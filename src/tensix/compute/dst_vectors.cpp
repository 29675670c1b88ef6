#include "tilework/tensix/compute/dst_vectors.hpp"

#include <algorithm>

#include "tilework/tensix/compute/engine.hpp"

namespace tilework::compute {
namespace {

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

[[gnu::always_inline]] inline void read_vector(Engine& engine, uint32_t vector, void* lanes) {
    const DstTile tile = engine.dst.accumulator(vector / 32, DstUser::EitherThread);
    VectorPlace(vector).for_each_lane(tile, [=](Lane held, size_t at) { static_cast<Lane*>(lanes)[at] = held; });
}

[[gnu::always_inline]] inline void write_vector(Engine& engine, uint32_t vector, const void* lanes, bool are_floats) {
    const uint32_t kept = are_floats && engine.card && !engine.card->wide_dst ? 0xFFFF0000 : ~0U;
    const DstTile tile = engine.dst.accumulator(vector / 32, DstUser::EitherThread);
    engine.processor.count(Counter::VectorRows);
    const VectorPlace place(vector);
    place.for_each_lane(
        tile, [=](Lane& held, size_t at) { held = lane_from_bits(static_cast<const uint32_t*>(lanes)[at] & kept); });
    if (tile.unwritten) {
        tile.unwritten = tile.unwritten.outside(place.lanes());
    }
}

}  // namespace

void load_vector(Engine& engine, uint32_t vector, void* lanes) { read_vector(engine, vector, lanes); }

void store_vector(Engine& engine, uint32_t vector, const void* lanes, bool are_floats) {
    write_vector(engine, vector, lanes, are_floats);
}

TW_CALL void tw_dst_load(uint32_t vector, void* lanes) {
    Engine& engine = TILEWORK_ENGINE;
    if (engine.vector_unit && engine.vector_unit->is_recording()) {
        engine.processor.fail("recording SFPI code in the replay buffer is not emulated, only raw instructions");
    }
    read_vector(engine, vector, lanes);
}

TW_CALL void tw_dst_store(uint32_t vector, const void* lanes) { write_vector(TILEWORK_ENGINE, vector, lanes, false); }

TW_CALL void tw_dst_store_floats(uint32_t vector, const void* lanes) {
    write_vector(TILEWORK_ENGINE, vector, lanes, true);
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

}  // namespace tilework::compute
