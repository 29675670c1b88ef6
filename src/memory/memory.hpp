#pragma once

#include <cstddef>
#include <cstdint>

namespace tilework {

/// Equal banks in one reservation of host address space. A page costs memory only once it is written.
class BankedMemory {
public:
    BankedMemory(uint32_t banks, uint64_t bank_bytes);
    ~BankedMemory();
    BankedMemory(const BankedMemory&) = delete;
    BankedMemory& operator=(const BankedMemory&) = delete;

    /// The distance between banks, which is staggered so that neighbouring pages do not share cache sets. Banks as
    /// small as L1's are 4 GiB apart with nothing between, so that any stray 32-bit address in a kernel faults; where
    /// address space is limited, they are 2 MiB apart.
    static uint64_t stride_for(uint64_t bank_bytes);

    std::byte* at(uint32_t bank, uint64_t address) const { return base_ + bank * stride_ + address; }

    /// Backs each bank's addresses below `end` with huge pages from now on.
    void prefer_huge_pages(uint64_t end);
    /// Returns to the host the huge pages that lie wholly in this range of each bank. They then read as zeros.
    void give_back(uint64_t begin, uint64_t end) const;

private:
    uint32_t banks_;
    uint64_t stride_;
    uint64_t generation_;
    uint64_t huge_end_ = 0;
    std::byte* base_;
};

}  // namespace tilework
