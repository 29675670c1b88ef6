#pragma once

#include <functional>

#include "tilework/ops/custom/cached_program.hpp"

// The older way to write an op: one struct of attributes that validates, makes outputs and makes a program.

#pragma GCC visibility push(default)

namespace tilework {

/// Calls `function` with the inputs, the optional tensors if it takes them, and the rest.
template <class Function, class Inputs, class Optional, class... Rest>
auto call_with_optional(const Function& function, const Inputs& inputs, const Optional& optional, Rest&... rest) {
    if constexpr (std::invocable<Function, const Inputs&, const Optional&, Rest&...>) {
        return function(inputs, optional, rest...);
    } else {
        return function(inputs, rest...);
    }
}

#define TILEWORK_METHOD(object, name) \
    [&](auto&... args) -> decltype((object).name(args...)) { return (object).name(args...); }

template <class T, class Op>
std::vector<T> outputs_of(const Op& op, const std::vector<T>& inputs, const std::vector<std::optional<T>>& supplied) {
    if constexpr (
        requires { op.create_output_tensors(inputs); } || requires { op.create_output_tensors(inputs, supplied); }) {
        return call_with_optional(TILEWORK_METHOD(op, create_output_tensors), inputs, supplied);
    } else {
        CARD_REQUIRES(!inputs.empty(), "operation::run: an op with no input must have create_output_tensors");
        std::vector<T> outputs;
        for (const auto& spec : call_with_optional(TILEWORK_METHOD(op, compute_output_specs), inputs, supplied)) {
            const size_t i = outputs.size();
            outputs.push_back(i < supplied.size() && supplied[i] ? *supplied[i] : T(allocate_beside(inputs[0], spec)));
        }
        return outputs;
    }
}

template <class T>
std::vector<Buffer*> buffers_of(const std::vector<T>& tensors,
                                const std::vector<std::optional<const T>>& optional = {}) {
    std::vector<Buffer*> buffers;
    for (const T& tensor : tensors) {
        buffers.push_back(tensor.buffer());
    }
    for (const auto& tensor : optional) {
        buffers.push_back(tensor ? tensor->buffer() : nullptr);
    }
    return buffers;
}

/// `T` is the tensor type of the API that the op is written in.
template <class T, class Op>
std::vector<T> run_operation(const Op& op, const std::vector<T>& inputs,
                             const std::vector<std::optional<const T>>& optional,
                             const std::vector<std::optional<T>>& supplied) {
    if constexpr (
        requires { op.validate_with_output_tensors(inputs, optional, supplied); } ||
        requires { op.validate_with_output_tensors(inputs, supplied); }) {
        call_with_optional(TILEWORK_METHOD(op, validate_with_output_tensors), inputs, optional, supplied);
    } else {
        call_with_optional(TILEWORK_METHOD(op, validate), inputs, optional);
    }
    std::vector<T> outputs = outputs_of(op, inputs, supplied);
    const ProgramKey key = [&] {
        if constexpr (
            requires { op.compute_program_hash(inputs); } || requires { op.compute_program_hash(inputs, optional); }) {
            return ProgramKey(call_with_optional(TILEWORK_METHOD(op, compute_program_hash), inputs, optional));
        } else {
            return ProgramKey(op, inputs, optional);
        }
    }();
    const auto create = [&] {
        return call_with_optional(TILEWORK_METHOD(op, create_program), inputs, optional, outputs);
    };
    run_cached_program(
        typeid(Op), key, {ProgramKey(inputs, optional, outputs).tensors()}, [&] { return KeptProgram::of(create()); },
        [&](const KeptProgram& kept) {
            auto& made = kept.as<decltype(create())>();
            if constexpr (requires { made.override_addresses_callback; }) {
                if (made.override_addresses_callback) {
                    (*made.override_addresses_callback)(made.program, buffers_of(inputs, optional),
                                                        buffers_of(outputs));
                }
            }
            if (made.override_runtime_arguments_callback) {
                (*made.override_runtime_arguments_callback)(&op, made.program, inputs, optional, outputs);
            }
        });
    return outputs;
}

#undef TILEWORK_METHOD

}  // namespace tilework

namespace tt::tt_metal::operation {

using Tensors = std::vector<Tensor>;
using OptionalTensors = std::vector<std::optional<Tensor>>;
using OptionalConstTensors = std::vector<std::optional<const Tensor>>;

inline const MemoryConfig DEFAULT_OUTPUT_MEMORY_CONFIG;

/// Its first argument is the op.
using OverrideRuntimeArgumentsCallback =
    std::function<void(const void*, Program&, const Tensors&, const OptionalConstTensors&, const Tensors&)>;

struct ProgramWithCallbacks {
    Program program{};
    std::optional<OverrideRuntimeArgumentsCallback> override_runtime_arguments_callback = std::nullopt;
};

template <class Op>
Tensors run(const Op& op, const Tensors& inputs, const OptionalConstTensors& optional_inputs = {},
            const OptionalTensors& optional_outputs = {}) {
    return tilework::run_operation(op, inputs, optional_inputs, optional_outputs);
}

}  // namespace tt::tt_metal::operation

#pragma GCC visibility pop
