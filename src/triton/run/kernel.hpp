#pragma once

#include <filesystem>

#include "tilework/triton/run/reach.hpp"

#pragma GCC visibility push(default)

namespace tilework::triton {

struct KernelOptions {
    /// May be empty if the module has just one public function.
    std::string function{};
    /// Without it, each op makes a whole tile and each lane has an address of its own. Results are the same.
    bool fast_path = true;
    /// Whether a `dot` that asks for tf32 loses the bits that a GPU's does.
    bool has_tf32 = false;
    /// Those of a program on a GPU. The sanitizer asks for no barrier within one.
    uint32_t warps = 4;
};

/// A function of Triton IR, compiled for this CPU. Copies share the code, and any thread may launch it.
class Kernel {
public:
    /// These throw a std::runtime_error that shows the line, for IR that is malformed or cannot run.
    explicit Kernel(Module module, KernelOptions options = {});
    static Kernel from_text(std::string_view text, KernelOptions options = {}, std::string name = "<text>");
    static Kernel from_file(const std::filesystem::path& file, KernelOptions options = {});

    const std::string& name() const;
    std::span<const Parameter> parameters() const;
    /// Whether the sanitizer would watch a launch now.
    bool is_checked() const;
    /// How many programs can have begun and not ended, as when they all wait for each other.
    uint64_t programs_at_once() const;
    /// What such a launch may touch through each argument.
    std::vector<Reach> reaches(Grid grid, std::span<const Argument> arguments) const;

    /// Runs the grid on the workers, and returns when all of it has ended. Programs begin in the order of their ids,
    /// and one that waits lets later ones run. A failed `assert`, a bad address or a repeated Ctrl-C stops them all and
    /// throws, leaving what they had stored.
    void launch(Grid grid, std::span<const Argument> arguments) const;
    void launch(Grid grid, std::initializer_list<Argument> arguments) const { launch(grid, std::span(arguments)); }

private:
    class State;
    std::shared_ptr<State> state_;
};

}  // namespace tilework::triton

#pragma GCC visibility pop
