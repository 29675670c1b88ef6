#pragma once

#include "tilework/triton/abi.h"
#include "tilework/triton/ir/operation.hpp"

namespace tilework::triton {

/// `pid (1, 0, 0)`.
std::string program_label(const TwProgram& program);

/// Along each axis.
std::vector<uint64_t> indices_of_lane(const Type& type, uint64_t lane);

/// `idx ( 3, 12)`.
std::string lane_label(const Type& type, uint64_t lane);

/// The line that a GPU prints for one lane of a tt.print.
std::string printed_line(const TwProgram& program, const Operation& print, uint32_t operand, uint64_t lane,
                         uint64_t bits);

}  // namespace tilework::triton
