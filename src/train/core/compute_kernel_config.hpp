#pragma once

#include "tilework/ops/types.hpp"

#pragma GCC visibility push(default)

namespace ttml::core {

/// The settings that tt-train gives a card's ops.
class ComputeKernelConfig {
    using Config = ttnn::ComputeKernelConfig;
    using Fidelity = ttnn::MathFidelity;

public:
    static Config precise() {
        return {.math_fidelity = Fidelity::HiFi4,
                .math_approx_mode = false,
                .fp32_dest_acc_en = true,
                .packer_l1_acc = true};
    }
    static Config matmul() { return precise(); }
    static Config softmax() {
        return {.math_fidelity = Fidelity::HiFi4, .math_approx_mode = false, .packer_l1_acc = true};
    }
    static Config fast() { return {}; }
};

}  // namespace ttml::core

#pragma GCC visibility pop
