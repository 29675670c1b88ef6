#pragma once

#include <llvm/Passes/PassBuilder.h>
#include <llvm/Transforms/Utils/Cloning.h>

// What a card's compiler would make of a kernel is worked out on a copy, which is optimised in another way than the
// kernel itself, and also when that is not optimised at all.

namespace tilework::pass {

/// Inlines and folds. Without `unrolls`, only a pragma unrolls a loop.
inline void simplify_copy(llvm::Module& copy, llvm::OptimizationLevel level, bool unrolls) {
    for (llvm::Function& function : copy) {
        if (function.hasOptNone()) {
            function.removeFnAttr(llvm::Attribute::OptimizeNone);
            function.removeFnAttr(llvm::Attribute::NoInline);
        }
    }
    llvm::PipelineTuningOptions tuning;
    tuning.LoopUnrolling = unrolls;
    llvm::PassBuilder builder(nullptr, tuning);
    llvm::LoopAnalysisManager per_loop;
    llvm::FunctionAnalysisManager per_function;
    llvm::CGSCCAnalysisManager per_cycle;
    llvm::ModuleAnalysisManager per_module;
    builder.registerModuleAnalyses(per_module);
    builder.registerCGSCCAnalyses(per_cycle);
    builder.registerFunctionAnalyses(per_function);
    builder.registerLoopAnalyses(per_loop);
    builder.crossRegisterProxies(per_loop, per_function, per_cycle, per_module);
    builder.buildModuleSimplificationPipeline(level, llvm::ThinOrFullLTOPhase::None).run(copy, per_module);
}

}  // namespace tilework::pass
