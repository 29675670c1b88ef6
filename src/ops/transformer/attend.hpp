#pragma once

#include <span>

#include "tilework/memory/pages.hpp"
#include "tilework/tile/running_softmax.hpp"

// Attention for some rows of queries, a stretch of keys at a time, so that no whole row of scores ever exists.

namespace tilework {

/// The positions from `first` up to, and without, `end`.
struct KeyRange {
    uint32_t first;
    uint32_t end;
};

/// One user's keys and values for one head, in caches [blocks, heads, block size, head size]. `blocks` gives the
/// block for each run of positions, and starts over after its last. An unpaged cache has one block a user.
struct KeyStore {
    const Pages* keys;
    const Pages* values;
    uint32_t key_head;
    uint32_t value_head;
    std::span<const uint32_t> blocks;
};

/// How a card's kernel goes about it, which matters only under card numerics.
struct CardSteps {
    uint32_t chunk = kTileSide;  // keys at a time
    uint32_t cores = 1;          // that share a row's chunks
    bool has_rough_exp = false;
    bool approx_mode = false;
    bool is_decode = false;
};

struct Queries {
    const Pages* pages;
    Block block;
    std::span<const KeyRange> visible;  // for each row
    std::span<const float> sinks;       // for each row, or empty: a score, before scaling, that has no value
    const Pages* mask;                  // or null. Its rows are numbered as the queries'.
    uint64_t mask_matrix;
    float scale;
    CardSteps steps{};
};

/// Writes softmax(scale * queries * keys + mask) * values to `place`, which takes the values' first columns. A row that
/// sees nothing gets zeros. No position outside all the rows' ranges is read.
void attend(const Queries& queries, const KeyStore& store, const Pages& out, const Block& place);

/// The same in parts, for workers to share one head's keys. Not under card numerics.
struct AttendedPart {
    std::vector<Lane> sums;
    std::vector<RunningSoftmax> softmaxes;
};
/// The part is what the queries see. Only one part may have the sinks.
AttendedPart attend_to_part(const Queries& queries, const KeyStore& store, uint32_t width);
void write_parts(std::span<AttendedPart> parts, const Pages& out, const Block& place);

}  // namespace tilework
