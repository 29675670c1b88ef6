// Before 3.14, a finalizing interpreter ends any other thread that asks for the GIL, by unwinding its stack. C++ frames
// cannot pass that on, and the process would abort. Such a thread is put to sleep instead, as 3.14 does.

#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>
#include <exception>

#include "bindings.hpp"

namespace tilework::python {
namespace {

std::terminate_handler earlier_terminate = nullptr;

void sleep_if_being_ended(const std::exception_ptr& thrown) {
    while (!thrown && Py_IsInitialized() == 0 && syscall(SYS_gettid) != getpid()) {
        pause();
    }
}

void bind_shutdown(nb::module_& /*module*/) {
    earlier_terminate = std::set_terminate([] {
        sleep_if_being_ended(std::current_exception());
        earlier_terminate();
    });
    nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*payload*/) {
        sleep_if_being_ended(thrown);
        std::rethrow_exception(thrown);
    });
}

const Family kShutdownFamily(bind_shutdown);

}  // namespace
}  // namespace tilework::python
