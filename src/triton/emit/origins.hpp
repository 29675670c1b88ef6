#pragma once

#include <unordered_map>

#include "tilework/triton/ir/operation.hpp"

namespace tilework::triton {

/// Which of a kernel's arguments each pointer may have come from.
class Origins {
public:
    Origins(const Module& module, const Operation& function);

    /// Empty unless it is certain.
    std::optional<size_t> argument_of(const Value* pointer) const;
    bool may_write(size_t argument) const { return is_written_[argument]; }
    bool may_load(size_t argument) const { return is_loaded_[argument]; }

private:
    void add_flows(const Module& module, const Operation& op);
    void connect(std::span<Value* const> from, std::span<const std::unique_ptr<Value>> to);

    std::unordered_map<const Value*, std::vector<const Value*>> flows_;  // from null if it came from nowhere known
    std::unordered_map<const Value*, std::vector<size_t>> sources_;
    std::vector<bool> is_written_;
    std::vector<bool> is_loaded_;
};

}  // namespace tilework::triton
