#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace tilework {

struct Finished {
    bool succeeded;
    std::string output;  // standard output and error together
};

/// Runs a program, with no shell and no input, and waits for it.
Finished run_process(std::vector<std::string> command, const std::filesystem::path& folder = ".");

}  // namespace tilework
