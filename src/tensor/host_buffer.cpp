#include "tilework/tensor/host_buffer.hpp"

#include <algorithm>
#include <cstdlib>

#include "tilework/base/error.hpp"

namespace tt::tt_metal::TILEWORK_CURRENT {

HostBuffer HostBuffer::zeroed(size_t bytes) {
    HostBuffer buffer;
    buffer.owner_ = std::shared_ptr<void>(std::calloc(std::max<size_t>(bytes, 1), 1), std::free);
    TT_FATAL(buffer.owner_ != nullptr, "Out of Memory: the host cannot hold a tensor of {} B", bytes);
    buffer.bytes_ = {static_cast<std::byte*>(buffer.owner_.get()), bytes};
    return buffer;
}

}  // namespace tt::tt_metal::TILEWORK_CURRENT
