// Ctrl-C during a kernel. Python's handlers run only once the launch has ended, so none sees half of its results.

#include "interrupts.hpp"

#include <csignal>

#include "bindings.hpp"
#include "tilework/tensix/signals.hpp"

namespace tilework::python {
namespace {

nb::handle get_signal_handler;
nb::handle default_ctrl_c_handler;

/// What a signal's handler raises takes the place of the launch's error, which stays as its context.
void raise_from_signal_handlers(const std::exception_ptr& thrown, void* /*payload*/) {
    try {
        std::rethrow_exception(thrown);
    } catch (const nb::builtin_exception&) {
        throw;
    } catch (const std::runtime_error& error) {
        if (PyErr_Occurred() != nullptr || PyErr_CheckSignals() == 0) {
            throw;
        }
        PyObject* type = nullptr;
        PyObject* raised = nullptr;
        PyObject* trace = nullptr;
        PyErr_Fetch(&type, &raised, &trace);
        PyErr_NormalizeException(&type, &raised, &trace);
        const char* text = error.what();
        const nb::object message = nb::steal(PyUnicode_DecodeUTF8(text, std::ssize(std::string_view(text)), "replace"));
        PyException_SetContext(raised, nb::handle(PyExc_RuntimeError)(message).release().ptr());
        PyErr_Restore(type, raised, trace);
    }
}

void bind_interrupts(nb::module_& /*module*/) {
    // `signal.getsignal` wraps this one, and takes longer than a small op.
    const nb::module_ signals = nb::module_::import_("_signal");
    get_signal_handler = nb::getattr(signals, "getsignal").release();
    default_ctrl_c_handler = nb::getattr(signals, "default_int_handler").release();
    nb::register_exception_translator(raise_from_signal_handlers);
}

const Family kInterruptsFamily(bind_interrupts);

}  // namespace

void note_ctrl_c_handler() {
    if (get_signal_handler.is_valid() && PyErr_Occurred() == nullptr) {
        set_ctrl_c_interrupts(get_signal_handler(SIGINT).is(default_ctrl_c_handler));
    }
}

}  // namespace tilework::python
