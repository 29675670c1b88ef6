#pragma once

#include "tilework/ops/eltwise/unary.hpp"

namespace tilework {

/// Unary ops, checked and bound to their routines, for any op to run on its lanes.
class UnaryChain {
public:
    /// Throws if one of them is not defined on the dtype, or lacks a parameter.
    UnaryChain(std::string_view op, const Activations& ops, DataType dtype);

    void operator()(Lane* lanes, size_t count) const {
        for (const Step& step : steps_) {
            step.routine(lanes, count, step.parameters[0], step.parameters[1]);
        }
    }

private:
    struct Step {
        UnaryRoutine routine;
        std::array<float, 2> parameters;
    };
    std::vector<Step> steps_;
};

}  // namespace tilework
