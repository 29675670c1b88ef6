#pragma once

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/CFG.h>

#include <bit>
#include <cmath>
#include <map>

#include "copies.hpp"
#include "sfpi_outline.hpp"

// The SFPU has eight registers, and a card's compiler refuses code that needs more, since it cannot spill them. That
// compiler keeps the statements' order and merges nothing; where it has a choice, the count here is the lowest.

namespace tilework::pass {

inline constexpr size_t kSfpuRegisters = 8;

/// Counts the vectors that are live at each step of an outlined function.
class RegisterCounter {
public:
    struct Crowd {
        size_t most = 0;
        const llvm::DILocation* first = nullptr;
    };
    /// By the function of the source that they are in.
    using Crowds = llvm::MapVector<const llvm::DISubprogram*, Crowd>;

    /// With `is_thrifty`, the compiler has been asked to spend instructions where that saves a register.
    RegisterCounter(llvm::Function& function, bool is_thrifty) : blocks_(&function), is_thrifty_(is_thrifty) {
        resolve_names();
        keep_what_is_used();
        find_live_vectors();
    }

    void add_crowds(Crowds& crowds) const {
        for (llvm::BasicBlock* block : blocks_) {
            llvm::SmallVector<std::pair<const llvm::Instruction*, size_t>> counts;
            Vectors live = live_out_.lookup(block);
            for (const llvm::Instruction& step : llvm::reverse(*block)) {
                if (kind_of(&step) && used_.contains(&step) && !is_inner(step)) {
                    Vectors after = live;
                    after.erase(&step);
                    counts.emplace_back(&step, std::max<size_t>(live.size(), most_within(step, after)));
                }
                step_back(step, live);
            }
            for (const auto& [step, count] : llvm::reverse(counts)) {
                if (count > kSfpuRegisters && step->getDebugLoc()) {
                    Crowd& crowd = crowds[step->getDebugLoc()->getScope()->getSubprogram()];
                    crowd = {std::max(crowd.most, count),
                             crowd.first != nullptr ? crowd.first : step->getDebugLoc().get()};
                }
            }
        }
    }

private:
    using Vectors = llvm::SmallPtrSet<const llvm::Value*, 16>;

    static std::optional<SfpiStep> kind_of(const llvm::Value* value) {
        if (callee_name(*value) != kSfpiStep) {
            return std::nullopt;
        }
        const auto* kind = llvm::dyn_cast<llvm::ConstantInt>(llvm::cast<llvm::User>(value)->getOperand(0));
        return kind != nullptr ? static_cast<SfpiStep>(kind->getZExtValue()) : SfpiStep::Other;
    }

    static llvm::SmallVector<llvm::Value*> vectors_of(const llvm::Value* value) {
        if (const auto* phi = llvm::dyn_cast<llvm::PHINode>(value)) {
            return llvm::SmallVector<llvm::Value*>(phi->incoming_values());
        }
        if (!kind_of(value)) {
            return {};
        }
        return llvm::SmallVector<llvm::Value*>(
            llvm::drop_begin(llvm::cast<llvm::CallInst>(value)->args(), kFirstSfpiVector));
    }

    static bool is_constant(const llvm::Value* value) {
        const auto kind = kind_of(value);
        return kind == SfpiStep::Float || kind == SfpiStep::ShortFloat || kind == SfpiStep::Integer;
    }

    static std::optional<double> scalar_of(const llvm::Value* value) {
        const auto* known = is_constant(value)
                                ? llvm::dyn_cast<llvm::ConstantFP>(llvm::cast<llvm::User>(value)->getOperand(2))
                                : nullptr;
        return known != nullptr ? std::optional(known->getValueAPF().convertToDouble()) : std::nullopt;
    }

    /// The operand that a step leaves as it is but for its sign, if it multiplies by one or adds zero.
    static llvm::Value* unchanged_by(const llvm::Instruction& step) {
        const auto kind = kind_of(&step);
        if (kind != SfpiStep::Product && !adds(&step)) {
            return nullptr;
        }
        const auto vectors = vectors_of(&step);
        const auto is_neutral = [&](const llvm::Value* operand) {
            return std::abs(scalar_of(operand).value_or(2)) == (kind == SfpiStep::Product ? 1 : 0);
        };
        return is_neutral(vectors[1]) ? vectors[0] : is_neutral(vectors[0]) ? vectors[1] : nullptr;
    }

    static bool adds(const llvm::Value* step) {
        return kind_of(step) == SfpiStep::Sum || kind_of(step) == SfpiStep::Difference;
    }

    /// Removes the steps that only give a vector another name. An assignment is one, unless it is in a v_if that its
    /// variable is not, when the lanes that are off keep their old values.
    void resolve_names() {
        llvm::DenseMap<const llvm::BasicBlock*, int> depth_at_start;
        llvm::DenseMap<const llvm::Value*, int> depth_of;
        for (llvm::BasicBlock* block : blocks_) {
            int depth = depth_at_start.lookup(block);
            for (llvm::Instruction& step : llvm::make_early_inc_range(*block)) {
                const auto kind = kind_of(&step);
                depth += kind == SfpiStep::Enter ? 1 : kind == SfpiStep::Leave ? -1 : 0;
                const auto vectors = vectors_of(&step);
                if (kind == SfpiStep::Assign && depth_of.lookup(vectors[0]) < depth) {
                    const int outer = depth_of.lookup(vectors[0]);
                    depth_of[&step] = outer;
                } else if (kind == SfpiStep::Assign || kind == SfpiStep::Rename) {
                    replace(step, *vectors.back());
                } else if (llvm::Value* same = unchanged_by(step)) {
                    replace(step, *same);
                } else if (const auto* phi = llvm::dyn_cast<llvm::PHINode>(&step);
                           phi != nullptr && phi->getNumIncomingValues() == 1) {
                    step.replaceAllUsesWith(vectors.front());
                    step.eraseFromParent();
                } else {
                    depth_of[&step] = depth;
                }
            }
            for (const llvm::BasicBlock* next : llvm::successors(block)) {
                depth_at_start.try_emplace(next, depth);
            }
        }
    }

    static void replace(llvm::Instruction& step, llvm::Value& same) {
        if (kind_of(&same) && same.hasOneUse()) {
            llvm::cast<llvm::User>(same).setOperand(1, step.getOperand(1));
        }
        step.replaceAllUsesWith(&same);
        step.eraseFromParent();
    }

    void keep_what_is_used() {
        llvm::SmallVector<const llvm::Value*> todo;
        for (const llvm::BasicBlock* block : blocks_) {
            for (const llvm::Instruction& step : *block) {
                if (kind_of(&step) == SfpiStep::Consume) {
                    todo.push_back(&step);
                }
            }
        }
        while (!todo.empty()) {
            if (const llvm::Value* value = todo.pop_back_val(); used_.insert(value).second) {
                llvm::append_range(todo, vectors_of(value));
            }
        }
    }

    llvm::SmallVector<const llvm::Instruction*> users_of(const llvm::Value& value) const {
        llvm::SmallVector<const llvm::Instruction*> users;
        for (const llvm::User* user : value.users()) {
            if (used_.contains(user)) {
                users.push_back(llvm::cast<llvm::Instruction>(user));
            }
        }
        return users;
    }

    /// A product that is only added or subtracted may become a part of each such instruction.
    bool may_be_fused(const llvm::Value* value) const {
        return kind_of(value) == SfpiStep::Product && llvm::all_of(users_of(*value), adds);
    }
    bool is_fused(const llvm::Value* value) const {
        return kind_of(value) == SfpiStep::Product &&
               llvm::all_of(users_of(*value), [](const llvm::Value* user) { return kind_of(user) == SfpiStep::Sum; });
    }

    /// Whether a constant has a register of its own, or fits in each instruction that uses it.
    bool is_free(const llvm::Value* constant) const {
        const std::optional<double> scalar = scalar_of(constant);
        const SfpiStep kind = kind_of(constant).value_or(SfpiStep::Other);
        const auto narrow = static_cast<float>(scalar.value_or(0));
        if (scalar && (narrow == 0 || (kind != SfpiStep::Integer && (std::abs(narrow) == 1 || narrow == 0.8373F)))) {
            return true;
        }
        const bool is_short = kind == SfpiStep::ShortFloat ||
                              (kind == SfpiStep::Integer ? std::abs(narrow) <= 2048
                                                         : scalar && (std::bit_cast<uint32_t>(narrow) & 0xFFFF) == 0);
        if (!is_short || is_thrifty_) {
            return is_short;
        }
        return llvm::none_of(users_of(*constant), [&](const llvm::Instruction* user) {
            const auto vectors = vectors_of(user);
            const bool is_stored = kind_of(user) == SfpiStep::Consume && vectors.size() == 1;
            return llvm::isa<llvm::PHINode>(user) || is_stored || is_fused(user) ||
                   (kind_of(user) == SfpiStep::Assign && vectors[0] == constant) ||
                   (kind_of(user) == SfpiStep::Sum &&
                    llvm::any_of(vectors, [&](const llvm::Value* other) { return is_fused(other); }));
        });
    }

    /// What is only ever read from memory is one of the constant registers.
    static bool may_come_from_a_step(const llvm::Value* value) {
        llvm::SmallSetVector<const llvm::Value*, 8> sources;
        sources.insert(value);
        for (size_t i = 0; i < sources.size() && !kind_of(sources[i]); ++i) {
            const auto incoming = vectors_of(sources[i]);
            sources.insert(incoming.begin(), incoming.end());
        }
        return llvm::any_of(sources, [](const llvm::Value* source) { return kind_of(source).has_value(); });
    }

    bool needs_a_register(const llvm::Value* value) const {
        const auto kind = kind_of(value);
        if (!kind || is_constant(value)) {
            return kind ? !is_free(value) : may_come_from_a_step(value);
        }
        return kind != SfpiStep::Declare && kind != SfpiStep::Consume && !may_be_fused(value);
    }

    bool takes_a_register(const llvm::Value* value) const {
        const auto [known, is_new] = takes_a_register_.try_emplace(value, false);
        if (is_new) {
            known->second = used_.contains(value) && needs_a_register(value);
        }
        return known->second;
    }

    /// A part of an expression. Compilers evaluate those in different orders, so they count only where they are used.
    bool is_inner(const llvm::Value& value) const {
        if (!kind_of(&value) || !value.hasOneUse() || !used_.contains(&value)) {
            return false;
        }
        const auto& step = llvm::cast<llvm::Instruction>(value);
        const auto* user = llvm::cast<llvm::Instruction>(value.user_back());
        const bool is_temporary = !llvm::cast<llvm::Constant>(step.getOperand(1))->isNullValue();
        const bool is_assigned = kind_of(user) == SfpiStep::Assign && vectors_of(user)[1] == &value;
        return (is_temporary || is_assigned) && kind_of(user) && user->getParent() == step.getParent();
    }

    void step_back(const llvm::Instruction& step, Vectors& live) const {
        live.erase(&step);
        if (kind_of(&step) && used_.contains(&step)) {
            for (const llvm::Value* vector : vectors_of(&step)) {
                if (takes_a_register(vector) && !is_inner(*vector)) {
                    live.insert(vector);
                }
            }
        }
    }

    void find_live_vectors() {
        for (bool grew = true; std::exchange(grew, false);) {
            for (llvm::BasicBlock* block : llvm::reverse(blocks_)) {
                Vectors live = live_out_.lookup(block);
                for (const llvm::Instruction& step : llvm::reverse(*block)) {
                    step_back(step, live);
                }
                for (const llvm::BasicBlock* before : llvm::predecessors(block)) {
                    grew = pass_back(*block, *before, live) || grew;
                }
            }
        }
    }

    /// Gives whether more is now live at the end of `before`.
    bool pass_back(const llvm::BasicBlock& block, const llvm::BasicBlock& before, const Vectors& live) {
        Vectors& out = live_out_[&before];
        const size_t had = out.size();
        out.insert(live.begin(), live.end());
        for (const llvm::PHINode& phi : block.phis()) {
            if (const llvm::Value* given = phi.getIncomingValueForBlock(&before);
                used_.contains(&phi) && takes_a_register(given)) {
                out.insert(given);
            }
        }
        return out.size() != had;
    }

    /// What an instruction reads: a sum takes in the factors of one product.
    llvm::SmallVector<llvm::Value*> operands_of(const llvm::Value& step) const {
        llvm::SmallVector<llvm::Value*> operands = vectors_of(&step);
        const auto is_part = [&](const llvm::Value* operand) { return is_fused(operand) && is_inner(*operand); };
        if (llvm::count_if(operands, is_part) == 1) {
            llvm::Value** product = llvm::find_if(operands, is_part);
            const auto factors = vectors_of(*product);
            operands.erase(product);
            operands.append(factors);
        }
        return operands;
    }

    /// The most that are live at a step or at a part of its expression, given those that outlast it.
    size_t most_within(const llvm::Value& step, Vectors live) const {
        const llvm::SmallVector<llvm::Value*> operands = operands_of(step);
        size_t parts = 0;
        for (const llvm::Value* operand : operands) {
            if (takes_a_register(operand) && is_inner(*operand)) {
                ++parts;
            } else if (takes_a_register(operand)) {
                live.insert(operand);
            }
        }
        // An assignment's value is computed straight into its variable.
        size_t most = live.size() + (kind_of(&step) == SfpiStep::Assign ? 0 : parts);
        for (const llvm::Value* operand : operands) {
            most = is_inner(*operand) ? std::max(most, most_within(*operand, live)) : most;
        }
        return most;
    }

    llvm::ReversePostOrderTraversal<llvm::Function*> blocks_;
    bool is_thrifty_;
    llvm::DenseSet<const llvm::Value*> used_;
    llvm::DenseMap<const llvm::BasicBlock*, Vectors> live_out_;
    mutable llvm::DenseMap<const llvm::Value*, bool> takes_a_register_;
};

/// Exports, for each of the user's functions that needs too many registers, how many and the first line that does.
inline void find_crowded_vectors(llvm::Module& module) {
    const auto calls_sfpi = [](const llvm::CallInst* call) {
        return SfpiOutliner::is_sfpi(*call->getCalledFunction());
    };
    if (llvm::none_of(calls_of_the_api(module), calls_sfpi)) {
        return;
    }
    const bool is_thrifty = llvm::any_of(
        module, [](const llvm::Function& function) { return function.getName().contains("lreg_pressure"); });
    const std::unique_ptr<llvm::Module> copy = llvm::CloneModule(module);
    SfpiOutliner(*copy).run();
    for (llvm::Function& function : *copy) {
        // A card's compiler has no way to pass a vector to a call.
        if (SfpiOutliner::is_sfpi(function) && is_users_file(file_of(&function))) {
            function.removeFnAttr(llvm::Attribute::OptimizeNone);
            function.removeFnAttr(llvm::Attribute::NoInline);
            function.addFnAttr(llvm::Attribute::AlwaysInline);
        }
    }
    simplify_copy(*copy, llvm::OptimizationLevel::O2, true);
    RegisterCounter::Crowds crowds;
    for (llvm::Function& function : *copy) {
        if (!function.isDeclaration()) {
            RegisterCounter(function, is_thrifty).add_crowds(crowds);
        }
    }
    std::string rows;
    for (const auto& [function, crowd] : crowds) {
        rows += row_for(std::to_string(crowd.most), *crowd.first);
    }
    publish(module, "tw_crowded_vectors", llvm::ConstantDataArray::getString(module.getContext(), rows));
}

}  // namespace tilework::pass
