#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tilework/base/function_ref.hpp"

// Running the user's command. `tool` is the subcommand's name, for messages.

namespace tilework::cli {

inline constexpr int kCannotRun = 127;

struct Ending {
    int status;  // as a shell gives it
    int signal;  // or zero
};

/// From now on, the signals that would stop this process go to the command, so that a report is still written.
void pass_signals_on();
bool was_signalled();

/// Calls `poll` now and then, and once more after the end. If the command cannot start, says why and gives nothing.
std::optional<Ending> run_child(std::string_view tool, std::vector<std::string> command, FunctionRef<void()> poll);

}  // namespace tilework::cli
