#pragma once

#include "tilework/train/optimizers/fused_optimizer.hpp"

#pragma GCC visibility push(default)

namespace ttml::optimizers {

struct SGDConfig {
    float lr = 1e-3F;
    float momentum = 0;
    float dampening = 0;
    float weight_decay = 0;
    bool nesterov = false;
};

class SGD : public tilework::FusedOptimizer {
public:
    SGD(serialization::NamedParameters parameters, const SGDConfig& config);

    float get_momentum() const { return config_.momentum; }
    float get_dampening() const { return config_.dampening; }
    float get_weight_decay() const { return config_.weight_decay; }
    bool get_nesterov() const { return config_.nesterov; }
    void set_momentum(float momentum) { change(&SGDConfig::momentum, momentum); }
    void set_dampening(float dampening) { change(&SGDConfig::dampening, dampening); }
    void set_weight_decay(float weight_decay) { change(&SGDConfig::weight_decay, weight_decay); }
    void set_nesterov(bool nesterov) { change(&SGDConfig::nesterov, nesterov); }

    serialization::StateDict get_settings() const override;
    void set_settings(const serialization::StateDict& dict) override;

private:
    tilework::UpdateRule update() const override;
    void configure(const SGDConfig& config);

    template <class T>
    void change(T SGDConfig::* setting, T value) {
        SGDConfig changed = config_;
        changed.*setting = value;
        configure(changed);
    }

    SGDConfig config_;
};

using SGDCompositeConfig = SGDConfig;

/// On a card it does the same with other kernels. Its state calls the velocities "theta".
class SGDComposite : public SGD {
public:
    using SGD::SGD;
    std::string get_name() const override { return "SGDComposite"; }
    serialization::StateDict get_state_dict() const override;
    void set_state_dict(const serialization::StateDict& dict) override;
};

}  // namespace ttml::optimizers

#pragma GCC visibility pop
