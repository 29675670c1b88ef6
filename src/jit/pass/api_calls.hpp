#pragma once

#include <llvm/ADT/StringSet.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>

#include "runtime.hpp"
#include "tilework/jit/users_code.hpp"

// Where a user's code calls Tilework's headers. Only meaningful before inlining.

namespace tilework::pass {

/// The parts of a function's C++ name.
struct FunctionName {
    explicit FunctionName(const llvm::Function& function) {
        const std::string mangled = function.getName().str();
        llvm::ItaniumPartialDemangler demangler;
        if (demangler.partialDemangle(mangled.c_str()) || !demangler.isFunction()) {
            return;
        }
        const auto take = [](char* text) {
            std::string taken = text != nullptr ? text : "";
            std::free(text);
            return taken;
        };
        scope = take(demangler.getFunctionDeclContextName(nullptr, nullptr));
        base = take(demangler.getFunctionBaseName(nullptr, nullptr));
        parameters = take(demangler.getFunctionParameters(nullptr, nullptr));
        constructs = demangler.isCtorOrDtor() && !base.starts_with('~');
    }

    std::string scope;
    std::string base;  // without template arguments
    std::string parameters;
    bool constructs = false;
};

inline llvm::StringRef file_of(const llvm::Function* function) {
    return function != nullptr && function->getSubprogram() != nullptr ? function->getSubprogram()->getFilename() : "";
}

inline llvm::SmallVector<llvm::CallInst*> calls_of_the_api(llvm::Module& module) {
    llvm::SmallVector<llvm::CallInst*> calls;
    for (llvm::Function& function : module) {
        if (!is_users_file(file_of(&function))) {
            continue;
        }
        for (llvm::Instruction& instruction : llvm::instructions(function)) {
            auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
            if (call != nullptr && call->getDebugLoc() && is_tileworks_header(file_of(call->getCalledFunction()))) {
                calls.push_back(call);
            }
        }
    }
    return calls;
}

/// A line of the texts that KernelImage describes.
inline std::string row_for(const std::string& first, const llvm::DILocation& line) {
    return first + '\t' + std::to_string(line.getLine()) + '\t' + line.getFilename().str() + '\n';
}

/// Exports the first call of each free function and constructor, for the check on a kernel's includes.
inline void list_api_calls(llvm::Module& module) {
    llvm::SmallPtrSet<const llvm::Function*, 32> seen;
    llvm::StringSet<> listed;
    std::string rows;
    for (const llvm::CallInst* call : calls_of_the_api(module)) {
        if (!seen.insert(call->getCalledFunction()).second) {
            continue;
        }
        const FunctionName name(*call->getCalledFunction());
        const bool is_free = name.scope.empty() || name.scope == "ckernel";
        if ((is_free || name.constructs) && listed.insert(name.base).second) {
            rows += row_for(name.base, *call->getDebugLoc());
        }
    }
    publish(module, "tw_api_calls", llvm::ConstantDataArray::getString(module.getContext(), rows));
}

/// A line that is only a call to be inlined has no instruction of its own, and so none that a debugger can stop at.
inline void give_calls_a_first_instruction(llvm::Module& module) {
    for (llvm::Function& function : module) {
        if (!is_users_file(file_of(&function)) || function.getSubprogram()->getUnit()->isOptimized()) {
            continue;
        }
        for (llvm::Instruction& instruction : llvm::instructions(function)) {
            const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
            if (call != nullptr && call->hasFnAttr(llvm::Attribute::AlwaysInline)) {
                llvm::IRBuilder<> builder(&instruction);
                builder
                    .CreateCall(
                        llvm::InlineAsm::get(llvm::FunctionType::get(builder.getVoidTy(), false), "nop", "", true))
                    ->setOnlyAccessesInaccessibleMemory();
            }
        }
    }
}

}  // namespace tilework::pass
