#pragma once

#include "tilework/train/modules/module_base.hpp"

#pragma GCC visibility push(default)

namespace ttml::core {

/// Scales the gradients so that their joint p-norm is at most `max_norm`, and returns the norm that they had.
/// On a mesh, a parameter that is split over chips counts whole; for any other, each chip takes what it holds.
autograd::TensorPtr clip_grad_norm(const serialization::NamedParameters& parameters, float max_norm,
                                   float p_norm_type = 2.0F, bool error_if_nonfinite = true);

}  // namespace ttml::core

namespace tilework {

/// Those that require a gradient, and each only once, under its first name. Throws if one is null.
serialization::NamedParameters trainable(std::string_view op, const serialization::NamedParameters& parameters);

}  // namespace tilework

#pragma GCC visibility pop
