#include "bindings.hpp"
#include "tilework/jit/host_site.hpp"
#include "tilework/tensor/numerics_probe.hpp"
#include "tilework/tile/card_math.hpp"

namespace tilework::python {
namespace {

thread_local std::vector<std::pair<OpError, SourceLine>> heard_errors;

void note_error(const OpError& error) {
    const nb::gil_scoped_acquire for_the_line;
    heard_errors.emplace_back(error, HostSite::here()->line());
}

}  // namespace

void bind_numerics(nb::module_& module) {
    module.def(
        "_override_numerics",
        [](std::optional<bool> is_card) -> std::optional<bool> {
            const auto before = override_numerics(is_card ? std::optional(Numerics{*is_card}) : std::nullopt);
            return before ? std::optional(before->is_card) : std::nullopt;
        },
        "is_card"_a.none());
    module.def("_begin_probing", [] {
        CARD_REQUIRES(!is_probing_numerics(), "compare_numerics: a comparison is running already");
        probe_numerics(note_error);
    });
    module.def("_end_probing", [] {
        probe_numerics(nullptr);
        nb::list rows;
        for (const auto& [error, site] : std::exchange(heard_errors, {})) {
            rows.append(nb::make_tuple(error.op, nb::bytes(site.file.c_str()), site.line, error.shape, error.as_asked,
                                       error.with_all_phases, error.with_wide_dst, error.with_both));
        }
        return rows;
    });
    module.def("_relative_error", [](const Tensor& actual, const Tensor& expected) {
        return relative_error(actual.to_vector<float>(), expected.to_vector<float>());
    });
}

const Family kNumericsFamily(bind_numerics);

}  // namespace tilework::python
