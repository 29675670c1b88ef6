#pragma once

#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>

#include "bindings.hpp"
#include "tilework/op/op.hpp"

// Binds an op from its declaration: its members are the arguments, with their names, types and defaults.

namespace tilework::python {

/// They last as long as the module.
std::vector<const char*> argument_names(std::string_view list);

template <class Op, size_t kIndex>
auto argument_of(const std::vector<const char*>& names, const Op& presets) {
    if constexpr (kIndex < Op::kOp.required) {
        return nb::arg(names[kIndex]);
    } else {
        return nb::arg(names[kIndex]) = nb::cast(std::get<kIndex>(presets.arguments()), nb::rv_policy::copy);
    }
}

template <class Op, class... Members, size_t... kPositional, size_t... kKeyword>
void bind_members(nb::module_& module, const char* name, std::type_identity<std::tuple<const Members&...>> /*types*/,
                  std::index_sequence<kPositional...> /*first*/, std::index_sequence<kKeyword...> /*rest*/) {
    const auto call = [](const Members&... members) { return launch(Op{members...}); };
    const std::vector<const char*> names = argument_names(Op::kArgumentNames);
    const Op presets{};
    if constexpr (sizeof...(kKeyword) == 0) {
        module.def(name, call, argument_of<Op, kPositional>(names, presets)..., WithoutGil(), Op::kOp.doc);
    } else {
        module.def(name, call, argument_of<Op, kPositional>(names, presets)..., nb::kw_only(),
                   argument_of<Op, sizeof...(kPositional) + kKeyword>(names, presets)..., WithoutGil(), Op::kOp.doc);
    }
}

/// The types of its members must have been bound.
template <class Op>
void bind_op(nb::module_& module, const char* name = Op::kOp.name) {
    using Members = decltype(std::declval<Op>().arguments());
    bind_members<Op>(module, name, std::type_identity<Members>(), std::make_index_sequence<Op::kOp.positional>(),
                     std::make_index_sequence<std::tuple_size_v<Members> - Op::kOp.positional>());
}

/// As `_name`, for a submodule of `ttnn` to export.
template <class... Ops>
void bind_private(nb::module_& module) {
    (bind_op<Ops>(module, fmt::format("_{}", Ops::kOp.name).c_str()), ...);
}

}  // namespace tilework::python
