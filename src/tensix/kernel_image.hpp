#pragma once

#include <span>

#include "tilework/jit/hooks.h"
#include "tilework/jit/source_line.hpp"
#include "tilework/jit/toolchain.hpp"
#include "tilework/tensix/program_spec.hpp"

#pragma GCC visibility push(default)

namespace tilework {

/// How a kernel is compiled for a chip and the circular buffers on its cores.
Compilation compilation_of(const KernelSource& source, const ChipSpec& chip, std::span<const CbIndexSpec> cbs);

/// A compiled kernel, loaded into the process.
class KernelImage {
public:
    explicit KernelImage(const Compilation& compilation);
    ~KernelImage();
    KernelImage(const KernelImage&) = delete;
    KernelImage& operator=(const KernelImage&) = delete;

    const std::string& name() const { return name_; }
    const std::filesystem::path& file() const { return file_; }
    /// Empty unless it was made from a string.
    const std::string& text() const { return text_; }
    bool is_checked() const { return footprint_ != nullptr; }
    /// Only if it is checked.
    const TwFootprint& footprint() const { return *footprint_; }
    /// Only if it is checked: the first call of each function of the API, and where too many SFPI vectors are live.
    /// Each has a line of "name or number, line, file", with tabs between.
    std::string_view api_calls() const { return exported_text("tw_api_calls"); }
    std::string_view crowded_vectors() const { return exported_text("tw_crowded_vectors"); }
    /// The paths of upstream's headers that it included, one to a line.
    std::string_view includes() const { return carried_text("includes"); }
    bool is_for_a_debugger() const { return is_for_a_debugger_; }
    void run() const { entry_(); }
    /// What each processor's variables start as.
    std::span<const std::byte> globals() const { return globals_; }

    bool contains(const void* instruction) const;
    /// In the user's code, for an instruction or for the call that returns to it. If unknown, line 0 of the kernel.
    SourceLine source_line(const void* instruction, bool is_return_address) const;
    /// The same, as "file:line".
    std::string line_of(const void* instruction, bool is_return_address) const;

private:
    std::string_view exported_text(const char* symbol) const;
    std::string_view carried_text(std::string_view name) const;

    std::filesystem::path file_;
    std::string text_;
    std::string name_;
    std::filesystem::path object_;
    void* library_;
    bool is_for_a_debugger_;
    void (*entry_)() = nullptr;
    std::span<const std::byte> globals_;
    const TwFootprint* footprint_ = nullptr;
};

}  // namespace tilework

#pragma GCC visibility pop
