#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// Each returns the process's exit status.
namespace tilework::cli {

int print_info();
int print_cmake_prefix();
int print_triton_opt_folder();

/// Reads Triton IR, runs passes and prints it, as `triton-opt` does.
int run_opt(const std::vector<std::string>& arguments);

/// Becomes the host compiler, with Tilework's include and link flags.
int run_compiler(std::vector<std::string> arguments);

/// Writes a tree shaped like a built tt-metal checkout, and prints the variables that point to it.
int write_home(const std::string& folder, bool api_2024);

struct KernelRequest {
    std::string type;
    std::string file;
    std::vector<uint32_t> compile_args;
    std::vector<std::string> named_args;
    std::vector<std::string> defines;
    std::vector<std::string> include_folders;
    bool print_flags = false;
    bool is_metal2 = false;
    std::vector<std::string> bindings;
};
/// Compiles one kernel for the board, as if all its circular buffers were of bfloat16 tiles.
int compile_kernel(const KernelRequest& request);

struct CheckRequest {
    std::vector<std::string> command;
    uint32_t runs = 1;
    bool keeps_going = false;
    std::optional<uint64_t> seed;
    std::string json;
    std::string sarif;
    std::string suppressions;
};
/// Runs a command under the sanitizer, and reports what its processes find.
int run_checked(const CheckRequest& request);

/// Replaces this process, unless the command cannot be run.
int become(std::vector<std::string> command);

struct ProfileRequest {
    std::vector<std::string> command;
    std::string out = "tilework-profile";
    std::string compare;  // the folder of an earlier profile
    bool is_dry = false;
};
/// Runs a command under the profiler, and writes the report however that ends.
int run_profiled(const ProfileRequest& request);

/// Runs a command with nothing computed, and prints its peak memory and its time on a card.
int run_dry(const std::vector<std::string>& command);

/// The host compiler's command: CXX, or else the first of the usual names that is installed. Empty if there is none.
std::vector<std::string> host_compiler();

}  // namespace tilework::cli
