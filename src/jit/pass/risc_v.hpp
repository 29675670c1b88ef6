#pragma once

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>

#include "runtime.hpp"

// What has to happen before the optimiser draws conclusions from the host's rules.

namespace tilework::pass {

/// Division by zero gives all ones and leaves the dividend as the remainder, and overflow does not trap.
inline void divide_as_risc_v(llvm::Function& function) {
    for (llvm::Instruction& division : llvm::make_early_inc_range(llvm::instructions(function))) {
        if (!division.isIntDivRem()) {
            continue;
        }
        llvm::Value* dividend = division.getOperand(0);
        llvm::Value* divisor = division.getOperand(1);
        if (const auto* known = llvm::dyn_cast<llvm::ConstantInt>(divisor);
            known != nullptr && !known->isZero() && !known->isMinusOne()) {
            continue;
        }
        llvm::IRBuilder<> builder(&division);
        llvm::Type* type = division.getType();
        const auto opcode = static_cast<llvm::Instruction::BinaryOps>(division.getOpcode());
        llvm::Value* all_ones = llvm::Constant::getAllOnesValue(type);
        llvm::Value* by_zero = builder.CreateIsNull(divisor);
        llvm::Value* traps = by_zero;
        if (opcode == llvm::Instruction::SDiv || opcode == llvm::Instruction::SRem) {
            llvm::Value* least =
                llvm::ConstantInt::get(type, llvm::APInt::getSignedMinValue(type->getScalarSizeInBits()));
            traps = builder.CreateOr(by_zero, builder.CreateAnd(builder.CreateICmpEQ(dividend, least),
                                                                builder.CreateICmpEQ(divisor, all_ones)));
        }
        llvm::Value* result = builder.CreateBinOp(
            opcode, dividend, builder.CreateSelect(traps, llvm::ConstantInt::get(type, 1), divisor));
        const bool is_quotient = opcode == llvm::Instruction::SDiv || opcode == llvm::Instruction::UDiv;
        division.replaceAllUsesWith(builder.CreateSelect(by_zero, is_quotient ? all_ones : dividend, result));
        division.eraseFromParent();
    }
}

/// `fence` and `nop` order memory accesses or pass time; any other RISC-V assembly is refused.
inline void replace_assembly(llvm::Function& function) {
    for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
        auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
        if (call == nullptr || !call->isInlineAsm()) {
            continue;
        }
        const llvm::StringRef text =
            llvm::StringRef(llvm::cast<llvm::InlineAsm>(call->getCalledOperand())->getAsmString()).trim(" \t\n;");
        const bool harmless =
            (text.starts_with("fence") || text == "nop") && text.find_first_of(";\n") == llvm::StringRef::npos;
        if (harmless && call->use_empty()) {
            llvm::IRBuilder<> builder(call);
            call_runtime(builder, "tw_peek_memory");
            call->eraseFromParent();
        } else if (!text.empty()) {
            function.getContext().diagnose(llvm::DiagnosticInfoUnsupported(
                function, "Tilework does not emulate the RISC-V assembly '" + text + "'", call->getDebugLoc()));
            if (!call->use_empty()) {
                call->replaceAllUsesWith(llvm::PoisonValue::get(call->getType()));
            }
            call->eraseFromParent();
        }
    }
}

inline llvm::SmallVector<llvm::CallInst*> library_calls(llvm::Module& module,
                                                        std::initializer_list<llvm::StringRef> names) {
    llvm::SmallVector<llvm::CallInst*> calls;
    for (const llvm::StringRef name : names) {
        llvm::Function* function = module.getFunction(name);
        if (function == nullptr || !function->isDeclaration()) {
            continue;
        }
        for (llvm::User* user : function->users()) {
            if (auto* call = llvm::dyn_cast<llvm::CallInst>(user);
                call != nullptr && call->getCalledFunction() == function) {
                calls.push_back(call);
            }
        }
    }
    return calls;
}

/// The host's heap may lie below 4 GiB, so kernels get another, whose blocks are whole pages of zeros.
inline void redirect_heap(llvm::Module& module) {
    const auto redirect = [&](std::initializer_list<llvm::StringRef> names, llvm::StringRef to,
                              bool takes_a_count = false) {
        for (llvm::CallInst* call : library_calls(module, names)) {
            llvm::IRBuilder<> builder(call);
            llvm::Value* first = call->getArgOperand(0);
            first = takes_a_count ? builder.CreateMul(first, call->getArgOperand(1)) : first;
            call->replaceAllUsesWith(call_runtime(builder, to, {first}, call->getType()));
            call->eraseFromParent();
        }
    };
    redirect({"malloc", "_Znwm", "_Znam", "_ZnwmRKSt9nothrow_t", "_ZnamRKSt9nothrow_t", "_ZnwmSt11align_val_t",
              "_ZnamSt11align_val_t"},
             "tw_allocate");
    redirect({"calloc"}, "tw_allocate", true);
    redirect({"free", "_ZdlPv", "_ZdaPv", "_ZdlPvm", "_ZdaPvm", "_ZdlPvSt11align_val_t", "_ZdaPvSt11align_val_t",
              "_ZdlPvmSt11align_val_t", "_ZdaPvmSt11align_val_t"},
             "tw_release");
    for (llvm::CallInst* call :
         library_calls(module, {"realloc", "aligned_alloc", "posix_memalign", "memalign", "strdup", "strndup"})) {
        module.getContext().diagnose(llvm::DiagnosticInfoUnsupported(
            *call->getFunction(),
            "Tilework does not emulate " + callee_name(*call) + ", and a card's processors have no heap",
            call->getDebugLoc()));
    }
}

/// Exports a function that runs the static constructors and `kernel_main`, and hides everything else.
inline void add_entry(llvm::Module& module) {
    llvm::SmallVector<llvm::Function*> steps;
    if (llvm::GlobalVariable* constructors = module.getGlobalVariable("llvm.global_ctors")) {
        for (const llvm::Use& row : constructors->getInitializer()->operands()) {
            steps.push_back(llvm::cast<llvm::Function>(llvm::cast<llvm::User>(row)->getOperand(1)));
        }
        constructors->eraseFromParent();
    }
    const auto main = llvm::find_if(module, [](const llvm::Function& function) {
        const std::string name = llvm::demangle(function.getName());
        return !function.isDeclaration() &&
               (name == "kernel_main" || name == "kernel_main()" || name.ends_with("::kernel_main()"));
    });
    if (main == module.end()) {
        module.getContext().emitError("the kernel defines no 'void kernel_main()'");
        return;
    }
    steps.push_back(&*main);

    for (llvm::GlobalObject& object : module.global_objects()) {
        if (!object.isDeclaration() && !object.getName().starts_with("llvm.")) {
            object.setVisibility(llvm::GlobalValue::DefaultVisibility);
            object.setLinkage(llvm::GlobalValue::InternalLinkage);
            object.setComdat(nullptr);
        }
    }
    llvm::IRBuilder<> builder(module.getContext());
    auto* entry = llvm::Function::Create(llvm::FunctionType::get(builder.getVoidTy(), false),
                                         llvm::GlobalValue::ExternalLinkage, kEntry, module);
    builder.SetInsertPoint(llvm::BasicBlock::Create(module.getContext(), "", entry));
    for (llvm::Function* step : steps) {
        // The entry has no debug information, so inlining into it would lose the lines.
        step->removeFnAttr(llvm::Attribute::AlwaysInline);
        step->addFnAttr(llvm::Attribute::NoInline);
        builder.CreateCall(step);
    }
    builder.CreateRetVoid();
}

}  // namespace tilework::pass
