#pragma once

#include "bindings.hpp"

namespace tilework::python {

/// Gives a class `repr`, `==` and `hash` from its `describe` and its own equality.
template <class T>
nb::class_<T> value_class(nb::module_& module, const char* name, const char* doc) {
    return nb::class_<T>(module, name, doc)
        .def("__repr__", [](const T& value) { return describe(value); })
        .def("__hash__", [](const T& value) { return nb::hash(nb::cast(describe(value))); })
        .def(
            "__eq__",
            [](const T& value, nb::handle other) {
                return nb::isinstance<T>(other) && value == nb::cast<const T&>(other);
            },
            nb::arg("other").none());
}

/// Makes a list of dimensions a sequence.
template <class T>
void def_dimensions(nb::class_<T>& bound) {
    const auto as_tuple = [](const T& dims) { return nb::tuple(nb::cast(Dims(dims.begin(), dims.end()))); };
    bound.def("__len__", [](const T& dims) { return dims.end() - dims.begin(); })
        .def("__getitem__",
             [](const T& dims, int64_t index) {
                 const int64_t rank = dims.end() - dims.begin();
                 if (index < -rank || index >= rank) {
                     throw nb::index_error(fmt::format("index {} is out of range for {}", index, dims).c_str());
                 }
                 return dims[index];
             })
        .def(
            "__getitem__",
            [as_tuple](const T& dims, const nb::slice& part) { return as_tuple(dims).attr("__getitem__")(part); },
            nb::sig("def __getitem__(self, part: typing.Any, /) -> tuple[int, ...]"))
        .def(
            "__iter__", [as_tuple](const T& dims) { return nb::iter(as_tuple(dims)); },
            nb::sig("def __iter__(self) -> collections.abc.Iterator[int]"));
}

}  // namespace tilework::python
