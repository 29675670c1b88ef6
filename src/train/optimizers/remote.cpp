#include "tilework/train/optimizers/remote.hpp"

#include <numeric>

namespace ttml::optimizers {

RemoteOptimizer::RemoteOptimizer(serialization::NamedParameters parameters, int aggregator_rank)
    : NoOp(std::move(parameters)), aggregator_(aggregator_rank) {
    const auto all = autograd::ctx().get_distributed_context();
    TT_FATAL(aggregator_rank > 0 && aggregator_rank < *all->size(),
             "RemoteOptimizer: the aggregator cannot be rank {} of {}", aggregator_rank, *all->size());
    std::vector<int> members(aggregator_rank + 1);
    std::iota(members.begin(), members.end(), 0);
    ranks_ = all->create_sub_context(members);
}

void RemoteOptimizer::step() {
    NoOp::step();
    send_gradients();
    receive_weights();
}

void RemoteOptimizer::send_gradients() {
    for (const auto& [name, parameter] : m_parameters) {
        if (parameter->get_requires_grad() && parameter->is_grad_initialized()) {
            autograd::ctx().get_socket_manager().send(parameter->get_grad(), ranks_, aggregator_);
        }
    }
}

void RemoteOptimizer::receive_weights() {
    for (const auto& [name, parameter] : m_parameters) {
        parameter->set_value(autograd::ctx().get_socket_manager().recv(parameter->get_value(), ranks_, aggregator_));
    }
}

}  // namespace ttml::optimizers
