#pragma once

#include <span>

#include "tilework/tensix/host/arguments.hpp"
#include "tilework/tensix/host/circular_buffer_config.hpp"
#include "tilework/tensix/host/kernel_config.hpp"

#pragma GCC visibility push(default)

namespace tilework {
struct ProgramState;
}

namespace tt::tt_metal {

struct ProgramDescriptor;
using KernelHandle = uint32_t;
using CBHandle = uintptr_t;

/// What a program tells of one of its circular buffers.
class CircularBuffer {
public:
    CircularBuffer(CBHandle id, CoreRangeSet cores, const CircularBufferConfig& config)
        : id_(id), cores_(std::move(cores)), config_(config) {}

    CBHandle id() const { return id_; }
    const CoreRangeSet& core_ranges() const { return cores_; }
    size_t size() const { return config_.total_size(); }
    bool globally_allocated() const { return config_.globally_allocated_address().has_value(); }
    const std::unordered_set<uint8_t>& buffer_indices() const { return config_.buffer_indices(); }
    uint32_t page_size(uint32_t index) const {
        return tilework::needed(config_.page_sizes().at(index), "the index's page size");
    }
    uint32_t num_pages(uint32_t index) const { return config_.total_size() / page_size(index); }
    DataFormat data_format(uint32_t index) const {
        return tilework::needed(config_.data_formats().at(index), "the index's format");
    }

private:
    CBHandle id_;
    CoreRangeSet cores_;
    const CircularBufferConfig& config_;
};

/// Kernels, circular buffers and semaphores on a chip's cores. One thread at a time may use it.
class Program {
public:
    Program();
    explicit Program(const ProgramDescriptor& descriptor);
    ~Program();
    Program(Program&&) noexcept;
    Program& operator=(Program&&) noexcept;

    uint64_t get_id() const;
    void set_runtime_id(uint64_t id);
    uint64_t get_runtime_id() const;
    size_t num_kernels() const;
    /// They last as long as the program.
    std::vector<std::shared_ptr<CircularBuffer>> circular_buffers() const;

    /// Throws if the program was moved away, as into a workload.
    tilework::ProgramState& state() const;

private:
    std::unique_ptr<tilework::ProgramState> state_;
};

inline Program CreateProgram() { return {}; }
/// A program takes its device's facts at each launch, so it is not bound to this one.
inline Program CreateProgram(distributed::MeshDevice& /*device*/) { return {}; }

/// The file is looked for now, and compiled at the first launch.
KernelHandle CreateKernel(Program& program, const std::string& file, const tilework::AnyCores& cores,
                          const KernelConfig& config);
KernelHandle CreateKernelFromString(Program& program, const std::string& source, const tilework::AnyCores& cores,
                                    const KernelConfig& config);

CBHandle CreateCircularBuffer(Program& program, const tilework::AnyCores& cores, const CircularBufferConfig& config);
const CircularBufferConfig& GetCircularBufferConfig(Program& program, CBHandle cb);
void UpdateCircularBufferTotalSize(Program& program, CBHandle cb, uint32_t total_size);
void UpdateCircularBufferPageSize(Program& program, CBHandle cb, uint8_t index, uint32_t page_size);
void UpdateDynamicCircularBufferAddress(Program& program, CBHandle cb, const Buffer& buffer);
void UpdateDynamicCircularBufferAddress(Program& program, CBHandle cb, const Buffer& buffer, uint32_t address_offset);
inline void UpdateDynamicCircularBufferAddress(Program& program, CBHandle cb, const MeshTensor& tensor) {
    UpdateDynamicCircularBufferAddress(program, cb, tensor.buffer());
}
void UpdateDynamicCircularBufferAddressAndTotalSize(Program& program, CBHandle cb, const Buffer& buffer,
                                                    uint32_t total_size);
inline void UpdateDynamicCircularBufferAddressAndTotalSize(Program& program, CBHandle cb, const MeshTensor& tensor,
                                                           uint32_t total_size) {
    UpdateDynamicCircularBufferAddressAndTotalSize(program, cb, tensor.buffer(), total_size);
}

/// The lowest id that is free on all the cores. Each launch sets the semaphore to `initial_value`.
uint32_t CreateSemaphore(Program& program, const tilework::AnyCores& cores, uint32_t initial_value,
                         CoreType core_type = CoreType::WORKER);

// Arguments may be set again, but their number on a core is fixed by the first call.
void SetRuntimeArgs(const Program& program, KernelHandle kernel, const tilework::AnyCores& cores,
                    std::span<const uint32_t> args);
void SetRuntimeArgs(const Program& program, KernelHandle kernel, const tilework::AnyCores& cores,
                    std::initializer_list<tilework::Word> args);
void SetRuntimeArgs(const Program& program, KernelHandle kernel, const std::vector<CoreCoord>& cores,
                    const std::vector<std::vector<uint32_t>>& args);
void SetCommonRuntimeArgs(const Program& program, KernelHandle kernel, std::span<const uint32_t> args);
void SetCommonRuntimeArgs(const Program& program, KernelHandle kernel, std::initializer_list<tilework::Word> args);

// These views last as long as the program.
RuntimeArgsData& GetRuntimeArgs(const Program& program, KernelHandle kernel, const CoreCoord& core);
/// By x, then y.
std::vector<std::vector<RuntimeArgsData>>& GetRuntimeArgs(const Program& program, KernelHandle kernel);
RuntimeArgsData& GetCommonRuntimeArgs(const Program& program, KernelHandle kernel);

}  // namespace tt::tt_metal

#pragma GCC visibility pop
