#pragma once

#include <concepts>
#include <type_traits>

#include "tilework/base/api.hpp"

#pragma GCC visibility push(default)

namespace tt {

template <std::integral A, std::integral B>
constexpr std::common_type_t<A, B> div_up(A value, B divisor) {
    using T = std::common_type_t<A, B>;
    return static_cast<T>(value) / static_cast<T>(divisor) + (static_cast<T>(value) % static_cast<T>(divisor) != 0);
}

template <std::integral A, std::integral B>
constexpr std::common_type_t<A, B> round_up(A value, B multiple) {
    return div_up(value, multiple) * static_cast<std::common_type_t<A, B>>(multiple);
}

template <std::integral A, std::integral B>
constexpr std::common_type_t<A, B> round_down(A value, B multiple) {
    using T = std::common_type_t<A, B>;
    return static_cast<T>(value) - static_cast<T>(value) % static_cast<T>(multiple);
}

template <std::integral A, std::integral B>
constexpr std::common_type_t<A, B> align(A address, B alignment) {
    return round_up(address, alignment);
}

}  // namespace tt

#pragma GCC visibility pop
