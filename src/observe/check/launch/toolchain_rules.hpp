#pragma once

#include "tilework/card/board.hpp"
#include "tilework/tensix/program_spec.hpp"

namespace tilework::check {

/// Reports what a card's compiler, linker or loader would refuse in a program that has been compiled for checking.
void check_toolchain_rules(const ProgramSpec& program, const ChipSpec& chip);

}  // namespace tilework::check
