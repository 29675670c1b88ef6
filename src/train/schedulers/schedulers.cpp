#include "tilework/train/schedulers/schedulers.hpp"

#include <cmath>

namespace ttml::schedulers {
namespace {

using serialization::get_value_type;
using serialization::StateDict;

void require_kind(const StateDict& dict, const std::string& kind) {
    TT_FATAL(tilework::text_in(dict, "kind") == kind, "the state is of a {}, not of a {}",
             tilework::text_in(dict, "kind"), kind);
}

std::string prefix_of_stage(size_t stage) { return fmt::format("{}/", stage); }

}  // namespace

LRSchedulerBase::LRSchedulerBase(optimizers::OptimizerBase* optimizer) : optimizer_(optimizer) {
    TT_FATAL(optimizer != nullptr, "a scheduler needs an optimizer, but it is null");
}

LambdaScheduler::LambdaScheduler(std::string kind, optimizers::OptimizerBase* optimizer,
                                 std::function<float(int)> factor)
    : LRSchedulerBase(optimizer),
      kind_(std::move(kind)),
      factor_(std::move(factor)),
      base_lr_(optimizer->get_lr()),
      last_lr_(base_lr_) {
    TT_FATAL(factor_ != nullptr, "{}: lr_lambda is empty", kind_);
}

void LambdaScheduler::step() {
    const float lr = base_lr_ * factor_(steps_ + 1);
    get_optimizer()->set_lr(lr);
    last_lr_ = lr;
    ++steps_;
}

StateDict LambdaScheduler::get_state_dict() const {
    return {{"kind", kind_}, {"steps", steps_}, {"base_lr", base_lr_}, {"last_lr", last_lr_}};
}

void LambdaScheduler::set_state_dict(const StateDict& dict) {
    require_kind(dict, kind_);
    const auto steps =
        static_cast<int>(tilework::whole_number_in(dict, "steps", 0, std::numeric_limits<int>::max() - 1));
    std::tie(steps_, base_lr_, last_lr_) =
        std::tuple(steps, get_value_type<float>(dict, "base_lr"), get_value_type<float>(dict, "last_lr"));
}

StepScheduler::StepScheduler(optimizers::OptimizerBase* optimizer, size_t step_size, float gamma)
    : LambdaScheduler("StepScheduler", optimizer, [=](int steps) {
          const size_t drops = steps / step_size;
          return std::pow(gamma, static_cast<float>(drops));
      }) {
    TT_FATAL(step_size > 0 && gamma > 0, "StepScheduler: step_size and gamma must be positive, but are {} and {}",
             step_size, gamma);
}

LinearScheduler::LinearScheduler(optimizers::OptimizerBase* optimizer, float start_factor, float end_factor,
                                 size_t total_steps)
    : LambdaScheduler("LinearScheduler", optimizer, [=](int steps) {
          return std::lerp(start_factor, end_factor,
                           std::min(static_cast<float>(steps) / static_cast<float>(total_steps), 1.0F));
      }) {
    TT_FATAL(total_steps > 0, "LinearScheduler: total_steps must be positive");
    TT_FATAL(start_factor >= 0 && end_factor >= 0, "LinearScheduler: the factors must be 0 or more, but are {} and {}",
             start_factor, end_factor);
}

SequentialScheduler::SequentialScheduler(optimizers::OptimizerBase* optimizer,
                                         std::vector<std::shared_ptr<LRSchedulerBase>> schedulers,
                                         std::vector<size_t> milestones)
    : LRSchedulerBase(optimizer),
      schedulers_(std::move(schedulers)),
      milestones_(std::move(milestones)),
      last_lr_(optimizer->get_lr()) {
    TT_FATAL(!schedulers_.empty() && schedulers_.size() == milestones_.size(),
             "SequentialScheduler: it needs schedulers, each with its number of steps, but has {} and {} milestones",
             schedulers_.size(), milestones_.size());
    for (const auto& scheduler : schedulers_) {
        TT_FATAL(scheduler != nullptr && scheduler->get_optimizer() == optimizer,
                 "SequentialScheduler: one of the schedulers is null, or has another optimizer");
    }
}

SequentialScheduler::SequentialScheduler(optimizers::OptimizerBase* optimizer,
                                         std::vector<std::unique_ptr<LRSchedulerBase>> schedulers,
                                         std::vector<size_t> milestones)
    : SequentialScheduler(optimizer,
                          std::vector<std::shared_ptr<LRSchedulerBase>>(std::make_move_iterator(schedulers.begin()),
                                                                        std::make_move_iterator(schedulers.end())),
                          std::move(milestones)) {}

void SequentialScheduler::step() {
    size_t within = steps_;
    for (size_t stage = 0; stage < schedulers_.size(); ++stage) {
        if (within < milestones_[stage]) {
            schedulers_[stage]->step();
            last_lr_ = schedulers_[stage]->get_last_lr();
            break;
        }
        within -= milestones_[stage];
    }
    ++steps_;
}

StateDict SequentialScheduler::get_state_dict() const {
    StateDict dict{{"kind", std::string("SequentialScheduler")}, {"steps", steps_}, {"last_lr", last_lr_}};
    for (size_t stage = 0; stage < schedulers_.size(); ++stage) {
        for (const auto& [key, value] : schedulers_[stage]->get_state_dict()) {
            dict.emplace(prefix_of_stage(stage) + key, value);
        }
    }
    return dict;
}

void SequentialScheduler::set_state_dict(const StateDict& dict) {
    const auto assign = [&](const StateDict& whole) {
        require_kind(whole, "SequentialScheduler");
        steps_ = get_value_type<size_t>(whole, "steps");
        last_lr_ = get_value_type<float>(whole, "last_lr");
        for (size_t stage = 0; stage < schedulers_.size(); ++stage) {
            const std::string prefix = prefix_of_stage(stage);
            StateDict part;
            for (const auto& [key, value] : whole) {
                if (key.starts_with(prefix)) {
                    part.emplace(key.substr(prefix.size()), value);
                }
            }
            schedulers_[stage]->set_state_dict(part);
        }
    };
    const StateDict before = get_state_dict();
    try {
        assign(dict);
    } catch (...) {
        assign(before);
        throw;
    }
}

}  // namespace ttml::schedulers
