#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <iterator>
#include <sstream>

#include "commands.hpp"
#include "tilework/base/error.hpp"
#include "tilework/base/process.hpp"
#include "tilework/base/settings.hpp"
#include "tilework/jit/llvm_tools.hpp"
#include "tilework/jit/subprocess.hpp"

namespace tilework::cli {
namespace {

/// Whether the arguments name something to link. Linker flags make `--version` or `-c` warn or fail.
bool links(const std::vector<std::string>& arguments) {
    const auto stops_early = [](const std::string& argument) {
        return argument == "-c" || argument == "-S" || argument == "-E" || argument == "-M" || argument == "-MM" ||
               argument == "-fsyntax-only";
    };
    const auto is_input = [](const std::string& argument) { return argument == "-" || !argument.starts_with('-'); };
    return std::ranges::none_of(arguments, stops_early) && std::ranges::any_of(arguments, is_input);
}

}  // namespace

std::vector<std::string> host_compiler() {
    std::istringstream words(environment_variable("CXX").value_or(""));
    std::vector<std::string> chosen(std::istream_iterator<std::string>{words}, {});
    // With CXX="tilework c++", as make users set it, the real compiler is still to be found.
    if (!chosen.empty() && std::filesystem::path(chosen.front()).filename() != "tilework") {
        return chosen;
    }
    const auto on_path = find_program({"c++", "g++", "clang++"});
    const auto found = on_path ? on_path : find_llvm_tool("clang++");
    return found ? std::vector{found->string()} : std::vector<std::string>{};
}

int run_compiler(std::vector<std::string> arguments) {
    const bool api_2024 = std::erase(arguments, "--api=2024") != 0;
    for (const std::string& argument : arguments) {
        TT_FATAL(!argument.starts_with("--api"), "c++: {} is not known; the one older API is --api=2024", argument);
    }
    std::vector<std::string> command = host_compiler();
    TT_FATAL(!command.empty(), "c++: no C++ compiler was found; install one (apt-get install g++) or set CXX");

    const std::string include = install_prefix() / "include";
    const std::string lib = install_prefix() / "lib";
    // Line tables let the sanitizer name the host's lines, and cost little.
    command.insert(command.end(), {"-std=c++20", "-g1"});
    command.insert(command.end(), arguments.begin(), arguments.end());
    if (api_2024) {
        command.insert(command.end(), {"-DTILEWORK_API_2024", "-isystem", include + "/tilework/upstream_2024"});
    }
    command.insert(command.end(), {"-isystem", include, "-isystem", include + "/tilework/upstream", "-isystem",
                                   include + "/tilework/carried"});
    if (links(arguments)) {
        std::vector<std::string> folders{lib, lib + "/tilework"};
        // conda's clang links its environment's libstdc++, which may be newer than the system's.
        if (const auto root = std::filesystem::path(command.front()).parent_path().parent_path();
            root.is_absolute() && std::filesystem::exists(root / "conda-meta")) {
            folders.push_back(root / "lib");
        }
        for (const std::string& folder : folders) {
            command.insert(command.end(), {"-L" + folder, "-Xlinker", "-rpath", "-Xlinker", folder});
        }
        command.insert(command.end(), {"-ltilework", "-l:" TILEWORK_FMT_LIBRARY, "-l:" TILEWORK_YAML_LIBRARY});
    }

    // CXX may be a wrapper that calls this command again, as in CXX="ccache tilework c++".
    unsetenv("CXX");
    const std::vector<char*> argv = as_argv(command);
    execvp(argv.front(), argv.data());
    TT_THROW("c++: cannot run {}: {}", command.front(), std::strerror(errno));
}

}  // namespace tilework::cli
