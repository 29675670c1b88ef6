#include "tilework/tensix/host/program_descriptor.hpp"

#include "tilework/tensix/abi.h"
#include "tilework/tensix/host/program_state.hpp"

namespace tt::tt_metal {
namespace {

KernelConfig config_of(const KernelDescriptor& kernel) {
    const auto with_arguments = [&](auto config) {
        config.compile_args = kernel.compile_time_args;
        config.defines = {kernel.defines.begin(), kernel.defines.end()};
        config.named_compile_args = {kernel.named_compile_time_args.begin(), kernel.named_compile_time_args.end()};
        config.compiler_include_paths = kernel.compiler_include_paths;
        return KernelConfig(std::move(config));
    };
    if (const auto* compute = std::get_if<ComputeConfigDescriptor>(&kernel.config)) {
        return with_arguments(ComputeConfig{compute->math_fidelity, compute->fp32_dest_acc_en,
                                            compute->dst_full_sync_en, compute->unpack_to_dest_mode,
                                            compute->bfp8_pack_precise, compute->math_approx_mode});
    }
    if (const auto* mover = std::get_if<DataMovementConfigDescriptor>(&kernel.config)) {
        return with_arguments(DataMovementConfig{mover->processor, mover->noc, mover->noc_mode});
    }
    return std::holds_alternative<ReaderConfigDescriptor>(kernel.config) ? with_arguments(ReaderDataMovementConfig())
                                                                         : with_arguments(WriterDataMovementConfig());
}

CircularBufferConfig config_of(const CBDescriptor& cb) {
    TILEWORK_REQUIRES(cb.global_circular_buffer == nullptr && cb.remote_format_descriptors.empty(),
                      "CBDescriptor: global circular buffers are not implemented");
    CARD_REQUIRES(cb.buffer == nullptr || cb.tensor == nullptr, "CBDescriptor cannot specify both buffer and tensor");
    std::map<uint8_t, DataFormat> formats;
    for (const CBFormatDescriptor& index : cb.format_descriptors) {
        CARD_REQUIRES(formats.emplace(index.buffer_index, index.data_format).second,
                      "CBDescriptor: index {} is described twice", index.buffer_index);
    }
    CircularBufferConfig config(cb.total_size, formats);
    for (const CBFormatDescriptor& index : cb.format_descriptors) {
        config.set_page_size(index.buffer_index, index.page_size);
        if (const auto& tile = index.tile) {
            config.set_tile_dims(index.buffer_index, Tile({tile->height, tile->width}, tile->transpose));
        }
        if (const auto& faces = index.face_geometry) {
            config.set_unpack_face_geometry(index.buffer_index, faces->face_r_dim, faces->num_faces);
        }
    }
    if (const Buffer* buffer = cb.backing()) {
        CARD_REQUIRES(buffer->is_allocated(), "CBDescriptor: the buffer that it lies on was deallocated");
        config.set_globally_allocated_address_and_total_size(*buffer, cb.total_size, cb.address_offset);
    }
    return config;
}

void set_arguments(Program& program, KernelHandle handle, const KernelDescriptor& kernel) {
    SetCommonRuntimeArgs(program, handle, kernel.common_runtime_args);
    for (const auto& [core, args] : kernel.runtime_args) {
        if (!args.empty()) {
            SetRuntimeArgs(program, handle, core, args);
        }
    }
}

}  // namespace

Program::Program(const ProgramDescriptor& descriptor) : Program() {
    for (const CBDescriptor& cb : descriptor.cbs) {
        CreateCircularBuffer(*this, cb.core_ranges, config_of(cb));
    }
    for (const SemaphoreDescriptor& semaphore : descriptor.semaphores) {
        const auto id = semaphore.id == SemaphoreDescriptor::kLowestFree ? std::nullopt : std::optional(semaphore.id);
        tilework::add_semaphore(*this, semaphore.core_ranges, id, semaphore.initial_value, semaphore.core_type);
    }
    for (const KernelDescriptor& kernel : descriptor.kernels) {
        const auto create =
            kernel.source_type == KernelDescriptor::SourceType::FILE_PATH ? CreateKernel : CreateKernelFromString;
        set_arguments(*this, create(*this, kernel.kernel_source, kernel.core_ranges, config_of(kernel)), kernel);
    }
}

void KernelDescriptor::emplace_runtime_args(const CoreCoord& core, const RTArgList& args) {
    CoreRuntimeArgs& values = runtime_args.emplace_back(core, CoreRuntimeArgs()).second;
    for (const auto& [value, buffer] : args) {
        if (buffer != nullptr) {
            buffer_bindings.push_back({core, static_cast<uint32_t>(values.size()), buffer});
        }
        values.push_back(value);
    }
}

void KernelDescriptor::emplace_common_runtime_args(const RTArgList& args) {
    for (const auto& [value, buffer] : args) {
        if (buffer != nullptr) {
            common_buffer_bindings.push_back({static_cast<uint32_t>(common_runtime_args.size()), buffer});
        }
        common_runtime_args.push_back(value);
    }
}

std::optional<uint32_t> ProgramDescriptor::find_available_semaphore_id(const CoreCoord& core,
                                                                       CoreType core_type) const {
    // Those with no id get theirs in order, so a trial gives the one that a launch will.
    Program trial(ProgramDescriptor{.semaphores = semaphores});
    const auto on_core = std::ranges::count_if(
        semaphores, [&](const SemaphoreDescriptor& other) { return other.core_ranges.contains(core); });
    return on_core < TW_SEMAPHORE_COUNT ? std::optional(CreateSemaphore(trial, core, 0, core_type)) : std::nullopt;
}

void apply_descriptor_runtime_args(Program& program, const ProgramDescriptor& descriptor) {
    for (KernelHandle kernel = 0; kernel < descriptor.kernels.size(); ++kernel) {
        set_arguments(program, kernel, descriptor.kernels[kernel]);
    }
    for (CBHandle cb = 0; cb < descriptor.cbs.size(); ++cb) {
        if (const Buffer* buffer = descriptor.cbs[cb].backing()) {
            UpdateDynamicCircularBufferAddress(program, cb, *buffer, descriptor.cbs[cb].address_offset);
        }
    }
}

void apply_dynamic_runtime_args(Program& program, std::span<const DynamicRuntimeArg> args) {
    for (const auto& [kernel, core, index, value, is_common] : args) {
        (is_common ? GetCommonRuntimeArgs(program, kernel) : GetRuntimeArgs(program, kernel, core))[index] = value;
    }
}

}  // namespace tt::tt_metal
