#pragma once

#include "tilework/train/distributed/socket_manager.hpp"
#include "tilework/train/optimizers/optimizer_base.hpp"

#pragma GCC visibility push(default)

namespace ttml::optimizers {

/// Counts its steps and changes nothing, for timing the rest of training.
class NoOp : public OptimizerBase {
public:
    using OptimizerBase::OptimizerBase;

    std::string get_name() const override { return "NoOp"; }
    void step() override { ++steps_; }
    serialization::StateDict get_state_dict() const override { return {{"steps", steps_}}; }
    void set_state_dict(const serialization::StateDict& dict) override {
        steps_ = serialization::get_value_type<size_t>(dict, "steps");
    }
    size_t get_steps() const override { return steps_; }
    void set_steps(size_t steps) override { steps_ = steps; }
    /// It has no rate, but a scheduler may be given it.
    float get_lr() const override { return 0; }
    void set_lr(float /*lr*/) override {}

private:
    size_t steps_ = 0;
};

/// A worker's end of training in tiers: a step sends the gradients to the aggregator, whose rank follows the workers',
/// and takes the new weights from it.
class RemoteOptimizer : public NoOp {
public:
    RemoteOptimizer(serialization::NamedParameters parameters, int aggregator_rank);

    std::string get_name() const override { return "RemoteOptimizer"; }
    void step() override;
    void send_gradients();
    void receive_weights();
    /// In the order that they are sent.
    serialization::NamedParameters get_sorted_parameters() const { return m_parameters; }

private:
    core::distributed::Rank aggregator_;
    std::shared_ptr<core::distributed::DistributedContext> ranks_;
};

}  // namespace ttml::optimizers

#pragma GCC visibility pop
