#pragma once

#include "tilework/op/run.hpp"

// A card packs whole tiles, so the padding to the right of a row's last values shares their exponent in a block float.

namespace tilework {

/// For a copy of `input` that is padded with `pad`, or else with the input's own padding. Tells the sanitizer if that
/// costs the values their precision. Under card numerics it may write the result as a card does, and then says so.
bool convert_with_cards_padding(const Run& run, const Tensor& input, std::optional<Lane> pad);

}  // namespace tilework
