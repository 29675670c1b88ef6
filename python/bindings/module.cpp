#include <nanobind/stl/string_view.h>

#include <forward_list>
#include <ranges>

#include "bind_op.hpp"

namespace tilework::python {
namespace {

std::vector<Family::Bind>& families() {
    static std::vector<Family::Bind> all;
    return all;
}

/// Also decodes the message, which may quote a path or a source line that is not UTF-8.
void translate_error(const std::exception_ptr& thrown, void* /*payload*/) {
    try {
        std::rethrow_exception(thrown);
    } catch (const std::runtime_error& error) {
        const char* text = error.what();
        const nb::object message =
            nb::steal(PyUnicode_DecodeUTF8(text, std::ssize(std::string_view(text)), "backslashreplace"));
        const ErrorKind kind = kind_of(error);
        if (kind == ErrorKind::Plain && nb::cast<std::string_view>(message) == text) {
            throw;
        }
        static constexpr std::array kClasses{"", "CardRefusal", "NotSupported", "InternalError"};
        const nb::object type = kind == ErrorKind::Plain
                                    ? nb::borrow(PyExc_RuntimeError)
                                    : nb::module_::import_("tilework").attr(kClasses.at(static_cast<size_t>(kind)));
        PyErr_SetObject(type.ptr(), message.ptr());
    }
}

}  // namespace

std::vector<const char*> argument_names(std::string_view list) {
    static auto& kept = *new std::forward_list<std::string>;
    std::vector<const char*> names;
    for (const auto name : std::views::split(list, std::string_view(", "))) {
        names.push_back(kept.emplace_front(name.begin(), name.end()).c_str());
    }
    return names;
}

Family::Family(Bind bind) { families().push_back(bind); }

}  // namespace tilework::python

NB_MODULE(_native, module) {
    using namespace tilework::python;

    // Tensors and devices that a script leaves alive at exit are not its users' problem.
    nb::set_leak_warnings(false);

    nb::register_exception_translator(translate_error);

    bind_cores(module);
    bind_types(module);
    bind_device(module);
    bind_tensor(module);
    for (const Family::Bind bind : families()) {
        bind(module);
    }
}
