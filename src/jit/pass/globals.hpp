#pragma once

#include <llvm/IR/ReplaceConstant.h>

#include "runtime.hpp"

namespace tilework::pass {

/// Moves the variables into one block, of which each processor gets its own copy. The block's first contents and its
/// size are exported as `tw_globals_image` and `tw_globals_size`.
inline void privatize_globals(llvm::Module& module) {
    llvm::SmallVector<llvm::Constant*> variables;
    for (llvm::GlobalVariable& global : module.globals()) {
        if (!global.isDeclaration() && !global.isConstant() && !global.getName().starts_with("llvm.")) {
            variables.push_back(&global);
        }
    }
    llvm::convertUsersOfConstantsToInstructions(variables);

    llvm::IRBuilder<> builder(module.getContext());
    llvm::DenseMap<llvm::Function*, llvm::Instruction*> blocks;
    llvm::SmallVector<llvm::Constant*> image;
    uint64_t size = 0;
    for (llvm::Constant* constant : variables) {
        auto* variable = llvm::cast<llvm::GlobalVariable>(constant);
        const uint64_t offset = llvm::alignTo(size, module.getDataLayout().getPreferredAlign(variable));
        image.push_back(llvm::Constant::getNullValue(llvm::ArrayType::get(builder.getInt8Ty(), offset - size)));
        image.push_back(variable->getInitializer());
        size = offset + module.getDataLayout().getTypeAllocSize(variable->getValueType());

        variable->removeDeadConstantUsers();
        for (llvm::Use& use : llvm::make_early_inc_range(variable->uses())) {
            auto* user = llvm::dyn_cast<llvm::Instruction>(use.getUser());
            if (user == nullptr) {
                module.getContext().emitError(
                    "Tilework does not support a global that is initialised with the address of the variable '" +
                    variable->getName() + "'");
                return;
            }
            llvm::Instruction*& block = blocks[user->getFunction()];
            block = block != nullptr ? block : load_processor_field(*user->getFunction(), ProcessorField::Globals);
            // Beside the use, since thousands of addresses that are live from the start are slow to give registers.
            builder.SetInsertPoint(llvm::isa<llvm::PHINode>(user) ? block->getNextNode() : user);
            use.set(builder.CreateConstGEP1_64(builder.getInt8Ty(), block, offset));
        }
    }
    publish(module, "tw_globals_image", llvm::ConstantStruct::getAnon(module.getContext(), image, true));
    publish(module, "tw_globals_size", builder.getInt64(size));
}

}  // namespace tilework::pass
