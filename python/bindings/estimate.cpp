#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/shared_ptr.h>

#include "bindings.hpp"
#include "tilework/jit/host_site.hpp"
#include "tilework/runtime/estimating.hpp"

namespace tilework::python {
namespace {

nb::dict fields_of_time(const estimate::ProgramTime& time) {
    nb::list path;
    for (const estimate::PathStep& step : time.path) {
        path.append(nb::make_tuple(nb::str(nb::cast(std::filesystem::path(step.kernel))),
                                   nb::str(nb::cast(std::filesystem::path(step.file))), step.line, step.ns,
                                   name_of(step.bound)));
    }
    nb::dict fields;
    fields["name"] = time.name;
    fields["ns"] = time.ns;
    fields["cores"] = time.cores;
    fields["bound"] = name_of(time.bound);
    fields["is_modelled"] = time.is_modelled;
    fields["advice"] = nb::steal(PyUnicode_DecodeFSDefault(time.advice.c_str()));
    fields["critical_path"] = path;
    return fields;
}

nb::dict fields_of_op(const estimate::TimedOp& op) {
    nb::list programs;
    for (const estimate::ProgramTime& program : op.programs) {
        programs.append(fields_of_time(program));
    }
    const SourceLine line = op.site->line();
    nb::dict fields = fields_of_time(estimate::summed(op.programs));
    fields["name"] = op.name;
    fields["file"] = nb::steal(PyUnicode_DecodeFSDefault(line.file.c_str()));
    fields["line"] = line.line;
    fields["is_replayed"] = op.is_replayed;
    fields["programs"] = programs;
    return fields;
}

void bind_estimate(nb::module_& module) {
    nb::class_<estimate::Estimate>(module, "_Estimate")
        .def_static("begin", &begin_estimate, WithoutGil())
        .def("end", &end_estimate, WithoutGil())
        .def("ops",
             [](const estimate::Estimate& self) {
                 nb::list ops;
                 for (const estimate::TimedOp& op : self.ops()) {
                     ops.append(fields_of_op(op));
                 }
                 return ops;
             })
        .def("gaps", [](const estimate::Estimate& self) {
            const estimate::GapTotals gaps = estimate::gaps_of(self.ops());
            return std::vector{gaps.as_run.total_ns(), gaps.with_trace.total_ns(), gaps.without_trace.total_ns()};
        });
}

const Family kEstimateFamily(bind_estimate);

}  // namespace
}  // namespace tilework::python
