#include "tilework/ops/generic/generic_op.hpp"

#include "tilework/device/mesh_state.hpp"
#include "tilework/ops/generic/reuse.hpp"
#include "tilework/tensix/host/program_state.hpp"
#include "tilework/tensix/host/workload.hpp"
#include "tilework/tensor/access.hpp"
#include "tilework/tensor/numerics_probe.hpp"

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
    add({program.kernels.size(), are_kernels_checked() ? 1U : 0U});
    for (const KernelSpec& kernel : program.kernels) {
        const KernelSource& source = kernel.source;
        const ComputeSettings& compute = source.compute;
        add({compute.math_fidelity, uint64_t{compute.fp32_dest_acc_en}, uint64_t{compute.dst_full_sync_en},
             uint64_t{compute.math_approx_mode}});
        add({static_cast<uint64_t>(source.kind), source.noc, source.compile_args.size(),
             source.named_compile_args.size(), source.defines.size()});
        add_text(source.file.native());
        add_text(source.text);
        add({source.include_folders.size()});
        for (const auto& folder : source.include_folders) {
            add_text(folder.native());
        }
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

/// Checks the tensors, and gives the last.
const Tensor& output_among(const std::vector<Tensor>& io_tensors) {
    CARD_REQUIRES(!io_tensors.empty(), "generic_op: io_tensors is empty, but must end with the output tensor");
    const Tensor& output = io_tensors.back();
    for (const Tensor& tensor : io_tensors) {
        CARD_REQUIRES(tensor.device() != nullptr, "generic_op: the tensors must be on a device, but {} is on the host",
                      tensor.logical_shape());
        require_allocated(kGenericOp, tensor);
        require_together(kGenericOp, tensor, output);
    }
    return output;
}

/// The program's spec, with its kernels from the program cache or else compiled.
ProgramSpec& compiled(const tt::tt_metal::Program& program, MeshDevice& device, const std::string& key) {
    ProgramSpec& spec = program.state().spec_for(device.chip_spec());
    const auto plan = device.state().find_or_make_plan(kGenericOp, key, [&]() -> std::shared_ptr<const Plan> {
        compile_program(spec, device.chip_spec());
        auto kernels = std::make_shared<CompiledKernels>();
        kernels->images = spec.images;
        return kernels;
    });
    spec.images = static_cast<const CompiledKernels&>(*plan).images;
    return spec;
}

/// `place` tells the programs of one call apart.
ProgramSpec& prepared(const tt::tt_metal::Program& program, const tt::tt_metal::ProgramDescriptor& descriptor,
                      const std::vector<Tensor>& io_tensors, const std::string& place) {
    MeshDevice& device = *io_tensors.back().device();
    const ProgramSpec& spec = program.state().spec_for(device.chip_spec());
    const std::string key = key_of(spec);
    if (are_kernels_checked()) {
        if (descriptor.custom_program_hash) {
            check_custom_hash(device, fmt::format("{}{}", *descriptor.custom_program_hash, place), key, spec);
        }
        check_addresses(device, key + place, spec, io_tensors);
    }
    return compiled(program, device, key);
}

void run_on(const std::vector<Tensor>& io_tensors, FunctionRef<void()> run) {
    is_probing_numerics() ? probe_op(kGenericOp, io_tensors, io_tensors.back(), run) : run();
}

}  // namespace
}  // namespace tilework

namespace ttnn_builtin::ops {

Tensor generic_op(const std::vector<Tensor>& io_tensors, const tt::tt_metal::ProgramDescriptor& descriptor) {
    const Tensor& output = tilework::output_among(io_tensors);
    const tt::tt_metal::Program program(descriptor);
    tilework::ProgramSpec& spec = tilework::prepared(program, descriptor, io_tensors, "");
    tilework::run_on(io_tensors, [&] {
        tilework::run_program(spec, *output.device(), output.storage().chips, tilework::HostWaits::ForErrors);
    });
    return output;
}

Tensor generic_op(const std::vector<Tensor>& io_tensors,
                  const tt::tt_metal::experimental::MeshProgramDescriptor& descriptor) {
    const Tensor& output = tilework::output_among(io_tensors);
    CARD_REQUIRES(!descriptor.mesh_programs.empty(), "generic_op: the MeshProgramDescriptor has no program");
    MeshDevice& device = *output.device();
    const tilework::ChipRange holding = output.storage().chips;

    // No chip runs anything until every program has compiled.
    tt::tt_metal::distributed::MeshWorkload workload;
    for (const auto& [range, described] : descriptor.mesh_programs) {
        for (const tilework::ChipRange chips : tilework::chip_runs(range, device.shape())) {
            CARD_REQUIRES(chips.first >= holding.first && chips.first + chips.count <= holding.first + holding.count,
                          "generic_op: there is a program for {}, but the tensors are only on chips {} to {}", range,
                          holding.first, holding.first + holding.count - 1);
        }
        tt::tt_metal::Program program(described);
        tilework::prepared(program, described, io_tensors, fmt::format(" on {}", range));
        workload.add_program(range, std::move(program));
    }
    tilework::run_on(io_tensors, [&] { tilework::run_workload(workload, device, tilework::HostWaits::ForErrors); });
    return output;
}

}  // namespace ttnn_builtin::ops
