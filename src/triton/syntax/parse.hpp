#pragma once

#include "tilework/triton/ir/operation.hpp"

#pragma GCC visibility push(default)

namespace tilework::triton {

/// Reads and verifies Triton IR of any release. Ops that are not within one module are given one. A fault is thrown as
/// a `Diagnostic`, in which the text goes by `name`.
Module parse(std::string_view text, std::string name);
Module parse(Source source);

}  // namespace tilework::triton

#pragma GCC visibility pop
