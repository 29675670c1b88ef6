#pragma once

#include "support/support.hpp"
#include "tilework/device/mesh_state.hpp"
#include "tilework/runtime/system.hpp"
#include "tilework/tensix/program_spec.hpp"

namespace tilework::test {

/// Builds a program from kernels' text, runs it, and looks at L1 directly.
class WithProgram : public testing::Test {
protected:
    /// An address that no test's circular buffers reach.
    static constexpr uint32_t kScratch = 0xE0000;

    void TearDown() override { device_->close(); }

    /// The result is valid until the next kernel is added.
    KernelSpec& add_kernel(ProcessorKind kind, std::string text, const CoreRange& cores = CoreCoord(0, 0)) {
        KernelSpec& kernel = program_.kernels.emplace_back();
        kernel.source.text = std::move(text);
        kernel.source.kind = kind;
        kernel.source.defines["SCRATCH"] = std::to_string(kScratch);
        kernel.cores = cores;
        return kernel;
    }

    void add_cb(uint8_t index, DataFormat format, uint32_t pages, const CoreRange& cores = CoreCoord(0, 0),
                std::optional<uint32_t> address = std::nullopt) {
        program_.cbs.push_back({cores, pages * tile_size(format), {{index, format, tile_size(format)}}, address});
    }

    void run() { run_program(program_, *device_, {}); }

    template <class T = uint32_t>
    T* l1(uint32_t address = kScratch, const CoreCoord& core = {0, 0}) {
        const auto bank = static_cast<uint32_t>(core.y * device_->compute_with_storage_grid_size().x + core.x);
        return reinterpret_cast<T*>(device_->state().memory(0, BufferType::L1).at(bank, address));
    }

    std::vector<uint32_t> words(size_t count, const CoreCoord& core = {0, 0}) {
        return {l1(kScratch, core), l1(kScratch, core) + count};
    }

    std::shared_ptr<MeshDevice> device_ = open_chips(MeshShape(1, 1), 0, {});
    ProgramSpec program_;
};

}  // namespace tilework::test
