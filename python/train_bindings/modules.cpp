#include <nanobind/trampoline.h>

#include "bindings.hpp"

namespace tilework::python {
namespace {

/// Lets a module written in Python stand inside a built-in one.
struct PythonModule : modules::ModuleBase {
    NB_TRAMPOLINE(modules::ModuleBase, 1);

    autograd::TensorPtr operator()(const autograd::TensorPtr& tensor) override {
        NB_OVERRIDE_NAME("__call__", operator(), tensor);
    }
    autograd::TensorPtr operator()(const autograd::TensorPtr& tensor, const autograd::TensorPtr& other) override {
        NB_OVERRIDE_NAME("__call__", operator(), tensor, other);
    }
};

nb::any part_called(const modules::ModuleBase& module, const std::string& name) {
    if (module.named_tensors().contains(name)) {
        return nb::borrow<nb::any>(nb::cast(module.named_tensors().at(name)));
    }
    if (module.named_modules().contains(name)) {
        return nb::borrow<nb::any>(nb::cast(module.named_modules().at(name)));
    }
    throw nb::attribute_error(("the module '" + module.get_name() + "' has no attribute '" + name + "'").c_str());
}

}  // namespace

void bind_modules(nb::module_& module) {
    using autograd::TensorPtr;
    using modules::ModuleBase;

    nb::enum_<modules::RunMode>(module, "RunMode", "Whether dropout is on.")
        .value("TRAIN", modules::RunMode::TRAIN)
        .value("EVAL", modules::RunMode::EVAL);
    nb::class_<ModuleBase, PythonModule>(module, "ModuleBase", "A tree of named parameters with a forward pass.")
        .def(nb::init<>())
        .def("get_name", &ModuleBase::get_name)
        .def("create_name", &ModuleBase::create_name, "name"_a)
        .def("parameters",
             [](const ModuleBase& self) {
                 const nb::object listed = nb::module_::import_("ttml._parameters").attr("listed");
                 return nb::borrow<nb::typed<nb::dict, std::string, autograd::Tensor>>(
                     listed(nb::find(self), self.parameters()));
             })
        .def("train", &ModuleBase::train)
        .def("eval", &ModuleBase::eval)
        .def("set_run_mode", &ModuleBase::set_run_mode, "mode"_a)
        .def("get_run_mode", &ModuleBase::get_run_mode)
        .def("register_tensor", &ModuleBase::register_tensor, "tensor"_a, "name"_a)
        .def("override_tensor", &ModuleBase::override_tensor, "tensor"_a, "name"_a)
        .def("register_module", &ModuleBase::register_module, "module"_a, "name"_a)
        .def("override_module", &ModuleBase::override_module, "module"_a, "name"_a)
        .def("_unregister", &ModuleBase::unregister, "name"_a)
        .def(
            "__getattr__",
            [](nb::handle self, const std::string& name) {
                if (!nb::inst_ready(self)) {
                    throw nb::attribute_error(
                        ("no attribute '" + name + "': the module's __init__ has not run").c_str());
                }
                return part_called(nb::cast<const ModuleBase&>(self), name);
            },
            "name"_a, "A parameter or a child, by its name.")
        .def("_tensors", &ModuleBase::named_tensors)
        .def("_modules", &ModuleBase::named_modules)
        .def(
            "__call__", [](ModuleBase& self, const TensorPtr& tensor) { return self(tensor); }, "tensor"_a)
        .def(
            "__call__",
            [](ModuleBase& self, const TensorPtr& tensor, const TensorPtr& other) { return self(tensor, other); },
            "tensor"_a, "other"_a.none());
}

}  // namespace tilework::python
