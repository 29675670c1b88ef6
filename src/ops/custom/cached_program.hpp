#pragma once

#include <ranges>
#include <string>
#include <typeinfo>

#include "tilework/base/function_ref.hpp"
#include "tilework/ops/custom/fields.hpp"
#include "tilework/ops/types.hpp"
#include "tilework/tensix/host/program.hpp"

// Users' own ops in the program cache.

namespace tilework {

/// What tells one of an op's programs from another: values, and tensors' specs but not their addresses.
class ProgramKey {
public:
    template <class... Values>
    explicit ProgramKey(const Values&... values) {
        (add(values), ...);
    }

    const std::string& bytes() const { return bytes_; }
    const std::vector<Tensor>& tensors() const { return tensors_; }

private:
    template <class T>
    void add(const T& value) {
        const auto add_each = [this](const auto&... parts) { (this->add(parts), ...); };
        if constexpr (std::derived_from<T, Tensor>) {
            add_tensor(value);
        } else if constexpr (std::is_scalar_v<T>) {
            bytes_.append(reinterpret_cast<const char*>(&value), sizeof(value));  // NOLINT(bugprone-sizeof-expression)
        } else if constexpr (requires { value.attribute_values(); }) {
            add(value.attribute_values());
        } else if constexpr (requires { std::string(describe(value)); }) {
            add(describe(value));
        } else if constexpr (requires { value.has_value(); }) {
            add(value.has_value());
            if (value.has_value()) {
                add(*value);
            }
        } else if constexpr (requires { std::variant_size<T>::value; }) {
            add(value.index());
            std::visit(add_each, value);
        } else if constexpr (std::ranges::range<const T>) {
            add(std::ranges::distance(value));
            for (const auto& item : value) {
                add(item);
            }
        } else if constexpr (requires { std::tuple_size<T>::value; }) {
            std::apply(add_each, value);
        } else if constexpr (requires { value.op_type, value.params; }) {
            add_each(value.op_type, value.params);
        } else if constexpr (requires { value.get(); }) {
            add(value.get());
        } else {
            static_assert(std::is_aggregate_v<T>,
                          "give this type an attribute_values(), or its op a compute_program_hash");
            add(fields_of(value));
        }
    }

    void add_tensor(const Tensor& tensor);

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
