#include "tilework/train/distributed/socket_manager.hpp"

#include "tilework/ops/common.hpp"

namespace tilework {

std::string wire_format_of(const Tensor& tensor) {
    return fmt::format("{} {} {} (padded to {}) on {} chip(s){}", tensor.logical_shape(), tensor.dtype(),
                       tensor.layout(), tensor.padded_shape(), tensor.shard_count(),
                       tensor.memory_config().has_2d_shards() ? " in " + describe(tensor.memory_config()) : "");
}

}  // namespace tilework

namespace ttml {
namespace core::distributed {
namespace {

/// The largest tag that MPI promises, to be out of the way of the program's own.
constexpr Tag kTensorTag(32765);

}  // namespace

void SocketManager::send(const ttnn::Tensor& tensor, const std::shared_ptr<DistributedContext>& distributed_ctx,
                         Rank rank) {
    TT_FATAL(distributed_ctx != nullptr, "send: the distributed context is null");
    TT_FATAL(rank != distributed_ctx->rank(), "send: rank {} is this process", *rank);
    const ttnn::Tensor on_host = tensor.cpu();
    std::string format = tilework::wire_format_of(tensor);
    uint32_t shards = tensor.shard_count();
    distributed_ctx->send(std::as_writable_bytes(std::span(format)), rank, kTensorTag);
    distributed_ctx->send(std::as_writable_bytes(std::span(&shards, 1)), rank, kTensorTag);
    for (const tilework::HostBuffer& shard : on_host.storage().host_shards) {
        distributed_ctx->send(shard.view_bytes(), rank, kTensorTag);
    }
}

ttnn::Tensor SocketManager::recv(ttnn::Tensor tensor, const std::shared_ptr<DistributedContext>& distributed_ctx,
                                 Rank rank) {
    TT_FATAL(distributed_ctx != nullptr, "recv: the distributed context is null");
    TT_FATAL(rank != distributed_ctx->rank(), "recv: rank {} is this process", *rank);
    tilework::require_allocated("recv", tensor);
    const auto next_size = [&] { return distributed_ctx->snoop_incoming_msg_size(rank, kTensorTag); };
    std::string format(next_size(), ' ');
    uint32_t shards = 0;
    distributed_ctx->recv(std::as_writable_bytes(std::span(format)), rank, kTensorTag);
    distributed_ctx->recv(std::as_writable_bytes(std::span(&shards, 1)), rank, kTensorTag);
    // All of it is taken before any is refused, so that the next tensor starts at its beginning.
    tilework::Storage received{};
    while (received.host_shards.size() < shards) {
        const auto& shard = received.host_shards.emplace_back(tilework::HostBuffer::zeroed(next_size()));
        distributed_ctx->recv(shard.view_bytes(), rank, kTensorTag);
    }
    TT_FATAL(format == tilework::wire_format_of(tensor), "recv: rank {} sent {}, but the tensor to fill is {}", *rank,
             format, tilework::wire_format_of(tensor));
    if (tensor.device() != nullptr) {
        copy_to_device(ttnn::Tensor(tensor.tensor_spec(), std::move(received)), tensor);
    } else {
        for (uint32_t shard = 0; shard < shards; ++shard) {
            std::ranges::copy(received.host_shards[shard].view_bytes(),
                              tensor.storage().host_shards[shard].view_bytes().begin());
        }
    }
    return tensor;
}

}  // namespace core::distributed

namespace autograd {

void AutoContext::initialize_distributed_context(int argc, char** argv) {
    core::distributed::DistributedContext::create(argc, argv);
    ranks_ = core::distributed::DistributedContext::get_current_world();
}

std::shared_ptr<core::distributed::DistributedContext> AutoContext::get_distributed_context() const {
    TT_FATAL(ranks_ != nullptr, "get_distributed_context: call initialize_distributed_context first");
    return ranks_;
}

void AutoContext::initialize_socket_manager(core::distributed::SocketType socket_type) {
    sockets_ = std::make_shared<core::distributed::SocketManager>(socket_type);
}

core::distributed::SocketManager& AutoContext::get_socket_manager() {
    TT_FATAL(sockets_ != nullptr, "get_socket_manager: call initialize_socket_manager first");
    return *sockets_;
}

}  // namespace autograd
}  // namespace ttml
