#pragma once

#include "tilework/observe/check/buffers.hpp"

namespace tilework::check {

/// Meshes that share chips, as a submesh and its parent do. Each has memory of its own here; on a card each has only
/// an allocator of its own, so their buffers lie on one another. What one writes over is reported when it is used.
class SharedChips {
public:
    SharedChips(const MeshDevice& mesh, Buffers& buffers);
    ~SharedChips();
    SharedChips(const SharedChips&) = delete;
    SharedChips& operator=(const SharedChips&) = delete;

    void wrote(const Region& region, ChipRange chips, std::string_view label, const HostSite* site);
    /// Marks what other meshes have written over. Only with this mesh's queue held.
    void take_in();
    /// A packet from a kernel of another submesh. It is checked no further.
    static void count_as_written(const Delivery& delivery);

private:
    struct Registry;

    const MeshDevice& mesh_;
    std::vector<int> ids_;
    Buffers& buffers_;
    std::map<std::pair<uint64_t, uint32_t>, Origin> overwritten_;  // by serial and chip, under the registry's lock
};

}  // namespace tilework::check
