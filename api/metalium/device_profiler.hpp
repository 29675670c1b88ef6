#pragma once

// On a card these fetch the kernels' zones. Under `tilework profile` each launch has recorded its own when it ends, so
// nothing is left to fetch.

#include "tilework/tensix/host/workload.hpp"

namespace tt::tt_metal {

enum class ProfilerReadState : uint8_t { NORMAL, ONLY_DISPATCH_CORES, LAST_FD_READ };
using ProfilerDumpState = ProfilerReadState;

inline void ReadMeshDeviceProfilerResults(distributed::MeshDevice&, ProfilerReadState = ProfilerReadState::NORMAL) {}
inline void DumpDeviceProfileResults(IDevice*, const Program&) {}

namespace detail {
inline void ReadDeviceProfilerResults(IDevice*, ProfilerReadState = ProfilerReadState::NORMAL) {}
inline void DumpDeviceProfileResults(IDevice*, ProfilerDumpState = ProfilerDumpState::NORMAL) {}
}  // namespace detail

}  // namespace tt::tt_metal
