#pragma once

#include <variant>

#include "tilework/train/modules/module_base.hpp"

#pragma GCC visibility push(default)

namespace ttml::serialization {

using ValueType = std::variant<bool, int, uint32_t, size_t, float, double, std::string>;
using SerializableType = std::variant<ValueType, ttnn::Tensor, autograd::TensorPtr, NamedParameters>;
using StateDict = std::map<std::string, SerializableType>;

}  // namespace ttml::serialization

namespace tilework {

// Each throws, naming the key, if it is missing or holds something else.
const serialization::NamedParameters& tensors_in(const serialization::StateDict& dict, const std::string& key);
const std::string& text_in(const serialization::StateDict& dict, const std::string& key);
/// It holds every integer exactly.
long double number_in(const serialization::StateDict& dict, const std::string& key);
long double whole_number_in(const serialization::StateDict& dict, const std::string& key, long double least,
                            long double most);

}  // namespace tilework

namespace ttml::serialization {

/// Numbers convert, since Python has only two kinds of them.
template <class T>
T get_value_type(const StateDict& dict, const std::string& key) {
    if constexpr (std::integral<T>) {
        return static_cast<T>(
            tilework::whole_number_in(dict, key, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
    } else if constexpr (std::floating_point<T>) {
        return static_cast<T>(tilework::number_in(dict, key));
    } else {
        return tilework::text_in(dict, key);
    }
}

}  // namespace ttml::serialization

#pragma GCC visibility pop
