#include <cstdlib>

#include "bindings.hpp"
#include "tilework/device/mesh_state.hpp"
#include "tilework/observe/profile/spool.hpp"
#include "tilework/runtime/open_meshes.hpp"

namespace tilework::python {
namespace {

/// A command that does nothing, so that a profile lists its label among the ops.
class Mark : public Command {
public:
    Mark(std::string_view label, ChipRange chips) : Command(Kind::Op, label, chips, {}) {}
    void run(uint32_t /*chip*/) override {}
};

void mark_in_profile(const std::string& label) {
    if (std::getenv(profile::kSpoolVariable) == nullptr) {
        return;
    }
    for (const auto& mesh : open_meshes()) {
        if (!mesh->state().is_capturing()) {
            Mark mark(label, mesh->chips());
            mesh->state().enqueue(mark, false);
        }
    }
}

void bind_profile(nb::module_& module) { module.def("_mark_in_profile", &mark_in_profile, "label"_a, WithoutGil()); }

const Family kProfileFamily(bind_profile);

}  // namespace
}  // namespace tilework::python
