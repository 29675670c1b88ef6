#pragma once

#include <set>

#include "tilework/jit/disk_cache.hpp"

// Everything but its command that decides what a run of clang makes.

namespace tilework {

/// Where the command must have clang list the files that it reads.
inline constexpr const char* kDependencyFile = "inputs.d";

/// The files that a command which has run in `folder` read: the prerequisites in the rule that it wrote for make.
std::set<std::filesystem::path> read_dependencies(const std::filesystem::path& folder);

/// The variables that change clang's flags, for a cache's key.
std::string compiler_environment();

/// Of a command that has run in `folder`. clang lists only the headers that it found, so the places where one could
/// appear, to shadow another or to change a `__has_include`, are worked out from the sources' text.
BuildInputs inputs_of_compilation(const std::vector<std::string>& command, const std::filesystem::path& folder);

}  // namespace tilework
