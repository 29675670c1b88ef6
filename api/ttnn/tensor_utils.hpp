#pragma once

// What ops ask about their tensors.

#include "tilework/ops/types.hpp"
#include "tilework/tensix/host/program_descriptor.hpp"

namespace ttnn {

inline bool is_device_tensor(const Tensor& tensor) { return tensor.storage_type() == StorageType::DEVICE; }
inline bool is_cpu_tensor(const Tensor& tensor) { return !is_device_tensor(tensor); }
inline bool has_storage_type_of(const Tensor& tensor, StorageType type) { return tensor.storage_type() == type; }
inline OptionalMemoryConfig get_memory_config(const Tensor& tensor) {
    return tensor.is_allocated() && is_device_tensor(tensor) ? OptionalMemoryConfig(tensor.memory_config())
                                                             : std::nullopt;
}
inline uint32_t get_batch_size(const Shape& shape) { return static_cast<uint32_t>(tilework::matrix_count(shape)); }

inline ttsl::optional_reference<const MeshTensor> as_optional_mesh_tensor(const OptionalTensor& tensor) {
    return tensor ? ttsl::optional_reference<const MeshTensor>(tensor->mesh_tensor()) : std::nullopt;
}

/// In the order of the shards: their own cores or, for DRAM, those beside their banks.
inline std::vector<CoreCoord> get_optimal_worker_cores_for_sharded_tensor(const Tensor& tensor,
                                                                          tt::tt_metal::NOC noc = tt::tt_metal::NOC_0) {
    const Buffer& buffer = tensor.mesh_tensor().buffer();
    std::vector<CoreCoord> cores =
        tilework::needed(buffer.buffer_distribution_spec(), "a sharded tensor").cores_with_data();
    if (buffer.is_dram()) {
        const std::vector<CoreCoord> beside = tensor.device()->get_optimal_dram_bank_to_logical_worker_assignment(noc);
        std::ranges::for_each(cores, [&](CoreCoord& core) { core = beside.at(core.x); });
    }
    return cores;
}

/// With no size, all of each shard.
inline tt::tt_metal::CBDescriptor cb_descriptor_from_sharded_tensor(
    uint8_t index, const Tensor& tensor, uint32_t address_offset = 0, uint32_t total_size = 0,
    const std::optional<CoreRangeSet>& cores = std::nullopt) {
    Buffer& buffer = tensor.mesh_tensor().buffer();
    return {.total_size = total_size != 0 ? total_size : static_cast<uint32_t>(buffer.aligned_size_per_bank()),
            .core_ranges = cores.value_or(tilework::needed(tensor.shard_spec(), "a sharded tensor").grid),
            .format_descriptors = {{index, datatype_to_dataformat_converter(tensor.dtype()),
                                    static_cast<uint32_t>(buffer.aligned_page_size()), tensor.tensor_spec().tile()}},
            .buffer = &buffer,
            .address_offset = address_offset};
}

namespace device {
inline MeshDevice* default_device = nullptr;
inline void SetDefaultDevice(MeshDevice* mesh) { default_device = mesh; }
inline MeshDevice* GetDefaultDevice() { return default_device; }
}  // namespace device
using device::GetDefaultDevice;
using device::SetDefaultDevice;

namespace core {
using ttnn::get_memory_config;
using ttnn::has_storage_type_of;
}  // namespace core

}  // namespace ttnn

#ifndef TILEWORK_API_2024  // which has its own
namespace tt::tt_metal::host_buffer {

inline HostBuffer get_host_buffer(const ttnn::Tensor& tensor) {
    const auto& shards = tensor.storage().host_shards;
    CARD_REQUIRES(shards.size() == 1, "get_host_buffer: the tensor must be on the host, in one part, but has {} there",
                  shards.size());
    return shards.front();
}

template <class T>
std::span<const T> get_as(const ttnn::Tensor& tensor) {
    return get_host_buffer(tensor).view_as<T>();
}
template <class T>
std::span<T> get_as(ttnn::Tensor& tensor) {
    return get_host_buffer(tensor).view_as<T>();
}

}  // namespace tt::tt_metal::host_buffer
#endif
