#pragma once

#include <fmt/format.h>

#include <compare>
#include <concepts>
#include <functional>
#include <iosfwd>
#include <utility>

#include "tilework/base/containers.hpp"

#pragma GCC visibility push(default)

namespace ttsl {

/// A value that converts to nothing, so that two of the same type but different meanings cannot be swapped.
template <class T, class Meaning>
class StrongType {
public:
    using value_type = T;

    constexpr StrongType() = default;
    constexpr explicit StrongType(T value) : value_(std::move(value)) {}
    constexpr const T& get() const { return value_; }
    constexpr const T& operator*() const { return value_; }
    auto operator<=>(const StrongType&) const = default;

private:
    T value_{};
};

template <class Traits, class T, class Meaning>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out,
                                             const StrongType<T, Meaning>& value) {
    return out << *value;
}

}  // namespace ttsl

template <class T, class Meaning>
struct std::hash<ttsl::StrongType<T, Meaning>> {
    size_t operator()(const ttsl::StrongType<T, Meaning>& value) const { return std::hash<T>{}(*value); }
};

template <class T, class Meaning>
struct fmt::formatter<ttsl::StrongType<T, Meaning>> : fmt::formatter<T> {
    auto format(const ttsl::StrongType<T, Meaning>& value, fmt::format_context& context) const {
        return fmt::formatter<T>::format(*value, context);
    }
};

#pragma GCC visibility pop
