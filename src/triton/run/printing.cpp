#include "tilework/triton/run/printing.hpp"

#include "tilework/base/text.hpp"

namespace tilework::triton {
namespace {

std::string printed_value(const Operation& print, uint32_t operand, uint64_t bits) {
    const Number number{print.operands[operand]->type.element(), bits};
    if (number.type.is(Type::Kind::Pointer)) {
        return fmt::format("{:#x}", bits);
    }
    if (print.integer("hex") != 0) {
        return fmt::format("0x{:0{}x}", bits, (number.type.bits() + 3) / 4);
    }
    if (number.type.is(Type::Kind::Float)) {
        return fmt::format("{:f}", number.as_real());
    }
    const auto* signs = print.find<IntegerArray>("isSigned");
    const bool is_signed = signs == nullptr || operand >= signs->values.size() || signs->values[operand] != 0;
    return is_signed ? std::to_string(number.as_integer()) : std::to_string(bits);
}

}  // namespace

std::string program_label(const TwProgram& program) { return fmt::format("pid ({})", join(program.id)); }

std::vector<uint64_t> indices_of_lane(const Type& type, uint64_t lane) {
    std::vector<uint64_t> indices;
    uint64_t step = type.size();
    for (const int64_t side : type.shape()) {
        step /= side;
        indices.push_back(lane / step % side);
    }
    return indices;
}

std::string lane_label(const Type& type, uint64_t lane) {
    std::vector<std::string> padded;
    for (const uint64_t index : indices_of_lane(type, lane)) {
        const int64_t last = type.shape()[padded.size()] - 1;
        padded.push_back(fmt::format("{:{}}", index, std::to_string(last).size()));
    }
    return fmt::format("idx ({})", join(padded));
}

std::string printed_line(const TwProgram& program, const Operation& print, uint32_t operand, uint64_t lane,
                         uint64_t bits) {
    const auto* found = print.find<std::string>("prefix");
    const std::string_view prefix = found != nullptr ? std::string_view(*found) : "";
    if (print.operands.empty()) {
        return fmt::format("{}{}\n", program_label(program), prefix);
    }
    return fmt::format("{} {}{}{}{}\n", program_label(program), lane_label(print.operands[operand]->type, lane), prefix,
                       print.operands.size() > 1 ? fmt::format("(operand {}) ", operand) : "",
                       printed_value(print, operand, bits));
}

}  // namespace tilework::triton
