#pragma once

#include <unordered_map>

#include "tilework/triton/passes/builder.hpp"

namespace tilework::triton::checks {

/// One value that a loop, a branch or a call hands over.
struct Junction {
    struct Sender {
        const Operation* op;
        std::vector<Value*>* list;  // the op's operands, or a successor's arguments
        Value* value;
    };

    std::vector<Sender> senders;
    std::vector<Value*> receivers;
};

/// A kernel and the functions that it calls, as they were before anything was added.
class Flow {
public:
    Flow(const Module& module, Operation& kernel);

    /// In the order of the text, with a function's ops at its first call.
    const std::vector<OpIterator>& operations() const { return operations_; }
    const std::vector<Junction>& junctions() const { return junctions_; }
    Builder before(const Operation& op) const { return Builder::before(operations_[indices_.at(&op)]); }
    Builder after(const Operation& op) const { return Builder::after(operations_[indices_.at(&op)]); }

    /// Names an op in a shadow. None is 0 and an earlier op's is larger, so the largest of several is the first cause.
    uint32_t mark_of(const Operation& op) const { return operations_.size() - indices_.at(&op); }
    const Operation& marked(uint32_t mark) const { return *operations_.at(operations_.size() - mark); }

private:
    void add_regions(Operation& owner);
    void add_handover(Operation& op);
    // A `meeting` is the block whose arguments are given, or the op or function whose results are.
    Junction& junction(const void* meeting, size_t index);
    void send(const void* meeting, const Operation& op, std::vector<Value*>& list, size_t first = 0);
    void receive(const void* meeting, const std::vector<std::unique_ptr<Value>>& values, size_t first = 0);

    const Module& module_;
    std::vector<const Operation*> functions_;
    std::vector<OpIterator> operations_;
    std::unordered_map<const Operation*, size_t> indices_;
    std::vector<Junction> junctions_;
    std::map<std::pair<const void*, size_t>, size_t> junction_indices_;
};

}  // namespace tilework::triton::checks
