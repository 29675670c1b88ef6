#include "tilework/memory/allocator.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

namespace tilework::test {
namespace {

/// The same rules over one flag for each aligned unit.
std::optional<size_t> first_fit(const std::vector<bool>& taken, size_t units, bool bottom_up) {
    for (size_t i = 0; i + units <= taken.size(); ++i) {
        const size_t start = bottom_up ? i : taken.size() - units - i;
        const auto first = taken.begin() + static_cast<ptrdiff_t>(start);
        if (std::count(first, first + static_cast<ptrdiff_t>(units), true) == 0) {
            return start;
        }
    }
    return std::nullopt;
}

RC_GTEST_PROP(BankAllocator, AgreesWithABitmap, (const std::vector<uint16_t>& steps)) {
    BankAllocator allocator(100, 128 + 64 * 32 + 5, 32);
    std::vector<bool> taken(64);
    std::vector<std::pair<DeviceAddr, uint64_t>> live;
    const auto mark = [&](DeviceAddr address, uint64_t bytes, bool value) {
        std::fill_n(taken.begin() + static_cast<ptrdiff_t>((address - 128) / 32), (bytes + 31) / 32, value);
    };
    for (const uint16_t step : steps) {
        if (step % 3 == 0 && !live.empty()) {
            std::swap(live[step % live.size()], live.back());
            allocator.release(live.back().first, live.back().second);
            mark(live.back().first, live.back().second, false);
            live.pop_back();
            continue;
        }
        const uint64_t bytes = step % 300 + 1;
        const auto expected = first_fit(taken, (bytes + 31) / 32, step % 2 == 0);
        const auto address = allocator.allocate(bytes, step % 2 == 0);
        RC_ASSERT(address.value_or(0) == (expected ? 128 + 32 * *expected : 0));
        if (address) {
            mark(*address, bytes, true);
            live.emplace_back(*address, bytes);
        }
    }
    for (const auto& [address, bytes] : live) {
        allocator.release(address, bytes);
    }
    RC_ASSERT(allocator.allocated() == 0U);
    RC_ASSERT(allocator.largest_free_block() == allocator.capacity());
}

}  // namespace
}  // namespace tilework::test
