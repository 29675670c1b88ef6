#pragma once

#include <string_view>

namespace tilework {

/// The stock kernels stand in for a user's own.
inline bool is_tileworks_header(std::string_view file) {
    return file.find("/include/tilework/") != std::string_view::npos &&
           file.find("/kernel/stock/") == std::string_view::npos;
}

/// Neither Tilework's, the system's, nor one that the compiler makes up.
inline bool is_users_file(std::string_view file) {
    const auto has = [file](std::string_view part) { return file.find(part) != std::string_view::npos; };
    const bool is_condas = has("/include/c++/") || has("/sysroot/usr/") || has("/lib/clang/");
    return !file.empty() && !is_tileworks_header(file) && !is_condas && !file.starts_with("/usr/include/") &&
           !file.starts_with("/usr/lib/") && !file.starts_with("/usr/bin/../") && !file.starts_with('<');
}

}  // namespace tilework
