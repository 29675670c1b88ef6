#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

namespace tilework {

template <class Range>
std::string join(const Range& items, std::string_view separator = ", ") {
    std::string text;
    bool first = true;
    for (const auto& item : items) {
        text += fmt::format("{}{}", first ? "" : separator, item);
        first = false;
    }
    return text;
}

/// An enumerator's name, from one such as `Layout::TILE`.
inline std::string without_scope(const std::string& name) { return name.substr(name.rfind(':') + 1); }

}  // namespace tilework
