#include <CLI/CLI.hpp>

#include <charconv>
#include <exception>
#include <iostream>

#include "commands.hpp"
#include "tilework/base/error.hpp"
#include "tilework/base/process.hpp"
#include "tilework/base/settings.hpp"
#include "tilework/triton/gpus.hpp"

namespace tilework::cli {
namespace {

/// For a mistake in the arguments, and whatever else stops the command itself.
constexpr int kRefused = 2;

/// As TILEWORK_SEED is read. CLI11 would take 010 for eight, and any number that is too large for the largest.
uint64_t seed_from(const std::string& text) {
    uint64_t seed = 0;
    const char* end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, seed);
    TT_FATAL(error == std::errc{} && stop == end, "check: --seed is '{}', but must be a whole number from 0 to {}",
             text, UINT64_MAX);
    return seed;
}

/// It reaches the command, and its children, through the environment.
void add_gpu_option(CLI::App& subcommand) {
    std::vector<std::string> known;
    std::ranges::transform(triton::kGpus, std::back_inserter(known),
                           [](const triton::Gpu& gpu) { return std::string(gpu.architecture); });
    subcommand
        .add_option_function<std::string>(
            "--gpu", [](const std::string& name) { setenv(triton::kGpuVariable, name.c_str(), 1); },
            "Stand in for this NVIDIA GPU: PyTorch's `cuda` is the CPU, and Triton refuses what the GPU would")
        ->check(CLI::IsMember(known));
}

int run(int argc, char** argv) {
    // These commands' arguments are their own, whatever they look like.
    if (argc > 1 && std::string_view(argv[1]) == "c++") {
        return run_compiler({argv + 2, argv + argc});
    }
    if (argc > 1 && std::string_view(argv[1]) == "opt") {
        return run_opt({argv + 2, argv + argc});
    }

    TT_FATAL(argc <= 1 || std::string_view(argv[1]) != "op",
             "op: an op stands in for Python's, so this needs the `tilework` command that pip installs");

    CLI::App app("Runs programs written for Tenstorrent cards on a CPU.", "tilework");
    app.set_version_flag("--version", version());
    app.require_subcommand(1);
    app.add_subcommand("c++", "Run the host compiler (CXX) with Tilework's include and link flags");
    app.add_subcommand("opt", "Read Triton IR, run passes and print it, with triton-opt's flags");
    app.add_subcommand("op", "Build a TT-NN op's folder, and run a command with it in place of the built-in op");
    CLI::App* info = app.add_subcommand("info", "Show the board, SIMD target, threads and folders");
    bool cmake_prefix = false;
    info->add_flag("--cmake-prefix", cmake_prefix, "Print only the folder to put on CMAKE_PREFIX_PATH");
    bool triton_opt = false;
    info->add_flag("--triton-opt-folder", triton_opt, "Print only the folder to put on PATH for `triton-opt`")
        ->excludes("--cmake-prefix");
    bool cache_folder = false;
    info->add_flag("--cache-folder", cache_folder, "Print only the folder in which compiled code is kept")
        ->excludes("--cmake-prefix", "--triton-opt-folder");
    KernelRequest request;
    CLI::App* kernel = app.add_subcommand("kernel", "Compile one kernel without running it");
    kernel->add_option("--type", request.type, "Which API it is written against")
        ->required()
        ->check(CLI::IsMember({"dataflow", "compute"}));
    kernel->add_option("--args", request.compile_args, "Its compile-time arguments, as 1,2,3")
        ->delimiter(',')
        ->allow_extra_args(false);
    kernel->add_option("--named-args", request.named_args, "Its named compile-time arguments, as a=1,b=2")
        ->delimiter(',')
        ->allow_extra_args(false);
    kernel->add_option("-D", request.defines, "A define, as NAME or NAME=VALUE")->allow_extra_args(false);
    kernel->add_option("-I", request.include_folders, "A folder to include from")->allow_extra_args(false);
    CLI::Option* metal2 =
        kernel->add_flag("--metal2", request.is_metal2, "Bind the Metal 2.0 names that its text uses");
    kernel->add_option("--bind", request.bindings, "More of those, for its headers, as dfb::in,tensor::src")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->needs(metal2);
    kernel->add_flag("--print-flags", request.print_flags,
                     "Print the compiler's flags, one a line, as compile_flags.txt has them");
    kernel->add_option("FILE", request.file, "The kernel");
    CLI::App* home = app.add_subcommand("home", "Write a tree for build files that look under TT_METAL_HOME");
    std::string home_folder;
    std::string api;
    home->add_option("--api", api, "Use the API of 2024")->check(CLI::IsMember({"2024"}));
    home->add_option("DIR", home_folder, "A new or empty folder, or one that this command wrote")->required();
    std::vector<std::string> plain_command;
    CLI::App* plain = app.add_subcommand("run", "Run a command, such as a GPU's test suite, on Tilework");
    add_gpu_option(*plain);
    constexpr const char* kDry = "Plan, allocate and refuse as a card would, and compute nothing";
    bool is_dry = false;
    plain->add_flag("--dry", is_dry, kDry)->excludes("--gpu");
    plain->add_option("CMD", plain_command, "The command and its arguments, after --")->required();
    CheckRequest checking;
    CLI::App* check = app.add_subcommand("check", "Run a command under the sanitizer; exit with 66 on findings");
    check->add_flag("--keep-going", checking.keeps_going, "Report what a card refuses as findings, and go on");
    add_gpu_option(*check);
    check->add_option("--runs", checking.runs, "Repeat it with other seeds, and compare the results")
        ->check(CLI::Range(1, 1'000'000));
    check
        ->add_option_function<std::string>(
            "--seed", [&](const std::string& text) { checking.seed = seed_from(text); },
            "The first run's; 0 is an orderly schedule and zeroed memory")
        ->type_name("UINT");
    check->add_option("--json", checking.json, "Write the findings to this file");
    check->add_option("--sarif", checking.sarif, "Write them to this file as SARIF");
    check->add_option("--suppress", checking.suppressions, "A file of findings to ignore, each with its reason");
    check->add_option("CMD", checking.command, "The command and its arguments, after --")->required();
    ProfileRequest profiling;
    CLI::App* profile =
        app.add_subcommand("profile", "Run a command, and write a report of its ops, card time and memory");
    profile->add_option("--out", profiling.out, "The folder for index.html and the other files")->capture_default_str();
    profile->add_option("--compare", profiling.compare, "Show what changed since the profile in this folder");
    profile->add_flag("--dry", profiling.is_dry, kDry);
    profile->add_option("CMD", profiling.command, "The command and its arguments, after --")->required();
    // What follows `--` is the command's, whatever it looks like.
    char** const dashes = std::find(argv, argv + argc, std::string_view("--"));
    const std::string_view subcommand = argc > 1 ? argv[1] : "";
    const bool has_command =
        (subcommand == "run" || subcommand == "check" || subcommand == "profile") && dashes + 1 < argv + argc;
    std::vector<const char*> own(argv, has_command ? dashes : argv + argc);
    if (has_command) {
        own.push_back("CMD");
    }
    try {
        app.parse(static_cast<int>(own.size()), own.data());
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? 0 : kRefused;
    }
    if (has_command) {
        std::vector<std::string>& command = plain->parsed()   ? plain_command
                                            : check->parsed() ? checking.command
                                                              : profiling.command;
        command.pop_back();
        // If the command began before the dashes, they are its own too.
        command.insert(command.end(), command.empty() ? dashes + 1 : dashes, argv + argc);
    }
    if (plain->parsed()) {
        return is_dry ? run_dry(plain_command) : become(plain_command);
    }
    if (check->parsed()) {
        return run_checked(checking);
    }
    if (profile->parsed()) {
        return run_profiled(profiling);
    }
    if (home->parsed()) {
        return write_home(home_folder, !api.empty());
    }
    if (kernel->parsed()) {
        return compile_kernel(request);
    }
    if (cache_folder) {
        fmt::print("{}\n", Settings::from_environment().cache.string());
        return 0;
    }
    return cmake_prefix ? print_cmake_prefix() : triton_opt ? print_triton_opt_folder() : print_info();
}

}  // namespace
}  // namespace tilework::cli

int main(int argc, char** argv) {
    try {
        return tilework::cli::run(argc, argv);
    } catch (const std::exception& error) {
        std::cerr << "tilework: " << tilework::message_of(error) << '\n';
        return tilework::cli::kRefused;
    }
}
