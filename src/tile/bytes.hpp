#pragma once

#include <cstddef>

#pragma GCC visibility push(default)

namespace tilework {

/// As `memmove`. Along the way it prefetches as many bytes at each of the other two places, which need not be mapped.
void move_bytes(std::byte* to, const std::byte* from, size_t count, const std::byte* next_to,
                const std::byte* next_from);

inline constexpr size_t kUpcomingTiles = 8;

/// A stored tile to work on, then the `kUpcomingTiles` that come next, to be prefetched.
using TileList = const std::byte* const*;

/// What to prefetch at each of a tile's 32 steps: a part of each upcoming tile, the nearest one's last. Memory serves
/// several streams faster than one.
inline const std::byte* upcoming_piece(TileList upcoming, size_t step, size_t piece_bytes) {
    const size_t which = step % kUpcomingTiles;
    return upcoming[which] +
           ((kUpcomingTiles - 1 - which) * (32 / kUpcomingTiles) + step / kUpcomingTiles) * piece_bytes;
}

/// Copies the first `count` tiles of one list, of `bytes` each, to those of another. With `past_caches`, memory need
/// not first be read where they go, but whoever reads them next must go to memory.
void copy_tiles(std::byte* const* to, TileList from, size_t count, size_t bytes, bool past_caches);

}  // namespace tilework

#pragma GCC visibility pop
