#pragma once

#include "tilework/device/command_queue.hpp"
#include "tilework/ops/types.hpp"

// Copies of a device tensor's stored bytes: padded, tiled and packed. With `bytes`, only that many from the start.

#pragma GCC visibility push(default)

namespace tt::tt_metal {

void memcpy(void* destination, const Tensor& source, std::optional<size_t> bytes = std::nullopt, bool blocking = true);
void memcpy(const Tensor& destination, const void* source, std::optional<size_t> bytes = std::nullopt);
/// One of the two is on the host.
void memcpy(const Tensor& destination, const Tensor& source);

void memcpy(CommandQueue& queue, void* destination, const Tensor& source, std::optional<size_t> bytes = std::nullopt,
            bool blocking = true);
void memcpy(CommandQueue& queue, const Tensor& destination, const void* source,
            std::optional<size_t> bytes = std::nullopt);
void memcpy(CommandQueue& queue, const Tensor& destination, const Tensor& source);

}  // namespace tt::tt_metal

#pragma GCC visibility pop
