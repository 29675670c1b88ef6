#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

// A line of a user's code as reports quote it: without the blanks around it, and cut short if it is long. Empty if
// there is no such line.

#pragma GCC visibility push(default)

namespace tilework {

std::string line_of_source(std::string_view source, uint32_t line);
/// As the file is now.
std::string line_of_file(const std::filesystem::path& file, uint32_t line);

}  // namespace tilework

#pragma GCC visibility pop
