#pragma once

#include "tilework/ops/types.hpp"
#include "tilework/tile/card_math.hpp"

// What upstream's ops ask of a card when the caller gives no compute kernel config.

#pragma GCC visibility push(default)

namespace tilework {

inline constexpr CardMath kAttentionMath{.phases = 2, .wide_dst = false};
inline constexpr CardMath kNarrowMath{.wide_dst = false};
inline constexpr CardMath kWideMath{};

inline CardMath math_of(const OptionalComputeConfig& config, const CardMath& otherwise) {
    return config ? CardMath{phases_of(config->math_fidelity), config->fp32_dest_acc_en} : otherwise;
}

/// Convolutions widen DST only for float32.
inline CardMath math_of(const OptionalComputeConfig& config, const Tensor& input) {
    return math_of(config, input.dtype() == DataType::FLOAT32 ? kWideMath : kNarrowMath);
}

}  // namespace tilework

#pragma GCC visibility pop
