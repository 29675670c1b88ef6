#pragma once

#include "tilework/base/function_ref.hpp"
#include "tilework/card/circular_buffers.hpp"
#include "tilework/device/mesh_device.hpp"

namespace tilework {

/// Throws in upstream's words if the buffers pass the end of L1 or reach a buffer there, and names those in the way.
/// `advise` is told how many bytes there is room for, and says what to change, if it knows.
void require_l1_room(MeshDevice& device, const PlacedBuffers& placed, std::string_view program,
                     FunctionRef<std::string(uint64_t room)> advise);

}  // namespace tilework
