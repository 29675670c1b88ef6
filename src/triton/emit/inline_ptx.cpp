// Passes a tile's lanes to inline PTX in the registers that NVIDIA's back end would.

#include <algorithm>

#include "tilework/triton/emit/emitter.hpp"
#include "tilework/triton/emit/ptx_instructions.hpp"

namespace tilework::triton {
namespace {

/// Where one lane of a pack is, of an operand or a result.
struct Slot {
    size_t value;
    uint32_t member;
    uint32_t number;  // of its register
    uint32_t shift;
};

/// Narrow values share a register of 32 bits.
std::vector<Slot> slots_for(const std::vector<Type>& types, uint32_t pack, uint32_t& registers) {
    std::vector<Slot> slots;
    for (size_t value = 0; value < types.size(); ++value) {
        const uint32_t bits = types[value].element().bits();
        const uint32_t together = bits == 1 ? 1 : std::clamp(32 / bits, 1U, pack);
        for (uint32_t member = 0; member < pack; ++member) {
            slots.push_back({value, member, registers + member / together, member % together * bits});
        }
        registers += pack / together;
    }
    return slots;
}

}  // namespace

void Emitter::emit_inline_ptx(const Operation& op) {
    const int64_t wanted_pack = op.integer("packed_element");
    if (wanted_pack < 1 || wanted_pack > 64 || !std::has_single_bit(static_cast<uint64_t>(wanted_pack))) {
        module_.refuse(op, fmt::format("inline assembly with pack={} is not implemented", wanted_pack));
    }
    const auto pack = static_cast<uint32_t>(wanted_pack);
    std::vector<Type> result_types;
    std::vector<Type> operand_types;
    std::ranges::transform(op.results, std::back_inserter(result_types), [](const auto& value) { return value->type; });
    std::ranges::transform(op.operands, std::back_inserter(operand_types), &Value::type);
    uint32_t parameters = 0;
    const std::vector<Slot> outputs = slots_for(result_types, pack, parameters);
    const uint32_t output_registers = parameters;
    const std::vector<Slot> inputs = slots_for(operand_types, pack, parameters);

    std::vector<std::string> statements;
    uint32_t registers = 0;
    try {
        const ptx::Program program = ptx::parse(*op.find<std::string>("asm_string"), parameters);
        registers = program.registers;
        // A constraint that is a number ties its input to that output.
        std::string_view constraints = *op.find<std::string>("constraints");
        for (uint32_t i = 0; i < parameters; ++i) {
            const std::string_view own = constraints.substr(0, constraints.find(','));
            constraints.remove_prefix(std::min(own.size() + 1, constraints.size()));
            for (uint32_t tied = 0; tied < output_registers; ++tied) {
                if (own == std::to_string(tied)) {
                    statements.push_back(fmt::format("{} = {};", ptx::register_name(tied), ptx::register_name(i)));
                }
            }
        }
        std::ranges::transform(program.instructions, std::back_inserter(statements), ptx::translate);
    } catch (const ptx::Refusal& refusal) {
        module_.refuse(op, fmt::format("this inline assembly cannot run: {}", refusal.what()));
    }

    const std::vector<Tile> results = define_storage(op.results);
    const uint32_t bits = bits_in(result_types[0].size());
    const uint32_t pack_bits = std::min(bits_in(pack), bits);  // a smaller tile is repeated to fill a pack
    const auto own = code_.step();
    const auto packs = code_.loop(bits - pack_bits, "");
    const auto position = [&](const Slot& slot) { return position_at(slot.member, pack_bits) + packs.lane(); };
    for (uint32_t i = 0; i < registers; ++i) {
        code_.line("u64 {} = 0;", ptx::register_name(i));
    }
    Lanes lanes(code_);
    for (const Slot& slot : inputs) {
        code_.line("{} |= {} << {};", ptx::register_name(slot.number),
                   lane_to_bits(operand_types[slot.value], lanes(tile(op.operands[slot.value]), position(slot))),
                   slot.shift);
    }
    for (const std::string& statement : statements) {
        code_.line("{}", statement);
    }
    for (const Slot& slot : outputs) {
        code_.line("{} = {};", place_in(results[slot.value], position(slot)),
                   lane_from_bits(result_types[slot.value],
                                  fmt::format("({} >> {})", ptx::register_name(slot.number), slot.shift)));
    }
}

}  // namespace tilework::triton
