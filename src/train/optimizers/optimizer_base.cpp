#include "tilework/train/optimizers/optimizer_base.hpp"

#include "tilework/train/core/clip_grad_norm.hpp"

namespace ttml::optimizers {

OptimizerBase::OptimizerBase(serialization::NamedParameters parameters) : m_parameters(std::move(parameters)) {
    for (const auto& [name, parameter] : m_parameters) {
        if (parameter != nullptr) {
            parameter->mark_as_weight();
        }
    }
}

void OptimizerBase::zero_grad() {
    for (const auto& [name, parameter] : m_parameters) {
        if (parameter != nullptr) {
            parameter->set_grad({});
        }
    }
}

void OptimizerBase::print_stats() const {
    uint64_t values = 0;
    const serialization::NamedParameters trained = tilework::trainable(get_name(), m_parameters);
    for (const auto& [name, parameter] : trained) {
        values += parameter->get_shape().volume();
    }
    fmt::print("{}: {} trainable parameters, with {} values on each chip\n", get_name(), trained.size(), values);
    std::fflush(stdout);
}

}  // namespace ttml::optimizers
