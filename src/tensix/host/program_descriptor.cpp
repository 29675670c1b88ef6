#include "tilework/tensix/host/program_descriptor.hpp"

#include "tilework/tensix/host/program_state.hpp"

namespace tt::tt_metal::TILEWORK_CURRENT {
namespace {

KernelConfig config_of(const KernelDescriptor& kernel) {
    const auto with_arguments = [&](auto config) {
        config.compile_args = kernel.compile_time_args;
        config.defines = {kernel.defines.begin(), kernel.defines.end()};
        config.named_compile_args = {kernel.named_compile_time_args.begin(), kernel.named_compile_time_args.end()};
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
    }
    if (cb.buffer != nullptr) {
        CARD_REQUIRES(cb.buffer->is_allocated(), "CBDescriptor: the buffer that it lies on was deallocated");
        config.set_globally_allocated_address(*cb.buffer);
    }
    return config;
}

}  // namespace

Program::Program(const ProgramDescriptor& descriptor) : Program() {
    for (const CBDescriptor& cb : descriptor.cbs) {
        CreateCircularBuffer(*this, cb.core_ranges, config_of(cb));
    }
    for (const SemaphoreDescriptor& semaphore : descriptor.semaphores) {
        tilework::add_semaphore(*this, semaphore.core_ranges, semaphore.id, semaphore.initial_value,
                                semaphore.core_type);
    }
    for (const KernelDescriptor& kernel : descriptor.kernels) {
        const auto create =
            kernel.source_type == KernelDescriptor::SourceType::FILE_PATH ? CreateKernel : CreateKernelFromString;
        const KernelHandle handle = create(*this, kernel.kernel_source, kernel.core_ranges, config_of(kernel));
        SetCommonRuntimeArgs(*this, handle, kernel.common_runtime_args);
        for (const auto& [core, args] : kernel.runtime_args) {
            if (!args.empty()) {
                SetRuntimeArgs(*this, handle, core, args);
            }
        }
    }
}

}  // namespace tt::tt_metal::TILEWORK_CURRENT
