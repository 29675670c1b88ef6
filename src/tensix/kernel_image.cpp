#include "tilework/tensix/kernel_image.hpp"

#include <dlfcn.h>

#include "tilework/base/process.hpp"

namespace tilework {
namespace {

const void* object_base(const void* instruction) {
    Dl_info found{};
    return dladdr(instruction, &found) != 0 ? found.dli_fbase : nullptr;
}

bool is_users(const SourceLine& line) {
    const std::string& file = line.file.native();
    const bool is_ours =
        file.find("/tilework/api/kernel/") != std::string::npos && file.find("/stock/") == std::string::npos;
    return line.line != 0 && !is_ours && !file.starts_with("/usr/");
}

}  // namespace

KernelImage::KernelImage(const Compilation& compilation)
    : name_(compilation.file.empty() ? Toolchain::kTextFile : compilation.file.filename().string()),
      object_(Toolchain::find().build(compilation)),
      library_(dlopen(object_.c_str(), RTLD_NOW | RTLD_LOCAL)) {
    TT_FATAL(library_ != nullptr, "{} uses something that it does not define and Tilework does not emulate: {}", name_,
             dlerror());
    entry_ = reinterpret_cast<void (*)()>(dlsym(library_, "tw_kernel_entry"));
    globals_ = {static_cast<const std::byte*>(dlsym(library_, "tw_globals_image")),
                *static_cast<const uint64_t*>(dlsym(library_, "tw_globals_size"))};
}

KernelImage::~KernelImage() { dlclose(library_); }

bool KernelImage::contains(const void* instruction) const {
    return object_base(instruction) == object_base(reinterpret_cast<const void*>(entry_));
}

std::string KernelImage::line_of(const void* instruction, bool is_return_address) const {
    if (contains(instruction)) {
        const auto offset =
            reinterpret_cast<uintptr_t>(instruction) - reinterpret_cast<uintptr_t>(object_base(instruction));
        for (const SourceLine& line : Toolchain::find().lines_at(object_, offset - (is_return_address ? 1 : 0))) {
            if (is_users(line)) {
                return fmt::format("{}:{}", line.file.string(), line.line);
            }
        }
    }
    return fmt::format("an unknown line of {}", name_);
}

}  // namespace tilework
