#pragma once

#include <any>
#include <string>
#include <typeinfo>

#include "tilework/base/function_ref.hpp"
#include "tilework/op/key.hpp"
#include "tilework/ops/custom/bound_programs.hpp"
#include "tilework/ops/types.hpp"
#include "tilework/tensix/host/workload.hpp"

// Users' own ops in the program cache.

#pragma GCC visibility push(default)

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

/// A program or a workload, with whatever its op keeps beside it.
struct KeptProgram {
    std::shared_ptr<void> owner;
    Program* program = nullptr;
    tt::tt_metal::distributed::MeshWorkload* workload = nullptr;
    std::any factory{};  // that made it, if the op has several

    template <class Kept>
    static KeptProgram of(Kept kept) {
        auto owner = std::make_shared<Kept>(std::move(kept));
        if constexpr (requires { owner->workload; }) {
            return {owner, nullptr, &owner->workload};
        } else {
            return {owner, &owner->program};
        }
    }
    template <class Kept>
    Kept& as() const {
        return *static_cast<Kept*>(owner.get());
    }
};

/// Throws unless they are all on the same chips of one device.
void require_op_tensors(const std::type_info& op, const std::vector<Tensor>& tensors);

/// Runs, on the tensors' chips, the program that `op` has under `key`: a new one from `create`, or else the one that
/// is kept, after `refresh` has given it this call's addresses.
void run_cached_program(const std::type_info& op, const ProgramKey& key, const OpTensors& tensors,
                        FunctionRef<KeptProgram()> create, FunctionRef<void(const KeptProgram&)> refresh);

}  // namespace tilework

namespace tt::tt_metal::operation {

using Hash = uint64_t;

template <class Op, class... Values>
Hash hash_operation(const Values&... values) {
    return std::hash<std::string>()(tilework::ProgramKey(typeid(Op).hash_code(), values...).bytes());
}

}  // namespace tt::tt_metal::operation

#pragma GCC visibility pop
