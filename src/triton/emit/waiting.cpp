// The code by which a program notices that it is waiting, and lets others run.

#include "tilework/triton/emit/emitter.hpp"

namespace tilework::triton {

void Emitter::begin_watch(bool is_endless) {
    for (Watch& outer : watches_) {
        outer.holds_endless_one |= is_endless;
    }
    code_.line("{} = {{}};", watches_.emplace_back(Watch{code_.variable("Watch"), is_endless}).variable);
    may_wait_ = true;
}

void Emitter::watch_read(const Operation& op) {
    const Tile& values = tile(op.result());
    for (const Watch& watch : watches_) {
        const auto each = code_.loop(bits_in(values->type.size()), "TW_SELDOM");
        Lanes lanes(code_);
        code_.line("{}.note({}, {});", watch.variable, lanes(tile(op.operands[0]), each.lane()),
                   lane_to_bits(values->type, lanes(values, each.lane())));
    }
}

void Emitter::end_watched_turn() {
    // A loop that takes a free lock in each turn reads the same each time, and is seldom waiting.
    const Watch& watch = watches_.back();
    code_.line("{}.end_turn(program, {}, {});", watch.variable, watch.holds_endless_one ? "kLongWait" : "kBriefWait",
               watch.is_endless);
}

}  // namespace tilework::triton
