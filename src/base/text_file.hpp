#pragma once

#include <filesystem>
#include <string>

// Users' text, however an editor saved it, as UTF-8 with no byte order mark and with lines that end in LF.

#pragma GCC visibility push(default)

namespace tilework {

/// The bytes are UTF-8 unless they start with UTF-16's mark. Throws if they are then not UTF-16.
std::string decode_text(std::string bytes);

/// "-" is not special. Throws, naming the file, if it cannot be read or is longer than 1 GiB.
std::string read_text_file(const std::filesystem::path& file);
std::string read_standard_input();

}  // namespace tilework

#pragma GCC visibility pop
