#pragma once

#include <filesystem>
#include <optional>
#include <string>

#pragma GCC visibility push(default)

namespace tilework {

/// One of LLVM 19's programs, such as "clang++": on PATH, in the active conda environment, or where
/// `how_to_get_llvm` has it put.
std::optional<std::filesystem::path> find_llvm_tool(const std::string& name);

/// Two lines: the command for root, and the one for anyone.
std::string how_to_get_llvm();

}  // namespace tilework

#pragma GCC visibility pop
