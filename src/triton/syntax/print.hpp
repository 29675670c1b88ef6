#pragma once

#include "tilework/triton/ir/operation.hpp"

#pragma GCC visibility push(default)

namespace tilework::triton {

struct PrintOptions {
    bool locations = false;
    /// For locations and GPU layouts.
    bool aliases = true;
    /// Writes every op in MLIR's generic form.
    bool generic = false;
};

/// A verified module's text, with values named and numbered as MLIR does.
std::string print(const Module& module, PrintOptions options = {});

}  // namespace tilework::triton

#pragma GCC visibility pop
