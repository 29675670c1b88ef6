#pragma once

// What programs ask about the chip and its formats.

#include <numeric>

#include "tilework/base/math.hpp"
#include "tilework/format/bfloat16.hpp"
#include "tilework/runtime/open.hpp"
#include "tilework/tensix/host/kernel_config.hpp"
#include "tilework/tensor/types.hpp"

namespace tt {

inline constexpr uint32_t CIRCULAR_BUFFER_COMPUTE_WORD_SIZE = 16;

constexpr bool is_integer_format(DataFormat format) {
    using enum DataFormat;
    return std::ranges::count(std::array{Int8, UInt8, UInt16, Int32, UInt32, RawUInt8, RawUInt16, RawUInt32}, format) !=
           0;
}

}  // namespace tt

namespace tt::tt_metal {

namespace hal {

inline uint32_t get_pcie_alignment() { return get_dram_alignment(); }
inline uint32_t get_noc_max_burst_size_bytes() { return get_arch() == ARCH::BLACKHOLE ? 16384 : 8192; }
inline uint32_t get_arch_num_circular_buffers() { return get_arch() == ARCH::BLACKHOLE ? 64 : 32; }
inline uint32_t get_num_dataflow_buffers() { return get_arch_num_circular_buffers(); }
/// From the end of the firmware's part, so with the room for kernels' code and arguments.
inline uint32_t get_max_worker_l1_unreserved_size() {
    const tilework::ChipSpec chip = tilework::System::from_settings().board.chip;
    return chip.l1_bytes - chip.l1_unreserved_base + (chip.arch == ARCH::BLACKHOLE ? 133 : 69) * 1024;
}

// As the SFPU has them.
inline float get_eps() { return std::numeric_limits<float>::epsilon(); }
inline float get_inf() { return 1.7014e+38F; }
inline float get_nan() { return 7.0040e+19F; }

}  // namespace hal

constexpr bool is_sharded(TensorMemoryLayout layout) { return layout != TensorMemoryLayout::INTERLEAVED; }
inline uint32_t tile_size(DataType dtype) { return tt::tile_size(datatype_to_dataformat_converter(dtype)); }
using tt::tile_size;
inline DataFormat cb_dataformat_for(DataType dtype) { return datatype_to_dataformat_converter(dtype); }

inline DataType dataformat_to_datatype_converter(DataFormat format) {
    const auto* row = std::ranges::find(tilework::kDataTypes, format, &tilework::DataTypeRow::format);
    CARD_REQUIRES(row != tilework::kDataTypes.end() && format != DataFormat::Invalid, "no DataType has the format {}",
                  format);
    return row->dtype;
}

template <class T>
consteval DataType convert_to_data_type() {
    using enum DataType;
    constexpr std::array kIs{std::same_as<T, tilework::bfloat16>,
                             std::same_as<T, float>,
                             std::same_as<T, uint32_t>,
                             std::same_as<T, int32_t>,
                             std::same_as<T, uint16_t>,
                             std::same_as<T, uint8_t>,
                             std::same_as<T, int8_t>};
    return std::array{BFLOAT16, FLOAT32, UINT32, INT32, UINT16, UINT8, INT8}.at(std::ranges::find(kIs, true) -
                                                                                kIs.begin());
}

inline size_t compute_flat_indices(std::span<const uint32_t> indices, std::span<const size_t> strides) {
    return std::inner_product(indices.begin(), indices.end(), strides.begin(), size_t{0});
}

inline bool can_shard_align(const MemoryConfig& memory, Layout layout, const Tile& tile = {}) {
    const auto& shard = memory.shard_spec();
    return !shard || layout != Layout::TILE ||
           (shard->shape[0] % tile.get_height() == 0 && shard->shape[1] % tile.get_width() == 0);
}

namespace detail {

inline DeviceAddr calculate_bank_size_spread(DeviceAddr bytes, DeviceAddr page_bytes, uint32_t banks,
                                             uint32_t alignment) {
    return page_bytes == 0 ? 0 : div_up(bytes / page_bytes, banks) * round_up(page_bytes, alignment);
}

}  // namespace detail

namespace experimental {

// All chips and cores allocate in step here, and the calls that would change that fail by name.
namespace per_core_allocation {
constexpr bool is_per_core_allocation(const auto& /*memory*/) { return false; }
}  // namespace per_core_allocation
namespace range_lockstep_allocation {
constexpr bool is_range_lockstep_allocation(const auto& /*memory*/) { return false; }
}  // namespace range_lockstep_allocation

namespace Device {

/// Each NoC is a torus that goes one way, and the two go opposite ways.
inline uint32_t get_worker_noc_hop_distance(const IDevice* device, const CoreCoord& from, const CoreCoord& to,
                                            NOC noc) {
    const CoreCoord first = device->worker_core_from_logical_core(noc == NOC_0 ? from : to);
    const CoreCoord last = device->worker_core_from_logical_core(noc == NOC_0 ? to : from);
    const CoreCoord grid = device->grid_size();
    return static_cast<uint32_t>((last.x + grid.x - first.x) % grid.x + (last.y + grid.y - first.y) % grid.y);
}
inline uint32_t get_worker_noc_hop_distance(const distributed::MeshDevice* mesh,
                                            const distributed::MeshCoordinate& chip, const CoreCoord& from,
                                            const CoreCoord& to, NOC noc) {
    return get_worker_noc_hop_distance(mesh->get_device(chip), from, to, noc);
}

}  // namespace Device
}  // namespace experimental
}  // namespace tt::tt_metal
