#include <nanobind/stl/function.h>

#include "bindings.hpp"

namespace tilework::python {
namespace {

using autograd::AutoContext;
using autograd::PreferredPrecision;

MeshShape mesh_shape_from(nb::handle given) {
    if (given.is_none()) {
        return autograd::ctx().get_mesh_shape();
    }
    if (nb::isinstance<MeshShape>(given)) {
        return nb::cast<MeshShape>(given);
    }
    std::vector<uint32_t> dims;
    TT_FATAL(nb::try_cast(given, dims) && dims.size() == 2, "open_device: mesh_shape must be [rows, columns], not {}",
             nb::repr(given).c_str());
    return {dims[0], dims[1]};
}

void bind_context(nb::module_& module) {
    nb::class_<AutoContext>(module, "AutoContext", "The process's mesh, graph and random numbers.")
        .def_static("get_instance", &AutoContext::get_instance, nb::rv_policy::reference)
        .def("set_seed", &AutoContext::set_seed, "seed"_a)
        .def("get_seed", &AutoContext::get_seed)
        .def("set_gradient_mode", &AutoContext::set_gradient_mode, "mode"_a)
        .def("get_gradient_mode", &AutoContext::get_gradient_mode)
        .def(
            "add_backward_node",
            [](AutoContext& self, autograd::GradFunction function,
               const std::optional<std::vector<autograd::NodeId>>& links) {
                return self.add_backward_node(std::move(function), links.value_or(std::vector<autograd::NodeId>()));
            },
            "grad_function"_a, optional_arg("links"))
        .def("reset_graph", &AutoContext::reset_graph)
        .def(
            "open_device",
            [](AutoContext& self, nb::handle mesh_shape, const std::optional<std::vector<int>>& device_ids) {
                self.open_device(mesh_shape_from(mesh_shape), device_ids.value_or(std::vector<int>()));
            },
            optional_arg("mesh_shape"), optional_arg("device_ids"))
        .def("close_device", &AutoContext::close_device)
        .def("get_device", &AutoContext::get_device_ptr)
        .def("get_mesh_shape", &AutoContext::get_mesh_shape);
}

void bind_tensor(nb::module_& module) {
    using Variable = autograd::Tensor;
    nb::class_<Variable>(module, "Tensor", "A value with its gradient.")
        .def(nb::init<>())
        .def(nb::init<const Variable&>(), "other"_a)
        .def(nb::init<const Tensor&, bool>(), "value"_a, "requires_grad"_a = false)
        .def_prop_ro(
            "tensor", [](const autograd::TensorPtr& self) { return self; }, "Itself, as with a Parameter.")
        .def("set_value", &Variable::set_value, "value"_a)
        .def("get_value", &Variable::get_value, "precision"_a = PreferredPrecision::HALF)
        .def(
            "assign",
            [](Variable& self, const Variable& other) {
                self.autocast() = other.autocast().copy();
                self.set_known_alike(false);
            },
            "other"_a, "Takes a copy of the other's value.")
        .def("_has_value", [](const Variable& self) { return self.autocast().unsettled().is_allocated(); })
        .def("set_grad", &Variable::set_grad, "grad"_a)
        .def(
            "set_grad_from_tensor", [](Variable& self, const Variable& grad) { self.set_grad(grad.get_value()); },
            "grad_tensor"_a)
        .def("add_grad", &Variable::add_grad, "grad"_a)
        .def("get_grad", [](const Variable& self) { return self.get_grad(); })
        .def("get_grad_rw", [](const Variable& self) { return self.get_grad(); })
        .def("get_grad_tensor",
             [](const Variable& self) -> std::optional<autograd::TensorPtr> {
                 if (!self.is_grad_initialized()) {
                     return std::nullopt;
                 }
                 return autograd::create_tensor(self.get_grad());
             })
        .def("is_grad_initialized", &Variable::is_grad_initialized)
        .def("set_requires_grad", &Variable::set_requires_grad, "requires_grad"_a)
        .def("get_requires_grad", &Variable::get_requires_grad)
        .def("set_node", &Variable::set_node, "node"_a.none())
        .def("get_node", [](const Variable& self) { return self.get_node(); })
        .def("clean_node", &Variable::clean_node)
        .def("get_shape", &Variable::get_shape)
        .def("get_rank", &Variable::get_rank)
        .def("shape",
             [](const Variable& self) {
                 return std::vector<uint32_t>(self.get_shape().begin(), self.get_shape().end());
             })
        .def("dtype", [](const Variable& self) { return self.autocast().unsettled().dtype(); })
        .def("to_string", [](const Variable& self) { return self.autocast().as_set().write_to_string(); })
        .def("backward", &Variable::backward, "retain_graph"_a = false)
        .def_static(
            "from_numpy",
            [](nb::handle array, Layout layout, OptionalDataType new_type, nb::handle mapper) {
                const nb::object convert = nb::module_::import_("ttml._arrays").attr("from_numpy");
                return autograd::create_tensor(nb::cast<Tensor>(convert(array, layout, new_type, mapper)));
            },
            "numpy_tensor"_a, "layout"_a = Layout::TILE, optional_arg("new_type"), optional_arg("mapper"),
            "A copy on the context's mesh, whole on every chip unless there is a mapper.")
        .def(
            "to_numpy",
            [](const Variable& self, OptionalDataType new_type, nb::handle composer) {
                const nb::object convert = nb::module_::import_("ttml._arrays").attr("to_numpy");
                return nb::borrow<nb::any>(convert(Tensor(self.autocast().as_set()), new_type, composer));
            },
            optional_arg("new_type"), optional_arg("composer"), "A copy of the value; bfloat16 comes as float32.");
}

}  // namespace

void bind_autograd(nb::module_& module) {
    nb::enum_<autograd::GradMode>(module, "GradMode", "Whether ops are recorded.")
        .value("ENABLED", autograd::GradMode::ENABLED)
        .value("DISABLED", autograd::GradMode::DISABLED);
    nb::enum_<PreferredPrecision>(module, "PreferredPrecision", "The value that ops read, or the most precise one.")
        .value("HALF", PreferredPrecision::HALF)
        .value("FULL", PreferredPrecision::FULL);
    nb::class_<autograd::NodeId>(module, "NodeId", "An op's place in the graph.")
        .def("get_id", &autograd::NodeId::get_id);
    nb::class_<autograd::AutocastTensor>(module, "AutocastTensor", "A value in both precisions, with no gradient.")
        .def(nb::init<>())
        .def(nb::init<Tensor>(), "tensor"_a)
        .def("set_tensor", &autograd::AutocastTensor::set_tensor, "tensor"_a)
        .def("get_tensor", &autograd::AutocastTensor::get_tensor, "precision"_a = PreferredPrecision::HALF);
    bind_tensor(module);
    bind_context(module);
    module.def(
        "create_tensor",
        [](const std::optional<Tensor>& value, bool requires_grad) {
            return value ? autograd::create_tensor(*value, requires_grad) : autograd::create_tensor();
        },
        optional_arg("value"), "requires_grad"_a = true, "Wraps a TT-NN tensor, or nothing yet.");
}

}  // namespace tilework::python
