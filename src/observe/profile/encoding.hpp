#pragma once

#include <ranges>

#include "tilework/base/error.hpp"
#include "tilework/observe/profile/records.hpp"

// Records as bytes: a tag that is never zero, then the fields. Numbers take seven bits to a byte.

namespace tilework::profile {

template <class T, size_t Index = 0>
constexpr uint8_t tag_of() {
    if constexpr (std::is_same_v<T, std::variant_alternative_t<Index, Record>>) {
        return Index + 1;
    } else {
        return tag_of<T, Index + 1>();
    }
}

template <class T>
void encode(std::string& bytes, const T& value) {
    if constexpr (std::is_scalar_v<T>) {
        auto rest = static_cast<uint64_t>(value);
        for (; rest >= 0x80; rest >>= 7) {
            bytes += static_cast<char>(rest | 0x80);
        }
        bytes += static_cast<char>(rest);
    } else if constexpr (std::is_same_v<T, std::string>) {
        encode(bytes, value.size());
        bytes += value;
    } else if constexpr (std::ranges::range<T>) {
        encode(bytes, value.size());
        for (const auto& item : value) {
            encode(bytes, item);
        }
    } else {
        std::apply([&](const auto&... fields) { (encode(bytes, fields), ...); }, value.fields());
    }
}

inline uint64_t take_number(std::string_view& bytes) {
    uint64_t number = 0;
    for (unsigned shift = 0;; shift += 7) {
        TT_FATAL(!bytes.empty() && shift < 64, "a record is damaged");
        const auto byte = static_cast<uint8_t>(bytes.front());
        bytes.remove_prefix(1);
        number |= uint64_t{byte & 0x7FU} << shift;
        if (byte < 0x80) {
            return number;
        }
    }
}

/// Takes the value off the front of `bytes`, or throws.
template <class T>
void decode(std::string_view& bytes, T& value) {
    if constexpr (std::is_scalar_v<T>) {
        value = static_cast<T>(take_number(bytes));
    } else if constexpr (std::ranges::range<T>) {
        const uint64_t size = take_number(bytes);
        TT_FATAL(size <= bytes.size(), "a record is damaged");
        if constexpr (std::is_same_v<T, std::string>) {
            value = bytes.substr(0, size);
            bytes.remove_prefix(size);
        } else {
            if constexpr (requires { value.resize(size); }) {
                value.resize(size);
            }
            for (auto& item : value) {
                decode(bytes, item);
            }
        }
    } else {
        std::apply([&](auto&... fields) { (decode(bytes, fields), ...); }, value.fields());
    }
}

}  // namespace tilework::profile
