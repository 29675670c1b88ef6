#include "tilework/runtime/checking.hpp"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/tuple.h>
#include <unistd.h>

#include <unordered_map>

#include "bindings.hpp"
#include "interrupts.hpp"
#include "tilework/base/settings.hpp"
#include "tilework/jit/host_site.hpp"
#include "tilework/tensix/meter.hpp"

// After Python.h, which declares all of this only from 3.11 on.
#include <frameobject.h>

namespace tilework::python {
namespace {

thread_local const HostSite* line_before_release = nullptr;

bool is_ours(nb::handle frame) {
    const nb::object name = frame.attr("f_globals").attr("get")("__name__", "");
    const std::string module = nb::isinstance<nb::str>(name) ? nb::cast<std::string>(name) : "";
    const std::string package = module.substr(0, module.find('.'));
    return package == "ttnn" || package == "ttml" || package == "tilework" || package == "triton" ||
           package == "contextlib";
}

struct KnownCode {
    bool is_ours;
    std::unordered_map<int, const HostSite*> lines{};
};

/// The frame's line, or null if it is one of ours. The profiler asks at every op, so answers are remembered.
const HostSite* users_line_of(PyFrameObject* frame) {
    static auto& known = *new std::unordered_map<PyObject*, KnownCode>;
    const nb::object code = nb::steal(reinterpret_cast<PyObject*>(PyFrame_GetCode(frame)));
    auto entry = known.find(code.ptr());
    if (entry == known.end()) {
        const KnownCode fresh{is_ours(reinterpret_cast<PyObject*>(frame))};
        entry = known.try_emplace(code.inc_ref().ptr(), fresh).first;  // or other code could take its address
    }
    KnownCode& found = entry->second;
    if (found.is_ours) {
        return nullptr;
    }
    const int line = std::max(PyFrame_GetLineNumber(frame), 0);
    const HostSite*& site = found.lines[line];
    if (site == nullptr) {
        site = HostSite::at({nb::cast<std::filesystem::path>(code.attr("co_filename")), static_cast<uint32_t>(line)});
    }
    return site;
}

/// The GIL must be held.
const HostSite* running_line() {
    // A tensor may be freed while an exception is on its way.
    const nb::error_scope keep_pending_error;
    try {
        for (nb::object held = nb::borrow(reinterpret_cast<PyObject*>(PyEval_GetFrame())); held.is_valid();) {
            auto* const frame = reinterpret_cast<PyFrameObject*>(held.ptr());
            if (const HostSite* site = users_line_of(frame)) {
                return site;
            }
            held = nb::steal(reinterpret_cast<PyObject*>(PyFrame_GetBack(frame)));
        }
    } catch (const std::exception&) {
        return HostSite::at({});
    }
    return HostSite::at({});
}

/// `os._exit` runs no exit handler, and is how a forked worker ends.
void finish_checking_at_hard_exit() {
    static bool is_done = false;
    if (!std::exchange(is_done, true)) {
        nb::module_::import_("os").attr("_exit") = nb::cpp_function(
            [](int status) { _exit(check::finish_checking() ? check::kExitOnFindings : status); }, "status"_a);
    }
}

}  // namespace

LineKeeper::LineKeeper() {
    note_ctrl_c_handler();
    line_before_release = are_host_sites_wanted() ? running_line() : nullptr;
}

void bind_checking(nb::module_& module) {
    HostSite::ask_interpreter([] {
        if (nb::is_alive() && PyGILState_Check() != 0) {
            return running_line();
        }
        // With no observer, only an allocation in L1 asks, and holds no lock then.
        if (line_before_release == nullptr && !are_host_sites_wanted() && nb::is_alive() &&
            PyGILState_GetThisThreadState() != nullptr) {
            const nb::gil_scoped_acquire for_the_line;
            line_before_release = running_line();
        }
        return line_before_release != nullptr ? line_before_release : HostSite::at({});
    });
    if (environment_variable(check::kTallyVariable)) {
        finish_checking_at_hard_exit();
    }
    module.attr("_spool_variable") = check::kSpoolVariable;
    module.def(
        "_begin_checking",
        [](const std::optional<std::filesystem::path>& suppressions) {
            finish_checking_at_hard_exit();
            const Unlocked others_run;
            return begin_checking(suppressions);
        },
        "suppressions"_a.none());
    module.def("_end_checking", [](bool answers) {
        const auto [findings, is_complete] = [&] {
            const Unlocked others_run;
            return end_checking(answers);
        }();
        std::string text;
        for (const check::Finding& finding : findings.all()) {
            text += finding.suppressed ? "" : check::render(finding, false) + '\n';
        }
        text += is_complete ? "" : "the findings of child processes could not all be recorded";
        return std::tuple(check::to_json(findings.all()), nb::bytes(text.data(), text.size()), is_complete);
    });
}

const Family kCheckingFamily(bind_checking);

}  // namespace tilework::python
