// A card's rules for a Metal 2.0 spec, in its words. Those that any program has, such as one kernel to a processor, are
// met when it is lowered.

#include <set>

#include "tilework/card/circular_buffers.hpp"
#include "tilework/tensix/metal2/named_program.hpp"

namespace tilework {
namespace {

template <class Binding>
void require_distinct_accessors(const metal2::KernelSpec& kernel, const std::vector<Binding>& bindings,
                                std::string_view kind) {
    std::set<std::string_view> seen;
    for (const Binding& binding : bindings) {
        CARD_REQUIRES(seen.insert(binding.accessor_name).second, "Kernel '{}' has duplicate {} accessor_name '{}'",
                      kernel.unique_id, kind, binding.accessor_name);
    }
}

void validate_argument_names(const metal2::KernelSpec& kernel) {
    std::set<std::string_view> seen;
    const auto add = [&](const auto& names) {
        for (const std::string& name : names) {
            CARD_REQUIRES(seen.insert(name).second, "KernelSpec '{}' has a naming collision: '{}' is declared twice",
                          kernel.unique_id, name);
        }
    };
    add(kernel.runtime_arg_schema.runtime_arg_names);
    add(kernel.runtime_arg_schema.common_runtime_arg_names);
    add(std::views::keys(kernel.compile_time_args));
}

void validate_buffer_bindings(const NamedProgram& program, const metal2::KernelSpec& kernel) {
    for (const metal2::DFBBinding& binding : kernel.dfb_bindings) {
        for (const metal2::DFBBinding& other : std::span(kernel.dfb_bindings.data(), &binding)) {
            const bool is_one_buffer = other.dfb_spec_name == binding.dfb_spec_name;
            CARD_REQUIRES(is_one_buffer || other.accessor_name != binding.accessor_name,
                          "Kernel '{}' uses accessor_name '{}' for two different DFBs ('{}' and '{}')",
                          kernel.unique_id, binding.accessor_name, other.dfb_spec_name, binding.dfb_spec_name);
            CARD_REQUIRES(!is_one_buffer || other.endpoint_type != binding.endpoint_type,
                          "Kernel '{}' has two bindings to one end of DFB '{}'", kernel.unique_id,
                          binding.dfb_spec_name);
        }
        CARD_REQUIRES(binding.access_pattern != metal2::DFBAccessPattern::BLOCKED,
                      "BLOCKED access pattern is not yet supported, as for DFB '{}'", binding.dfb_spec_name);
        CARD_REQUIRES(!kernel.is_compute_kernel() ||
                          program.spec.dataflow_buffers[program.place_of(binding.dfb_spec_name)].data_format_metadata,
                      "DFB '{}' is used by a compute kernel, but no data_format_metadata is specified",
                      binding.dfb_spec_name);
    }
}

void validate_unpack_modes(const NamedProgram& program, const metal2::KernelSpec& kernel,
                           const metal2::ComputeHardwareConfig& config) {
    for (const metal2::DFBSpecName& name : std::views::keys(config.unpack_modes)) {
        CARD_REQUIRES(std::ranges::count(kernel.dfb_bindings, name, &metal2::DFBBinding::dfb_spec_name) != 0,
                      "Kernel '{}' unpack_modes entry references DFB '{}', which the kernel does not bind",
                      kernel.unique_id, name);
    }
    for (const metal2::DFBBinding& binding : kernel.dfb_bindings) {
        if (binding.endpoint_type != metal2::DFBEndpointType::CONSUMER) {
            continue;
        }
        const metal2::DFBSpecName& name = binding.dfb_spec_name;
        const auto mode = config.unpack_modes.get(name);
        CARD_REQUIRES(config.enable_32_bit_dest || mode.value_or(UnpackMode::UnpackToSrc) == UnpackMode::UnpackToSrc,
                      "Compute kernel '{}' unpack_modes entry for DFB '{}' specifies UnpackToDest, but "
                      "enable_32_bit_dest is false",
                      kernel.unique_id, name);
        CARD_REQUIRES(
            !config.enable_32_bit_dest || mode.has_value() ||
                program.spec.dataflow_buffers[program.place_of(name)].data_format_metadata != DataFormat::Float32,
            "Compute kernel '{}' consumes FP32 DFB '{}' with enable_32_bit_dest=true, but provides no unpack_modes "
            "entry for this DFB. UnpackToDest keeps all its bits; UnpackToSrc lets the matrix engine read it",
            kernel.unique_id, name);
    }
}

void validate_tensor_sequences(const metal2::KernelSpec& kernel) {
    const auto is_bound = [&](const std::string& name) {
        return std::ranges::count(kernel.tensor_bindings, name, &metal2::TensorBinding::accessor_name) != 0;
    };
    std::set<std::string_view> names;
    for (const auto& [name, members] : kernel.advanced_options.tensor_binding_sequences) {
        CARD_REQUIRES(!is_bound(name) && names.insert(name).second,
                      "Kernel '{}' tensor binding sequence_name '{}' collides with another name", kernel.unique_id,
                      name);
        for (const std::string& member : members) {
            CARD_REQUIRES(is_bound(member) && std::ranges::count(members, member) == 1,
                          "Kernel '{}' tensor binding sequence '{}' has an unknown or duplicate member '{}'",
                          kernel.unique_id, name, member);
        }
    }
}

void validate_kernel(const NamedProgram& program, const metal2::KernelSpec& kernel) {
    CARD_REQUIRES(
        kernel.num_threads == 1,
        "KernelSpec '{}' specifies {} threads, but the target architecture does not support multi-threaded kernels",
        kernel.unique_id, kernel.num_threads);
    validate_argument_names(kernel);
    validate_buffer_bindings(program, kernel);
    validate_tensor_sequences(kernel);
    require_distinct_accessors(kernel, kernel.semaphore_bindings, "semaphore");
    require_distinct_accessors(kernel, kernel.scratchpad_bindings, "scratchpad");
    require_distinct_accessors(kernel, kernel.tensor_bindings, "tensor");
    for (const auto& [name, accessor] : kernel.semaphore_bindings) {
        CARD_REQUIRES(
            std::ranges::count(kernel.semaphore_bindings, name, &metal2::SemaphoreBinding::semaphore_spec_name) == 1,
            "Kernel '{}' binds semaphore '{}' more than once", kernel.unique_id, name);
    }
    if (const auto* compute = std::get_if<metal2::ComputeHardwareConfig>(&kernel.hw_config)) {
        validate_unpack_modes(program, kernel, *compute);
    }
}

void validate_work_units(const NamedProgram& program, const ChipSpec& chip) {
    const auto& units = program.spec.work_units;
    CARD_REQUIRES(!program.kernels.empty(), "A ProgramSpec must have at least one KernelSpec");
    for (const metal2::WorkUnitSpec& unit : units) {
        const CoreRangeSet nodes = AnyCores(unit.target_nodes).set;
        CARD_REQUIRES(!unit.kernels.empty(), "WorkUnitSpec '{}' has no kernels", unit.name);
        require_on_grid(fmt::format("WorkUnitSpec '{}'", unit.name), nodes, chip);
        for (const metal2::WorkUnitSpec& other : std::span(units.data(), &unit)) {
            CARD_REQUIRES(!nodes.intersects(AnyCores(other.target_nodes).set),
                          "WorkUnitSpecs '{}' and '{}' overlap in target nodes", other.name, unit.name);
        }
        std::set<NOC_MODE> modes;
        for (const metal2::KernelSpecName& name : unit.kernels) {
            const auto* mover = std::get_if<metal2::DataMovementHardwareConfig>(
                &program.spec.kernels[program.place_of(name)].hw_config);
            if (mover != nullptr && mover->config_1xx) {
                modes.insert(mover->config_1xx->noc_mode);
            }
        }
        CARD_REQUIRES(modes.size() <= 1, "the data-movement kernels of WorkUnitSpec '{}' set different NOC modes",
                      unit.name);
    }
}

/// -1 for a compute kernel.
int processor_of(const metal2::KernelSpec& kernel) {
    const auto* mover = std::get_if<metal2::DataMovementHardwareConfig>(&kernel.hw_config);
    return mover != nullptr && mover->config_1xx ? static_cast<int>(mover->config_1xx->processor) : -1;
}

void validate_end(const NamedProgram& program, size_t place, std::span<const NamedProgram::Endpoint> ends,
                  std::string_view role) {
    const metal2::DataflowBufferSpec& buffer = program.spec.dataflow_buffers[place];
    const bool allows_several = buffer.advanced_options.allow_instance_multi_binding;
    const metal2::KernelSpec& first = program.spec.kernels[ends.front().kernel];
    CoreRangeSet covered;
    for (const auto& [kernel, pattern] : ends) {
        const metal2::KernelSpec& spec = program.spec.kernels[kernel];
        const CoreRangeSet& nodes = program.kernels[kernel].nodes;
        CARD_REQUIRES(allows_several || !covered.intersects(nodes),
                      "Local DFB '{}' is malformed at nodes {}: it has more than one {} there", buffer.unique_id,
                      covered.intersection(nodes), role);
        CARD_REQUIRES(allows_several || processor_of(spec) == processor_of(first),
                      "DFB '{}' has multiple {} KernelSpecs ('{}', '{}') with mismatched processor placement",
                      buffer.unique_id, role, first.unique_id, spec.unique_id);
        CARD_REQUIRES(allows_several || pattern == ends.front().pattern,
                      "DFB '{}' has multiple {} bindings with mismatched access_pattern", buffer.unique_id, role);
        covered = covered.merge(nodes);
    }
    const CoreRangeSet& all = program.buffers[place].nodes;
    CARD_REQUIRES(covered.contains(all), "Local DFB '{}' is malformed at nodes {}: it has no {} there",
                  buffer.unique_id, all.subtract(covered), role);
}

void validate_aliases(const NamedProgram& program, size_t place) {
    const metal2::DataflowBufferSpec& buffer = program.spec.dataflow_buffers[place];
    const auto group_of = [](const metal2::DataflowBufferSpec& member) {
        std::set group(member.advanced_options.alias_with.begin(), member.advanced_options.alias_with.end());
        CARD_REQUIRES(group.insert(member.unique_id).second, "DFB '{}' lists itself in alias_with", member.unique_id);
        return group;
    };
    for (const metal2::DFBSpecName& name : buffer.advanced_options.alias_with) {
        const size_t other_place = program.place_of(name);
        const metal2::DataflowBufferSpec& other = program.spec.dataflow_buffers[other_place];
        CARD_REQUIRES(group_of(buffer) == group_of(other), "DFBs '{}' and '{}' do not declare the same alias group",
                      buffer.unique_id, name);
        CARD_REQUIRES(
            uint64_t{buffer.entry_size} * buffer.num_entries == uint64_t{other.entry_size} * other.num_entries,
            "Aliased DFBs '{}' and '{}' have different total sizes", buffer.unique_id, name);
        CARD_REQUIRES(program.buffers[place].nodes == program.buffers[other_place].nodes,
                      "Aliased DFBs '{}' and '{}' cover different sets of nodes", buffer.unique_id, name);
        CARD_REQUIRES(buffer.borrowed_from == other.borrowed_from,
                      "Aliased DFBs '{}' and '{}' have inconsistent borrowed_from", buffer.unique_id, name);
    }
}

void validate_buffer(const NamedProgram& program, size_t place, const MeshDevice& device) {
    const metal2::DataflowBufferSpec& buffer = program.spec.dataflow_buffers[place];
    CARD_REQUIRES(buffer.data_format_metadata || !buffer.tile_format_metadata,
                  "DFB '{}' has tile_format_metadata but no data_format_metadata", buffer.unique_id);
    validate_end(program, place, program.buffers[place].producers, "producer");
    validate_end(program, place, program.buffers[place].consumers, "consumer");
    validate_aliases(program, place);
    if (!buffer.borrowed_from) {
        return;
    }
    const TensorSpec& lender = program.spec.tensor_parameters[program.place_of(*buffer.borrowed_from)].spec;
    CARD_REQUIRES(lender.memory_config().is_l1(),
                  "DFB '{}' borrows memory from TensorParameter '{}', but its TensorSpec is not L1-resident",
                  buffer.unique_id, *buffer.borrowed_from);
    const size_t room = lender.compute_consumed_memory_bytes_per_bank(kL1Alignment, device.chip_spec().cores());
    CARD_REQUIRES(uint64_t{buffer.entry_size} * buffer.num_entries <= room,
                  "DFB '{}' (entry_size {} * num_entries {}) is larger than the per-bank allocation of its borrowed "
                  "TensorParameter '{}' ({} bytes)",
                  buffer.unique_id, buffer.entry_size, buffer.num_entries, *buffer.borrowed_from, room);
}

void validate_scratchpad(const NamedProgram& program, size_t place) {
    const auto& [name, bytes, format, tile] = program.spec.scratchpads[place];
    const NamedProgram::Scratchpad& scratchpad = program.scratchpads[place];
    CARD_REQUIRES(bytes != 0, "ScratchpadSpec '{}' has size_per_node == 0", name);
    CARD_REQUIRES(format || !tile, "ScratchpadSpec '{}' has tile_format_metadata but no data_format_metadata", name);
    CARD_REQUIRES(!scratchpad.kernels.empty(), "ScratchpadSpec '{}' is declared but not bound by any kernel", name);
    uint32_t instances = 0;
    for (const size_t kernel : scratchpad.kernels) {
        instances += program.kernels[kernel].nodes.num_cores();
    }
    CARD_REQUIRES(instances == scratchpad.nodes.num_cores(),
                  "ScratchpadSpec '{}' is bound by more than one kernel on a node, but is private", name);
}

bool is_used(const metal2::ProgramSpec& spec, const metal2::TensorParamName& name) {
    return std::ranges::count(spec.dataflow_buffers, std::optional(name), &metal2::DataflowBufferSpec::borrowed_from) !=
               0 ||
           std::ranges::any_of(spec.kernels, [&](const metal2::KernelSpec& kernel) {
               return std::ranges::count(kernel.tensor_bindings, name, &metal2::TensorBinding::tensor_parameter_name) !=
                      0;
           });
}

}  // namespace

void validate(const NamedProgram& program, const MeshDevice& device) {
    validate_work_units(program, device.chip_spec());
    for (const metal2::KernelSpec& kernel : program.spec.kernels) {
        validate_kernel(program, kernel);
    }
    for (size_t place = 0; place < program.buffers.size(); ++place) {
        validate_buffer(program, place, device);
    }
    for (size_t place = 0; place < program.scratchpads.size(); ++place) {
        validate_scratchpad(program, place);
    }
    for (const metal2::SemaphoreSpec& semaphore : program.spec.semaphores) {
        require_on_grid(fmt::format("SemaphoreSpec '{}'", semaphore.unique_id), AnyCores(semaphore.target_nodes).set,
                        device.chip_spec());
        CARD_REQUIRES(semaphore.advanced_options.max_value == 0,
                      "SemaphoreSpec '{}' has max_value={} but is not bound by a compute kernel", semaphore.unique_id,
                      semaphore.advanced_options.max_value);
    }
    for (const metal2::TensorParameter& tensor : program.spec.tensor_parameters) {
        CARD_REQUIRES(is_used(program.spec, tensor.unique_id),
                      "TensorParameter '{}' is defined but not bound by any kernel", tensor.unique_id);
    }
}

}  // namespace tilework
