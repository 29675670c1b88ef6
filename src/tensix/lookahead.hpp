#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace tilework {

/// Prefetches for a core's transfers with DRAM. Kernels mostly take pages in order, and so come to a bank's next page
/// some transfers later, which is too long for the hardware's prefetcher. Each transfer fetches a part of the pages
/// that follow the last few, since memory serves several streams faster than one.
class Lookahead {
public:
    void note_transfer(const std::byte* page, uint32_t bytes);

private:
    static constexpr uint32_t kStreams = 8;

    struct Page {
        const std::byte* start;
        uint32_t bytes;
    };

    std::array<Page, kStreams> pages_{};
    uint32_t newest_ = 0;
};

}  // namespace tilework
