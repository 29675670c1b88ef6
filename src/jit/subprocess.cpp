#include "tilework/jit/subprocess.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "tilework/base/error.hpp"

namespace tilework {

std::vector<char*> as_argv(std::vector<std::string>& command) {
    std::vector<char*> arguments(command.size() + 1);
    std::ranges::transform(command, arguments.begin(), [](std::string& word) { return word.data(); });
    return arguments;
}

std::string quoted_for_shell(std::string_view word) {
    std::string text = "'";
    for (const char letter : word) {
        text += letter == '\'' ? "'\\''" : std::string(1, letter);
    }
    return text + "'";
}

Finished run_process(const std::vector<std::string>& command, const std::filesystem::path& folder) {
    // Before glibc 2.29, posix_spawn cannot change folder.
    std::vector<std::string> line = command;
    if (folder != ".") {
        line.insert(line.begin(), {"/bin/sh", "-c", R"(cd -- "$0" && exec "$@")", folder});
    }
    const std::vector<char*> arguments = as_argv(line);
    std::array<int, 2> ends{};
    TT_FATAL(pipe2(ends.data(), O_CLOEXEC) == 0, "cannot run {}: {}", command.front(), std::strerror(errno));

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
    // Workers block Ctrl-C, but their children must receive it.
    posix_spawnattr_t attributes;
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    pid_t child = 0;
    const int error = posix_spawn(&child, arguments.front(), &actions, &attributes, arguments.data(), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);

    Finished finished{false, {}};
    std::array<char, 4096> chunk{};
    for (ssize_t count = 1; count > 0 || (count < 0 && errno == EINTR);) {
        count = read(ends[0], chunk.data(), chunk.size());
        finished.output.append(chunk.data(), std::max<ssize_t>(count, 0));
    }
    close(ends[0]);
    TT_FATAL(error == 0, "cannot run {}: {}", command.front(), std::strerror(error));
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    finished.succeeded = status == 0;
    return finished;
}

}  // namespace tilework
