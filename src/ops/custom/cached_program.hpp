#pragma once

#include <string>
#include <typeinfo>

#include "tilework/base/function_ref.hpp"
#include "tilework/op/key.hpp"
#include "tilework/ops/types.hpp"
#include "tilework/tensix/host/program.hpp"

// Users' own ops in the program cache.

namespace tilework {

/// What tells one of an op's programs from another: values, and tensors' specs but not their addresses.
class ProgramKey {
public:
    template <class... Values>
    explicit ProgramKey(const Values&... values) {
        const auto keep = [&](const Tensor& tensor) { tensors_.push_back(tensor); };
        const KeyWriter::OnTensor on_tensor = keep;
        KeyWriter(bytes_, &on_tensor).add_all(values...);
    }

    const std::string& bytes() const { return bytes_; }
    const std::vector<Tensor>& tensors() const { return tensors_; }

private:
    std::string bytes_;
    std::vector<Tensor> tensors_;
};

/// A program, with whatever its op keeps beside it.
struct KeptProgram {
    std::shared_ptr<void> owner;
    tt::tt_metal::current::Program* program = nullptr;

    template <class Kept>
    static KeptProgram of(Kept kept) {
        auto owner = std::make_shared<Kept>(std::move(kept));
        return {owner, &owner->program};
    }
    template <class Kept>
    Kept& as() const {
        return *static_cast<Kept*>(owner.get());
    }
};

/// Runs, on the tensors' chips, the program that `op` has under `key`: a new one from `create`, or else the one that
/// is kept, after `refresh` has given it this call's addresses.
void run_cached_program(const std::type_info& op, const ProgramKey& key, const std::vector<Tensor>& tensors,
                        FunctionRef<KeptProgram()> create, FunctionRef<void(const KeptProgram&)> refresh);

}  // namespace tilework

namespace tt::tt_metal::TILEWORK_CURRENT::operation {

using Hash = size_t;

template <class Op, class... Values>
Hash hash_operation(const Values&... values) {
    return std::hash<std::string>()(tilework::ProgramKey(typeid(Op).hash_code(), values...).bytes());
}

}  // namespace tt::tt_metal::TILEWORK_CURRENT::operation
