#pragma once

#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "addresses.hpp"
#include "flags.hpp"
#include "hoisting.hpp"
#include "origins.hpp"
#include "tilework/jit/hooks.h"

namespace tilework::pass {

/// Extends an access's run if it can, and gives whether it needs `tw_check_access`, whose arguments these are.
inline llvm::Value* extend_run(llvm::IRBuilder<>& builder, const std::array<llvm::Value*, 6>& arguments) {
    const auto [run, address, origin, bytes, flags, stored] = arguments;
    llvm::Type* word = builder.getInt64Ty();
    llvm::Value* end = builder.CreateAdd(address, builder.CreateZExt(bytes, word));
    llvm::Value* next = builder.CreateLoad(word, run);
    llvm::Value* limit = builder.CreateLoad(word, builder.CreateConstGEP1_32(word, run, 1));
    llvm::Value* follows = builder.CreateAnd(builder.CreateICmpEQ(address, next), builder.CreateICmpULE(end, limit));
    llvm::Value* extends =
        builder.CreateAnd(builder.CreateOr(follows, builder.CreateICmpEQ(end, next)), builder.CreateIsNull(stored));
    builder.CreateStore(builder.CreateSelect(extends, end, next), run);
    return builder.CreateAnd(builder.CreateNot(extends),
                             builder.CreateICmpULT(address, builder.getInt64(uint64_t{1} << 32)));
}

/// Thousands of branches on one pointer are slow to optimise, so a function with more accesses calls this for each.
inline constexpr size_t kMostInlineChecks = 256;
inline constexpr const char* kSharedCheck = "tw.check";

inline void define_shared_check(llvm::Module& module) {
    llvm::Function* check = module.getFunction(kSharedCheck);
    if (check == nullptr) {
        return;
    }
    check->setLinkage(llvm::GlobalValue::InternalLinkage);
    std::array<llvm::Value*, 6> arguments{};
    llvm::copy(llvm::make_pointer_range(check->args()), arguments.begin());
    const auto block = [&] { return llvm::BasicBlock::Create(module.getContext(), "", check); };
    llvm::IRBuilder<> builder(block());
    llvm::Value* calls = extend_run(builder, arguments);
    const llvm::BranchInst* branch = builder.CreateCondBr(calls, block(), block());
    builder.SetInsertPoint(branch->getSuccessor(0));
    llvm::CallInst* call = call_runtime(builder, "tw_check_access", arguments, builder.getInt32Ty());
    call->setTailCallKind(llvm::CallInst::TCK_MustTail);  // the return address gives the access's line
    builder.CreateRet(call);
    builder.SetInsertPoint(branch->getSuccessor(1));
    builder.CreateRet(builder.getInt32(0));
}

/// The sanitizer's hooks on a function's own loads and stores: see `tw_check_access` in src/tensix/abi.h.
class CheckInserter {
public:
    CheckInserter(llvm::Function& function, llvm::FunctionAnalysisManager& analyses) : function_(function) {
        const llvm::DominatorTree dominators(function);
        const FlagFinder flags(function, analyses);
        for (llvm::Instruction& instruction : llvm::instructions(function)) {
            if (auto* copy = llvm::dyn_cast<llvm::MemIntrinsic>(&instruction)) {
                const bool reads_l1 = llvm::isa<llvm::MemTransferInst>(copy) &&
                                      l1_origin_of(copy->getArgOperandUse(1), dominators) != nullptr;
                if (reads_l1 || l1_origin_of(copy->getArgOperandUse(0), dominators) != nullptr) {
                    copies_.push_back(copy);
                }
            } else if (llvm::isa<llvm::LoadInst, llvm::StoreInst, llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(
                           instruction)) {
                llvm::Use& pointer = instruction.getOperandUse(llvm::isa<llvm::StoreInst>(instruction) ? 1 : 0);
                if (llvm::Value* origin = l1_origin_of(pointer, dominators);
                    origin != nullptr && !reads_an_argument(instruction) && !instruction.hasMetadata(kCheckedAhead)) {
                    accesses_.push_back({&instruction, &pointer, origin, flags.of(instruction)});
                }
            }
        }
    }

    void run() {
        llvm::SmallVector<llvm::Instruction*> loads;
        for (const Access& access : accesses_) {
            if (llvm::isa<llvm::LoadInst>(access.instruction)) {
                loads.push_back(access.instruction);
            }
        }
        OriginTracker origins(function_, loads);
        for (const Access& access : accesses_) {
            if (llvm::isa<llvm::LoadInst>(access.instruction)) {
                origins.set(*access.instruction, *insert(access, access.flags, origins.none()));
            }
        }
        origins.propagate();
        for (const Access& access : accesses_) {
            if (auto* store = llvm::dyn_cast<llvm::StoreInst>(access.instruction)) {
                insert(access, access.flags | TW_STORES, origins.of(*store->getValueOperand()));
            } else if (!llvm::isa<llvm::LoadInst>(access.instruction)) {
                insert(access, TW_POLLS, origins.none());
                insert(access, TW_STORES | TW_MAY_SIGNAL, origins.none());
            }
        }
        for (llvm::MemIntrinsic* copy : copies_) {
            llvm::IRBuilder<> builder(copy);
            auto* transfer = llvm::dyn_cast<llvm::MemTransferInst>(copy);
            call_runtime(builder, "tw_check_copy",
                         {builder.CreatePtrToInt(copy->getRawDest(), builder.getInt64Ty()),
                          transfer != nullptr ? builder.CreatePtrToInt(transfer->getRawSource(), builder.getInt64Ty())
                                              : builder.getInt64(UINT64_MAX),
                          builder.CreateZExt(copy->getLength(), builder.getInt64Ty())});
        }
        origins.check_decisions();
    }

private:
    struct Access {
        llvm::Instruction* instruction;
        llvm::Use* pointer;
        llvm::Value* origin;
        uint32_t flags;
    };

    /// Their index is checked already, and all that is computed from them then needs no tracking.
    static bool reads_an_argument(const llvm::Instruction& instruction) {
        const llvm::DILocation* line = instruction.getDebugLoc().get();
        const llvm::StringRef name = line != nullptr ? line->getScope()->getSubprogram()->getName() : "";
        return name.starts_with("get_arg_val") || name.starts_with("get_common_arg_val");
    }

    /// Gives the origin of what is loaded.
    llvm::Value* insert(const Access& access, uint32_t flags, llvm::Value* stored) {
        llvm::Instruction& instruction = *access.instruction;
        llvm::Module& module = *function_.getParent();
        llvm::IRBuilder<> builder(&instruction);
        llvm::Type* word = builder.getInt64Ty();
        const bool is_plain = llvm::isa<llvm::LoadInst, llvm::StoreInst>(instruction);
        const uint64_t bytes = module.getDataLayout().getTypeStoreSize(is_plain ? llvm::getLoadStoreType(&instruction)
                                                                                : instruction.getOperand(1)->getType());
        if (is_plain && llvm::isPowerOf2_64(bytes) &&
            llvm::getLoadStoreAlignment(&instruction).value() >= std::min<uint64_t>(bytes, 4)) {
            flags |= TW_ALIGNED;
        }
        auto* run_type = llvm::ArrayType::get(word, 2);
        auto* run = new llvm::GlobalVariable(module, run_type, false, llvm::GlobalValue::InternalLinkage,
                                             llvm::Constant::getNullValue(run_type), "tw.run");

        llvm::Value* address = builder.CreatePtrToInt(access.pointer->get(), word);
        const std::array<llvm::Value*, 6> arguments{run,
                                                    address,
                                                    builder.CreatePtrToInt(access.origin, word),
                                                    builder.getInt32(bytes),
                                                    builder.getInt32(flags),
                                                    stored};
        if (accesses_.size() > kMostInlineChecks) {
            return call_runtime(builder, kSharedCheck, arguments, builder.getInt32Ty());
        }
        llvm::Value* calls = extend_run(builder, arguments);

        llvm::BasicBlock* head = instruction.getParent();
        builder.SetInsertPoint(llvm::SplitBlockAndInsertIfThen(
            calls, &instruction, false, llvm::MDBuilder(module.getContext()).createUnlikelyBranchWeights()));
        builder.SetCurrentDebugLocation(instruction.getDebugLoc());
        llvm::CallInst* call = call_runtime(builder, "tw_check_access", arguments, builder.getInt32Ty());
        llvm::PHINode* loaded = llvm::PHINode::Create(builder.getInt32Ty(), 2, "", instruction.getParent()->begin());
        loaded->addIncoming(builder.getInt32(0), head);
        loaded->addIncoming(call, call->getParent());
        return loaded;
    }

    llvm::Function& function_;
    llvm::SmallVector<Access> accesses_;
    llvm::SmallVector<llvm::MemIntrinsic*> copies_;
};

}  // namespace tilework::pass
