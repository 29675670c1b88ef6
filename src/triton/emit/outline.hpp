#pragma once

#include <map>
#include <string>
#include <vector>

// clang takes far more than twice as long over a function that is twice as long. So a long kernel's loops become
// functions of their own, and those that differ only in names and constants, as unrolled code's do, become one.

namespace tilework::triton {

/// A name that all of the kernel's function can see.
struct Variable {
    std::string type;
    std::string declaration;
};

/// Statements that use nothing from outside but `Variable`s.
struct Step {
    std::string text;
    /// It seldom runs, so it is not worth optimising.
    bool is_cold;
};

/// Stands in a body for the next step.
inline constexpr char kStepMark = '\1';

/// The source file of the kernel.
std::string assemble(std::string_view body, const std::vector<Step>& steps,
                     const std::map<std::string, Variable, std::less<>>& variables);

}  // namespace tilework::triton
