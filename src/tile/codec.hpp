#pragma once

#include "tilework/format/data_format.hpp"
#include "tilework/tile/lanes.hpp"

#pragma GCC visibility push(default)

namespace tilework {

/// Moves values between a stored format and lanes. No routine touches anything outside the values that it is given.
/// Floats round to nearest even, block floats as upstream's host library does, and narrow integers wrap.
///
/// `upcoming` is where the caller goes next, or null: the same part of it is prefetched along the way.
struct Codec {
    LaneKind kind;
    /// All 32 columns of `rows` rows of a tile, from `first_row` on.
    void (*unpack_tile)(const std::byte* tile, uint32_t first_row, uint32_t rows, Lane* to, size_t stride,
                        const std::byte* upcoming);
    void (*pack_tile)(std::byte* tile, uint32_t first_row, uint32_t rows, const Lane* from, size_t stride,
                      const std::byte* upcoming);
    /// Consecutive values. Null for block floats.
    void (*unpack_run)(const std::byte* values, size_t count, Lane* to, const std::byte* upcoming);
    void (*pack_run)(std::byte* values, size_t count, const Lane* from, const std::byte* upcoming);
    /// Zero for block floats.
    size_t value_bytes = 0;
};

/// Throws for a format that has none.
const Codec& codec_of(DataFormat format);

/// For lanes that were unpacked from `format` and only moved since: packs faster, and keeps every NaN's bits.
const Codec& copying_codec_of(DataFormat format);

/// For lanes that have been through `round_for_packer`: packs as a card does.
const Codec& card_codec_of(DataFormat format);

}  // namespace tilework

#pragma GCC visibility pop
