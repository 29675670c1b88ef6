#pragma once

#include "tilework/ops/types.hpp"
#include "tilework/tensix/host/program_descriptor.hpp"

#pragma GCC visibility push(default)

namespace ttnn_builtin::ops {

/// Runs users' kernels on the tensors' chips. The caller allocates the output and lists it last; it is returned.
Tensor generic_op(const std::vector<Tensor>& io_tensors, const tt::tt_metal::ProgramDescriptor& descriptor);

/// Runs each program on its own chips. The output is left as it is on chips that have none.
Tensor generic_op(const std::vector<Tensor>& io_tensors,
                  const tt::tt_metal::experimental::MeshProgramDescriptor& descriptor);

}  // namespace ttnn_builtin::ops

#pragma GCC visibility pop
