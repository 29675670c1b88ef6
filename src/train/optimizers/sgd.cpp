#include "tilework/train/optimizers/sgd.hpp"

namespace ttml::optimizers {

SGD::SGD(serialization::NamedParameters parameters, const SGDConfig& config)
    : FusedOptimizer("SGD", std::move(parameters), config.lr) {
    configure(config);
}

void SGD::configure(const SGDConfig& config) {
    require_below("momentum", config.momentum);
    require_below("dampening", config.dampening);
    require_below("weight_decay", config.weight_decay);
    TT_FATAL(!config.nesterov || (config.momentum > 0 && config.dampening == 0),
             "SGD: nesterov needs a momentum and no dampening, but they are {} and {}", config.momentum,
             config.dampening);
    keep_moments(config.momentum > 0 ? std::vector<std::string>{"momentum"} : std::vector<std::string>{});
    config_ = config;
}

serialization::StateDict SGD::get_settings() const {
    // "momentum" is upstream's key for the velocities.
    return {{"momentum_factor", config_.momentum},
            {"dampening", config_.dampening},
            {"weight_decay", config_.weight_decay},
            {"nesterov", config_.nesterov}};
}

void SGD::set_settings(const serialization::StateDict& dict) {
    SGDConfig changed = config_;
    take_setting(dict, "momentum_factor", changed.momentum);
    take_setting(dict, "dampening", changed.dampening);
    take_setting(dict, "weight_decay", changed.weight_decay);
    take_setting(dict, "nesterov", changed.nesterov);
    configure(changed);
}

tilework::UpdateRule SGD::update() const {
    return tilework::SgdRule{.rate = get_lr(),
                             .momentum = config_.momentum,
                             .gradient_share = get_steps() == 1 ? 1 : 1 - config_.dampening,
                             .weight_decay = config_.weight_decay,
                             .nesterov = config_.nesterov};
}

namespace {

serialization::StateDict with_key_renamed(serialization::StateDict dict, const char* from, const char* to) {
    if (auto entry = dict.extract(from)) {
        entry.key() = to;
        dict.insert(std::move(entry));
    }
    return dict;
}

}  // namespace

serialization::StateDict SGDComposite::get_state_dict() const {
    return with_key_renamed(SGD::get_state_dict(), "momentum", "theta");
}

void SGDComposite::set_state_dict(const serialization::StateDict& dict) {
    SGD::set_state_dict(with_key_renamed(dict, "theta", "momentum"));
}

}  // namespace ttml::optimizers
