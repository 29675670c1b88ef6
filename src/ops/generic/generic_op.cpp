#include "tilework/ops/generic/generic_op.hpp"

#include "tilework/device/mesh_state.hpp"
#include "tilework/tensix/host/program_state.hpp"
#include "tilework/tensor/launch.hpp"

namespace tilework {
namespace {

constexpr std::string_view kGenericOp = "generic_op";

struct CompiledKernels : Plan {
    std::vector<std::shared_ptr<const KernelImage>> images;
};

/// Everything that decides the kernels' code, and nothing else: runtime arguments and addresses change freely.
std::string key_of(const ProgramSpec& program) {
    std::string key(kGenericOp);
    const auto add = [&](std::initializer_list<uint64_t> numbers) {
        key.append(reinterpret_cast<const char*>(numbers.begin()), numbers.size() * sizeof(uint64_t));
    };
    const auto add_text = [&](const std::string& text) {
        add({text.size()});
        key += text;
    };
    const auto add_cores = [&](const CoreRangeSet& cores) {
        add({cores.size()});
        for (const auto& [start, end] : cores.ranges()) {
            add({start.x, start.y, end.x, end.y});
        }
    };
    add({program.kernels.size()});
    for (const KernelSpec& kernel : program.kernels) {
        const KernelSource& source = kernel.source;
        const auto flags = std::bit_cast<uint32_t>(source.compute);
        add({static_cast<uint64_t>(source.kind), source.noc, flags, source.compile_args.size(),
             source.named_compile_args.size(), source.defines.size()});
        add_text(source.file.native());
        add_text(source.text);
        add_cores(kernel.cores);
        for (const uint32_t value : source.compile_args) {
            add({value});
        }
        for (const auto& [name, value] : source.named_compile_args) {
            add_text(name);
            add({value});
        }
        for (const auto& [name, value] : source.defines) {
            add_text(name);
            add_text(value);
        }
    }
    for (const CbSpec& cb : program.cbs) {
        add_cores(cb.cores);
        add({cb.indices.size()});
        for (const CbIndexSpec& index : cb.indices) {
            add({index.index, static_cast<uint64_t>(index.format), index.page_size, index.tile_height,
                 index.tile_width});
        }
    }
    return key;
}

}  // namespace
}  // namespace tilework

namespace ttnn::TILEWORK_CURRENT {

Tensor generic_op(const std::vector<Tensor>& io_tensors, const tt::tt_metal::ProgramDescriptor& descriptor) {
    using tilework::kGenericOp;
    TT_FATAL(!io_tensors.empty(), "generic_op: io_tensors is empty, but must end with the output tensor");
    const Tensor& output = io_tensors.back();
    for (const Tensor& tensor : io_tensors) {
        TT_FATAL(tensor.device() != nullptr, "generic_op: the tensors must be on a device, but {} is on the host",
                 tensor.logical_shape());
        tilework::require_allocated(kGenericOp, tensor);
        tilework::require_together(kGenericOp, tensor, output);
    }
    MeshDevice& device = *output.device();

    const tt::tt_metal::Program program(descriptor);
    tilework::ProgramSpec& spec = program.state().spec_for(device.chip_spec());
    const auto plan = device.state().program_cache().find_or_make(
        kGenericOp, tilework::key_of(spec), [&]() -> std::shared_ptr<const tilework::Plan> {
            tilework::compile_program(spec, device.chip_spec());
            auto compiled = std::make_shared<tilework::CompiledKernels>();
            compiled->images = spec.images;
            return compiled;
        });
    spec.images = static_cast<const tilework::CompiledKernels&>(*plan).images;
    tilework::run_program(spec, device, output.storage().chips);
    return output;
}

}  // namespace ttnn::TILEWORK_CURRENT
