#pragma once

#include <optional>
#include <span>
#include <vector>

#pragma GCC visibility push(default)

// Upstream's container names, as the standard types that behave like them.
namespace ttsl {

template <class T, size_t InPlace = 0>
using SmallVector = std::vector<T>;

template <class T>
using Span = std::span<T>;

template <class T>
Span<const std::byte> as_bytes(Span<T> values) {
    return std::as_bytes(values);
}
template <class T>
Span<std::byte> as_writable_bytes(Span<T> values) {
    return std::as_writable_bytes(values);
}

template <class T>
class optional_reference {
public:
    constexpr optional_reference() = default;
    constexpr optional_reference(std::nullopt_t) {}
    constexpr optional_reference(T& value) : value_(&value) {}
    constexpr optional_reference(std::optional<std::remove_const_t<T>>& value) : value_(value ? &*value : nullptr) {}
    constexpr optional_reference(const std::optional<std::remove_const_t<T>>& value)
        requires std::is_const_v<T>
        : value_(value ? &*value : nullptr) {}

    constexpr bool has_value() const { return value_ != nullptr; }
    constexpr explicit operator bool() const { return has_value(); }
    constexpr T& value() const { return has_value() ? *value_ : throw std::bad_optional_access(); }
    constexpr T& operator*() const { return value(); }
    constexpr T* operator->() const { return &value(); }
    constexpr std::remove_const_t<T> value_or(std::remove_const_t<T> otherwise) const {
        return has_value() ? *value_ : std::move(otherwise);
    }
    constexpr void reset() { value_ = nullptr; }
    constexpr bool operator==(const optional_reference&) const = default;

private:
    T* value_ = nullptr;
};

}  // namespace ttsl

namespace tt {
namespace stl = ::ttsl;
}

#pragma GCC visibility pop
