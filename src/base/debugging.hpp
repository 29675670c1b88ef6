#pragma once

#include <fstream>

#include "tilework/base/settings.hpp"

namespace tilework {

/// Whether a debugger is attached, unless TT_METAL_RISCV_DEBUG_INFO says to act as if one were, or were not.
inline bool is_being_debugged() {
    if (const auto asked = environment_variable("TT_METAL_RISCV_DEBUG_INFO")) {
        return asked != "0";
    }
    std::ifstream status("/proc/self/status");
    std::string word;
    while (status >> word && word != "TracerPid:") {
    }
    return status >> word && word != "0";
}

}  // namespace tilework
