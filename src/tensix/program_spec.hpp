#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tilework/card/circular_buffers.hpp"
#include "tilework/device/mesh_device.hpp"
#include "tilework/format/data_format.hpp"
#include "tilework/queue/command.hpp"

// A program as plain data: what the host API builds and a launch runs.

#pragma GCC visibility push(default)

namespace tilework {

enum class ProcessorKind : uint8_t { DataMovement0, DataMovement1, Compute };

struct ComputeSettings {
    uint8_t math_fidelity = 4;
    bool fp32_dest_acc_en = false;
    bool dst_full_sync_en = false;
    bool math_approx_mode = false;
    bool bfp8_pack_precise = false;
    uint64_t unpacked_to_dst = 0;  // a bit for each circular buffer
    uint64_t unpack_modes = 0;     // how many the program listed
};

/// What decides a kernel's code, besides the chip and the circular buffers' formats.
struct KernelSource {
    std::filesystem::path file;  // as `find_kernel_file` gives it; empty if there is `text`
    std::string text;
    ProcessorKind kind = ProcessorKind::DataMovement0;
    uint8_t noc = 0;
    ComputeSettings compute;
    std::vector<uint32_t> compile_args;
    std::map<std::string, uint32_t> named_compile_args;
    std::map<std::string, std::string> defines;
    std::vector<std::filesystem::path> include_folders;
};

class HostSite;
class KernelImage;

struct KernelSpec {
    KernelSource source;
    CoreRangeSet cores;
    std::map<CoreCoord, std::vector<uint32_t>> runtime_args;
    std::vector<uint32_t> common_runtime_args;
    /// `Buffer::next_serial` when arguments were last set, or the largest number if they can change unseen.
    uint64_t arguments_set_at = 0;
};

struct CbIndexSpec {
    uint8_t index;
    DataFormat format;
    uint32_t page_size;
    uint32_t tile_height = 32;
    uint32_t tile_width = 32;
    std::string name{};  // under Metal 2.0
};

/// Storage that one or more indices share.
struct CbSpec {
    CoreRangeSet cores;
    uint32_t total_size = 0;
    std::vector<CbIndexSpec> indices;
    std::optional<uint32_t> address;  // of the buffer that it lies on; otherwise the launch places it
    const HostSite* made_at = nullptr;
    std::string scratchpad{};  // its name, if it is one and so has no index
};

struct SemaphoreSpec {
    CoreRangeSet cores;
    uint32_t id;
    uint32_t initial_value;
};

/// What Metal 2.0 binds to a tensor parameter.
struct NamedTensor {
    std::string name;
    std::weak_ptr<const Buffer> buffer{};
};

struct ProgramSpec {
    uint64_t id = 0;
    std::vector<KernelSpec> kernels;
    std::vector<CbSpec> cbs;
    std::vector<SemaphoreSpec> semaphores;
    std::vector<NamedTensor> tensors;

    /// One for each kernel once compiled. Clear it after changing a kernel's source or a buffer's format.
    std::vector<std::shared_ptr<const KernelImage>> images;
};

/// One that lies on a buffer needs no room.
std::vector<CircularBufferNeed> needs_of(std::span<const CbSpec> cbs);

/// For messages: "circular buffer 3", or with Metal 2.0's name for it.
std::string title_of(const CbIndexSpec& cb);

/// Looks where upstream does, then among the stock kernels in `api/kernel/stock/`, by file name. If the file is
/// missing, the error lists every place.
std::filesystem::path find_kernel_file(const std::filesystem::path& path);

/// While this is on, kernels are compiled with the sanitizer's hooks.
void set_kernels_checked(bool checked);
bool are_kernels_checked();

/// Fills `images` unless it is full of the right kind, compiling in parallel what the caches lack.
void compile_program(ProgramSpec& program, const ChipSpec& chip);

struct ProgramOnChips {
    ProgramSpec* program;
    ChipRange chips;
};

enum class HostWaits : uint8_t {
    No,
    UntilItEnds,
    ForErrors,  // as for an op: a card's host goes on, but a stall that nothing could release throws at once
};

/// Compiles if need be, checks the cores and circular buffers against the device, and enqueues one command. Any
/// mistake of a program's is a std::runtime_error; a deadlock is one when the host waits for the launch.
void run_programs(std::span<const ProgramOnChips> programs, MeshDevice& device, HostWaits waits);

inline void run_program(ProgramSpec& program, MeshDevice& device, ChipRange chips,
                        HostWaits waits = HostWaits::UntilItEnds) {
    run_programs(std::array{ProgramOnChips{&program, chips}}, device, waits);
}

}  // namespace tilework

#pragma GCC visibility pop
