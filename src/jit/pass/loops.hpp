#pragma once

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "clock.hpp"
#include "runtime.hpp"

namespace tilework::pass {

enum class LoopKind : uint8_t {
    Bounded,    // left alone, so that it vectorises
    Computing,  // could be endless, so it looks out for Ctrl-C
    Watching,   // may be waiting for another processor, so it yields now and then
    Polling,    // does nothing but re-read, so it can only end once another processor has run
};

inline LoopKind classify(llvm::Loop& loop, llvm::ScalarEvolution& evolution) {
    if (!llvm::isa<llvm::SCEVCouldNotCompute>(evolution.getBackedgeTakenCount(&loop))) {
        return loop.isInnermost() ? LoopKind::Bounded : LoopKind::Computing;
    }
    bool reads = false;
    bool acts = !loop.getHeader()->phis().empty();
    for (const llvm::BasicBlock* block : loop.blocks()) {
        for (const llvm::Instruction& instruction : *block) {
            const auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
            if ((load != nullptr && !load->isUnordered()) || callee_name(instruction).starts_with("tw_peek_")) {
                reads = true;
            } else if (instruction.mayWriteToMemory() && !instruction.isLifetimeStartOrEnd() &&
                       !callee_name(instruction).starts_with("tw_zone_")) {
                acts = true;
                reads =
                    reads || (llvm::isa<llvm::CallBase>(instruction) && !llvm::isa<llvm::IntrinsicInst>(instruction));
            }
        }
    }
    if (!acts) {
        return LoopKind::Polling;
    }
    return reads ? LoopKind::Watching : LoopKind::Computing;
}

inline void instrument_loop(llvm::BasicBlock& header, llvm::ArrayRef<llvm::BasicBlock*> latches,
                            const llvm::DebugLoc& line, LoopKind kind) {
    llvm::BasicBlock* back = llvm::SplitBlockPredecessors(&header, latches, ".again");
    llvm::IRBuilder<> builder(back->getTerminator());
    builder.SetCurrentDebugLocation(line);
    if (kind == LoopKind::Polling) {
        llvm::PHINode* first_time = llvm::PHINode::Create(builder.getInt32Ty(), 2, "", header.begin());
        for (llvm::BasicBlock* from : llvm::predecessors(&header)) {
            first_time->addIncoming(builder.getInt32(from == back ? 0 : 1), from);
        }
        call_runtime(builder, "tw_poll", {first_time});
        return;
    }
    if (kind == LoopKind::Computing) {
        llvm::Value* flag = header.getModule()->getOrInsertGlobal("tw_interrupted", builder.getInt32Ty());
        llvm::Value* interrupted = builder.CreateIsNotNull(builder.CreateLoad(builder.getInt32Ty(), flag, true));
        builder.SetInsertPoint(
            llvm::SplitBlockAndInsertIfThen(interrupted, back->getTerminator(), false,
                                            llvm::MDBuilder(header.getContext()).createUnlikelyBranchWeights()));
        builder.SetCurrentDebugLocation(line);
    }
    call_runtime(builder, "tw_yield");
}

inline void yield_in_loops(llvm::Function& function, llvm::FunctionAnalysisManager& analyses) {
    struct Found {
        llvm::BasicBlock* header;
        llvm::SmallVector<llvm::BasicBlock*> latches;
        llvm::DebugLoc line;
        LoopKind kind;
    };
    read_clock_by_calls(function);  // or a loop on the clock would be taken for a poll
    llvm::SmallVector<Found> loops;
    for (llvm::Loop* loop : analyses.getResult<llvm::LoopAnalysis>(function).getLoopsInPreorder()) {
        Found found{loop->getHeader(),
                    {},
                    loop->getStartLoc(),
                    classify(*loop, analyses.getResult<llvm::ScalarEvolutionAnalysis>(function))};
        loop->getLoopLatches(found.latches);
        if (found.kind != LoopKind::Bounded) {
            loops.push_back(found);
        }
    }
    for (const Found& loop : loops) {
        instrument_loop(*loop.header, loop.latches, loop.line, loop.kind);
    }
    analyses.invalidate(function, llvm::PreservedAnalyses::none());
}

}  // namespace tilework::pass
