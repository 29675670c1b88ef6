#pragma once

// The everyday part of the enchantum library, which took magic_enum's place upstream.

#include "tilework/api/metalium/magic_enum.hpp"

namespace tilework {

template <class T>
constexpr std::string_view unqualified_name_of() {
    std::string_view text = __PRETTY_FUNCTION__;
    text.remove_prefix(text.find("T = ") + 4);
    text = text.substr(0, text.find_first_of("<;]"));
    return text.substr(text.find_last_of(':') + 1);
}

}  // namespace tilework

namespace enchantum {

template <class T>
inline constexpr std::string_view type_name = tilework::unqualified_name_of<T>();
template <class Enum>
inline constexpr auto entries = tilework::enums::kEntries<Enum>;
template <class Enum>
inline constexpr auto values = tilework::enums::kColumn<Enum, 0>;
template <class Enum>
inline constexpr auto names = tilework::enums::kColumn<Enum, 1>;
template <class Enum>
inline constexpr size_t count = entries<Enum>.size();

template <class Enum>
constexpr std::string_view to_string(Enum value) {
    return magic_enum::enum_name(value);
}
template <class Enum>
constexpr auto to_underlying(Enum value) {
    return magic_enum::enum_integer(value);
}
template <class Enum>
constexpr std::optional<Enum> cast(const auto& name_or_number) {
    return magic_enum::enum_cast<Enum>(name_or_number);
}

}  // namespace enchantum
