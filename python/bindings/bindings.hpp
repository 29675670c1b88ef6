#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "tilework/ops/types.hpp"

namespace tilework::python {

namespace nb = nanobind;
using namespace nb::literals;

/// Notes the script's line for the sanitizer, which cannot ask for it without the GIL.
struct LineKeeper {
    LineKeeper();
};

/// Other Python threads run while an op does.
struct Unlocked {
    LineKeeper line;
    nb::gil_scoped_release release;
};
using WithoutGil = nb::call_guard<Unlocked>;

/// Any sequence of integers, a Shape included.
using Dims = std::vector<int64_t>;

inline Shape shape_of(std::string_view op, const Dims& dims) {
    return on_behalf_of(op, [&] { return Shape(dims); });
}

// Arguments that tell a card how to go about an op, and cannot change its result.
using CoresToUse = const std::optional<CoreRangeSet>&;
using QueueToUse = std::optional<uint8_t>;

inline auto optional_arg(const char* name) { return nb::arg(name) = nb::none(); }

// The core types, which everything else needs first.
void bind_cores(nb::module_& module);
void bind_types(nb::module_& module);
void bind_specs(nb::module_& module);
void bind_device(nb::module_& module);
nb::class_<Tensor> bind_tensor(nb::module_& module);

/// A static one of these binds a family of ops, after the core types and otherwise in no set order.
struct Family {
    using Bind = void (*)(nb::module_& module);
    explicit Family(Bind bind);
};

/// For a family to add methods and operators.
inline nb::class_<Tensor> tensor_class() { return nb::borrow<nb::class_<Tensor>>(nb::type<Tensor>()); }

}  // namespace tilework::python
