#pragma once

#include "tilework/triton/emit/ptx_syntax.hpp"

namespace tilework::triton::ptx {

/// The `u64` that holds a register's bits, with zeros above.
std::string register_name(uint64_t number);

/// C++ statements on those. An approximate instruction gives the accurate value. Throws a `Refusal`.
std::string translate(const Instruction& instruction);

}  // namespace tilework::triton::ptx
