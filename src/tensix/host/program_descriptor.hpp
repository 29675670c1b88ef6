#pragma once

#include "tilework/card/mesh_coord.hpp"
#include "tilework/tensix/host/program.hpp"

// A program described by aggregates, which is how generic_op takes one.

namespace tt::tt_metal::TILEWORK_CURRENT {

struct TileDescriptor {
    uint32_t height = tilework::kTileSide;
    uint32_t width = tilework::kTileSide;
    bool transpose = false;
};

struct CBFormatDescriptor {
    uint8_t buffer_index = 0;
    DataFormat data_format = DataFormat::Float32;
    uint32_t page_size = 0;
    std::optional<TileDescriptor> tile{};
};

struct CBDescriptor {
    uint32_t total_size = 0;
    CoreRangeSet core_ranges{};
    std::vector<CBFormatDescriptor> format_descriptors{};
    Buffer* buffer = nullptr;  // to lie on
};

struct SemaphoreDescriptor {
    /// With none, the lowest that is free.
    std::optional<uint32_t> id{};
    CoreType core_type = CoreType::WORKER;
    CoreRangeSet core_ranges{};
    uint32_t initial_value = 0;
};

struct ReaderConfigDescriptor {};
struct WriterConfigDescriptor {};

struct DataMovementConfigDescriptor {
    DataMovementProcessor processor = DataMovementProcessor::RISCV_0;
    NOC noc = NOC::RISCV_0_default;
    NOC_MODE noc_mode = NOC_MODE::DM_DEDICATED_NOC;
};

struct ComputeConfigDescriptor {
    MathFidelity math_fidelity = MathFidelity::HiFi4;
    bool fp32_dest_acc_en = false;
    bool dst_full_sync_en = false;
    std::vector<UnpackToDestMode> unpack_to_dest_mode{};
    bool bfp8_pack_precise = false;
    bool math_approx_mode = false;
};

struct KernelDescriptor {
    enum class SourceType : uint8_t { FILE_PATH, SOURCE_CODE };
    using CompileTimeArgs = std::vector<uint32_t>;
    using NamedCompileTimeArgs = std::vector<std::pair<std::string, uint32_t>>;
    using Defines = std::vector<std::pair<std::string, std::string>>;
    using CoreRuntimeArgs = std::vector<uint32_t>;
    using RuntimeArgs = std::vector<std::pair<CoreCoord, CoreRuntimeArgs>>;
    using CommonRuntimeArgs = std::vector<uint32_t>;
    using ConfigDescriptor = std::variant<ReaderConfigDescriptor, WriterConfigDescriptor, DataMovementConfigDescriptor,
                                          ComputeConfigDescriptor>;

    std::string kernel_source{};
    SourceType source_type = SourceType::FILE_PATH;
    CoreRangeSet core_ranges{};
    CompileTimeArgs compile_time_args{};
    NamedCompileTimeArgs named_compile_time_args{};
    Defines defines{};
    RuntimeArgs runtime_args{};
    CommonRuntimeArgs common_runtime_args{};
    std::optional<KernelBuildOptLevel> opt_level{};
    ConfigDescriptor config{};
};

struct ProgramDescriptor {
    std::vector<KernelDescriptor> kernels{};
    std::vector<SemaphoreDescriptor> semaphores{};
    std::vector<CBDescriptor> cbs{};
    std::optional<uint64_t> custom_program_hash{};
};

namespace experimental {

/// A program for each of some rectangles of chips, which do not overlap.
struct MeshProgramDescriptor {
    using MeshPrograms = std::vector<std::pair<distributed::MeshCoordinateRange, ProgramDescriptor>>;
    MeshPrograms mesh_programs{};
};

}  // namespace experimental

}  // namespace tt::tt_metal::TILEWORK_CURRENT
