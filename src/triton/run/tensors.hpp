#pragma once

#include "tilework/tensor/tensor.hpp"
#include "tilework/triton/run/kernel.hpp"

#pragma GCC visibility push(default)

namespace tilework::triton {

using TensorArgument = std::variant<int64_t, double, Pointer, Tensor>;

/// Runs a kernel as one op on each of its tensors' chips, so a trace can hold it. The kernel sees a tensor's logical
/// values in row-major order, and a block float's as bf16. If it fails, the tensors are as they were. There may be
/// tensors or pointers, but not both. Tensors may overlap, if they have the shared values in the same order.
void launch(const Kernel& kernel, Grid grid, std::span<const TensorArgument> arguments);

}  // namespace tilework::triton

#pragma GCC visibility pop
