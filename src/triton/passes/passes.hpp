#pragma once

#include "tilework/triton/ir/operation.hpp"

// Each pass takes a verified module and leaves one, in time about linear in its size.

#pragma GCC visibility push(default)

namespace tilework::triton {

struct Pass {
    std::string_view flag;  // triton-opt's, without the dash
    std::string_view summary;
    void (*function)(Module&);
};

std::span<const Pass> known_passes();

/// Leaves what the emitter takes, by running the four passes below. Throws for an op of another dialect.
void prepare_to_run(Module& module, Operation& kernel);

/// Removes all of its module but the function and those that it calls, and the blocks that cannot be reached.
void keep_only_what_is_reached(Operation& function);
/// Block pointers become plain pointers and masks. As an argument, one becomes its base and then its shape, strides
/// and offsets, each an i64 a dimension.
void rewrite_block_pointers(Module& module);
/// So do descriptors. As an argument, one becomes its base, its shape and strides as i64, and two i1: whether it pads
/// with NaN, and whether it rounds f32 to tf32.
void rewrite_descriptors(Module& module);
/// A splat of a tensor of rank 0, and an extended product of up to 32 bits, become commoner ops.
void expand_rare_ops(Module& module);

void canonicalize(Module& module);
void combine(Module& module);
void reorder_broadcasts(Module& module);
void merge_common_expressions(Module& module);
void inline_calls(Module& module);
void hoist_loop_invariants(Module& module);
void remove_dead_functions(Module& module);

}  // namespace tilework::triton

#pragma GCC visibility pop
