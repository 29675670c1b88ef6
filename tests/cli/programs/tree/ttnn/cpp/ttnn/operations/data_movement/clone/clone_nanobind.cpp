#include "clone_nanobind.hpp"

#include "clone.hpp"
#include "ttnn-nanobind/bind_function.hpp"
#include "ttnn-nanobind/export_enum.hpp"

void ttnn::operations::data_movement::bind_clone(nb::module_& mod) {
    export_enum<CloneStyle>(mod);
    ttnn::bind_function<"clone">(mod, "A copy, with a number added.", &ttnn::clone, nb::arg("input"), nb::arg("style"),
                                 nb::arg("added") = 1);
}
