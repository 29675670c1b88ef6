#include "ttnn/operations/data_movement/clone/clone.hpp"

#include "ttnn/device_operation.hpp"
#include "ttnn/operations/data_movement/reshape_view/reshape.hpp"
#include "ttnn/operations/data_movement/words.hpp"

using namespace tt::tt_metal;

namespace ttnn::prim {
namespace {

const std::string kKernel = "ttnn/cpp/ttnn/operations/data_movement/clone/kernels/add_to_words.cpp";
constexpr CoreCoord kCore{0, 0};

struct Attributes {
    CloneStyle style;
    uint32_t added;
};
struct Inputs {
    const Tensor& input;
};

ProgramDescriptor described(const Attributes& attributes, const Inputs& inputs, const Tensor& output) {
    KernelDescriptor kernel{.kernel_source = kKernel,
                            .core_ranges = CoreRangeSet(kCore),
                            .compile_time_args = {attributes.added, words_in(output)}};
    if (attributes.style == CloneStyle::BoundDescriptor) {
        kernel.emplace_runtime_args(kCore, {inputs.input.buffer(), output.mesh_tensor()});
    } else {
        kernel.runtime_args = {{kCore, {inputs.input.buffer()->address(), output.buffer()->address()}}};
    }
    return {.kernels = {kernel}};
}

void set_addresses(const Program& program, const Inputs& inputs, const Tensor& output) {
    SetRuntimeArgs(program, 0, kCore, {inputs.input.buffer()->address(), output.buffer()->address()});
}

struct ProgramFactory {
    using cached_program_t = device_operation::CachedProgram<int>;

    static cached_program_t create(const Attributes& attributes, const Inputs& inputs, Tensor& output) {
        return {Program(described(attributes, inputs, output)), 0};
    }
    static void override_runtime_arguments(cached_program_t& cached, const Attributes&, const Inputs& inputs,
                                           Tensor& output) {
        set_addresses(cached.program, inputs, output);
    }
};

struct WorkloadFactory {
    using shared_variables_t = int;
    using cached_mesh_workload_t = device_operation::AdaptedCachedMeshWorkload<int>;

    static auto create_at(const Attributes& attributes, const MeshCoordinate&, const Inputs& inputs, Tensor& output) {
        return ProgramFactory::create(attributes, inputs, output);
    }
    static void override_runtime_arguments(cached_mesh_workload_t& cached, const Attributes&, const Inputs& inputs,
                                           Tensor& output) {
        for (const auto& [chips, program] : cached.workload.get_programs()) {
            set_addresses(program, inputs, output);
        }
    }
};

struct DescriptorFactory {
    static ProgramDescriptor create_descriptor(const Attributes& attributes, const Inputs& inputs, Tensor& output) {
        return described(attributes, inputs, output);
    }
};

struct SpecFactory {
    static device_operation::ProgramArtifacts create_program_artifacts(const Attributes& attributes,
                                                                       const Inputs& inputs, Tensor& output) {
        namespace m2 = tt::tt_metal::experimental;
        const m2::KernelSpecName name{"adder"};
        const m2::TensorParamName from{"source"}, to{"destination"};
        const m2::KernelSpec kernel{.unique_id = name,
                                    .source = kKernel,
                                    .compiler_options = {.defines = {{"NAMED", "1"}}},
                                    .tensor_bindings = {{from, "from"}, {to, "to"}},
                                    .hw_config = create_reader_datamovement_config(),
                                    .advanced_options = {.compile_time_varargs = {attributes.added, words_in(output)}}};
        return {{.name = "clone",
                 .kernels = {kernel},
                 .tensor_parameters = {{from, inputs.input.tensor_spec()}, {to, output.tensor_spec()}},
                 .work_units = {{"all", {name}, kCore}}},
                {.tensor_args = {{from, inputs.input.mesh_tensor()}, {to, output.mesh_tensor()}}}};
    }
};

struct Clone {
    using operation_attributes_t = Attributes;
    using tensor_args_t = Inputs;
    using tensor_return_value_t = Tensor;
    using program_factory_t = std::variant<ProgramFactory, WorkloadFactory, DescriptorFactory, SpecFactory>;

    static program_factory_t select_program_factory(const Attributes& attributes, const Inputs&) {
        switch (attributes.style) {
            case CloneStyle::Program: return ProgramFactory();
            case CloneStyle::Workload: return WorkloadFactory();
            case CloneStyle::Spec: return SpecFactory();
            default: return DescriptorFactory();
        }
    }
    static void validate_on_program_cache_miss(const Attributes& attributes, const Inputs& inputs) {
        TT_FATAL(inputs.input.is_sharded(), "{} needs a sharded tensor", attributes);
    }
    static Tensor create_output_tensors(const Attributes&, const Inputs& inputs) {
        return create_device_tensor(inputs.input.tensor_spec(), inputs.input.device());
    }
};

}  // namespace
}  // namespace ttnn::prim

namespace ttnn {

Tensor clone(const Tensor& input, CloneStyle style, uint32_t added) {
    if (added == 0) {
        declared_and_never_defined();
    }
    return reshape(device_operation::launch<prim::Clone>({style, added}, {input}), input.logical_shape());
}

}  // namespace ttnn
