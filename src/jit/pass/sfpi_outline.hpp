#pragma once

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>

#include "api_calls.hpp"

// Reduces a copy of a kernel's SFPI code to which vectors each step reads and makes. A vector becomes one word, kept at
// the start of its object, and a step a call that no pass moves or merges. So the count of registers follows the
// source, as a card's compiler does, and not the way that our headers emulate it.

namespace tilework::pass {

inline constexpr const char* kSfpiStep = "tw.sfpi";

/// A step's arguments are its kind, whether its result is an expression's temporary, a scalar, and then vectors.
enum class SfpiStep : uint8_t {
    Declare,  // a variable with no value yet
    Float,    // a scalar in every lane
    ShortFloat,
    Integer,
    Product,
    Sum,
    Difference,
    Other,
    Consume,  // a store or a condition, which makes no vector
    Assign,   // of the second vector to the variable that holds the first
    Rename,   // the same vector, now a temporary or now a variable
    Enter,    // a v_if
    Leave,
};
inline constexpr unsigned kFirstSfpiVector = 3;

class SfpiOutliner {
public:
    explicit SfpiOutliner(llvm::Module& module) : module_(module), builder_(module.getContext()) {}

    static bool is_sfpi(const llvm::Function& function) { return function.getName().contains("4sfpi"); }

    void run() {
        for (llvm::Function& function : module_) {
            if (is_users_file(file_of(&function))) {
                for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
                    follow_copy(instruction);
                }
            }
        }
        for (llvm::CallInst* call : calls_of_the_api(module_)) {
            if (is_sfpi(*call->getCalledFunction()) || is_vector(call->getParamStructRetType(0))) {
                outline(*call, FunctionName(*call->getCalledFunction()));
            }
        }
    }

private:
    static constexpr uint64_t kVectorBytes = 128;

    static llvm::StringRef sfpi_name_of(const llvm::Type* type) {
        const auto* named = llvm::dyn_cast_or_null<llvm::StructType>(type);
        return named != nullptr && named->hasName() ? named->getName().split(".sfpi::").second : "";
    }
    static bool is_condition(llvm::StringRef name) { return name.contains("Cond") || name.contains("Bool"); }
    static bool is_vector(const llvm::Type* type) {
        return !sfpi_name_of(type).empty() && !is_condition(sfpi_name_of(type));
    }
    static bool refers_to_a_vector(const llvm::CallInst& call, unsigned argument) {
        return std::max(call.getParamDereferenceableBytes(argument),
                        call.getParamDereferenceableOrNullBytes(argument)) >= kVectorBytes;
    }
    static bool is_temporary(const llvm::Value* pointer) {
        const llvm::Value* object = llvm::getUnderlyingObject(pointer);
        return llvm::isa<llvm::AllocaInst>(object) &&
               (object->getName().starts_with("tmp") || object->getName().contains(".tmp"));
    }

    llvm::Value* read(llvm::Value* object) { return builder_.CreateLoad(builder_.getInt32Ty(), object); }

    llvm::Value* step(SfpiStep kind, bool temporary, llvm::ArrayRef<llvm::Value*> vectors,
                      llvm::Value* scalar = nullptr) {
        llvm::SmallVector<llvm::Value*> arguments{
            builder_.getInt32(static_cast<uint32_t>(kind)), builder_.getInt32(temporary ? 1 : 0),
            scalar != nullptr ? scalar : llvm::ConstantFP::get(builder_.getDoubleTy(), 0)};
        arguments.append(vectors.begin(), vectors.end());
        llvm::CallInst* call = builder_.CreateCall(
            module_.getOrInsertFunction(kSfpiStep, llvm::FunctionType::get(builder_.getInt32Ty(), true)), arguments);
        call->setOnlyAccessesInaccessibleMemory();
        call->setDoesNotThrow();
        call->addFnAttr(llvm::Attribute::NoMerge);
        return call;
    }

    void rename(llvm::Value* object, bool temporary) {
        builder_.CreateStore(step(SfpiStep::Rename, temporary, {read(object)}), object);
    }

    /// A variable that starts as a copy of a temporary, or a temporary that a user's function returns.
    void follow_copy(llvm::Instruction& instruction) {
        auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
        if (call == nullptr || call->arg_empty()) {
            return;
        }
        builder_.SetInsertPoint(call->getNextNode());
        builder_.SetCurrentDebugLocation(call->getDebugLoc());
        if (const auto* copy = llvm::dyn_cast<llvm::MemCpyInst>(call)) {
            const auto* from = llvm::dyn_cast<llvm::AllocaInst>(llvm::getUnderlyingObject(copy->getRawSource()));
            if (from != nullptr && is_vector(from->getAllocatedType()) && is_temporary(from) &&
                !is_temporary(copy->getRawDest())) {
                rename(copy->getRawDest(), false);
            }
        } else if (is_users_file(file_of(call->getCalledFunction())) && is_vector(call->getParamStructRetType(0)) &&
                   is_temporary(call->getArgOperand(0))) {
            rename(call->getArgOperand(0), true);
        }
    }

    llvm::SmallVector<llvm::Value*> vectors_of(llvm::CallInst& call, unsigned first) {
        llvm::SmallVector<llvm::Value*> vectors;
        for (unsigned i = first; i < call.arg_size(); ++i) {
            if (is_vector(call.getParamByValType(i)) || refers_to_a_vector(call, i)) {
                vectors.push_back(read(call.getArgOperand(i)));
            }
        }
        return vectors;
    }

    static SfpiStep arithmetic_of(llvm::StringRef name) {
        name.consume_back("=");
        return name == "operator*"   ? SfpiStep::Product
               : name == "operator+" ? SfpiStep::Sum
               : name == "operator-" ? SfpiStep::Difference
                                     : SfpiStep::Other;
    }

    llvm::Value* from_scalar(llvm::CallInst& call, const FunctionName& name, bool temporary) {
        llvm::Value* scalar = call.arg_size() == 2 ? call.getArgOperand(1) : nullptr;
        const bool is_short = llvm::StringRef(name.base).contains("Float16");
        if (scalar != nullptr && scalar->getType()->isFloatingPointTy()) {
            return step(is_short ? SfpiStep::ShortFloat : SfpiStep::Float, temporary, {},
                        builder_.CreateFPExt(scalar, builder_.getDoubleTy()));
        }
        if (scalar != nullptr && scalar->getType()->isIntegerTy()) {
            return step(is_short ? SfpiStep::ShortFloat : SfpiStep::Integer, temporary, {},
                        builder_.CreateSIToFP(scalar, builder_.getDoubleTy()));
        }
        return step(SfpiStep::Declare, false, {});
    }

    /// What a constructor, or a function that returns a vector, makes.
    llvm::Value* made_by(llvm::CallInst& call, const FunctionName& name) {
        const llvm::SmallVector<llvm::Value*> vectors = vectors_of(call, 1);
        // A place in DST is read only where it is used.
        const bool temporary = is_temporary(call.getArgOperand(0)) || name.base == "operator[]";
        if (name.constructs && vectors.empty()) {
            return from_scalar(call, name, temporary);
        }
        const bool keeps_bits = name.constructs || name.base == "as" || name.base == "reinterpret" ||
                                name.base == "mode" || name.base.starts_with("operator ");
        // An instruction can negate its operand.
        if ((keeps_bits || name.base == "operator-") && vectors.size() == 1) {
            return temporary ? vectors.front() : step(SfpiStep::Rename, false, vectors);
        }
        return step(vectors.size() == 2 ? arithmetic_of(name.base) : SfpiStep::Other, temporary, vectors);
    }

    void assign(llvm::CallInst& call, const FunctionName& name) {
        llvm::Value* target = call.getArgOperand(0);
        const bool is_plain = name.base == "operator=";
        llvm::SmallVector<llvm::Value*> vectors = vectors_of(call, is_plain ? 1 : 0);
        if (!is_plain || vectors.size() != 1) {
            vectors = {step(vectors.size() == 2 ? arithmetic_of(name.base) : SfpiStep::Other, true, vectors)};
        }
        // DST, l_reg and the programmable constants are not among the eight.
        if (is_temporary(target) || llvm::isa<llvm::GlobalValue>(llvm::getUnderlyingObject(target)) ||
            llvm::StringRef(name.scope).contains("Reference")) {
            step(SfpiStep::Consume, false, vectors);
        } else {
            builder_.CreateStore(step(SfpiStep::Assign, false, {read(target), vectors.front()}), target);
        }
    }

    static bool is_assignment(llvm::StringRef name) {
        return name.consume_front("operator") && name.ends_with("=") &&
               !llvm::is_contained({"==", "!=", "<=", ">="}, name);
    }

    void outline(llvm::CallInst& call, const FunctionName& name) {
        builder_.SetInsertPoint(&call);
        const bool is_branching = llvm::StringRef(name.scope).ends_with("Branches");
        const bool has_result = !call.arg_empty() && call.hasStructRetAttr();
        const bool is_on_a_vector = !call.arg_empty() && refers_to_a_vector(call, 0);
        if (is_branching && (name.constructs || name.base.starts_with('~'))) {
            step(name.constructs ? SfpiStep::Enter : SfpiStep::Leave, false, {});
        } else if (has_result ? !is_condition(sfpi_name_of(call.getParamStructRetType(0)))
                              : name.constructs && is_on_a_vector && !is_condition(name.base)) {
            builder_.CreateStore(made_by(call, name), call.getArgOperand(0));
        } else if (is_on_a_vector && is_assignment(name.base)) {
            assign(call, name);
        } else if (const auto vectors = vectors_of(call, has_result || is_branching ? 1 : 0); !vectors.empty()) {
            step(SfpiStep::Consume, false, vectors);
        } else if (!has_result) {
            return;
        }
        if (!call.use_empty()) {
            const bool gives_itself = call.getType()->isPointerTy() && is_on_a_vector;
            call.replaceAllUsesWith(gives_itself ? call.getArgOperand(0)
                                                 : llvm::Constant::getNullValue(call.getType()));
        }
        call.eraseFromParent();
    }

    llvm::Module& module_;
    llvm::IRBuilder<> builder_;
};

}  // namespace tilework::pass
