#pragma once

// What an op's `*_nanobind.cpp` binds it with, for `tilework op`.

#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "tilework/api/ttnn/activations.hpp"
#include "tilework/api/ttnn/core.hpp"

namespace nb = nanobind;

namespace tilework {

/// The built-in ops take any sequence for a shape, so nothing has told nanobind to.
inline void prepare_op_module() { nb::implicitly_convertible<std::vector<uint32_t>, Shape>(); }

}  // namespace tilework

namespace ttnn {

namespace nb = nanobind;

template <class Function, class... Extras>
struct overload_t {
    overload_t(Function bound, const Extras&... more) : function(bound), extras(more...) {}

    Function function;
    std::tuple<Extras...> extras;
};
template <class Function, class... Extras>
overload_t(Function, Extras...) -> overload_t<Function, Extras...>;

template <size_t Size>
using unique_string = decorators::OperationName<Size>;

/// The op also stands in for the one of that name in the package `ttnn`.
template <decorators::OperationName Name, decorators::OperationName Prefix = "ttnn.", class First, class... Rest>
void bind_function(nb::module_& module, const char* doc, const First& first, const Rest&... rest) {
    if constexpr (requires { first.extras; }) {
        const auto add = [&](const auto& overload) {
            std::apply(
                [&](const auto&... extras) {
                    module.def(Name.letters.data(), overload.function, extras...,
                               nb::call_guard<nb::gil_scoped_release>(), doc);
                },
                overload.extras);
        };
        add(first), (add(rest), ...);
        nb::module_::import_("tilework._op.stand_in")
            .attr("bound")(fmt::format("{}{}", Prefix.letters.data(), Name.letters.data()),
                           module.attr(Name.letters.data()));
    } else {
        bind_function<Name, Prefix>(module, doc, overload_t(first, rest...));
    }
}

}  // namespace ttnn

template <class Enum, class... Extras>
nb::enum_<Enum> export_enum(const nb::handle& scope, const std::string& name = "", Extras&&... extras) {
    nb::enum_<Enum> bound(scope, (name.empty() ? std::string(enchantum::type_name<Enum>) : name).c_str(),
                          std::forward<Extras>(extras)...);
    for (const auto& [value, label] : enchantum::entries<Enum>) {
        bound.value(std::string(label).c_str(), value);
    }
    return bound;
}

/// Without upstream's `to_json` and `from_json`.
template <class T>
auto tt_serializable_class(nb::module_& module, const char* name, const char* doc) {
    return nb::class_<T>(module, name, doc).def("__repr__", [](const T& value) { return fmt::format("{}", value); });
}

namespace nanobind_helpers {

template <class T>
std::optional<std::reference_wrapper<T>> rewrap_optional(std::optional<T*> pointer) {
    return pointer.value_or(nullptr) != nullptr ? std::optional(std::ref(**pointer)) : std::nullopt;
}

}  // namespace nanobind_helpers
namespace nbh = nanobind_helpers;

/// From any sequence. The values last as long as the call.
template <class T>
struct nanobind::detail::type_caster<std::span<const T>> {
    NB_TYPE_CASTER(std::span<const T>, make_caster<std::vector<T>>::Name)

    bool from_python(handle source, uint8_t flags, cleanup_list* cleanup) noexcept {
        const bool is_read = values.from_python(source, flags, cleanup);
        value = values.value;
        return is_read;
    }
    static handle from_cpp(std::span<const T> items, rv_policy policy, cleanup_list* cleanup) {
        return make_caster<std::vector<T>>::from_cpp(std::vector<T>(items.begin(), items.end()), policy, cleanup);
    }

    make_caster<std::vector<T>> values;
};

/// From whatever makes a `ttnn.UnaryWithParam`.
template <tilework::TreesActivation Activation>
struct nanobind::detail::type_caster<Activation> {
    using Ours = make_caster<tilework::UnaryWithParam>;
    using Value = Activation;
    static constexpr auto Name = Ours::Name;  // NOLINT(readability-identifier-naming)
    template <class T>
    using Cast = movable_cast_t<T>;

    bool from_python(handle source, uint8_t flags, cleanup_list* cleanup) noexcept {
        Ours ours;
        if (!source.is_none() && ours.from_python(source, flags, cleanup)) {
            value = tilework::as_trees<Activation>(ours);
        }
        return value.has_value();
    }
    static handle from_cpp(const Activation& activation, rv_policy /*policy*/, cleanup_list* cleanup) {
        return Ours::from_cpp(tilework::UnaryWithParam(activation), rv_policy::move, cleanup);
    }
    template <class T>
    static constexpr bool can_cast() {
        return true;
    }
    explicit operator Activation*() { return &*value; }
    explicit operator Activation&() { return *value; }
    explicit operator Activation&&() { return std::move(*value); }

    std::optional<Activation> value;
};
