#include "tilework/observe/check/host/shared_chips.hpp"

#include "tilework/base/process.hpp"

namespace tilework::check {

struct SharedChips::Registry {
    std::mutex mutex;
    std::vector<SharedChips*> meshes;
};

SharedChips::SharedChips(const MeshDevice& mesh, Buffers& buffers)
    : mesh_(mesh), ids_(mesh.get_device_ids()), buffers_(buffers) {
    auto& registry = per_process<Registry>();
    const std::scoped_lock lock(registry.mutex);
    registry.meshes.push_back(this);
}

SharedChips::~SharedChips() {
    auto& registry = per_process<Registry>();
    const std::scoped_lock lock(registry.mutex);
    std::erase(registry.meshes, this);
}

void SharedChips::wrote(const Region& region, ChipRange chips, std::string_view label, const HostSite* site) {
    auto& registry = per_process<Registry>();
    const std::scoped_lock lock(registry.mutex);
    for (SharedChips* other : registry.meshes) {
        for (uint32_t chip = chips.first; other != this && chip < chips.first + chips.count; ++chip) {
            const auto same = std::ranges::find(other->ids_, ids_[chip]);
            if (same == other->ids_.end()) {
                continue;
            }
            for (const RegionPointer& victim :
                 other->buffers_.overlapping(region.in_l1, region.address, region.bytes)) {
                other->overwritten_[{victim->serial, same - other->ids_.begin()}] = origin_for(
                    {fmt::format("{} wrote {} here, at the same address, through another mesh that has the same chip",
                                 label, region.name),
                     site,
                     {},
                     Kind::Race});
            }
        }
    }
}

void SharedChips::count_as_written(const Delivery& delivery) {
    auto& registry = per_process<Registry>();
    const std::scoped_lock lock(registry.mutex);
    const auto owner = std::ranges::find(registry.meshes, delivery.mesh, [](const auto* one) { return &one->mesh_; });
    if (owner == registry.meshes.end()) {
        return;
    }
    const NocPlace& place = delivery.place;
    for (const RegionPointer& region : (*owner)->buffers_.overlapping(!place.in_dram, place.address, 1)) {
        const uint32_t offset = region->offset_of(place.address);
        region->written[delivery.chip].set(place.bank, offset, std::min(delivery.bytes, region->bytes - offset), 0);
    }
}

void SharedChips::take_in() {
    const std::scoped_lock lock(per_process<Registry>().mutex);
    for (const auto& [where, origin] : std::exchange(overwritten_, {})) {
        if (const RegionPointer victim = buffers_.with_serial(where.first); victim && !victim->is_freed) {
            victim->written[where.second].set_all(origin);
        }
    }
}

}  // namespace tilework::check
