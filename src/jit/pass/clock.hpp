#pragma once

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>

#include "runtime.hpp"

namespace tilework::pass {

/// The number that a pointer is known to be, or zero. Unoptimised code keeps it in a variable that is set once.
inline uint64_t fixed_address_of(llvm::Value* pointer) {
    using namespace llvm::PatternMatch;
    if (llvm::Value* variable = nullptr;
        match(pointer, m_Load(m_Value(variable))) && llvm::isa<llvm::AllocaInst>(variable)) {
        llvm::SmallVector<llvm::User*> writers;
        llvm::copy_if(variable->users(), std::back_inserter(writers),
                      [](const llvm::User* user) { return !llvm::isa<llvm::LoadInst>(user); });
        pointer = writers.size() == 1 && llvm::isa<llvm::StoreInst>(writers[0]) ? writers[0]->getOperand(0) : pointer;
    }
    uint64_t address = 0;
    return match(pointer, m_IntToPtr(m_ConstantInt(address))) ? address : 0;
}

/// Loads of the two registers of a core's cycle counter become calls.
inline void read_clock_by_calls(llvm::Function& function) {
    constexpr uint64_t kLow = 0xFFB121F0;
    constexpr uint64_t kHigh = 0xFFB121F8;
    for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
        auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
        if (load == nullptr || !load->getType()->isIntegerTy(32)) {
            continue;
        }
        if (const uint64_t address = fixed_address_of(load->getPointerOperand()->stripPointerCasts());
            address == kLow || address == kHigh) {
            llvm::IRBuilder<> builder(load);
            load->replaceAllUsesWith(call_runtime(builder, "tw_clock_register",
                                                  {builder.getInt32(address == kHigh ? 1 : 0)}, load->getType()));
            load->eraseFromParent();
        }
    }
}

}  // namespace tilework::pass
