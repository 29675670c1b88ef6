#include "tilework/jit/llvm_tools.hpp"

#include <unistd.h>

#include "tilework/base/process.hpp"
#include "tilework/base/settings.hpp"

namespace tilework {

std::optional<std::filesystem::path> find_llvm_tool(const std::string& name) {
    const std::string versioned = name + "-19";
    if (auto found = find_program({versioned.c_str()})) {
        return found;
    }
    for (const auto& [variable, folder] : {std::pair("CONDA_PREFIX", "bin"), std::pair("HOME", ".tilework/llvm/bin")}) {
        if (const auto root = environment_variable(variable)) {
            if (auto program = std::filesystem::path(*root) / folder / versioned; access(program.c_str(), X_OK) == 0) {
                return program;
            }
        }
    }
    return std::nullopt;
}

std::string how_to_get_llvm() {
    return "  as root, on Debian 12 or Ubuntu 24.04 and later: apt-get install clang-19 lld-19 llvm-19\n"
           "  as anyone, anywhere: conda create -y -p ~/.tilework/llvm -c conda-forge clangxx=19 lld=19 llvm-tools=19";
}

}  // namespace tilework
