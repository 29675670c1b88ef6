#pragma once

#include "tilework/train/distributed/socket_manager.hpp"
#include "tilework/train/modules/module_base.hpp"

#pragma GCC visibility push(default)

namespace ttml::core::distributed {

/// The mean over those axes of the mesh.
ttnn::Tensor synchronize_tensor(const ttnn::Tensor& tensor, const ttsl::SmallVector<uint32_t>& cluster_axes);

/// Replaces each gradient by its mean over the chips that see other data, and over `ranks` unless that is null. Those
/// chips are along the parallelism context's data and context axes; with no context, they are all the chips. An axis
/// along which a weight is cut is left out. Throws if a weight that was set since the last call differs between ranks.
void synchronize_gradients(const serialization::NamedParameters& parameters,
                           const std::shared_ptr<DistributedContext>& ranks);

/// The same over the ranks of `initialize_distributed_context`, if that was called. A program that has a socket
/// manager moves its gradients between ranks itself, so for it this averages only over chips.
void synchronize_gradients(const serialization::NamedParameters& parameters);

/// Its earlier name.
inline void synchronize_parameters(const serialization::NamedParameters& parameters) {
    synchronize_gradients(parameters);
}

}  // namespace ttml::core::distributed

#pragma GCC visibility pop
