#include "tilework/runtime/profiling.hpp"

#include "tilework/device/mesh_state.hpp"
#include "tilework/observe/check/observer.hpp"
#include "tilework/observe/profile/profiler.hpp"

namespace tilework {
namespace {

void record_finding(const check::Finding& finding) {
    check::Finding once = finding;
    once.count = 1;  // the report adds up the counts
    profile::Recorder::get().add_finding({finding.identity(), std::string(check::name_of(finding.kind)),
                                          finding.message, finding.place.file, finding.place.line,
                                          check::render(once, false), finding.is_warning, finding.count});
}

/// On loading, since programs can be made and Triton kernels checked with no device open.
[[gnu::constructor]] void prepare_profiling() {
    if (profile::is_on()) {
        set_kernels_metered(true);
        check::set_observer(record_finding);
    }
}

}  // namespace

void profile_if_asked(MeshDevice& mesh) {
    if (profile::is_on()) {
        mesh.state().add_listener(std::make_shared<profile::Profiler>(mesh));
    }
}

}  // namespace tilework
