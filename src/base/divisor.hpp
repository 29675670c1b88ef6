#pragma once

#include <cstdint>

#pragma GCC visibility push(default)

namespace tilework {

/// Divides by multiplying, which is exact while the product of the two numbers is below 2^63.
class Divisor {
public:
    explicit Divisor(uint64_t value = 1) : reciprocal_(value == 0 ? 0 : ((uint64_t{1} << 63) - 1) / value + 1) {}

    uint64_t quotient(uint64_t dividend) const {
        const uint64_t doubled = dividend * 2;
        return static_cast<uint64_t>((static_cast<__uint128_t>(doubled) * reciprocal_) >> 64);
    }

private:
    uint64_t reciprocal_;
};

}  // namespace tilework

#pragma GCC visibility pop
