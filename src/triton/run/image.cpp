#include "tilework/triton/run/image.hpp"

#include <dlfcn.h>

#include "tilework/triton/emit/build.hpp"

namespace tilework::triton {

Image::Image(Module module, std::string_view function, EmitOptions options, const std::optional<CheckOptions>& checks)
    : module_(std::move(module)),
      function_(module_.function(function)),
      instrumentation_(checks ? instrument(module_, *function_, *checks) : nullptr),
      emitted_(emit(module_, *function_,
                    {options.fast_path, options.has_tf32, checks ? &instrumentation_->probes() : nullptr})),
      library_(dlopen(build(emitted_).c_str(), RTLD_NOW | RTLD_LOCAL)) {
    TT_FATAL(library_ != nullptr, "{} was compiled, but cannot be loaded: {}", function, dlerror());
    entry_ = reinterpret_cast<void (*)(const TwProgram*)>(dlsym(library_, "tw_triton_program"));
}

Image::~Image() { dlclose(library_); }

}  // namespace tilework::triton
