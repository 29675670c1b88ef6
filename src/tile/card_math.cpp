#include "tilework/tile/card_math.hpp"

#include <algorithm>
#include <atomic>

namespace tilework {
namespace {

std::atomic<bool> card_is_default = false;
struct alignas(4) Override {
    std::optional<Numerics> numerics;
};
std::atomic<Override> overriding;

}  // namespace

uint8_t phases_of(tt::tt_metal::MathFidelity fidelity) {
    return std::clamp<uint8_t>(static_cast<uint8_t>(fidelity), 1, 4);
}

void set_default_numerics(bool is_card) { card_is_default = is_card; }

std::optional<Numerics> override_numerics(std::optional<Numerics> numerics) {
    return overriding.exchange({numerics}).numerics;
}

std::optional<CardMath> card_math(CardMath asked) {
    const Numerics numerics = overriding.load().numerics.value_or(Numerics{card_is_default});
    if (!numerics.is_card) {
        return std::nullopt;
    }
    asked.phases = numerics.forces_all_phases ? 4 : asked.phases;
    asked.wide_dst = asked.wide_dst || numerics.forces_wide_dst;
    return asked;
}

}  // namespace tilework
