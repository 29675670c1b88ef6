#include "tilework/triton/check/results.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "tilework/triton/ir/attribute.hpp"

namespace tilework::triton::checks {
namespace {

/// Of the largest value. A float32 may have been computed from 16-bit values, so it gets no less.
constexpr double kTolerance = 0.02;
constexpr double kToleranceOf8Bits = 0.13;

uint64_t bits_in(std::span<const std::byte> array, size_t index, size_t bytes) {
    uint64_t bits = 0;
    std::memcpy(&bits, &array[index * bytes], bytes);
    return bits;
}

}  // namespace

std::optional<std::string> difference_between(std::span<const std::byte> first, std::span<const std::byte> second,
                                              std::span<const std::byte> before, const Type& element) {
    const bool is_real = element.is(Type::Kind::Float);
    if ((!is_real && !element.is(Type::Kind::Integer)) || std::ranges::equal(first, second)) {
        return std::nullopt;
    }
    const size_t bytes = element.bits() / 8;
    const size_t count = before.size() / bytes;
    const auto value_of = [&](uint64_t bits) {
        const Number number{element, bits};
        return is_real ? number.as_real() : static_cast<double>(number.as_integer());
    };
    double largest = 0;
    std::array<size_t, 2> changed{};
    for (size_t i = 0; i < count; ++i) {
        for (const size_t side : {0, 1}) {
            if (const uint64_t bits = bits_in(side == 0 ? first : second, i, bytes);
                bits != bits_in(before, i, bytes)) {
                ++changed.at(side);
                largest = std::isfinite(value_of(bits)) ? std::max(largest, std::abs(value_of(bits))) : largest;
            }
        }
    }
    // A byte is mostly a quantised value, which may round either way.
    const double allowed = is_real ? largest * (bytes == 1 ? kToleranceOf8Bits : kTolerance) : bytes == 1 ? 1 : 0;
    const bool are_laid_out_alike = 2 * std::ranges::max(changed) < 3 * std::ranges::min(changed);
    std::optional<std::string> found;
    for (size_t i = 0; i < count; ++i) {
        const std::array bits{bits_in(first, i, bytes), bits_in(second, i, bytes)};
        const double a = value_of(bits[0]);
        const double b = value_of(bits[1]);
        if (bits[0] == bits[1] || std::abs(a - b) <= allowed || (std::isnan(a) && std::isnan(b))) {
            continue;
        }
        if (!are_laid_out_alike && std::ranges::count(bits, bits_in(before, i, bytes)) == 0) {
            return std::nullopt;
        }
        if (!found) {
            found = fmt::format("element {} of its storage is {:g} or {:g}", i, a, b);
        }
    }
    return found;
}

}  // namespace tilework::triton::checks
