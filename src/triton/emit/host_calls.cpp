#include "tilework/triton/emit/emitter.hpp"

namespace tilework::triton {

size_t Emitter::add_site(const Operation& op) {
    sites_.push_back(&op);
    return sites_.size() - 1;
}

void Emitter::emit_print(const Operation& op) {
    const size_t site = add_site(op);
    if (op.operands.empty()) {
        code_.line("tw_triton_print(program, {}, 0, 0, 0);", site);
    }
    for (size_t i = 0; i < op.operands.size(); ++i) {
        const Tile& values = tile(op.operands[i]);
        const auto each = code_.loop(bits_in(values->type.size()), "TW_SELDOM");
        code_.line("tw_triton_print(program, {}, {}, {}, {});", site, i, offset_of(each.lane()),
                   lane_to_bits(values->type, Lanes(code_)(values, each.lane())));
    }
}

void Emitter::emit_assert(const Operation& op) {
    const Tile& holds = tile(op.operands[0]);
    const auto each = code_.loop(bits_in(holds->type.size()), "TW_SELDOM");
    code_.line("if (!{}) return tw_triton_assertion_failed(program, {}, {});", Lanes(code_)(holds, each.lane()),
               add_site(op), offset_of(each.lane()));
}

}  // namespace tilework::triton
