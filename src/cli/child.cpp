#include "child.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <iostream>
#include <thread>

#include "tilework/base/error.hpp"
#include "tilework/jit/subprocess.hpp"

namespace tilework::cli {
namespace {

std::atomic<pid_t> running_child = 0;
std::atomic<bool> has_had_signal = false;

void on_signal(int signal, siginfo_t* info, void* /*context*/) {
    if (signal == SIGPIPE) {
        return;  // nobody reads the messages any more, but the files are still wanted
    }
    has_had_signal = true;
    // A terminal's Ctrl-C has reached the command already.
    if (running_child > 0 && info->si_code != SI_KERNEL) {
        kill(running_child, signal);
    }
}

}  // namespace

void pass_signals_on() {
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE}) {
        struct sigaction action{};
        sigaction(signal, nullptr, &action);
        if (action.sa_handler != SIG_IGN) {
            action.sa_sigaction = on_signal;
            action.sa_flags = SA_SIGINFO | SA_RESTART;
            sigaction(signal, &action, nullptr);
        }
    }
}

bool was_signalled() { return has_had_signal; }

std::optional<Ending> run_child(std::string_view tool, std::vector<std::string> command, FunctionRef<void()> poll) {
    const std::vector<char*> arguments = as_argv(command);
    // If this is inherited as ignored, the command's status is thrown away.
    std::signal(SIGCHLD, SIG_DFL);
    pid_t child = 0;
    if (const int error = posix_spawnp(&child, arguments.front(), nullptr, nullptr, arguments.data(), environ);
        error != 0) {
        std::cerr << fmt::format("tilework: {}: cannot run {}: {}\n", tool, command.front(), std::strerror(error));
        return std::nullopt;
    }
    running_child = child;
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        poll();
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
    running_child = 0;
    poll();
    return WIFSIGNALED(status) ? Ending{128 + WTERMSIG(status), WTERMSIG(status)} : Ending{WEXITSTATUS(status), 0};
}

}  // namespace tilework::cli
