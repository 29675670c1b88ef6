#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#pragma GCC visibility push(default)

namespace tilework {

/// A source file, or text that stands for one.
struct Compilation {
    std::filesystem::path file;
    std::string text;
    std::string common_header;  // precompiled, with `common_flags` alone
    std::vector<std::string> common_flags;
    std::vector<std::string> flags;
    bool is_for_a_card = true;  // and so needs its 32-bit addresses translated
};

/// clang, its linker and our plug-in for it, which must be of one major version.
class Toolchain {
public:
    /// Throws, saying what to install, if a part is missing.
    static Toolchain find();

    const std::filesystem::path& compiler() const { return compiler_; }

    /// The shared object, from the disk cache if it is there. Throws with the compiler's errors. The object carries
    /// two texts, each from `_binary_NAME_start` to `_binary_NAME_end`: `warnings`, as `warnings_in` gives them, and
    /// `includes`, the paths of upstream's that it included.
    std::filesystem::path build(const Compilation& compilation) const;

    /// The name that diagnostics give to a compilation's `text`.
    static constexpr const char* kTextFile = "kernel_from_string.cpp";

private:
    std::filesystem::path precompiled(const Compilation& compilation) const;
    std::string key_of(const std::vector<std::string>& command) const;

    std::filesystem::path compiler_;
    std::filesystem::path tools_;
    std::filesystem::path plugin_;
};

}  // namespace tilework

#pragma GCC visibility pop
