#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#pragma GCC visibility push(default)

namespace tilework {

struct Finished {
    bool succeeded;
    std::string output;  // standard output and error together
};

/// As exec takes them, with a null at the end. They point into `command`.
std::vector<char*> as_argv(std::vector<std::string>& command);
/// In single quotes.
std::string quoted_for_shell(std::string_view word);

/// Runs a program with no input, and waits for it. No shell reads its words. In a process that ignores SIGCHLD its
/// status is lost, and it counts as having succeeded.
Finished run_process(const std::vector<std::string>& command, const std::filesystem::path& folder = ".");

}  // namespace tilework

#pragma GCC visibility pop
