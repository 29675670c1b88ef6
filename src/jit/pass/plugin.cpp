// A clang plug-in that makes code written for a core's 32-bit RISC-V processors run on the host.
// The steps are headers because LLVM's own take far longer to compile than they do.

#include <llvm/Passes/PassBuilder.h>
#include <llvm/Passes/PassPlugin.h>

#include "addresses.hpp"
#include "api_calls.hpp"
#include "checks.hpp"
#include "code_size.hpp"
#include "footprint.hpp"
#include "globals.hpp"
#include "long_blocks.hpp"
#include "loops.hpp"
#include "risc_v.hpp"
#include "sfpi_registers.hpp"

namespace tilework::pass {
namespace {

/// A copy of a checked kernel from before optimisation, which one pass leaves for the next.
using Original = std::shared_ptr<std::unique_ptr<llvm::Module>>;

struct BeforeOptimization : llvm::PassInfoMixin<BeforeOptimization> {
    Original original;

    static bool isRequired() { return true; }
    llvm::PreservedAnalyses run(llvm::Module& module, llvm::ModuleAnalysisManager& /*analyses*/) const {
        for (llvm::Function& function : module) {
            divide_as_risc_v(function);
            replace_assembly(function);
        }
        redirect_heap(module);
        add_entry(module);
        if (module.getNamedGlobal("tw_is_checked") != nullptr) {
            *original = llvm::CloneModule(module);
            find_crowded_vectors(module);
            list_api_calls(module);
        }
        give_calls_a_first_instruction(module);
        return llvm::PreservedAnalyses::none();
    }
};

/// After inlining, when most pointers are known to be to the stack, and before vectorisation.
struct AfterInlining : llvm::PassInfoMixin<AfterInlining> {
    Original original;

    static bool isRequired() { return true; }
    llvm::PreservedAnalyses run(llvm::Module& module, llvm::ModuleAnalysisManager& analyses) const {
        auto& per_function = analyses.getResult<llvm::FunctionAnalysisManagerModuleProxy>(module).getManager();
        const bool is_checked = *original != nullptr;
        if (is_checked) {
            measure_footprint(module, code_bytes_on_a_card(module, **original));
            original->reset();
        }
        for (llvm::Function& function : module) {
            if (!function.isDeclaration()) {
                // What was inferred of its effects no longer holds once it yields and asks for its processor.
                function.removeFnAttr(llvm::Attribute::Memory);
                function.removeFnAttr(llvm::Attribute::NoSync);
                yield_in_loops(function, per_function);
                if (is_checked) {
                    CheckHoister(function, per_function).run();
                    per_function.invalidate(function, llvm::PreservedAnalyses::none());
                    CheckInserter(function, per_function).run();
                }
                AddressTranslator(function).run();
            }
        }
        define_shared_check(module);
        privatize_globals(module);
        return llvm::PreservedAnalyses::none();
    }
};

struct AfterOptimization : llvm::PassInfoMixin<AfterOptimization> {
    static llvm::PreservedAnalyses run(llvm::Module& module, llvm::ModuleAnalysisManager& /*analyses*/) {
        llvm::for_each(module, cut_long_blocks);
        return llvm::PreservedAnalyses::none();
    }
};

void add_passes(llvm::PassBuilder& builder) {
    const auto original = std::make_shared<std::unique_ptr<llvm::Module>>();
    builder.registerPipelineStartEPCallback([=](llvm::ModulePassManager& passes, llvm::OptimizationLevel) {
        passes.addPass(BeforeOptimization{{}, original});
    });
    builder.registerOptimizerEarlyEPCallback(
        [=](llvm::ModulePassManager& passes, llvm::OptimizationLevel) { passes.addPass(AfterInlining{{}, original}); });
    builder.registerOptimizerLastEPCallback([](llvm::ModulePassManager& passes, llvm::OptimizationLevel level) {
        if (level != llvm::OptimizationLevel::O0) {
            passes.addPass(AfterOptimization());
        }
    });
}

}  // namespace
}  // namespace tilework::pass

extern "C" [[gnu::visibility("default")]] llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
    return {LLVM_PLUGIN_API_VERSION, "tilework", "1", tilework::pass::add_passes};
}
