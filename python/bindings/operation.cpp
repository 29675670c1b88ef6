// Ops as objects: every call of one passes here, for its queue, the hooks and graph capture.

#include <nanobind/stl/vector.h>

#include "bindings.hpp"
#include "tilework/observe/graph/capture.hpp"
#include "tilework/queue/dispatcher.hpp"
#include "tilework/runtime/open_meshes.hpp"

namespace tilework::python {
namespace {

struct Operation {
    std::string name;
    nb::object function;
};

/// The GIL guards these. They are never destroyed, since the interpreter may have gone by then.
struct Observers {
    nb::list before;
    nb::list after;
    std::vector<std::shared_ptr<GraphCapture>> captures;
};
Observers* observers = nullptr;

thread_local bool is_in_hook = false;

void run_hooks(const nb::list& hooks, const nb::tuple& arguments) {
    for (const nb::handle hook : nb::tuple(hooks)) {
        is_in_hook = true;
        const nb::object result = nb::steal(PyObject_CallObject(hook.ptr(), arguments.ptr()));
        is_in_hook = false;
        if (!result.is_valid()) {
            throw nb::python_error();
        }
        TT_FATAL(result.is_none(), "the operation hook {} must return None", nb::repr(hook).c_str());
    }
}

void collect_tensors(nb::handle value, std::vector<Tensor>& tensors) {
    if (nb::isinstance<Tensor>(value)) {
        tensors.push_back(nb::cast<Tensor>(value));
    } else if (nb::isinstance<nb::list>(value) || nb::isinstance<nb::tuple>(value)) {
        for (const nb::handle item : value) {
            collect_tensors(item, tensors);
        }
    }
}

/// With shapes in place of tensors, since printing one reads it from the device.
nb::object without_values(nb::handle value) {
    if (!nb::isinstance<nb::list>(value) && !nb::isinstance<nb::tuple>(value) && !nb::isinstance<nb::dict>(value)) {
        return nb::getattr(value, "shape", value);
    }
    nb::list items;
    for (const nb::handle item : nb::isinstance<nb::dict>(value) ? value.attr("items")() : nb::borrow(value)) {
        items.append(without_values(item));
    }
    return items;
}

/// Lasts as long as the call.
class CapturedCall {
public:
    CapturedCall(const std::string& name, nb::handle args, const nb::dict& kwargs) : captures_(observers->captures) {
        std::vector<std::string> texts;
        std::vector<Tensor> inputs;
        const nb::list keywords = kwargs.values();
        for (const nb::handle values : {args, nb::handle(keywords)}) {
            for (const nb::handle value : captures_.empty() ? nb::tuple() : nb::tuple(values)) {
                texts.emplace_back(nb::str(without_values(value)).c_str());
                collect_tensors(value, inputs);
            }
        }
        for (const auto& capture : captures_) {
            capture->start_call(name, texts, inputs);
        }
    }
    ~CapturedCall() {
        for (const auto& capture : captures_) {
            capture->end_call(results);
        }
    }
    CapturedCall(const CapturedCall&) = delete;
    CapturedCall& operator=(const CapturedCall&) = delete;

    std::vector<Tensor> results;

private:
    std::vector<std::shared_ptr<GraphCapture>> captures_;
};

std::optional<uint32_t> take_queue(nb::dict& kwargs) {
    std::optional<uint32_t> queue;
    for (const char* name : {"queue_id", "cq_id"}) {
        if (const nb::object given = kwargs.attr("pop")(name, nb::none()); !given.is_none()) {
            queue = nb::cast<uint32_t>(nb::int_(given));
        }
    }
    return queue;
}

nb::object call_slowly(nb::handle self, const nb::tuple& args, nb::dict kwargs) {
    const auto& op = nb::cast<const Operation&>(self);
    const QueueScope queue(take_queue(kwargs));
    if (is_in_hook) {
        return op.function(*args, **kwargs);
    }
    run_hooks(observers->before, nb::make_tuple(self, args, kwargs));
    nb::object result;
    {
        CapturedCall call(op.name, args, kwargs);
        result = op.function(*args, **kwargs);
        collect_tensors(result, call.results);
    }
    run_hooks(observers->after, nb::make_tuple(self, args, kwargs, result));
    return result;
}

PyObject* slow_path = nullptr;
PyObject* cq_id_name = nullptr;
PyObject* queue_id_name = nullptr;

/// A slot of the type, since a bound method would take longer than a small op does.
PyObject* call_operation(PyObject* self, PyObject* args, PyObject* kwargs) {
    const bool names_a_queue =
        kwargs != nullptr && (PyDict_Contains(kwargs, cq_id_name) == 1 || PyDict_Contains(kwargs, queue_id_name) == 1);
    if (nb::inst_ready(self) && !names_a_queue &&
        observers->before.size() + observers->after.size() + observers->captures.size() == 0) {
        return PyObject_Call(nb::inst_ptr<Operation>(self)->function.ptr(), args, kwargs);
    }
    const nb::object keywords = nb::steal(kwargs != nullptr ? PyDict_Copy(kwargs) : PyDict_New());
    return PyObject_CallFunctionObjArgs(slow_path, self, args, keywords.ptr(), nullptr);
}

void bind_operations(nb::module_& module) {
    observers = new Observers();
    slow_path = nb::cpp_function(call_slowly).release().ptr();
    cq_id_name = PyUnicode_InternFromString("cq_id");
    queue_id_name = PyUnicode_InternFromString("queue_id");

    static const std::array<PyType_Slot, 2> slots{
        {{Py_tp_call, reinterpret_cast<void*>(call_operation)}, {0, nullptr}}};
    nb::class_<Operation>(module, "_Operation", nb::type_slots(slots.data()))
        .def(nb::init<std::string, nb::object>(), "name"_a, "function"_a)
        .def_ro("python_fully_qualified_name", &Operation::name)
        .def(
            "_replace",
            [](Operation& op, const nb::callable& function) {
                op.function = nb::cpp_function([function](const nb::args& args, const nb::kwargs& kwargs) {
                    const LineKeeper line;
                    return function(*args, **kwargs);
                });
            },
            "function"_a, "Makes every name of this op call a function of another extension module.");
    module.def("_hooks", [](bool after) { return after ? observers->after : observers->before; }, "after"_a);

    module.def("_begin_graph_capture", [](bool is_dry_run) {
        auto capture = [&] {
            const Unlocked others_run;
            return std::make_shared<GraphCapture>(open_meshes(), is_dry_run);
        }();
        observers->captures.push_back(std::move(capture));
    });
    module.def("_is_graph_capture_active", [] { return !observers->captures.empty(); });
    module.def("_end_graph_capture", [] {
        TT_FATAL(!observers->captures.empty(), "end_graph_capture: no capture has begun");
        const std::shared_ptr<GraphCapture> capture = observers->captures.back();
        observers->captures.pop_back();
        const Unlocked others_run;
        return capture->end();
    });
}

const Family kOperationFamily(bind_operations);

}  // namespace
}  // namespace tilework::python
