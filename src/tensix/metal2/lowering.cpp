// Gives a Metal 2.0 spec's names their numbers: circular buffers' indices, semaphores' ids and arguments' places.

#include "tilework/tensix/metal2/kernel_names.hpp"
#include "tilework/tensix/metal2/named_program.hpp"

namespace tilework {
namespace {

void number_buffers(NamedProgram& named, const ChipSpec& chip) {
    const uint32_t most = chip.arch == ARCH::BLACKHOLE ? 64 : 32;
    for (NamedProgram::DataflowBuffer& buffer : named.buffers) {
        const auto is_taken = [&](const NamedProgram::DataflowBuffer& other) {
            return other.index == buffer.index && other.nodes.intersects(buffer.nodes);
        };
        while (std::ranges::any_of(std::span(named.buffers.data(), &buffer), is_taken)) {
            ++buffer.index;
        }
        CARD_REQUIRES(buffer.index < most,
                      "it places too many DataflowBufferSpecs on nodes {}: a core has {} device slots", buffer.nodes,
                      most);
    }
}

CBHandle add_storage(Program& program, const CoreRangeSet& nodes, uint64_t bytes) {
    CARD_REQUIRES(std::in_range<uint32_t>(bytes), "{} B on nodes {} grow beyond max L1 size", bytes, nodes);
    return CreateCircularBuffer(program, nodes, CircularBufferConfig(static_cast<uint32_t>(bytes)));
}

void add_buffers(Program& program, NamedProgram& named) {
    for (size_t place = 0; place < named.buffers.size(); ++place) {
        const auto& [name, entry_size, entries, format, tile, lender, options] = named.spec.dataflow_buffers[place];
        TILEWORK_REQUIRES(options.prefetcher_pipe_relays.empty(),
                          "DFB '{}' relays a prefetcher pipe, which is not implemented", name);
        CARD_REQUIRES(entry_size != 0 && entries != 0,
                      "DataflowBufferSpec '{}' has entry_size = {} and num_entries = {}; both must be non-zero", name,
                      entry_size, entries);
        size_t first_alias = place;
        for (const metal2::DFBSpecName& alias : options.alias_with) {
            first_alias = std::min(first_alias, named.place_of(alias));
        }
        NamedProgram::DataflowBuffer& buffer = named.buffers[place];
        buffer.storage = first_alias != place ? named.buffers[first_alias].storage
                                              : add_storage(program, buffer.nodes, uint64_t{entry_size} * entries);
        const auto [height, width] = tile.value_or(Tile()).get_tile_shape();
        program.state().spec.cbs[buffer.storage].indices.push_back(
            {buffer.index, format.value_or(DataFormat::Invalid), entry_size, height, width, *name});
    }
    for (size_t place = 0; place < named.scratchpads.size(); ++place) {
        NamedProgram::Scratchpad& scratchpad = named.scratchpads[place];
        scratchpad.storage = add_storage(program, scratchpad.nodes, named.spec.scratchpads[place].size_per_node);
        program.state().spec.cbs[scratchpad.storage].scratchpad = *named.spec.scratchpads[place].unique_id;
    }
}

KernelConfig hardware_config_of(const NamedProgram& named, const metal2::KernelSpec& kernel, const ChipSpec& chip) {
    if (const auto* mover = std::get_if<metal2::DataMovementHardwareConfig>(&kernel.hw_config)) {
        if (!mover->config_1xx) {
            CARD_REFUSES("KernelSpec '{}' is a data-movement kernel on Gen1 but has no config_1xx processor/NOC",
                         kernel.unique_id);
        }
        return DataMovementConfig{mover->config_1xx->processor, mover->config_1xx->noc, mover->config_1xx->noc_mode};
    }
    CARD_REQUIRES(kernel.semaphore_bindings.empty() || chip.arch == ARCH::BLACKHOLE,
                  "compute kernel '{}' binds a semaphore, which {} does not support", kernel.unique_id, chip.arch);
    TILEWORK_REQUIRES(kernel.semaphore_bindings.empty(),
                      "compute kernel '{}' binds a semaphore; compute semaphores are not implemented",
                      kernel.unique_id);
    const auto& compute = std::get<metal2::ComputeHardwareConfig>(kernel.hw_config);
    std::vector modes(NUM_CIRCULAR_BUFFERS, UnpackToDestMode::Default);
    for (const auto& [name, mode] : compute.unpack_modes) {
        if (mode == UnpackMode::UnpackToDest) {
            modes[named.buffers[named.place_of(name)].index] = UnpackToDestMode::UnpackToDestFp32;
        }
    }
    return ComputeConfig{compute.fpu_math_fidelity,
                         compute.enable_32_bit_dest,
                         !compute.double_buffer_dest,
                         modes,
                         compute.config_1xx && compute.config_1xx->bfp_pack_precision_mode == Precision::Precise,
                         compute.sfpu_precision_mode == Precision::Approximate};
}

/// Also appends the tensors' words to the compile-time arguments. Among the common arguments, the named ones come
/// first, then the tensors', the scratchpads' and the varargs.
KernelNames names_in(NamedProgram& named, size_t place, std::vector<uint32_t>& compile_args) {
    const metal2::KernelSpec& kernel = named.spec.kernels[place];
    NamedProgram::Kernel& layout = named.kernels[place];
    KernelNames names;
    names.runtime_args = kernel.runtime_arg_schema.runtime_arg_names;
    names.common_args = kernel.runtime_arg_schema.common_runtime_arg_names;
    names.compile_time_varargs = static_cast<uint32_t>(compile_args.size());
    for (const metal2::DFBBinding& binding : kernel.dfb_bindings) {
        KernelNames::DataflowBuffer& buffer = names.buffers[binding.accessor_name];
        buffer.index = named.buffers[named.place_of(binding.dfb_spec_name)].index;
        (binding.endpoint_type == metal2::DFBEndpointType::PRODUCER ? buffer.produces : buffer.consumes) = true;
    }
    for (const auto& [name, accessor] : kernel.semaphore_bindings) {
        names.semaphores[accessor] = named.semaphore_ids[named.place_of(name)];
    }
    std::vector<uint32_t> common(names.common_args.size());
    for (const auto& [name, accessor] : kernel.tensor_bindings) {
        const size_t parameter = named.place_of(name);
        layout.tensor_words.push_back(static_cast<uint32_t>(common.size()));
        names.tensors.push_back({accessor, static_cast<uint32_t>(compile_args.size()), layout.tensor_words.back()});
        common.push_back(0);
        named.accessor_args(parameter, named.spec.tensor_parameters[parameter].spec).append_to(compile_args, common);
    }
    for (const auto& [name, members] : kernel.advanced_options.tensor_binding_sequences) {
        names.tensor_sequences[name] = members;
    }
    auto word = layout.first_scratchpad_word = static_cast<uint32_t>(common.size());
    for (const auto& [name, accessor] : kernel.scratchpad_bindings) {
        const metal2::ScratchpadSpec& scratchpad = named.spec.scratchpads[named.place_of(name)];
        names.scratchpads.push_back({accessor, word++, scratchpad.size_per_node,
                                     scratchpad.data_format_metadata.value_or(DataFormat::Invalid)});
    }
    names.first_common_vararg = layout.first_vararg_word = word;
    return names;
}

void add_named_kernel(Program& program, NamedProgram& named, size_t place, const ChipSpec& chip) {
    const metal2::KernelSpec& kernel = named.spec.kernels[place];
    TILEWORK_REQUIRES(kernel.advanced_options.prefetcher_pipe_bindings.empty(),
                      "kernel '{}' binds a prefetcher pipe, which is not implemented", kernel.unique_id);
    KernelSource given;
    if (const auto* file = std::get_if<std::filesystem::path>(&kernel.source)) {
        given.file = find_kernel_file(*file);
    } else {
        given.text = std::get<metal2::KernelSpec::SourceCode>(kernel.source).code;
    }
    const KernelHandle handle =
        add_kernel(program, std::move(given), named.kernels[place].nodes, hardware_config_of(named, kernel, chip));
    KernelSource& source = program.state().spec.kernels[handle].source;
    source.compile_args = kernel.advanced_options.compile_time_varargs;
    source.named_compile_args = kernel.compile_time_args;
    source.defines.insert(kernel.compiler_options.defines.begin(), kernel.compiler_options.defines.end());
    source.include_folders = kernel.compiler_options.include_paths;
    on_behalf_of(fmt::format("kernel '{}'", kernel.unique_id),
                 [&] { define_names(source, names_in(named, place, source.compile_args)); });
}

bool takes_run_args(const metal2::KernelSpec& kernel) {
    const metal2::KernelAdvancedOptions& options = kernel.advanced_options;
    return !kernel.runtime_arg_schema.runtime_arg_names.empty() ||
           !kernel.runtime_arg_schema.common_runtime_arg_names.empty() || options.num_runtime_varargs != 0 ||
           options.num_common_runtime_varargs != 0 || !options.num_runtime_varargs_per_node.empty();
}

Program lowered(MeshDevice& device, const metal2::ProgramSpec& spec, bool skip_validation) {
    const auto named = std::make_shared<NamedProgram>(spec, device);
    if (!skip_validation) {
        validate(*named, device);
    }
    Program program;
    ProgramState& state = program.state();
    number_buffers(*named, device.chip_spec());
    add_buffers(program, *named);
    for (const auto& [name, nodes, options] : spec.semaphores) {
        named->semaphore_ids.push_back(CreateSemaphore(program, nodes, options.initial_value));
    }
    for (size_t kernel = 0; kernel < spec.kernels.size(); ++kernel) {
        add_named_kernel(program, *named, kernel, device.chip_spec());
    }
    for (const metal2::TensorParameter& parameter : spec.tensor_parameters) {
        state.spec.tensors.push_back({*parameter.unique_id});
    }
    compile_program(state.spec_for(device.chip_spec()), device.chip_spec());
    state.named = named;
    state.awaits_run_args = !spec.tensor_parameters.empty() || std::ranges::any_of(spec.kernels, takes_run_args);
    if (!state.awaits_run_args) {
        metal2::SetProgramRunArgs(program, {});
    }
    return program;
}

}  // namespace
}  // namespace tilework

namespace tt::tt_metal::experimental {

Program MakeProgramFromSpec(distributed::MeshDevice& device, const ProgramSpec& spec, bool skip_validation) {
    return tilework::on_behalf_of(fmt::format("ProgramSpec '{}'", spec.name),
                                  [&] { return tilework::lowered(device, spec, skip_validation); });
}

distributed::MeshWorkload MakeMeshWorkloadFromSpec(distributed::MeshDevice& device, const ProgramSpec& spec,
                                                   bool skip_validation) {
    return MakeMeshWorkloadFromSpecs(device, {{distributed::MeshCoordinateRange(device.shape()), spec}},
                                     skip_validation);
}

distributed::MeshWorkload MakeMeshWorkloadFromSpecs(
    distributed::MeshDevice& device, const std::unordered_map<distributed::MeshCoordinateRange, ProgramSpec>& specs,
    bool skip_validation) {
    distributed::MeshWorkload workload;
    for (const auto& [chips, spec] : specs) {
        workload.add_program(chips, MakeProgramFromSpec(device, spec, skip_validation));
    }
    return workload;
}

}  // namespace tt::tt_metal::experimental
