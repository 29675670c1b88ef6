#pragma once

#include <functional>

#include "tilework/base/function_ref.hpp"
#include "tilework/tensor/tensor.hpp"

// Measures the error that a card's arithmetic adds in each op, by running the op again on the same inputs.

#pragma GCC visibility push(default)

namespace tilework {

/// Each error is a root mean square, over that of the `fast` result.
struct OpError {
    std::string op;
    Shape shape;
    double as_asked;
    double with_all_phases;
    double with_wide_dst;
    double with_both;
};

/// Is called for each op that this thread launches, until it is set to null. Ops that a trace records are left out.
void probe_numerics(std::function<void(const OpError&)> callback);

bool is_probing_numerics();

/// Calls `run` under each kind of arithmetic, and last under the card's. It may change `output` and `changed`, of
/// which the latter are put back between runs.
void probe_op(std::string_view op, std::span<const Tensor> changed, const Tensor& output, FunctionRef<void()> run);

/// The values are floats. Where both are the same infinity, or both NaN, they agree.
double relative_error(std::span<const float> actual, std::span<const float> expected);

}  // namespace tilework

#pragma GCC visibility pop
