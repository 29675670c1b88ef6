#pragma once

#include <vector>

#include "tilework/format/precision.hpp"
#include "tilework/tensor/tensor.hpp"

// What a built-in program has to do, from which its time on a card follows. It holds counts and no times.

#pragma GCC visibility push(default)

namespace tilework {

/// What a program's cores move of one tensor, all together. Its streams run side by side.
struct Stream {
    enum class Memory : uint8_t { Dram, L1, OwnL1 };
    static constexpr uint64_t kAllAtOnce = UINT64_MAX;

    /// Each of a tensor's pages once, with so many between barriers. A shard in L1 is used in place, and so gives none.
    static Stream reading(const Tensor& tensor, uint64_t batch = 1);
    static Stream writing(const Tensor& tensor, uint64_t batch = 1);
    /// The same with other sizes.
    Stream of(uint64_t other_bytes, uint64_t other_transfers) const;

    Memory memory = Memory::Dram;
    bool writes = false;
    uint64_t bytes = 0;
    uint64_t transfers = 0;
    uint64_t batch = 1;         // of transfers, after which a core waits for them
    uint32_t cores = 0;         // if only some of the program's do it
    uint32_t banks = 0;         // if it keeps to a few of DRAM's
    uint32_t relays = 0;        // cores that each take a whole batch before they pass it on
    bool is_indexed = false;    // each address takes divisions
    bool is_multicast = false;  // what a core has read, it sends on to others
    bool is_crosswise = false;  // on the NoC that suits the other direction, where DRAM's traffic shares fewer links
    bool is_from_nearest_bank = false;
};

struct Work {
    // On the busiest core.
    uint64_t matrix_tiles = 0;  // products of two tiles, and reductions
    uint64_t vector_tiles = 0;  // passes of the SFPU over a tile: see `sfpu_passes`
    MathFidelity fidelity = MathFidelity::LoFi;
    uint64_t unpacked_bytes = 0;     // for the products. If it is left out, a bfloat16 tile for each.
    uint64_t packed_sums_bytes = 0;  // while the next products are made
    uint64_t packed_bytes = 0;       // by other steps, which take a tile from L1 and put it back
    uint64_t stalls = 0;             // the engine drains, to be set up again or to meet another core
    uint64_t filled_tiles = 0;       // constants that a data-movement processor writes first
    // In how many parts reading and writing overlap with the maths. If they are left out, each batch is one.
    uint64_t read_steps = 0;
    uint64_t write_steps = 0;

    /// If a plan leaves them out, they are the op's tensors, each moved once in batches of so many pages.
    uint64_t batch = 1;
    std::vector<Stream> streams{};

    uint64_t fabric_bytes = 0;  // over the busiest link
    uint32_t fabric_hops = 0;

    /// Over all the streams.
    uint64_t bytes_in(Stream::Memory memory) const;
};

}  // namespace tilework

#pragma GCC visibility pop
