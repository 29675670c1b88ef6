#pragma once

#include <fmt/core.h>

#if FMT_VERSION < 100000
#include <cstdio>

// Upstream brings a newer fmt, and programs use this part of it.
namespace fmt {

template <class... Args>
void println(std::FILE* file, format_string<Args...> text, Args&&... args) {
    fmt::print(file, "{}\n", fmt::format(text, std::forward<Args>(args)...));
}

template <class... Args>
void println(format_string<Args...> text, Args&&... args) {
    fmt::println(stdout, text, std::forward<Args>(args)...);
}

}  // namespace fmt
#endif
