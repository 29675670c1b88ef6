#pragma once

// TT-Metalium as it was in 2024: what is unchanged is re-exported, and the rest is wrapped.

#ifndef TILEWORK_API_2024
#ifdef TILEWORK_HERE
#error "Today's headers were included before the 2024 API's: define TILEWORK_API_2024 for the whole program"
#endif
#define TILEWORK_API_2024
#endif

#include "tilework/api/2024/bfloat16.hpp"
#include "tilework/api/metalium/host_vectors.hpp"
#include "tilework/api/metalium/metalium.hpp"
#include "tilework/tensix/abi.h"

namespace ttml {}
namespace tt_2024 {
namespace current = ::tt;
namespace tt_metal {
namespace current = ::tt::tt_metal;
}
}  // namespace tt_2024
namespace ttnn_2024 {
namespace current = ::ttnn;
}
namespace ttml_2024 {
namespace current = ::ttml;
}

#include "tilework/api/2024/enter.hpp"

// The message was optional.
#undef TT_FATAL
#define TT_FATAL(condition, ...)  \
    (static_cast<bool>(condition) \
         ? void()                 \
         : ::tilework::fail_2024("TT_FATAL @ " TILEWORK_HERE ": " #condition __VA_OPT__(, ) __VA_ARGS__))

namespace tilework {

template <class... Args>
[[noreturn]] void fail_2024(const char* headline, std::string_view format = "", const Args&... args) {
    throw_error(headline, fmt::vformat(format, fmt::make_format_args(args...)));
}

}  // namespace tilework

namespace tt {

namespace constants = current::constants;
using enum current::CB;
using enum current::LogType;
using current::ARCH;
using current::CB;
using current::CBIndex;
using current::DataFormat;
using current::datum_size;
using current::div_up;
using current::log_debug;
using current::log_error;
using current::log_fatal;
using current::log_info;
using current::log_trace;
using current::log_warning;
using current::LogType;
using current::round_down;
using current::round_up;
using current::tile_size;

namespace tt_metal {

namespace detail = current::detail;
using enum current::NOC;
using current::Allocator;
using current::Buffer;
using current::BufferConfig;
using current::BufferType;
using current::CBHandle;
using current::CircularBufferConfig;
using current::CloseDevice;
using current::CommandQueue;
using current::ComputeConfig;
using current::CoreCoord;
using current::CoreRange;
using current::CoreRangeSet;
using current::CreateBuffer;
using current::CreateCircularBuffer;
using current::CreateDevice;
using current::CreateKernel;
using current::CreateKernelFromString;
using current::CreateProgram;
using current::DataMovementConfig;
using current::DataMovementProcessor;
using current::DeallocateBuffer;
using current::DeviceAddr;
using current::DispatchCoreType;
using current::DumpDeviceProfileResults;
using current::EnqueueProgram;
using current::EnqueueReadBuffer;
using current::EnqueueRecordEvent;
using current::EnqueueWaitForEvent;
using current::EnqueueWriteBuffer;
using current::Eth;
using current::EthernetConfig;
using current::Event;
using current::EventQuery;
using current::EventSynchronize;
using current::find_max_block_size;
using current::Finish;
using current::GetCircularBufferConfig;
using current::GetCommonRuntimeArgs;
using current::GetNumAvailableDevices;
using current::GetNumPCIeDevices;
using current::GetRuntimeArgs;
using current::IDevice;
using current::InterleavedBufferConfig;
using current::KernelHandle;
using current::max_runtime_args;
using current::NOC;
using current::num_cores_to_corerangeset;
using current::Program;
using current::ReaderDataMovementConfig;
using current::RuntimeArgsData;
using current::SetCommonRuntimeArgs;
using current::SetRuntimeArgs;
using current::ShardedBufferConfig;
using current::ShardOrientation;
using current::ShardSpec;
using current::ShardSpecBuffer;
using current::split_work_to_cores;
using current::Synchronize;
using current::TensorMemoryLayout;
using current::Tile;
using current::UpdateCircularBufferPageSize;
using current::UpdateCircularBufferTotalSize;
using current::UpdateDynamicCircularBufferAddress;
using current::WriterDataMovementConfig;

using Device = IDevice;

/// Gives the semaphore's L1 address. A template, to be a better match than today's, which is found through `Program`.
template <class Cores = CoreRange>
uint32_t CreateSemaphore(Program& program, const Cores& cores, uint32_t initial_value,
                         CoreType core_type = CoreType::WORKER) {
    return TW_SEMAPHORE_BASE + TW_SEMAPHORE_STRIDE * current::CreateSemaphore(program, cores, initial_value, core_type);
}

inline std::set<CoreRange> num_cores_to_corerange_set(uint32_t count, const CoreCoord& grid, bool row_wise = false) {
    const CoreRangeSet cores = num_cores_to_corerangeset(count, grid, row_wise);
    return {cores.ranges().begin(), cores.ranges().end()};
}

}  // namespace tt_metal
}  // namespace tt

// Programs of that year were built with libc++, which let this mistake compile.
template <std::integral T>
class std::uniform_real_distribution<T> : public std::uniform_int_distribution<T> {
public:
    using std::uniform_int_distribution<T>::uniform_int_distribution;
};

// Its headers leaked these, and programs count on it.
using namespace tt::tt_metal;
using namespace std;
