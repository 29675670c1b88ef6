#pragma once

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "runtime.hpp"

// What a kernel would take of a card's processor, leaving out what only Tilework's own headers need.

namespace tilework::pass {

/// Anything smaller is likely to live in registers there.
inline constexpr uint64_t kSmallestArrayCounted = 136;

inline uint64_t stack_bytes(const llvm::Function& function, llvm::DenseMap<const llvm::Function*, uint64_t>& known) {
    if (const auto [entry, is_new] = known.try_emplace(&function, 0); !is_new) {
        return entry->second;
    }
    uint64_t own = 0;
    uint64_t deepest = 0;
    for (const llvm::Instruction& instruction : llvm::instructions(function)) {
        if (const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
            call != nullptr && call->getCalledFunction() != nullptr) {
            deepest = std::max(deepest, stack_bytes(*call->getCalledFunction(), known));
        } else if (const auto* array = llvm::dyn_cast<llvm::AllocaInst>(&instruction)) {
            const bool is_ours = llvm::any_of(array->users(), [](const llvm::User* user) {
                const auto* marker = llvm::cast<llvm::Instruction>(user);
                return marker->isLifetimeStartOrEnd() && marker->getDebugLoc() &&
                       marker->getDebugLoc()->getFilename().contains("tilework/api/kernel/");
            });
            const uint64_t bytes =
                array->getAllocationSize(function.getDataLayout()).value_or(llvm::TypeSize::getZero());
            own += is_ours || bytes < kSmallestArrayCounted ? 0 : bytes;
        }
    }
    return known[&function] = own + deepest;
}

inline uint64_t global_bytes(const llvm::Module& module) {
    uint64_t bytes = 0;
    for (const llvm::GlobalVariable& global : module.globals()) {
        const std::string name = llvm::demangle(global.getName());
        const bool is_ours =
            llvm::any_of(std::array{"tw_", "tw::", "tilework::", "sfpi::", "ckernel::", "llvm.", ".str"},
                         [&](const char* prefix) { return name.starts_with(prefix); });
        if (!global.isDeclaration() && !is_ours && !global.use_empty()) {
            bytes += module.getDataLayout().getTypeAllocSize(global.getValueType());
        }
    }
    return bytes;
}

/// Exports a TwFootprint.
inline void measure_footprint(llvm::Module& module, uint64_t code_bytes) {
    const auto calls = [&](llvm::StringRef part) {
        return llvm::any_of(module, [&](const llvm::Function& function) {
            return function.getName().contains(part) && !function.use_empty();
        });
    };
    llvm::DenseMap<const llvm::Function*, uint64_t> known;
    const llvm::Function* entry = module.getFunction(kEntry);
    const bool uses_heap = calls("tw_allocate");
    const std::array<uint64_t, 5> fields{entry != nullptr ? stack_bytes(*entry, known) : 0, global_bytes(module),
                                         uses_heap ? 1U : 0U, !uses_heap && calls("__throw_") ? 1U : 0U, code_bytes};
    publish(module, "tw_footprint", llvm::ConstantDataArray::get(module.getContext(), fields));
}

}  // namespace tilework::pass
