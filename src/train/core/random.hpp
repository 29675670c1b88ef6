#pragma once

#include <algorithm>
#include <random>
#include <span>

#include "tilework/base/math.hpp"
#include "tilework/base/workers.hpp"

#pragma GCC visibility push(default)

namespace ttml::core {

/// `make_distribution()` gives one of <random>'s.
template <class T, class Factory>
void sequential_generate(std::span<T> values, const Factory& make_distribution, uint32_t seed) {
    std::mt19937 generator(seed);
    auto distribution = make_distribution();
    for (T& value : values) {
        value = static_cast<T>(distribution(generator));
    }
}

/// Unlike upstream's, the values do not depend on the number of threads.
template <class T, class Factory>
void parallel_generate(std::span<T> values, const Factory& make_distribution, uint32_t seed,
                       uint32_t /*max_threads*/ = 0) {
    constexpr size_t kPart = 1 << 20;
    tilework::run_ranges(tilework::div_up(values.size(), kPart), kPart, [&](size_t begin, size_t end) {
        for (size_t part = begin; part < end; ++part) {
            const std::span<T> rest = values.subspan(part * kPart);
            sequential_generate(rest.first(std::min(kPart, rest.size())), make_distribution, seed + part);
        }
    });
}

// Upstream has a second generator, for speed.
// NOLINTBEGIN(misc-unused-using-decls)
namespace legacy {
using core::parallel_generate;
using core::sequential_generate;
}  // namespace legacy
namespace sse = legacy;
// NOLINTEND(misc-unused-using-decls)

}  // namespace ttml::core

#pragma GCC visibility pop
