#pragma once

#include <string>
#include <vector>

// Each returns the process's exit status.
namespace tilework::cli {

int print_info();
int print_cmake_prefix();

/// Becomes the host compiler, with Tilework's include and link flags.
int run_compiler(const std::vector<std::string>& arguments);

/// The host compiler's command: CXX, or else the first of the usual names that is installed. Empty if there is none.
std::vector<std::string> host_compiler();

}  // namespace tilework::cli
