#include "tilework/train/optimizers/adamw.hpp"

#include <cmath>

#include "tilework/ops/core/conversion.hpp"

namespace ttml::optimizers {

AdamW::AdamW(serialization::NamedParameters parameters, const AdamWConfig& config, bool is_float32_on_a_card)
    : FusedOptimizer("AdamW", std::move(parameters), config.lr, is_float32_on_a_card) {
    configure(config);
}

void AdamW::configure(const AdamWConfig& config) {
    require_below("beta1", config.beta1, 1);
    require_below("beta2", config.beta2, 1);
    require_below("epsilon", config.epsilon);
    require_below("weight_decay", config.weight_decay);
    std::vector<std::string> keys{"exp_avg", "exp_avg_sq"};
    if (config.amsgrad) {
        keys.emplace_back("max_exp_avg_sq");
    }
    keep_moments(std::move(keys));
    config_ = config;
}

serialization::StateDict AdamW::get_settings() const {
    return {{"beta1", config_.beta1},
            {"beta2", config_.beta2},
            {"epsilon", config_.epsilon},
            {"weight_decay", config_.weight_decay},
            {"amsgrad", config_.amsgrad}};
}

void AdamW::set_settings(const serialization::StateDict& dict) {
    AdamWConfig changed = config_;
    take_setting(dict, "beta1", changed.beta1);
    take_setting(dict, "beta2", changed.beta2);
    take_setting(dict, "epsilon", changed.epsilon);
    take_setting(dict, "weight_decay", changed.weight_decay);
    take_setting(dict, "amsgrad", changed.amsgrad);
    configure(changed);
}

tilework::UpdateRule AdamW::update() const {
    const auto correction = [&](double beta) { return 1 - std::pow(beta, static_cast<double>(get_steps())); };
    return tilework::AdamWRule{.weight_share = 1 - get_lr() * config_.weight_decay,
                               .beta1 = config_.beta1,
                               .beta2 = config_.beta2,
                               .epsilon = config_.epsilon,
                               .corrected_rate = static_cast<float>(get_lr() / correction(config_.beta1)),
                               .root_correction = static_cast<float>(1 / std::sqrt(correction(config_.beta2)))};
}

void AdamWFullPrecision::set_state_dict(const serialization::StateDict& dict) {
    const serialization::NamedParameters masters = dict.contains("master_weights")
                                                       ? tilework::tensors_in(dict, "master_weights")
                                                       : serialization::NamedParameters();
    for (const auto& [name, master] : masters) {
        TT_FATAL(
            m_parameters.contains(name) && master != nullptr && master->get_shape() == m_parameters[name]->get_shape(),
            "AdamWFullPrecision: the master weight '{}' fits no parameter", name);
    }
    AdamW::set_state_dict(dict);
    for (const auto& master : masters) {
        autograd::AutocastTensor& value = m_parameters[master.first]->autocast();
        value.keep_master();
        value.overwrite([&](const ttnn::Tensor& own) { ttnn::copy(master.second->autocast().precise(), own); });
    }
}

serialization::NamedParameters AdamWFullPrecision::get_master_weights() const {
    serialization::NamedParameters masters;
    for (const auto& [name, parameter] : m_parameters) {
        if (parameter->get_requires_grad()) {
            parameter->autocast().keep_master();
            masters[name] = autograd::create_tensor(parameter->autocast().precise());
        }
    }
    return masters;
}

}  // namespace ttml::optimizers
