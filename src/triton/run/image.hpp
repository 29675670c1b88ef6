#pragma once

#include "tilework/triton/emit/emit.hpp"
#include "tilework/triton/run/listener.hpp"

namespace tilework::triton {

/// A function's loaded code, with the ops that its calls to the host refer to.
class Image {
public:
    /// The module is prepared to run.
    Image(Module module, std::string_view function, EmitOptions options, const std::optional<CheckOptions>& checks);
    ~Image();
    Image(const Image&) = delete;
    Image& operator=(const Image&) = delete;

    const Module& module() const { return module_; }
    const Operation& function() const { return *function_; }
    const Emitted& emitted() const { return emitted_; }
    /// Null if it is not checked.
    const Instrumentation* instrumentation() const { return instrumentation_.get(); }

    void run(const TwProgram& program) const { entry_(&program); }

private:
    Module module_;
    Operation* function_;
    std::unique_ptr<Instrumentation> instrumentation_;
    Emitted emitted_;
    void* library_;
    void (*entry_)(const TwProgram*);
};

}  // namespace tilework::triton
