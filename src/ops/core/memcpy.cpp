#include "tilework/ops/core/memcpy.hpp"

#include <algorithm>

#include "tilework/ops/common.hpp"
#include "tilework/queue/dispatcher.hpp"

namespace tilework {
namespace {

size_t bytes_to_copy(const Tensor& tensor, const void* memory, std::optional<size_t> asked) {
    require_on_device("memcpy", tensor);
    const size_t stored = tensor.tensor_spec().compute_packed_buffer_size_bytes();
    const size_t bytes = asked.value_or(stored);
    CARD_REQUIRES(bytes <= stored, "memcpy: {} B were asked for, but {} holds {} B", bytes, tensor.tensor_spec(),
                  stored);
    CARD_REQUIRES(memory != nullptr || bytes == 0, "memcpy: the host's pointer is null");
    return bytes;
}

}  // namespace
}  // namespace tilework

namespace tt::tt_metal {

void memcpy(void* destination, const Tensor& source, std::optional<size_t> bytes, bool /*blocking*/) {
    const size_t count = tilework::bytes_to_copy(source, destination, bytes);
    CARD_REQUIRES(source.shard_count() == 1, "memcpy: the tensor is on {} chips; use get_device_tensors",
                  source.shard_count());
    const Tensor host = source.cpu();
    std::copy_n(host.storage().host_shards[0].view_bytes().data(), count, static_cast<std::byte*>(destination));
}

void memcpy(const Tensor& destination, const void* source, std::optional<size_t> bytes) {
    const size_t count = tilework::bytes_to_copy(destination, source, bytes);
    const bool is_whole = count == destination.tensor_spec().compute_packed_buffer_size_bytes();
    const Tensor host = is_whole ? tilework::allocate_tensor(destination.tensor_spec(), nullptr) : destination.cpu();
    for (const HostBuffer& shard : host.storage().host_shards) {
        std::copy_n(static_cast<const std::byte*>(source), count, shard.view_bytes().data());
    }
    copy_to_device(host, destination);
}

void memcpy(const Tensor& destination, const Tensor& source) {
    if (source.device() == nullptr) {
        copy_to_device(source, destination);
    } else {
        copy_to_host(source, destination);
    }
}

void memcpy(CommandQueue& queue, void* destination, const Tensor& source, std::optional<size_t> bytes, bool blocking) {
    const tilework::QueueScope scope(queue.id());
    memcpy(destination, source, bytes, blocking);
}

void memcpy(CommandQueue& queue, const Tensor& destination, const void* source, std::optional<size_t> bytes) {
    const tilework::QueueScope scope(queue.id());
    memcpy(destination, source, bytes);
}

void memcpy(CommandQueue& queue, const Tensor& destination, const Tensor& source) {
    const tilework::QueueScope scope(queue.id());
    memcpy(destination, source);
}

}  // namespace tt::tt_metal
