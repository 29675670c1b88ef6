#pragma once

#include "tilework/train/optimizers/fused_optimizer.hpp"

#pragma GCC visibility push(default)

namespace ttml::optimizers {

struct AdamWConfig {
    float lr = 1e-3F;
    float beta1 = 0.9F;
    float beta2 = 0.999F;
    float epsilon = 1e-8F;
    float weight_decay = 1e-2F;
    bool amsgrad = false;
    // These ask that small updates outlast rounding to bfloat16. Here a master weight sees to that.
    bool stochastic_rounding = false;
    bool kahan_summation = false;
    bool use_kahan_summation = false;
};

class AdamW : public tilework::FusedOptimizer {
public:
    AdamW(serialization::NamedParameters parameters, const AdamWConfig& config)
        : AdamW(std::move(parameters), config, false) {}

    float get_beta1() const { return config_.beta1; }
    float get_beta2() const { return config_.beta2; }
    float get_epsilon() const { return config_.epsilon; }
    float get_weight_decay() const { return config_.weight_decay; }
    bool get_amsgrad() const { return config_.amsgrad; }
    bool get_stochastic_rounding() const { return config_.stochastic_rounding; }
    void set_stochastic_rounding(bool is_stochastic) { config_.stochastic_rounding = is_stochastic; }
    void set_beta1(float beta1) { change(&AdamWConfig::beta1, beta1); }
    void set_beta2(float beta2) { change(&AdamWConfig::beta2, beta2); }
    void set_epsilon(float epsilon) { change(&AdamWConfig::epsilon, epsilon); }
    void set_weight_decay(float weight_decay) { change(&AdamWConfig::weight_decay, weight_decay); }
    void set_amsgrad(bool amsgrad) { change(&AdamWConfig::amsgrad, amsgrad); }

    serialization::StateDict get_settings() const override;
    void set_settings(const serialization::StateDict& dict) override;

protected:
    AdamW(serialization::NamedParameters parameters, const AdamWConfig& config, bool is_float32_on_a_card);

private:
    bool keeps_small_updates() const override {
        return config_.stochastic_rounding || config_.kahan_summation || config_.use_kahan_summation;
    }
    tilework::UpdateRule update() const override;
    void configure(const AdamWConfig& config);

    template <class T>
    void change(T AdamWConfig::* setting, T value) {
        AdamWConfig changed = config_;
        changed.*setting = value;
        configure(changed);
    }

    AdamWConfig config_;
};

/// Its masters and moments are float32 under a card's numerics too.
class AdamWFullPrecision : public AdamW {
public:
    AdamWFullPrecision(serialization::NamedParameters parameters, const AdamWConfig& config)
        : AdamW(std::move(parameters), config, true) {}

    std::string get_name() const override { return "AdamWFullPrecision"; }
    /// Also takes "master_weights", which upstream's state has. Here they are the parameters' FULL values.
    void set_state_dict(const serialization::StateDict& dict) override;
    serialization::NamedParameters get_master_weights() const;
};

// On a card these differ only in their kernels.
using AdamWCompositeConfig = AdamWConfig;
using AdamWFullPrecisionConfig = AdamWConfig;
using AdamWComposite = AdamW;
using MorehAdamW = AdamW;

}  // namespace ttml::optimizers

#pragma GCC visibility pop
