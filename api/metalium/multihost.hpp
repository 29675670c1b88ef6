#pragma once

#include "tilework/api/metalium/metalium.hpp"
#include "tilework/runtime/hosts/distributed_context.hpp"

namespace tt::tt_metal {

/// Only for asking which ranks share a mesh, and each mesh here is one rank's. It holds no data.
class DistributedHostBuffer {
public:
    static DistributedHostBuffer create(const distributed::MeshDeviceView& /*mesh*/) { return {}; }
    const distributed::multihost::ContextPtr& context() const { return own_rank_; }

private:
    static distributed::multihost::ContextPtr own_rank() {
        const auto& world = distributed::multihost::DistributedContext::get_current_world();
        std::array ranks{*world->rank()};
        return *world->size() == 1 ? world : world->create_sub_context(ranks);
    }

    distributed::multihost::ContextPtr own_rank_ = own_rank();
};

}  // namespace tt::tt_metal
