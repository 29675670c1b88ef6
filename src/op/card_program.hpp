#pragma once

#include <functional>

#include "tilework/card/circular_buffers.hpp"
#include "tilework/format/precision.hpp"
#include "tilework/op/key.hpp"

namespace tilework {

/// What a program has to do, from which its time on a card follows.
struct Work {
    // On the busiest core.
    uint64_t matrix_tiles = 0;  // products of two tiles, sums and reductions
    uint64_t vector_tiles = 0;  // passes of the SFPU over a tile
    MathFidelity fidelity = MathFidelity::LoFi;
    // Over all the cores. If a plan leaves all three out, they are its tensors' sizes, each moved once.
    uint64_t dram_bytes = 0;
    uint64_t noc_bytes = 0;
    uint64_t fabric_bytes = 0;
};

inline uint32_t tile_bytes(DataType dtype) { return tile_size(row_of(dtype).format); }

/// One program that a card runs for an op. Each setter gives the program back, so that they chain.
struct CardProgram {
    /// A parameter that the caller can lower. `bytes_with` gives what a core then needs, or none for a value that a
    /// card refuses. It outlives the plan's making, so it captures plain values alone.
    struct Knob {
        std::string name;
        uint64_t value;
        std::function<std::optional<uint64_t>(uint64_t value)> bytes_with;
    };

    /// A circular buffer on all its cores. One that lies on a sharded tensor takes no room, and is left out.
    CardProgram& buffer(uint64_t bytes) { return buffer(bytes, cores); }
    CardProgram& buffer(uint64_t bytes, const CoreRangeSet& on);
    CardProgram& tiles(uint64_t count, DataType dtype) { return buffer(count * tile_bytes(dtype)); }
    /// Bytes of each core's L1_SMALL, for as long as the program is in the cache.
    CardProgram& keeps_in_l1_small(uint64_t bytes);
    CardProgram& does(const Work& done);
    CardProgram& shrinks_with(Knob knob);

    /// By default the program cache tells programs apart by all the op's arguments. Upstream leaves some out.
    template <class... Values>
    CardProgram& keyed_by(const Values&... values) {
        key = name;
        KeyWriter(key).add_all(values...);
        return *this;
    }

    /// Which knob to turn, and how far, for the buffers to fit. Empty if none is enough.
    std::string advice(uint64_t room) const;

    std::string name;
    CoreRangeSet cores;
    std::string key{};
    std::vector<CircularBufferNeed> buffers{};
    std::vector<uint64_t> l1_small{};
    Work work{};
    std::vector<Knob> knobs{};
    PlacedBuffers placed{};
};

}  // namespace tilework
