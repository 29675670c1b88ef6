#pragma once

#include <string>

#include "tilework/tensor/tensor.hpp"

// Upstream's .tensorbin files.

#pragma GCC visibility push(default)

namespace tt::tt_metal {

/// The file is replaced whole or not at all.
void dump_tensor_flatbuffer(const std::string& file_name, const Tensor& tensor);
/// On a device, the tensor gets the memory config that it was saved with.
Tensor load_tensor_flatbuffer(const std::string& file_name, distributed::MeshDevice* device = nullptr);

}  // namespace tt::tt_metal

#pragma GCC visibility pop
