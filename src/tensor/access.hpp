#pragma once

#include "tilework/base/function_ref.hpp"
#include "tilework/memory/pages.hpp"
#include "tilework/tensor/tensor.hpp"

// Reaching a tensor's pages, and checking that it can be reached.

#pragma GCC visibility push(default)

namespace tilework {

void require_on_device(std::string_view op, const Tensor& tensor);

/// Throws, naming the op and the cause, if the tensor was deallocated or its device closed.
void require_allocated(std::string_view op, const Tensor& tensor);

/// Throws unless both are on the host, or on the same chips of one device.
void require_together(std::string_view op, const Tensor& a, const Tensor& b);

PageLayout page_layout(const TensorSpec& spec, Placement placement);
PageLayout page_layout(const Tensor& tensor);

/// Where a shard's first page is. On a device, only inside a command.
std::byte* shard_memory(const Tensor& tensor, uint32_t shard);

/// A write replaces every value, and so the host need not wait for it.
enum class Access : uint8_t { Read, Write, WritePart };

/// Gives the host each shard's pages in turn. On a device this is a transfer command.
void access_pages(std::string_view op, const Tensor& tensor, Access access,
                  FunctionRef<void(const Pages& pages, uint32_t shard)> visit);

}  // namespace tilework

#pragma GCC visibility pop
