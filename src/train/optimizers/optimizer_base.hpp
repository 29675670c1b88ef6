#pragma once

#include "tilework/train/core/state_dict.hpp"

#pragma GCC visibility push(default)

namespace ttml::optimizers {

class OptimizerBase {
public:
    explicit OptimizerBase(serialization::NamedParameters parameters);
    OptimizerBase(const OptimizerBase&) = delete;
    OptimizerBase& operator=(const OptimizerBase&) = delete;
    virtual ~OptimizerBase() = default;

    virtual std::string get_name() const { return "OptimizerBase"; }
    /// Clears the gradients. A step skips a parameter that has none.
    virtual void zero_grad();
    virtual void step() = 0;

    /// For checkpoints to work, it has the same keys from the start.
    virtual serialization::StateDict get_state_dict() const = 0;
    virtual void set_state_dict(const serialization::StateDict& dict) = 0;

    virtual size_t get_steps() const = 0;
    virtual void set_steps(size_t steps) = 0;
    virtual float get_lr() const = 0;
    virtual void set_lr(float lr) = 0;

    virtual void print_stats() const;

protected:
    serialization::NamedParameters m_parameters;
};

}  // namespace ttml::optimizers

#pragma GCC visibility pop
