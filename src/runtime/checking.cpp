#include "tilework/runtime/checking.hpp"

#include "tilework/base/process.hpp"
#include "tilework/observe/check/checker.hpp"

namespace tilework {
namespace {

struct Meshes {
    struct Entry {
        std::weak_ptr<MeshDevice> mesh;
        bool is_always_checked;
        std::weak_ptr<check::Checker> checker{};
    };

    /// Attaches and detaches checkers as is wanted now.
    void update() {
        const bool is_collecting = collections != 0;
        std::erase_if(entries, [](const Entry& entry) { return entry.mesh.expired(); });
        bool any = is_collecting;
        for (Entry& entry : entries) {
            const std::shared_ptr<MeshDevice> mesh = entry.mesh.lock();
            const bool is_wanted = mesh && mesh->is_initialized() && (is_collecting || entry.is_always_checked);
            const std::shared_ptr<check::Checker> checker = entry.checker.lock();
            if (is_wanted && !checker) {
                auto made = std::make_shared<check::Checker>(*mesh);
                entry.checker = made;
                mesh->state().add_listener(std::move(made));
            } else if (!is_wanted && checker && mesh) {
                mesh->state().remove_listener(*checker);
                entry.checker.reset();
            }
            any = any || is_wanted;
        }
        set_kernels_checked(any);
    }

    std::mutex mutex;
    std::vector<Entry> entries;
    size_t collections = 0;
};

}  // namespace

void check_if_asked(MeshDevice& mesh) {
    auto& meshes = per_process<Meshes>();
    const std::scoped_lock lock(meshes.mutex);
    meshes.entries.push_back({mesh.weak_from_this(), check::is_checking_asked_for()});
    meshes.update();
}

std::string begin_checking(const std::optional<std::filesystem::path>& suppressions) {
    auto& meshes = per_process<Meshes>();
    const std::scoped_lock lock(meshes.mutex);
    std::string address = check::Session::get().begin_collecting(suppressions);
    ++meshes.collections;
    meshes.update();
    return address;
}

check::Session::Collected end_checking(bool answers) {
    auto& meshes = per_process<Meshes>();
    const std::scoped_lock lock(meshes.mutex);
    meshes.collections -= meshes.collections != 0 ? 1 : 0;
    meshes.update();
    return check::Session::get().end_collecting(answers);
}

}  // namespace tilework
