#pragma once

// Upstream's headers bring these in, and programs count on it.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cassert>
#include <chrono>
#include <cmath>
#include <cstring>
#include <iostream>
#include <unordered_map>
#include <unordered_set>

#include "tilework/api/metalium/chip_facts.hpp"
#include "tilework/api/metalium/cores.hpp"
#include "tilework/api/metalium/device_profiler.hpp"
#include "tilework/api/metalium/fabric_routes.hpp"
#include "tilework/api/metalium/missing.hpp"
#include "tilework/api/metalium/println.hpp"
#include "tilework/base/containers.hpp"
#include "tilework/base/log.hpp"
#include "tilework/base/math.hpp"
#include "tilework/card/fabric.hpp"
#include "tilework/card/work_split.hpp"
#include "tilework/device/global_semaphore.hpp"
#include "tilework/device/trace.hpp"
#include "tilework/format/bfloat16.hpp"
#include "tilework/format/float16.hpp"
#include "tilework/format/tilize.hpp"
#include "tilework/runtime/fabric_connections.hpp"
#include "tilework/runtime/mesh_socket.hpp"
#include "tilework/runtime/open.hpp"
#include "tilework/tensix/host/program_descriptor.hpp"
#include "tilework/tensix/host/tensor_accessor_args.hpp"
#include "tilework/tensix/host/workload.hpp"
#include "tilework/tensix/metal2/program.hpp"
#include "tilework/tensor/host_tensor.hpp"
#include "tilework/version.h"

// As upstream's, it is checked only in builds that define DEBUG.
#ifdef DEBUG
#define TT_ASSERT(condition, ...) TT_FATAL(condition, "" __VA_ARGS__)
#else
#define TT_ASSERT(condition, ...) static_cast<void>(condition)
#endif

#if defined(__GLIBCXX__) && _GLIBCXX_RELEASE < 14
// Upstream's programs were built with libc++, which has these, as libstdc++ does from version 14.
namespace std {
using ::ceilf;
using ::expf;
using ::fabsf;
using ::floorf;
using ::logf;
using ::powf;
using ::sqrtf;
}  // namespace std
#endif

// What programs put in semaphores.
inline constexpr uint32_t INVALID = 0;
inline constexpr uint32_t VALID = 1;

using chip_id_t = int;
using tt_xy_pair = tt::tt_metal::CoreCoord;

namespace tt::tt_metal::detail {
constexpr uint32_t TileSize(DataFormat format) { return tile_size(format); }
}  // namespace tt::tt_metal::detail

namespace tt::tt_metal {
inline GlobalSemaphore CreateGlobalSemaphore(distributed::MeshDevice& device, const CoreRangeSet& cores,
                                             uint32_t initial_value, BufferType type = BufferType::L1) {
    return {&device, cores, initial_value, type};
}

template <class T>
std::vector<T> convert_layout(std::span<const T> data, const Shape2D& shape, TensorLayoutType from,
                              TensorLayoutType to) {
    const std::array dims{static_cast<uint32_t>(shape.height()), static_cast<uint32_t>(shape.width())};
    return convert_layout(data, std::span<const uint32_t>(dims), from, to);
}

using tilework::float16;

namespace distributed {
inline void Synchronize(MeshDevice& mesh, ttsl::optional_reference<MeshCommandQueue> queue, SubDeviceIds awaited = {}) {
    Synchronize(&mesh, queue ? std::optional<uint8_t>(queue->id()) : std::nullopt, awaited);
}
}  // namespace distributed
}  // namespace tt::tt_metal

// These were global for a long time.
using std::string;
using tt::CoreType;
using tt::tt_metal::convert_layout;
using tt::tt_metal::convert_layout_tile_nfaces_to_tile_swizzled;
using tt::tt_metal::convert_layout_tile_swizzled_to_tile_nfaces;
using tt::tt_metal::CoreCoord;
using tt::tt_metal::CoreRange;
using tt::tt_metal::corerange_to_cores;
using tt::tt_metal::CoreRangeSet;
using tt::tt_metal::grid_to_cores;
using tt::tt_metal::MathFidelity;
using tt::tt_metal::TensorLayoutType;
using tt::tt_metal::tilize;
using tt::tt_metal::tilize_nfaces;
using tt::tt_metal::tilize_swizzled;
using tt::tt_metal::UnpackToDestMode;
using tt::tt_metal::untilize;
using tt::tt_metal::untilize_nfaces;
using tt::tt_metal::untilize_swizzled;

#ifndef TILEWORK_API_2024
#include "tilework/api/metalium/host_vectors.hpp"
#endif
