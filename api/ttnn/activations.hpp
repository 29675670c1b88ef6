#pragma once

// An op that is built from upstream's tree has that tree's types for activations. They convert to ours and back by
// name.

#include "tilework/api/metalium/enchantum.hpp"
#include "tilework/ops/eltwise/unary.hpp"

namespace ttnn_builtin::unary_types {

template <tilework::TreesActivation Activation>
UnaryWithParam::UnaryWithParam(const Activation& other) : op_type() {
    const auto type = enchantum::cast<UnaryOpType>(enchantum::to_string(other.type()));
    TILEWORK_REQUIRES(type.has_value(), "the activation {} is not implemented", enchantum::to_string(other.type()));
    op_type = *type;
    const auto take = [&](const auto& numbers) { params.assign(numbers.begin(), numbers.end()); };
    if constexpr (requires { other.get_params().begin(); }) {
        take(other.get_params());
    } else {
        std::visit(take, other.get_params());
    }
}

}  // namespace ttnn_builtin::unary_types

namespace tilework {

template <TreesActivation Activation>
std::optional<Activation> as_trees(const UnaryWithParam& ours) {
    const auto type = enchantum::cast<decltype(std::declval<Activation>().type())>(enchantum::to_string(ours.op_type));
    return type ? std::optional(Activation(*type, std::vector<float>(ours.params.begin(), ours.params.end())))
                : std::nullopt;
}

}  // namespace tilework
