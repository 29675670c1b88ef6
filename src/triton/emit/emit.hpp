#pragma once

#include "tilework/triton/ir/operation.hpp"

namespace tilework::triton {

/// More than this, in one program's tiles, is refused.
inline constexpr uint64_t kLargestArena = uint64_t{1} << 30;

/// C++ that defines `extern "C" void tw_triton_program(const TwProgram*)`, given api/triton/prelude.h.
struct Emitted {
    std::string code;
    uint64_t arena_bytes = 0;
    std::vector<const Operation*> sites;
    /// For each argument, whether the kernel may write through it.
    std::vector<bool> is_written;
    /// Whether it calls `tw_triton_wait`.
    bool may_wait = false;
};

/// The module is verified and prepared to run. Throws for an op that cannot run. Without
/// `fast_path`, each op makes a whole tile and each lane has an address of its own; results are the same.
Emitted emit(const Module& module, const Operation& function, bool fast_path);

}  // namespace tilework::triton
