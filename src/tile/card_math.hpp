#pragma once

#include <cstdint>
#include <optional>

#include "tilework/format/precision.hpp"

#pragma GCC visibility push(default)

namespace tilework {

/// The settings on which a card's results depend.
struct CardMath {
    uint8_t phases = 4;    // of each product
    bool wide_dst = true;  // 32 bits a value, or else bfloat16
    bool is_wormhole = true;
    bool precise_blocks = false;  // bfp8_pack_precise
    /// If not 0, DST sums only this many terms of a product at a time, and the packer adds those sums in L1.
    uint32_t l1_depth = 0;

    /// The bits of a float that reach a source register.
    uint32_t source_bits() const { return wide_dst ? 0xFFFFE000 : 0xFFFF0000; }
};

uint8_t phases_of(tt::tt_metal::MathFidelity fidelity);

/// The process's arithmetic. The last two improve on what programs ask for, to find out what would help them.
struct Numerics {
    bool is_card = false;
    bool forces_all_phases = false;
    bool forces_wide_dst = false;
};

/// What `TILEWORK_NUMERICS` says.
void set_default_numerics(bool is_card);

/// Takes the default's place until it is reset, and gives the one before.
std::optional<Numerics> override_numerics(std::optional<Numerics> numerics);

/// How to compute now for a program that asks for these settings. Nothing under `fast` numerics.
std::optional<CardMath> card_math(CardMath asked);

}  // namespace tilework

#pragma GCC visibility pop
