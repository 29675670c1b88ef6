#pragma once

#include "tilework/ops/custom/cached_program.hpp"
#include "tilework/ops/custom/factories.hpp"

// The newer way to write an op: a struct of static functions, with a variant of program factories.

#pragma GCC visibility push(default)

namespace tilework {

/// The op itself, if it has no factories.
template <class Op>
auto factory_of(const typename Op::operation_attributes_t& attributes, const typename Op::tensor_args_t& tensors) {
    if constexpr (requires { Op::select_program_factory(attributes, tensors); }) {
        return typename Op::program_factory_t(Op::select_program_factory(attributes, tensors));
    } else if constexpr (requires { typename Op::program_factory_t; }) {
        return typename Op::program_factory_t();
    } else {
        return std::variant<Op>();
    }
}

/// Gives each result its topology, or with none the spread of the first input that has one.
void spread_results(std::span<Tensor* const> results, std::span<const Tensor> inputs,
                    std::span<const TensorTopology> topologies);

template <class Output>
void find_results(Output& output, std::vector<Tensor*>& results) {
    if constexpr (std::same_as<Output, Tensor>) {
        results.push_back(&output);
    } else if constexpr (requires { output.has_value(); }) {
        if (output) {
            find_results(*output, results);
        }
    } else if constexpr (std::ranges::range<Output>) {
        std::ranges::for_each(output, [&](auto& item) { find_results(item, results); });
    } else if constexpr (requires { std::tuple_size<Output>::value; }) {
        std::apply([&](auto&... items) { (find_results(items, results), ...); }, output);
    }
}

template <class Attributes, class Inputs>
OpTensors tensors_of_call(const Attributes& attributes, const Inputs& inputs, const auto& output) {
    OpTensors tensors{ProgramKey(inputs, output).tensors(), ProgramKey(inputs).tensors().size()};
    if constexpr (std::is_empty_v<Inputs> && std::is_aggregate_v<Attributes>) {
        const auto look_at = [&]<class Field>(const Field& field) {
            if constexpr (std::same_as<Field, MeshDevice*>) {
                tensors.named = field;
            }
        };
        std::apply([&](const auto&... fields) { (look_at(fields), ...); }, fields_of(attributes));
    }
    return tensors;
}

}  // namespace tilework

namespace ttnn {

namespace device_operation {

template <class Op>
typename Op::tensor_return_value_t launch(const typename Op::operation_attributes_t& attributes,
                                          const typename Op::tensor_args_t& tensors) {
    using tilework::KeptProgram;
    using tilework::ProgramKey;
    const std::vector<Tensor> inputs = ProgramKey(tensors).tensors();
    tilework::require_op_tensors(typeid(Op), inputs);
    typename Op::tensor_return_value_t output = Op::create_output_tensors(attributes, tensors);
    std::vector<Tensor*> results;
    tilework::find_results(output, results);
    if constexpr (requires { Op::compute_output_topologies(attributes, tensors); }) {
        tilework::spread_results(results, inputs, Op::compute_output_topologies(attributes, tensors));
    } else {
        tilework::spread_results(results, inputs, {});
    }
    if constexpr (requires { Op::skip_launch(attributes, tensors, output); }) {
        if (Op::skip_launch(attributes, tensors, output)) {
            return output;
        }
    }
    const ProgramKey key = [&] {
        if constexpr (requires { Op::compute_program_hash(attributes, tensors); }) {
            return ProgramKey(Op::compute_program_hash(attributes, tensors));
        } else {
            return ProgramKey(attributes, tensors);
        }
    }();
    const tilework::OpTensors all = tilework::tensors_of_call(attributes, tensors, output);

    // As on a card, a hit goes to the factory that made the program, whichever the op would choose now.
    using Factories = decltype(tilework::factory_of<Op>(attributes, tensors));
    const auto with = [&](const Factories& factory, const auto& use) {
        return std::visit(
            [&]<class Factory>(const Factory&) {
                return use(tilework::FactoryCall<Op, Factory>(attributes, tensors, output, all));
            },
            factory);
    };
    const auto create = [&] {
        Op::validate_on_program_cache_miss(attributes, tensors);
        const Factories factory = tilework::factory_of<Op>(attributes, tensors);
        KeptProgram kept = with(factory, [](const auto& call) { return KeptProgram::of(call.create()); });
        kept.factory = factory;
        return kept;
    };
    const auto refresh = [&](const KeptProgram& kept) {
        if constexpr (requires { Op::validate_on_program_cache_hit(attributes, tensors); }) {
            Op::validate_on_program_cache_hit(attributes, tensors);
        } else {
            Op::validate_on_program_cache_miss(attributes, tensors);
        }
        with(std::any_cast<Factories>(kept.factory),
             [&](const auto& call) { call.refresh(kept.as<decltype(call.create())>()); });
    };
    tilework::run_cached_program(typeid(Op), key, all, create, refresh);
    return output;
}

/// Lets a factory of mesh workloads wrap one of descriptors.
template <class Op>
struct MeshDeviceOperationAdapter {
    template <class Factory>
    struct DescriptorMeshWorkloadAdapter {
        using Call = tilework::FactoryCall<Op, Factory>;
        struct cached_mesh_workload_t : tilework::DescribedPrograms {};

        static cached_mesh_workload_t create_mesh_workload(const Call::Attributes& attributes,
                                                           const tilework::MeshCoordinateRangeSet& /*chips*/,
                                                           const Call::Inputs& inputs, Call::Output& output) {
            return {Call(attributes, inputs, output, tilework::tensors_of_call(attributes, inputs, output)).create()};
        }
        static void apply_descriptor(tilework::DescribedPrograms& cached, const Call::Attributes& attributes,
                                     const Call::Inputs& inputs, Call::Output& output) {
            Call(attributes, inputs, output, tilework::tensors_of_call(attributes, inputs, output)).refresh(cached);
        }
    };
};

namespace detail {

using device_operation::launch;

template <class Op>
typename Op::tensor_return_value_t invoke(const typename Op::operation_attributes_t& attributes,
                                          const typename Op::tensor_args_t& inputs) {
    return launch<Op>(attributes, inputs);
}

}  // namespace detail

}  // namespace device_operation

namespace decorators {

template <size_t Size>
struct OperationName {
    constexpr OperationName(const char (&text)[Size]) {  // NOLINT(modernize-avoid-c-arrays)
        std::copy_n(text, Size, letters.begin());
    }
    explicit operator std::string() const { return letters.data(); }

    std::array<char, Size> letters{};
};

/// Calls `Op::invoke`. If `Op` is a device operation, that gives the attributes and tensors to launch it with.
template <OperationName Name, class Op>
struct registered_operation_t {
    std::string cpp_fully_qualified_name() const { return Name.letters.data(); }

    template <class... Args>
    auto operator()(Args&&... args) const {
        if constexpr (requires { typename Op::program_factory_t; }) {
            const auto [attributes, tensors] = Op::invoke(std::forward<Args>(args)...);
            return device_operation::launch<Op>(attributes, tensors);
        } else {
            return Op::invoke(std::forward<Args>(args)...);
        }
    }
};

}  // namespace decorators

template <decorators::OperationName Name, class Op>
constexpr decorators::registered_operation_t<Name, Op> register_operation() {
    return {};
}

/// Ops run as they are called, so this is the same.
template <decorators::OperationName Name, class Op>
constexpr decorators::registered_operation_t<Name, Op> register_operation_with_auto_launch_op() {
    return {};
}

}  // namespace ttnn

#pragma GCC visibility pop
