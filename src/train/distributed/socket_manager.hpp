#pragma once

#include "tilework/runtime/hosts/distributed_context.hpp"
#include "tilework/train/autograd/auto_context.hpp"

#pragma GCC visibility push(default)

namespace ttnn::distributed {
/// What would carry the tensors between cards. Here MPI does in both cases.
enum class SocketType : uint8_t { MPI, FABRIC };
}  // namespace ttnn::distributed

namespace ttml::core::distributed {

using tilework::multihost::DistributedContext;
using tilework::multihost::Rank;
using tilework::multihost::Tag;
using ttnn::distributed::SocketType;

/// Moves tensors between ranks, each chip's part to the same chip of the other's mesh.
class SocketManager {
public:
    explicit SocketManager(SocketType /*type*/) {}

    void send(const ttnn::Tensor& tensor, const std::shared_ptr<DistributedContext>& distributed_ctx, Rank rank);
    /// Overwrites `tensor` and returns it. Throws unless what was sent has its shape, dtype, layout and chips.
    [[nodiscard]] ttnn::Tensor recv(ttnn::Tensor tensor, const std::shared_ptr<DistributedContext>& distributed_ctx,
                                    Rank rank);
};

}  // namespace ttml::core::distributed

namespace tilework {

/// Equal for two tensors whose bytes mean the same.
std::string wire_format_of(const Tensor& tensor);

}  // namespace tilework

#pragma GCC visibility pop
