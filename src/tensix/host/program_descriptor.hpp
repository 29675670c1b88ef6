#pragma once

#include "tilework/card/mesh_coord.hpp"
#include "tilework/device/global_semaphore.hpp"
#include "tilework/tensix/host/program.hpp"

// A program described by aggregates, which is how generic_op takes one.

#pragma GCC visibility push(default)

namespace tt::tt_metal {

namespace experimental {
class GlobalCircularBuffer;
}

struct TileDescriptor {
    TileDescriptor() = default;
    TileDescriptor(const Tile& tile) : TileDescriptor(tile.get_height(), tile.get_width()) {}
    TileDescriptor(uint32_t rows, uint32_t cols, bool is_transposed = false)
        : height(rows), width(cols), transpose(is_transposed) {}
    bool operator==(const TileDescriptor&) const = default;

    uint32_t height = tilework::kTileSide;
    uint32_t width = tilework::kTileSide;
    bool transpose = false;
};

struct CBFormatDescriptor {
    uint8_t buffer_index = 0;
    DataFormat data_format = DataFormat::Float32;
    uint32_t page_size = 0;
    std::optional<TileDescriptor> tile{};
    std::optional<FaceGeometry> face_geometry{};
};

struct CBDescriptor {
    using FormatDescriptors = std::vector<CBFormatDescriptor>;

    uint32_t total_size = 0;
    CoreRangeSet core_ranges{};
    FormatDescriptors format_descriptors{};
    FormatDescriptors remote_format_descriptors{};  // refused, with `global_circular_buffer`
    // One or the other, to lie on.
    Buffer* buffer = nullptr;
    const MeshTensor* tensor = nullptr;
    uint32_t address_offset = 0;
    const experimental::GlobalCircularBuffer* global_circular_buffer = nullptr;

    Buffer* backing() const { return tensor != nullptr ? &tensor->buffer() : buffer; }
};

struct SemaphoreDescriptor {
    static constexpr uint32_t kLowestFree = ~0U;

    uint32_t id = kLowestFree;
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
    using UnpackToDestModes = std::vector<UnpackToDestMode>;

    MathFidelity math_fidelity = MathFidelity::HiFi4;
    bool fp32_dest_acc_en = false;
    bool dst_full_sync_en = false;
    std::vector<UnpackToDestMode> unpack_to_dest_mode{};
    bool bfp8_pack_precise = false;
    bool math_approx_mode = false;
};

// Runtime arguments that hold a buffer's address, which the program cache brings up to date.
struct BufferBinding {
    CoreCoord core;
    uint32_t arg_idx = 0;
    Buffer* buffer = nullptr;
};
struct CommonBufferBinding {
    uint32_t arg_idx = 0;
    Buffer* buffer = nullptr;
};

struct KernelDescriptor {
    /// A number, or what has an address.
    struct Argument {
        template <std::convertible_to<uint32_t> Number>
        Argument(const Number& number) : value(static_cast<uint32_t>(number)) {}
        Argument(Buffer* memory) : value(memory != nullptr ? memory->address() : 0), buffer(memory) {}
        Argument(const MeshTensor& tensor) : Argument(&tensor.buffer()) {}
        Argument(std::reference_wrapper<const MeshTensor> tensor) : Argument(tensor.get()) {}
        template <class... Kinds>
        Argument(const std::variant<Kinds...>& any)
            : Argument(std::visit([](const auto& held) { return Argument(held); }, any)) {}

        uint32_t value;
        Buffer* buffer = nullptr;
    };
    struct RTArgList : std::vector<Argument> {
        RTArgList() = default;
        RTArgList(std::initializer_list<Argument> args) : std::vector<Argument>(args) {}
        template <class T>
        RTArgList(const std::vector<T>& args) : std::vector<Argument>(args.begin(), args.end()) {}
        void append(const std::vector<uint32_t>& numbers) { insert(end(), numbers.begin(), numbers.end()); }
    };

    using IncludePaths = std::vector<std::filesystem::path>;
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
    IncludePaths compiler_include_paths{};
    std::vector<BufferBinding> buffer_bindings{};
    std::vector<CommonBufferBinding> common_buffer_bindings{};

    void emplace_runtime_args(const CoreCoord& core, const RTArgList& args);
    void emplace_common_runtime_args(const RTArgList& args);
};

struct ProgramDescriptor {
    using KernelDescriptors = std::vector<KernelDescriptor>;
    using SemaphoreDescriptors = std::vector<SemaphoreDescriptor>;
    using CBDescriptors = std::vector<CBDescriptor>;

    KernelDescriptors kernels{};
    SemaphoreDescriptors semaphores{};
    CBDescriptors cbs{};
    std::optional<uint64_t> custom_program_hash{};

    std::optional<uint32_t> find_available_semaphore_id(const CoreCoord& core, CoreType core_type) const;
};

/// Gives a program that was made from a like descriptor this one's runtime arguments and addresses.
void apply_descriptor_runtime_args(Program& program, const ProgramDescriptor& descriptor);

struct DynamicRuntimeArg {
    uint32_t kernel_idx = 0;
    CoreCoord core{};
    uint32_t arg_idx = 0;
    uint32_t value = 0;
    bool is_common = false;
};
void apply_dynamic_runtime_args(Program& program, std::span<const DynamicRuntimeArg> args);

struct WorkloadBuffer {
    std::shared_ptr<void> owner;
    Buffer* buffer = nullptr;
};

/// An op's programs on a mesh, with the memory that must last as long as they do.
struct WorkloadDescriptor {
    struct PerCoordProgram {
        distributed::MeshCoordinateRange range;
        ProgramDescriptor descriptor;
    };

    std::vector<GlobalSemaphore> semaphores{};
    std::vector<WorkloadBuffer> buffers{};
    std::vector<PerCoordProgram> programs{};
};

namespace experimental {

/// A program for each of some rectangles of chips, which do not overlap.
struct MeshProgramDescriptor {
    using MeshPrograms = std::vector<std::pair<distributed::MeshCoordinateRange, ProgramDescriptor>>;
    MeshPrograms mesh_programs{};
};

}  // namespace experimental

}  // namespace tt::tt_metal

#pragma GCC visibility pop
