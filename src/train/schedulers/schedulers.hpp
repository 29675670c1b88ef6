#pragma once

#include "tilework/train/core/not_null.hpp"
#include "tilework/train/optimizers/optimizer_base.hpp"

#pragma GCC visibility push(default)

namespace ttml::schedulers {

/// Sets an optimizer's learning rate at each `step`, and not before the first. The optimizer must outlive it.
class LRSchedulerBase {
public:
    explicit LRSchedulerBase(optimizers::OptimizerBase* optimizer);
    virtual ~LRSchedulerBase() = default;

    virtual void step() = 0;
    /// What it set last, and what the optimizer has now.
    virtual float get_last_lr() const = 0;
    virtual float get_current_lr() const { return optimizer_->get_lr(); }
    auto get_optimizer() const { return core::not_null(optimizer_); }

    virtual serialization::StateDict get_state_dict() const = 0;
    virtual void set_state_dict(const serialization::StateDict& dict) = 0;

private:
    optimizers::OptimizerBase* optimizer_;
};

/// The rate that the optimizer had at first, times a function of the number of steps.
class LambdaScheduler : public LRSchedulerBase {
public:
    LambdaScheduler(optimizers::OptimizerBase* optimizer, std::function<float(int)> lr_lambda)
        : LambdaScheduler("LambdaScheduler", optimizer, std::move(lr_lambda)) {}

    void step() override;
    float get_last_lr() const override { return last_lr_; }
    serialization::StateDict get_state_dict() const override;
    void set_state_dict(const serialization::StateDict& dict) override;

protected:
    LambdaScheduler(std::string kind, optimizers::OptimizerBase* optimizer, std::function<float(int)> factor);

private:
    std::string kind_;
    std::function<float(int)> factor_;
    int steps_ = 0;
    float base_lr_;
    float last_lr_;
};

/// Multiplies by `gamma` every `step_size` steps.
class StepScheduler : public LambdaScheduler {
public:
    StepScheduler(optimizers::OptimizerBase* optimizer, size_t step_size, float gamma = 0.1F);
};

/// The factor goes from start to end in `total_steps`, and stays there.
class LinearScheduler : public LambdaScheduler {
public:
    LinearScheduler(optimizers::OptimizerBase* optimizer, float start_factor, float end_factor, size_t total_steps);
};

/// Steps each scheduler in turn, as many times as its milestone says. After the last, the rate stays.
class SequentialScheduler : public LRSchedulerBase {
public:
    SequentialScheduler(optimizers::OptimizerBase* optimizer, std::vector<std::shared_ptr<LRSchedulerBase>> schedulers,
                        std::vector<size_t> milestones);
    SequentialScheduler(optimizers::OptimizerBase* optimizer, std::vector<std::unique_ptr<LRSchedulerBase>> schedulers,
                        std::vector<size_t> milestones);

    void step() override;
    float get_last_lr() const override { return last_lr_; }
    serialization::StateDict get_state_dict() const override;
    void set_state_dict(const serialization::StateDict& dict) override;

private:
    std::vector<std::shared_ptr<LRSchedulerBase>> schedulers_;
    std::vector<size_t> milestones_;
    size_t steps_ = 0;
    float last_lr_;
};

}  // namespace ttml::schedulers

#pragma GCC visibility pop
