#include "tilework/tensix/lookahead.hpp"

#include <algorithm>

#include "tilework/base/math.hpp"

namespace tilework {

void Lookahead::note_transfer(const std::byte* page, uint32_t bytes) {
    constexpr size_t kLine = 64;
    constexpr size_t kUsualPage = 2048;
    constexpr size_t kLargestPage = 4096;
    if (bytes > kLargestPage) {
        return;
    }
    pages_[++newest_ % kStreams] = {page + bytes, bytes};
#pragma GCC unroll 8
    for (uint32_t age = 0; age < kStreams; ++age) {
        const Page& next = pages_[(newest_ - age) % kStreams];
        if (next.bytes == kUsualPage) {
#pragma GCC unroll 4
            for (size_t at = 0; at < kUsualPage / kStreams; at += kLine) {
                __builtin_prefetch(next.start + age * kUsualPage / kStreams + at);
            }
            continue;
        }
        const size_t part = round_up(div_up(next.bytes, kStreams), kLine);
        for (size_t at = age * part; at < std::min<size_t>((age + 1) * part, next.bytes); at += kLine) {
            __builtin_prefetch(next.start + at);
        }
    }
}

}  // namespace tilework
