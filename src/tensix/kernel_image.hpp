#pragma once

#include <span>

#include "tilework/jit/toolchain.hpp"
#include "tilework/tensix/program_spec.hpp"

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
    void run() const { entry_(); }
    /// What each processor's variables start as.
    std::span<const std::byte> globals() const { return globals_; }

    bool contains(const void* instruction) const;
    /// "file:line" in the user's code, for an instruction or for the call that returns to it.
    std::string line_of(const void* instruction, bool is_return_address) const;

private:
    std::string name_;
    std::filesystem::path object_;
    void* library_;
    void (*entry_)() = nullptr;
    std::span<const std::byte> globals_;
};

}  // namespace tilework
