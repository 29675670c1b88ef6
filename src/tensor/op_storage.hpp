#pragma once

#include <limits>

#include "tilework/tensor/tensor.hpp"

// Inside an op, tensors are stand-ins. While it is planned they have a spec and no memory, and while it runs they are
// one chip's operands or scratch memory. Any op can be called on them, and is then a part of the op that they belong
// to.

#pragma GCC visibility push(default)

namespace tilework {

class AnyOp;

class OpContext {
public:
    virtual ~OpContext() = default;

    virtual Tensor allocate(TensorSpec spec) = 0;
    /// Plans or runs an op whose operands all belong here.
    virtual std::vector<Tensor> call(const AnyOp& op) = 0;
    /// If not, where a result goes does not matter, and it is interleaved.
    virtual bool places_results() const { return false; }
    virtual void note_overwritten(const OpStorage& /*storage*/) {}
    virtual void note_freed(const OpStorage& /*storage*/) {}
};

struct OpStorage {
    static constexpr uint32_t kNoOperand = std::numeric_limits<uint32_t>::max();

    OpStorage(OpContext& owner, MeshDevice* mesh, uint32_t id) : context(&owner), device(mesh), memory_id(id) {}
    ~OpStorage() {
        if (context != nullptr) {
            context->note_freed(*this);
        }
    }
    OpStorage(const OpStorage&) = delete;
    OpStorage& operator=(const OpStorage&) = delete;

    OpContext* context;  // null once planning is over
    MeshDevice* device;
    uint32_t memory_id;             // equal for tensors that share their memory
    uint32_t operand = kNoOperand;  // its place among the op's tensors

    // While the op runs.
    std::byte* memory = nullptr;
    const Placement* placement = nullptr;  // null if the pages lie one after another
    std::shared_ptr<void> scratch;
};

/// For an op's `results`: the op writes all of this operand, and reads none of it.
inline Tensor overwritten(const Tensor& operand) {
    if (const auto& storage = operand.storage().in_op) {
        storage->context->note_overwritten(*storage);
    }
    return operand;
}

}  // namespace tilework

#pragma GCC visibility pop
