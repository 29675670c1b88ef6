#include "tilework/runtime/estimating.hpp"

#include <list>

#include "tilework/base/dry_run.hpp"
#include "tilework/base/process.hpp"
#include "tilework/device/mesh_state.hpp"
#include "tilework/runtime/open_meshes.hpp"
#include "tilework/tensix/meter.hpp"

namespace tilework {
namespace {

/// Reads still run. They find memory that nothing has written, which is zero and takes none of the host's.
class DryRun final : public Listener {
public:
    bool skips(const Command& command) const override { return command.kind() != Command::Kind::HostRead; }

    void command_started(Command& command) override {
        static std::atomic<bool> has_said = false;
        if (!skips(command) && !has_said.exchange(true)) {
            fmt::print(stderr, "tilework: a dry run computes nothing, so values that are read back are zero\n");
        }
    }
};

struct OpenEstimate {
    void cover(MeshDevice& mesh) {
        if (std::ranges::none_of(collectors, [&](const auto& entry) { return entry.first.lock().get() == &mesh; })) {
            mesh.state().add_listener(
                collectors.emplace_back(mesh.weak_from_this(), std::make_shared<estimate::Collector>(estimate, mesh))
                    .second);
        }
    }

    std::shared_ptr<estimate::Estimate> estimate = std::make_shared<estimate::Estimate>();
    std::vector<std::pair<std::weak_ptr<MeshDevice>, std::shared_ptr<estimate::Collector>>> collectors;
};

struct OpenEstimates {
    std::mutex mutex;
    std::list<OpenEstimate> list;
};

}  // namespace

void estimate_if_asked(MeshDevice& mesh) {
    if (is_dry_run()) {
        mesh.state().add_listener(std::make_shared<DryRun>());
    }
    auto& open = per_process<OpenEstimates>();
    const std::scoped_lock lock(open.mutex);
    for (OpenEstimate& one : open.list) {
        one.cover(mesh);
    }
}

std::shared_ptr<estimate::Estimate> begin_estimate() {
    const std::vector<std::shared_ptr<MeshDevice>> meshes = open_meshes();
    auto& open = per_process<OpenEstimates>();
    const std::scoped_lock lock(open.mutex);
    OpenEstimate& begun = open.list.emplace_back();
    for (const auto& mesh : meshes) {
        begun.cover(*mesh);
    }
    set_estimating(true);
    return begun.estimate;
}

void end_estimate(const estimate::Estimate& estimate) {
    auto& open = per_process<OpenEstimates>();
    const std::scoped_lock lock(open.mutex);
    const auto ended =
        std::ranges::find(open.list, &estimate, [](const OpenEstimate& one) { return one.estimate.get(); });
    if (ended == open.list.end()) {
        return;
    }
    for (const auto& [weak, collector] : ended->collectors) {
        if (const std::shared_ptr<MeshDevice> mesh = weak.lock()) {
            mesh->state().remove_listener(*collector);
        }
    }
    open.list.erase(ended);
    set_estimating(!open.list.empty());
}

}  // namespace tilework
