#pragma once

#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

namespace tilework::pass {

/// The time to select a block's instructions grows with the square of its length, so long ones are cut up.
inline void cut_long_blocks(llvm::Function& function) {
    constexpr size_t kLongest = 100;
    llvm::SmallVector<llvm::Instruction*> cuts;
    for (llvm::BasicBlock& block : function) {
        size_t length = 0;
        for (llvm::Instruction& instruction : block) {
            // An alloca has a fixed place in the frame only if it is in the first block.
            if (llvm::isa<llvm::AllocaInst>(instruction) && block.isEntryBlock()) {
                cuts.clear();
            } else if (!llvm::isa<llvm::PHINode>(instruction) && ++length % kLongest == 0) {
                cuts.push_back(&instruction);
            }
        }
    }
    if (cuts.empty()) {
        return;
    }
    llvm::SmallVector<llvm::Constant*> pieces;
    for (llvm::Instruction* cut : llvm::reverse(cuts)) {  // so that each instruction moves once
        pieces.push_back(llvm::BlockAddress::get(cut->getParent()->splitBasicBlock(cut)));
    }
    // Code generation would join the pieces again if nothing held their addresses.
    llvm::Constant* addresses = llvm::ConstantStruct::getAnon(pieces);
    llvm::Module& module = *function.getParent();
    llvm::appendToCompilerUsed(
        module, new llvm::GlobalVariable(module, addresses->getType(), true, llvm::GlobalValue::PrivateLinkage,
                                         addresses, "tw.pieces"));
}

}  // namespace tilework::pass
