#pragma once

// Upstream's `tt_stl`: hashing and printing of any value, by its fields.

#include <fmt/format.h>
#include <fmt/ostream.h>
#include <fmt/ranges.h>

#include "tilework/api/metalium/enchantum.hpp"
#include "tilework/op/key.hpp"

namespace ttsl {

template <class... Functions>
struct overloaded : Functions... {
    using Functions::operator()...;
};
template <class... Functions>
overloaded(Functions...) -> overloaded<Functions...>;

[[noreturn]] inline void unreachable() { TT_THROW("ttsl::unreachable was reached"); }

/// Is never destroyed, so that a static one outlasts the others.
template <class T>
class Indestructible {
public:
    template <class... Args>
    explicit Indestructible(Args&&... args) : value_(new T(std::forward<Args>(args)...)) {}
    T& get() const { return *value_; }

private:
    T* value_;
};

/// Without its namespaces.
template <class T>
constexpr std::string_view get_type_name() {
    return enchantum::type_name<std::remove_cvref_t<T>>;
}
template <class T>
constexpr std::string_view get_type_name(const T& /*value*/) {
    return get_type_name<T>();
}
template <class... Kinds>
std::string_view get_active_type_name_in_variant(const std::variant<Kinds...>& value) {
    return std::visit([](const auto& held) { return get_type_name(held); }, value);
}

namespace hash {

using hash_t = uint64_t;
inline constexpr hash_t DEFAULT_SEED = 1234;

/// Of a tensor it takes the spec, and not the address. The numbers are not upstream's.
template <class... Values>
hash_t hash_objects(hash_t seed, const Values&... values) {
    std::string bytes;
    tilework::KeyWriter(bytes).add_all(seed, values...);
    return std::hash<std::string>()(bytes);
}
template <class... Values>
hash_t hash_objects_with_default_seed(const Values&... values) {
    return hash_objects(DEFAULT_SEED, values...);
}
template <class T>
void hash_combine(size_t& seed, const T& value) {
    seed = hash_objects(seed, value);
}
template <class T>
inline const hash_t type_hash = typeid(T).hash_code();

}  // namespace hash
}  // namespace ttsl

namespace tilework {

template <class T>
concept ScopedEnum = std::is_enum_v<T> && !std::is_convertible_v<T, int> && !std::same_as<T, std::byte>;

/// What fmt has no way of its own to print.
template <class T>
concept Reflected = ScopedEnum<T> || (std::is_class_v<T> && !std::ranges::range<T> && !requires {
                        std::tuple_size<T>::value;
                    } && (std::is_aggregate_v<T> || requires(const T& value) { value.attribute_values(); }));

template <class T>
std::string text_of(const T& value) {
    if constexpr (requires { value.has_value(); }) {
        return value.has_value() ? fmt::format("{}", *value) : "std::nullopt";
    } else if constexpr (requires { std::variant_size<T>::value; }) {
        return std::visit([](const auto& held) { return fmt::format("{}", held); }, value);
    } else if constexpr (ScopedEnum<T>) {
        return fmt::format("{}::{}", ttsl::get_type_name<T>(), enchantum::to_string(value));
    } else {
        std::string text;
        const auto add = [&]<class Field>(const Field& field) {
            if constexpr (fmt::is_formattable<Field>::value) {
                text += fmt::format("{}{}", text.empty() ? "" : ", ", field);
            }
        };
        const auto add_all = [&](const auto&... fields) { (add(fields), ...); };
        if constexpr (requires { value.attribute_values(); }) {
            std::apply(add_all, value.attribute_values());
        } else {
            std::apply(add_all, fields_of(value));
        }
        return fmt::format("{}({})", ttsl::get_type_name<T>(), text);
    }
}

struct ReflectedFormatter : fmt::formatter<std::string_view> {
    template <class T>
    auto format(const T& value, fmt::format_context& context) const {
        return fmt::formatter<std::string_view>::format(text_of(value), context);
    }
};

}  // namespace tilework

template <tilework::Reflected T>
struct fmt::formatter<T, char> : tilework::ReflectedFormatter {};
template <class T>
    requires fmt::is_formattable<T>::value
struct fmt::formatter<std::optional<T>, char> : tilework::ReflectedFormatter {};
template <class... Kinds>
    requires(fmt::is_formattable<Kinds>::value && ...)
struct fmt::formatter<std::variant<Kinds...>, char> : tilework::ReflectedFormatter {};

template <>
struct fmt::formatter<ttnn::Tensor> : fmt::formatter<std::string_view> {
    auto format(const ttnn::Tensor& tensor, fmt::format_context& context) const {
        return fmt::formatter<std::string_view>::format(describe(tensor.tensor_spec()), context);
    }
};

namespace ttsl::reflection {

/// Any value, as it prints and hashes.
class Attribute {
public:
    template <class T>
    Attribute(const T& value) : hash_(hash::hash_objects_with_default_seed(value)) {
        if constexpr (fmt::is_formattable<T>::value) {
            text_ = fmt::format("{}", value);
        }
    }
    const std::string& to_string() const { return text_; }
    hash::hash_t to_hash() const { return hash_; }

private:
    std::string text_;
    hash::hash_t hash_;
};
using Attributes = std::vector<std::tuple<std::string, Attribute>>;

template <tilework::Reflected T>
std::ostream& operator<<(std::ostream& out, const T& value) {
    return out << tilework::text_of(value);
}

}  // namespace ttsl::reflection

namespace reflect {

template <class T>
constexpr size_t size() {
    return tilework::field_count<T>();
}

}  // namespace reflect
