#pragma once

#include <algorithm>
#include <boost/sort/pdqsort/pdqsort.hpp>
#include <cmath>
#include <span>

#include "tilework/tile/lanes.hpp"

namespace tilework {

/// The positions of a row's `count` largest or smallest values, in order.
inline std::vector<uint32_t> ranked_positions(std::span<const Lane> row, size_t count, bool largest) {
    // A key orders as its value does, and then as its position.
    const auto key_of = [&](size_t i) {
        const uint32_t bits = std::isnan(row[i]) ? 0x7FFFFFFF : bits_of(row[i] == 0 ? 0 : row[i]);
        const uint32_t rising = bits >> 31 != 0 ? ~bits : bits | 0x80000000;
        return uint64_t{largest ? ~rising : rising} << 32 | i;
    };
    // Whenever there are twice as many as wanted, the better half stays, and its last bars most of the others.
    std::vector<uint64_t> keys;
    Lane bar = NAN;
    for (size_t i = 0; i < row.size() && count != 0; ++i) {
        if (largest ? row[i] <= bar : row[i] >= bar) {
            continue;
        }
        keys.push_back(key_of(i));
        if (keys.size() == 2 * count) {
            std::ranges::nth_element(keys, keys.begin() + static_cast<std::ptrdiff_t>(count) - 1);
            keys.resize(count);
            bar = row[static_cast<uint32_t>(keys.back())];
        }
    }
    boost::sort::pdqsort_branchless(keys.begin(), keys.end());
    return {keys.begin(), keys.begin() + static_cast<std::ptrdiff_t>(count)};
}

}  // namespace tilework
