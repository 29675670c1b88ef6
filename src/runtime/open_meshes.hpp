#pragma once

#include "tilework/device/mesh_device.hpp"

#pragma GCC visibility push(default)

namespace tilework {

std::vector<std::shared_ptr<MeshDevice>> open_meshes();

}  // namespace tilework

#pragma GCC visibility pop
