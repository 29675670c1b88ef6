#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#pragma GCC visibility push(default)

namespace tilework {

/// The environment's settings. Board and chip names are checked where the boards are described.
struct Settings {
    std::optional<std::string> board;  // TILEWORK_BOARD
    std::optional<std::string> arch;   // ARCH_NAME
    uint32_t threads = 1;              // TILEWORK_THREADS
    uint64_t seed = 0;                 // TILEWORK_SEED
    bool checks = false;               // TILEWORK_CHECK, or else TT_METAL_WATCHER
    bool card_numerics = false;        // TILEWORK_NUMERICS
    std::filesystem::path cache;       // TILEWORK_CACHE

    /// Throws on a value that it does not know. An empty variable counts as unset.
    static Settings from_environment();
};

std::optional<std::string> environment_variable(const char* name);

/// Throws if the variable is set to anything but a number from `least` to `most`.
std::optional<uint64_t> whole_number_variable(const char* name, uint64_t least, uint64_t most);

}  // namespace tilework

#pragma GCC visibility pop
