#pragma once

#include "tilework/tensix/program_spec.hpp"
#include "tilework/tensor/tensor.hpp"

// Mistakes that take two calls of generic_op. They are looked for only under the sanitizer, and what is remembered of
// the earlier call lasts as long as the program cache has it.

namespace tilework {

/// A card finds a program by its custom hash alone. `key` is what its kernels' code is made of.
void check_custom_hash(MeshDevice& device, const std::string& hash, const std::string& key, const ProgramSpec& program);

/// Arguments that have not changed, though a tensor whose address they held has been replaced.
void check_addresses(MeshDevice& device, const std::string& key, const ProgramSpec& program,
                     std::span<const Tensor> tensors);

}  // namespace tilework
