#include "tilework/tensix/metal2/named_program.hpp"

#include <cctype>

namespace tilework {
namespace {

template <class Spec, class Name>
size_t place_among(const std::vector<Spec>& specs, const Name& name, std::string_view kind) {
    const auto found = std::ranges::find(specs, name, &Spec::unique_id);
    CARD_REQUIRES(found != specs.end(), "the program references unknown {} '{}'", kind, name);
    return static_cast<size_t>(found - specs.begin());
}

template <class Spec>
void require_unique_names(const std::vector<Spec>& specs, std::string_view kind) {
    for (size_t place = 0; place < specs.size(); ++place) {
        CARD_REQUIRES(place_among(specs, specs[place].unique_id, kind) == place, "Duplicate {} name '{}'", kind,
                      specs[place].unique_id);
    }
}

void record_bindings(NamedProgram& program, size_t place) {
    const metal2::KernelSpec& kernel = program.spec.kernels[place];
    const CoreRangeSet& nodes = program.kernels[place].nodes;
    CARD_REQUIRES(!nodes.empty() || std::ranges::any_of(program.spec.work_units,
                                                        [&](const metal2::WorkUnitSpec& unit) {
                                                            return std::ranges::count(unit.kernels, kernel.unique_id) !=
                                                                   0;
                                                        }),
                  "Kernel '{}' is not referenced by any WorkUnitSpec", kernel.unique_id);
    for (const metal2::DFBBinding& binding : kernel.dfb_bindings) {
        NamedProgram::DataflowBuffer& buffer = program.buffers[program.place_of(binding.dfb_spec_name)];
        (binding.endpoint_type == metal2::DFBEndpointType::PRODUCER ? buffer.producers : buffer.consumers)
            .push_back({place, binding.access_pattern});
        buffer.nodes = buffer.nodes.merge(nodes);
    }
    for (const metal2::ScratchpadBinding& binding : kernel.scratchpad_bindings) {
        NamedProgram::Scratchpad& scratchpad = program.scratchpads[program.place_of(binding.scratchpad_spec_name)];
        CARD_REQUIRES(std::ranges::count(scratchpad.kernels, place) == 0,
                      "Kernel '{}' binds scratchpad '{}' more than once", kernel.unique_id,
                      binding.scratchpad_spec_name);
        scratchpad.kernels.push_back(place);
        scratchpad.nodes = scratchpad.nodes.merge(nodes);
    }
}

}  // namespace

bool is_identifier(std::string_view name) {
    return !name.empty() && std::isdigit(static_cast<unsigned char>(name.front())) == 0 &&
           std::ranges::all_of(name, [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; });
}

NamedProgram::NamedProgram(metal2::ProgramSpec described, MeshDevice& mesh)
    : spec(std::move(described)),
      device(mesh.weak_from_this()),
      kernels(spec.kernels.size()),
      buffers(spec.dataflow_buffers.size()),
      scratchpads(spec.scratchpads.size()) {
    TILEWORK_REQUIRES(spec.advanced_options.prefetcher_pipe_parameters.empty(), "prefetcher pipes are not implemented");
    require_unique_names(spec.kernels, "KernelSpec");
    require_unique_names(spec.dataflow_buffers, "DataflowBufferSpec");
    require_unique_names(spec.semaphores, "SemaphoreSpec");
    require_unique_names(spec.scratchpads, "ScratchpadSpec");
    require_unique_names(spec.tensor_parameters, "TensorParameter");
    for (const metal2::WorkUnitSpec& unit : spec.work_units) {
        for (const metal2::KernelSpecName& name : unit.kernels) {
            CoreRangeSet& nodes = kernels[place_of(name)].nodes;
            nodes = nodes.merge(AnyCores(unit.target_nodes).set);
        }
    }
    for (size_t kernel = 0; kernel < kernels.size(); ++kernel) {
        record_bindings(*this, kernel);
    }
    for (size_t place = 0; place < buffers.size(); ++place) {
        const auto& [producers, consumers, nodes, index, storage] = buffers[place];
        const metal2::DFBSpecName& name = spec.dataflow_buffers[place].unique_id;
        CARD_REQUIRES(!producers.empty() || !consumers.empty(), "DFB '{}' is defined but not bound by any kernel",
                      name);
        CARD_REQUIRES(!producers.empty(), "DFB '{}' has no producer", name);
        CARD_REQUIRES(!consumers.empty(), "DFB '{}' has no consumer", name);
    }
}

size_t NamedProgram::place_of(const metal2::KernelSpecName& name) const {
    return place_among(spec.kernels, name, "kernel");
}
size_t NamedProgram::place_of(const metal2::DFBSpecName& name) const {
    return place_among(spec.dataflow_buffers, name, "DFB");
}
size_t NamedProgram::place_of(const metal2::SemaphoreSpecName& name) const {
    return place_among(spec.semaphores, name, "semaphore");
}
size_t NamedProgram::place_of(const metal2::ScratchpadSpecName& name) const {
    return place_among(spec.scratchpads, name, "scratchpad");
}
size_t NamedProgram::place_of(const metal2::TensorParamName& name) const {
    return place_among(spec.tensor_parameters, name, "TensorParameter");
}

TensorAccessorArgs NamedProgram::accessor_args(size_t place, const TensorSpec& tensor) const {
    using enum tensor_accessor::ArgConfig;
    const auto& [name, declared, relaxed] = spec.tensor_parameters[place];
    const std::shared_ptr<MeshDevice> mesh = device.lock();
    CARD_REQUIRES(mesh != nullptr, "the device that the program was made for is closed");
    tensor_accessor::ArgsConfig config;
    if (declared.memory_config().is_sharded()) {
        config.set(RuntimeTensorShape, relaxed.dynamic_tensor_shape);
    } else {
        config.set(RuntimePageSize,
                   relaxed.dynamic_tensor_shape && !relaxed.match_page_size && declared.layout() == Layout::ROW_MAJOR);
    }
    return {tensor, *mesh, config};
}

}  // namespace tilework
