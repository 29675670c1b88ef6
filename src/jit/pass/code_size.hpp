#pragma once

#include <llvm/IR/IntrinsicInst.h>

#include "api_calls.hpp"
#include "copies.hpp"

// How much code a card's compiler would make of a kernel. It errs on the low side.

namespace tilework::pass {

/// What upstream's inlined function adds for each further call, over all three threads of a compute kernel. These are
/// the SFPI 7.87 compiler's for ttnn 0.81 on Wormhole, rounded down. The first prefix that fits counts.
inline constexpr auto kBytesOfCalls = std::to_array<std::pair<std::string_view, uint32_t>>({
    {"tw_noc_read", 56},      {"tw_noc_write", 72},      {"tw_noc_multicast", 80},
    {"tw_noc_increment", 64}, {"tw_noc_barrier", 12},    {"tw_semaphore_", 16},
    {"tw_check_page", 48},    {"tw_cb_p", 52},           {"tw_cb_", 32},
    {"tw_compute_p", 60},     {"tw_compute_wait", 20},   {"tw_compute_reserve", 24},
    {"tw_start_up", 600},     {"tw_compute_init", 148},  {"tw_set_format", 32},
    {"tw_dst_commit", 20},    {"tw_dst_release", 28},    {"tw_dst_acquire", 4},
    {"tw_dst_wait", 4},       {"tw_copy_tile", 152},     {"tw_transpose_tile", 152},
    {"tw_binary_", 124},      {"tw_matmul", 152},        {"tw_reduce_tile", 148},
    {"tw_pack_tile", 112},    {"tw_pack_untilize", 380}, {"tw_tilize", 548},
    {"tw_sfpu_unary", 120},   {"tw_sfpu_binary", 120},   {"tw_sfpu_scalar", 120},
});

inline uint64_t bytes_of_call(const llvm::CallBase& call, bool is_users) {
    const llvm::StringRef name = callee_name(call);
    if (name.starts_with("tw_")) {
        const auto* row = llvm::find_if(kBytesOfCalls, [&](const auto& one) { return name.starts_with(one.first); });
        return row != kBytesOfCalls.end() ? row->second : 0;
    }
    return is_users && (!llvm::isa<llvm::IntrinsicInst>(call) || !call.getType()->isVoidTy()) ? 4 + 4 * call.arg_size()
                                                                                              : 0;
}

/// As 32-bit RISC-V with no compressed instructions.
inline uint64_t bytes_of_instruction(const llvm::Instruction& instruction) {
    const auto constant = [&](unsigned operand) {
        return llvm::dyn_cast<llvm::ConstantInt>(instruction.getOperand(operand));
    };
    if (llvm::isa<llvm::BinaryOperator>(instruction)) {
        const bool is_immediate = constant(1) == nullptr || (instruction.getOpcode() != llvm::Instruction::Mul &&
                                                             constant(1)->getValue().isSignedIntN(12));
        return is_immediate ? 4 : 8;
    }
    if (const auto* branch = llvm::dyn_cast<llvm::BranchInst>(&instruction)) {
        return branch->isConditional() ? 4 : 0;
    }
    if (llvm::isa<llvm::StoreInst>(instruction)) {
        return constant(0) != nullptr && !constant(0)->getValue().isSignedIntN(12) ? 8 : 4;
    }
    return llvm::isa<llvm::LoadInst, llvm::SelectInst, llvm::SwitchInst>(instruction) ? 4 : 0;
}

/// Of what our own headers do, only their calls of the runtime count.
inline uint64_t code_bytes(const llvm::Module& module) {
    uint64_t bytes = 0;
    for (const llvm::Function& function : module) {
        for (const llvm::Instruction& instruction : llvm::instructions(function)) {
            const bool is_users = instruction.getDebugLoc() && is_users_file(instruction.getDebugLoc()->getFilename());
            if (const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction)) {
                bytes += bytes_of_call(*call, is_users);
            } else if (is_users) {
                bytes += bytes_of_instruction(instruction);
            }
        }
    }
    return bytes;
}

/// clang inlines and unrolls more than a card's compiler does, so a kernel that looks large is measured again, from a
/// copy as it was before optimisation, with only what it insists on.
inline uint64_t code_bytes_on_a_card(const llvm::Module& optimised, llvm::Module& original) {
    constexpr uint64_t kSurelySmall = 4096;
    const bool is_optimised = llvm::none_of(optimised, std::mem_fn(&llvm::Function::hasOptNone));
    if (const uint64_t bytes = code_bytes(optimised); is_optimised && bytes < kSurelySmall) {
        return bytes;
    }
    for (llvm::Function& function : original) {
        if (is_users_file(file_of(&function)) && !function.hasFnAttribute(llvm::Attribute::AlwaysInline) &&
            function.getNumUses() > 1) {
            // Only a function that folds away, or nearly, is inlined in several places.
            function.addFnAttr("function-inline-threshold", "25");
        }
    }
    simplify_copy(original, llvm::OptimizationLevel::O2, false);
    return code_bytes(original);
}

}  // namespace tilework::pass
