#pragma once

#include "tilework/tile/lanes.hpp"

// The arithmetic of training's updates, as PyTorch defines them. Each works in place, on whole lane groups.

#pragma GCC visibility push(default)

namespace tilework {

struct SgdRule {
    float rate;
    float momentum;
    float gradient_share;  // of the velocity
    float weight_decay;
    bool nesterov;
};
/// `velocities` is null without momentum.
void sgd_update(const SgdRule& rule, Lane* weights, const Lane* gradients, Lane* velocities, size_t count);

struct AdamWRule {
    float weight_share;  // what weight decay leaves
    float beta1;
    float beta2;
    float epsilon;
    float corrected_rate;   // over the mean's bias correction
    float root_correction;  // the reciprocal of the root of the mean square's
};
/// `peak_squares` is null but for AMSGrad.
void adamw_update(const AdamWRule& rule, Lane* weights, const Lane* gradients, Lane* means, Lane* squares,
                  Lane* peak_squares, size_t count);

float sum_of_squared_lanes(const Lane* lanes, size_t count);

}  // namespace tilework

#pragma GCC visibility pop
