#include "tilework/tensix/kernel_image.hpp"

#include <dlfcn.h>

#include <algorithm>

#include "tilework/base/process.hpp"
#include "tilework/jit/diagnostics.hpp"

namespace tilework {
namespace {

const void* object_base(const void* instruction) {
    Dl_info found{};
    return dladdr(instruction, &found) != 0 ? found.dli_fbase : nullptr;
}

}  // namespace

KernelImage::KernelImage(const Compilation& compilation)
    : file_(compilation.file.empty() ? Toolchain::kTextFile : compilation.file.lexically_normal()),
      text_(compilation.text),
      name_(file_.filename()),
      object_(Toolchain::find().build(compilation)),
      library_(dlopen(object_.c_str(), RTLD_NOW | RTLD_LOCAL)),
      is_for_a_debugger_(std::ranges::count(compilation.common_flags, "-O0") != 0) {
    TT_FATAL(library_ != nullptr, "{} uses something that it does not define and Tilework does not emulate: {}", name_,
             dlerror());
    entry_ = reinterpret_cast<void (*)()>(dlsym(library_, "tw_kernel_entry"));
    globals_ = {static_cast<const std::byte*>(dlsym(library_, "tw_globals_image")),
                *static_cast<const uint64_t*>(dlsym(library_, "tw_globals_size"))};
    footprint_ = static_cast<const TwFootprint*>(dlsym(library_, "tw_footprint"));
    show_new_warnings(carried_text("warnings"));
}

std::string_view KernelImage::exported_text(const char* symbol) const {
    const auto* text = static_cast<const char*>(dlsym(library_, symbol));
    return text != nullptr ? text : "";
}

std::string_view KernelImage::carried_text(std::string_view name) const {
    const auto edge = [&](const char* which) {
        return static_cast<const char*>(dlsym(library_, fmt::format("_binary_{}_{}", name, which).c_str()));
    };
    return {edge("start"), edge("end")};
}

KernelImage::~KernelImage() { dlclose(library_); }

bool KernelImage::contains(const void* instruction) const {
    return object_base(instruction) == object_base(reinterpret_cast<const void*>(entry_));
}

SourceLine KernelImage::source_line(const void* instruction, bool is_return_address) const {
    const auto offset =
        reinterpret_cast<uintptr_t>(instruction) - reinterpret_cast<uintptr_t>(object_base(instruction));
    const auto line =
        contains(instruction) ? users_line_at(object_, offset - (is_return_address ? 1 : 0)) : std::nullopt;
    return line.value_or(SourceLine{file_, 0});
}

std::string KernelImage::line_of(const void* instruction, bool is_return_address) const {
    const auto [file, line] = source_line(instruction, is_return_address);
    return line != 0 ? fmt::format("{}:{}", file.string(), line) : fmt::format("an unknown line of {}", name_);
}

}  // namespace tilework
