#pragma once

// TT-NN without its ops: tensors, devices, and what an op is written with.

#include "tilework/api/metalium/metalium.hpp"
#include "tilework/api/metalium/stl.hpp"
#include "tilework/api/ttnn/compute_config.hpp"
#include "tilework/api/ttnn/performance_model.hpp"
#include "tilework/api/ttnn/tensor_utils.hpp"
#include "tilework/ops/core/device.hpp"
#include "tilework/ops/core/memcpy.hpp"
#include "tilework/ops/custom/device_operation.hpp"
#include "tilework/ops/custom/operation.hpp"
#include "tilework/tensor/distribution.hpp"
#include "tilework/tensor/serialization.hpp"

#define MAX_PACK_UNTILIZE_WIDTH 8  // NOLINT(modernize-macro-to-enum): upstream's is a macro

namespace ttnn {

namespace distributed {
using tt::tt_metal::distributed::MeshCoordinateRangeSet;
using tt::tt_metal::distributed::MeshDeviceConfig;
using tt::tt_metal::distributed::MeshDeviceView;
using tt::tt_metal::distributed::SystemMesh;
}  // namespace distributed

using distributed::MeshCoordinate;
using distributed::MeshCoordinateRange;
using distributed::MeshCoordinateRangeSet;
using distributed::MeshDeviceConfig;
using distributed::MeshDeviceView;
using distributed::SystemMesh;
using tt::tt_metal::GlobalSemaphore;
using tt::tt_metal::Program;
using tt::tt_metal::SubDevice;
using tt::tt_metal::SubDeviceManagerId;
using tt::tt_metal::experimental::GlobalCircularBuffer;
using tt::tt_metal::operation::OptionalConstTensors;
using tt::tt_metal::operation::OptionalTensors;
using tt::tt_metal::operation::Tensors;

using QueueId = ttsl::StrongType<uint8_t, struct QueueIdTag>;
using PrefetcherPipeList = std::vector<std::shared_ptr<tt::tt_metal::experimental::PrefetcherPipe>>;
using PrefetcherPipeRefList = std::vector<std::reference_wrapper<const tt::tt_metal::experimental::PrefetcherPipe>>;

inline PrefetcherPipeRefList prefetcher_pipe_refs(const PrefetcherPipeList& pipes) {
    PrefetcherPipeRefList references;
    std::ranges::transform(pipes, std::back_inserter(references), [](const auto& pipe) { return std::cref(*pipe); });
    return references;
}

namespace ccl {
using tt::tt_fabric::Topology;
}

namespace global_circular_buffer {
TILEWORK_MISSING(GlobalCircularBuffer, create_global_circular_buffer)
TILEWORK_MISSING(uint32_t, tensor_prefetcher_block_count_for_matmul_1d)
}  // namespace global_circular_buffer

inline constexpr StorageType DEVICE_STORAGE_TYPE = StorageType::DEVICE;
inline constexpr StorageType HOST_STORAGE_TYPE = StorageType::HOST;
inline constexpr size_t MAX_NUM_DIMENSIONS = 8;

namespace types {
using namespace ttnn;
}

namespace global_semaphore {

inline GlobalSemaphore create_global_semaphore(IDevice* device, const CoreRangeSet& cores, uint32_t initial_value,
                                               BufferType type = BufferType::L1) {
    return {device, cores, initial_value, type};
}
inline tt::tt_metal::DeviceAddr get_global_semaphore_address(const GlobalSemaphore& semaphore) {
    return semaphore.address();
}
inline void reset_global_semaphore_value(const GlobalSemaphore& semaphore, uint32_t value) {
    semaphore.reset_semaphore_value(value);
}

}  // namespace global_semaphore
}  // namespace ttnn
