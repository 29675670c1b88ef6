#pragma once

#include <functional>

#include "tilework/card/circular_buffers.hpp"
#include "tilework/op/key.hpp"
#include "tilework/op/work.hpp"

#pragma GCC visibility push(default)

namespace tilework {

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
    /// A program that says neither of these has no model of its time.
    CardProgram& does(Work done);
    CardProgram& only_moves(uint64_t batch = 1) { return does({.batch = batch}); }
    /// Its tensors, where they are not simply its op's. Its work then has all its streams.
    CardProgram& maps(const std::vector<Tensor>& from, const Tensor& to);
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
    bool knows_its_work = false;
    bool runs_on_card = true;  // if not, it is a further step of ours, and takes none of a card's time
    std::vector<TensorSpec> inputs{};
    std::vector<TensorSpec> outputs{};
    std::string attributes{};  // those that upstream's tools look for in a profile
    std::vector<Knob> knobs{};
    PlacedBuffers placed{};
};

}  // namespace tilework

#pragma GCC visibility pop
