#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <iostream>

#include "child.hpp"
#include "commands.hpp"
#include "tilework/base/error.hpp"
#include "tilework/jit/subprocess.hpp"

namespace tilework::cli {

int become(std::vector<std::string> command) {
    const std::vector<char*> arguments = as_argv(command);
    execvp(arguments.front(), arguments.data());
    std::cerr << fmt::format("tilework: run: cannot run {}: {}\n", command.front(), std::strerror(errno));
    return kCannotRun;
}

}  // namespace tilework::cli
