#include "tilework/ops/custom/bound_programs.hpp"

namespace tilework {
namespace {

/// An input that is also a result is in place, and may be listed once more, as an optional output.
bool names_an_input_twice(std::span<Buffer* const> buffers, size_t inputs) {
    return std::ranges::any_of(buffers.first(inputs), [&](const Buffer* buffer) {
        const bool is_a_result = std::ranges::count(buffers.subspan(inputs), buffer) != 0;
        return std::ranges::count(buffers.first(inputs), buffer) > (is_a_result ? 2 : 1);
    });
}

}  // namespace

std::vector<Buffer*> DescribedPrograms::buffers_of(const OpTensors& tensors) const {
    std::vector<Buffer*> buffers;
    std::ranges::transform(tensors.all, std::back_inserter(buffers), &Tensor::buffer);
    std::ranges::transform(kept_.buffers, std::back_inserter(buffers), &WorkloadBuffer::buffer);
    return buffers;
}

void DescribedPrograms::add(const MeshCoordinateRange& chips, const ProgramDescriptor& descriptor,
                            const OpTensors& tensors, bool is_bound) {
    if (descriptor.kernels.empty() && descriptor.cbs.empty() && descriptor.semaphores.empty()) {
        return;
    }
    workload.add_program(chips, Program(descriptor));
    Bindings& bindings = bindings_[chips];
    if (!is_bound) {
        return;
    }
    const std::vector<Buffer*> buffers = buffers_of(tensors);
    const auto place_of = [&](const Buffer* buffer) {
        return static_cast<uint32_t>(std::ranges::find(buffers, buffer) - buffers.begin());
    };
    const auto bind = [&](uint32_t kernel, const CoreCoord& core, uint32_t index, const Buffer* buffer,
                          bool is_common) {
        CARD_REQUIRES(
            place_of(buffer) < buffers.size(),
            "Buffer* in runtime argument {} of kernel {} not found in tensor_args/tensor_return_value enumeration",
            index, kernel);
        bindings.arguments.push_back({kernel, core, index, place_of(buffer), is_common});
    };
    if (names_an_input_twice(buffers, tensors.inputs)) {
        return;
    }
    for (uint32_t kernel = 0; kernel < descriptor.kernels.size(); ++kernel) {
        for (const auto& [core, index, buffer] : descriptor.kernels[kernel].buffer_bindings) {
            bind(kernel, core, index, buffer, false);
        }
        for (const auto& [index, buffer] : descriptor.kernels[kernel].common_buffer_bindings) {
            bind(kernel, {}, index, buffer, true);
        }
    }
    for (CBHandle cb = 0; cb < descriptor.cbs.size(); ++cb) {
        if (const uint32_t place = place_of(descriptor.cbs[cb].backing()); place < buffers.size()) {
            bindings.cbs.push_back({cb, place, descriptor.cbs[cb].address_offset});
        }
    }
}

void DescribedPrograms::add_all(WorkloadDescriptor described, const OpTensors& tensors) {
    kept_ = std::move(described);
    for (const auto& [chips, descriptor] : std::exchange(kept_.programs, {})) {
        add(chips, descriptor, tensors, true);
    }
}

void DescribedPrograms::rebind(const MeshCoordinateRange& chips, const OpTensors& tensors) {
    const std::vector<Buffer*> buffers = buffers_of(tensors);
    Program& program = workload.get_programs().at(chips);
    std::vector<DynamicRuntimeArg> addresses = bindings_.at(chips).arguments;
    for (DynamicRuntimeArg& argument : addresses) {
        argument.value = buffers.at(argument.value)->address();
    }
    apply_dynamic_runtime_args(program, addresses);
    for (const auto& [cb, buffer, offset] : bindings_.at(chips).cbs) {
        UpdateDynamicCircularBufferAddress(program, cb, *buffers.at(buffer), offset);
    }
}

std::vector<const MeshTensor*> SpecifiedPrograms::reachable_from(const OpTensors& tensors) const {
    std::vector<const MeshTensor*> reachable;
    std::ranges::transform(tensors.all, std::back_inserter(reachable),
                           [](const Tensor& tensor) { return &tensor.mesh_tensor(); });
    std::ranges::transform(owned_, std::back_inserter(reachable), [](const MeshTensor& tensor) { return &tensor; });
    return reachable;
}

void SpecifiedPrograms::add(const MeshCoordinateRange& chips, const tt::tt_metal::experimental::ProgramSpec& spec,
                            const tt::tt_metal::experimental::ProgramRunArgs& args, const OpTensors& tensors) {
    std::vector<const MeshTensor*> unclaimed = reachable_from(tensors);
    // In the spec's order, so that a tensor that is given twice is each of its parameters in turn.
    for (const auto& parameter : spec.tensor_parameters) {
        const auto argument = args.tensor_args.get(parameter.unique_id);
        if (!argument) {
            continue;
        }
        const auto found = std::ranges::find(unclaimed, &tt::tt_metal::experimental::mesh_tensor_of(*argument));
        CARD_REQUIRES(
            found != unclaimed.end(),
            "TensorArgument '{}' must reference a MeshTensor reachable from tensor_args / tensor_return_value, or "
            "one of the factory's op_owned_tensors",
            parameter.unique_id);
        *found = nullptr;
        places_[chips][parameter.unique_id] = static_cast<size_t>(found - unclaimed.begin());
    }
    Program program = MakeProgramFromSpec(tensors.device(), spec);
    SetProgramRunArgs(program, args);
    workload.add_program(chips, std::move(program));
}

void SpecifiedPrograms::rebind(const MeshCoordinateRange& chips, const OpTensors& tensors) {
    const std::vector<const MeshTensor*> reachable = reachable_from(tensors);
    tt::tt_metal::experimental::ProgramRunArgs args;
    for (const auto& [name, place] : places_[chips]) {
        args.tensor_args.emplace(name, *reachable.at(place));
    }
    // A card does not look at the specs again on a hit, and an op's own hash may count on that.
    UpdateTensorArgs(workload.get_programs().at(chips), args.tensor_args, true);
}

}  // namespace tilework
