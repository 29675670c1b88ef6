#include "tilework/triton/passes/passes.hpp"

#include <array>

namespace tilework::triton {

std::span<const Pass> known_passes() {
    static constexpr auto kPasses = std::to_array<Pass>({
        {"canonicalize", "Fold constants, simplify ops and control flow, and remove dead code", canonicalize},
        {"cse", "Compute each repeated expression once", merge_common_expressions},
        {"inline", "Replace calls with their callees' bodies", inline_calls},
        {"symbol-dce", "Remove private functions that nothing calls", remove_dead_functions},
        {"triton-combine", "Merge ops into dots, loads and addptrs", combine},
        {"triton-licm", "Move invariant ops and loads out of loops", hoist_loop_invariants},
        {"triton-reorder-broadcast", "Do element-wise work before a splat or a broadcast", reorder_broadcasts},
        {"triton-rewrite-tensor-pointer", "Turn block pointers into pointers and masks", rewrite_block_pointers},
        {"triton-rewrite-tensor-descriptor-to-pointer", "Turn descriptors into pointers and masks",
         rewrite_descriptors},
    });
    return kPasses;
}

void prepare_to_run(Module& module, Operation& kernel) {
    keep_only_what_is_reached(kernel);
    // Now, since one may end a block or hold regions, whose meaning the analyses that follow would have to guess.
    walk(*module.root, [&](const Operation& op) {
        if (op.kind == OpKind::Unknown || (op.kind == OpKind::Module && op.parent != nullptr)) {
            module.refuse(op, fmt::format("running {} is not implemented", op.name()));
        }
    });
    rewrite_block_pointers(module);
    rewrite_descriptors(module);
    expand_rare_ops(module);
}

}  // namespace tilework::triton
