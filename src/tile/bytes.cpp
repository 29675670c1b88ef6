#include "tilework/tile/bytes.hpp"

#include <hwy/cache_control.h>

#include <cstdint>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tilework/tile/bytes.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tilework::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr size_t kLineBytes = 64;

HWY_INLINE void copy_line(std::byte* to, const std::byte* from) {
#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
    std::memcpy(to, from, kLineBytes);
#else
    const hn::CappedTag<uint8_t, kLineBytes> d;
#pragma GCC unroll 4
    for (size_t at = 0; at < kLineBytes; at += hn::Lanes(d)) {
        hn::StoreU(hn::LoadU(d, reinterpret_cast<const uint8_t*>(from + at)), d, reinterpret_cast<uint8_t*>(to + at));
    }
#endif
}

void move_lines(std::byte* to, const std::byte* from, size_t count, const std::byte* next_to,
                const std::byte* next_from) {
    if (count < kLineBytes || (to < from + count && from < to + count)) {
        std::memmove(to, from, count);
        return;
    }
#pragma GCC unroll 2
    for (size_t at = 0; at + kLineBytes < count; at += kLineBytes) {
        __builtin_prefetch(next_from + at, 0, 2);
        __builtin_prefetch(next_to + at, 0, 2);
        copy_line(to + at, from + at);
    }
    const size_t last = count - kLineBytes;
    __builtin_prefetch(next_from + last, 0, 2);
    __builtin_prefetch(next_to + last, 0, 2);
    copy_line(to + last, from + last);
}

void copy_listed_tiles(std::byte* const* to, TileList from, size_t count, size_t bytes, bool past_caches) {
    // A buffer in DRAM is aligned to no more than this.
    const hn::CappedTag<uint32_t, 8> d;
    const size_t vector_bytes = hn::Lanes(d) * sizeof(uint32_t);
    const size_t piece_bytes = bytes / 32;
    for (size_t tile = 0; tile < count; ++tile) {
        std::byte* const place = to[tile];
        const std::byte* const source = from[tile];
        if (!past_caches || reinterpret_cast<uintptr_t>(place) % vector_bytes != 0) {
            move_lines(place, source, bytes, to[tile + kUpcomingTiles / 2], from[tile + kUpcomingTiles / 2]);
            continue;
        }
        for (size_t step = 0, at = 0; step < 32; ++step) {
            const std::byte* piece = upcoming_piece(from + tile + 1, step, piece_bytes);
            __builtin_prefetch(piece, 0, 2);
            __builtin_prefetch(piece + piece_bytes / 2, 0, 2);
            for (; at < (step + 1) * piece_bytes; at += vector_bytes) {
                hn::Stream(hn::LoadU(d, reinterpret_cast<const uint32_t*>(source + at)), d,
                           reinterpret_cast<uint32_t*>(place + at));
            }
        }
    }
    if (past_caches) {
        hwy::FlushStream();
    }
}

}  // namespace tilework::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilework {

HWY_EXPORT(move_lines);
HWY_EXPORT(copy_listed_tiles);

void copy_tiles(std::byte* const* to, TileList from, size_t count, size_t bytes, bool past_caches) {
    HWY_DYNAMIC_DISPATCH(copy_listed_tiles)(to, from, count, bytes, past_caches);
}

void move_bytes(std::byte* to, const std::byte* from, size_t count, const std::byte* next_to,
                const std::byte* next_from) {
    HWY_DYNAMIC_DISPATCH(move_lines)(to, from, count, next_to, next_from);
}

}  // namespace tilework
#endif
