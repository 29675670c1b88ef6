#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

// The statements of a piece of inline PTX. Registers are numbered, so none of the user's text goes further than this.

namespace tilework::triton::ptx {

/// Says what in the text is malformed or not implemented.
struct Refusal : std::runtime_error {
    using std::runtime_error::runtime_error;
};

struct Operand {
    enum class Kind : uint8_t { Register, Integer, Real, Vector, Sink, Clock };

    Kind kind;
    uint64_t bits = 0;  // a register's number, or a value; a real's are a double's
    bool is_negated = false;
    std::vector<Operand> parts{};
};

struct Instruction {
    std::string spelling;
    std::string name;
    std::vector<std::string> modifiers;
    std::vector<Operand> operands;
    /// Its guard, if it has one.
    std::vector<Operand> guard;
};

struct Program {
    /// The first are `$0` and so on.
    uint32_t registers;
    /// Without those that only order or hint.
    std::vector<Instruction> instructions;
};

Program parse(std::string_view text, uint32_t parameters);

}  // namespace tilework::triton::ptx
