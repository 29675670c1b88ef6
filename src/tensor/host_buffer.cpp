#include "tilework/tensor/host_buffer.hpp"

#include <algorithm>
#include <cstdlib>

#include "tilework/base/error.hpp"

namespace tt::tt_metal {

HostBuffer HostBuffer::zeroed(size_t bytes) {
    HostBuffer buffer;
    buffer.shared_->owner = std::shared_ptr<void>(std::calloc(std::max<size_t>(bytes, 1), 1), std::free);
    TT_FATAL(buffer.shared_->owner != nullptr, "Out of Memory: the host cannot hold a tensor of {} B", bytes);
    buffer.bytes_ = {static_cast<std::byte*>(buffer.shared_->owner.get()), bytes};
    return buffer;
}

}  // namespace tt::tt_metal
