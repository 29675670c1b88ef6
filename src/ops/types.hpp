#pragma once

#include "tilework/base/containers.hpp"
#include "tilework/format/precision.hpp"
#include "tilework/ops/builtin.hpp"
#include "tilework/tensor/tensor.hpp"

#pragma GCC visibility push(default)

namespace tt::tt_metal {
using Array4D = std::array<uint32_t, 4>;
}  // namespace tt::tt_metal

namespace ttnn {

using tt::tt_metal::Array4D;
using tt::tt_metal::MathFidelity;
using ttsl::SmallVector;

using OptionalDataType = std::optional<DataType>;
using OptionalMemoryConfig = std::optional<MemoryConfig>;
using OptionalTensor = std::optional<Tensor>;

inline constexpr Layout ROW_MAJOR_LAYOUT = Layout::ROW_MAJOR;
inline constexpr Layout TILE_LAYOUT = Layout::TILE;
inline constexpr uint32_t TILE_SIZE = tilework::kTileSide;

inline const MemoryConfig DRAM_MEMORY_CONFIG{TensorMemoryLayout::INTERLEAVED, BufferType::DRAM};
inline const MemoryConfig L1_MEMORY_CONFIG{TensorMemoryLayout::INTERLEAVED, BufferType::L1};
inline const MemoryConfig L1_HEIGHT_SHARDED_MEMORY_CONFIG{TensorMemoryLayout::HEIGHT_SHARDED, BufferType::L1};
inline const MemoryConfig L1_WIDTH_SHARDED_MEMORY_CONFIG{TensorMemoryLayout::WIDTH_SHARDED, BufferType::L1};
inline const MemoryConfig L1_BLOCK_SHARDED_MEMORY_CONFIG{TensorMemoryLayout::BLOCK_SHARDED, BufferType::L1};

struct CoreGrid {
    size_t x;
    size_t y;

    CoreCoord to_CoreCoord() const { return {x, y}; }
    bool operator==(const CoreGrid&) const = default;
};

namespace operations::compute_throttle_utils {
/// How far a card slows its products to draw less power. It changes no value.
enum class ThrottleLevel : uint8_t { NO_THROTTLE, LEVEL_1, LEVEL_2, LEVEL_3, LEVEL_4, LEVEL_5 };
}  // namespace operations::compute_throttle_utils

/// How a card would do an op's arithmetic. Under `fast` numerics it is fp32 whatever these say.
struct ComputeKernelConfig {
    MathFidelity math_fidelity = MathFidelity::LoFi;
    bool math_approx_mode = true;
    bool fp32_dest_acc_en = false;
    bool packer_l1_acc = false;
    bool dst_full_sync_en = false;
    operations::compute_throttle_utils::ThrottleLevel throttle_level{};
};
using WormholeComputeKernelConfig = ComputeKernelConfig;
using BlackholeComputeKernelConfig = ComputeKernelConfig;
using DeviceComputeKernelConfig = ComputeKernelConfig;
using OptionalComputeConfig = std::optional<ComputeKernelConfig>;

}  // namespace ttnn

namespace tilework {
using namespace ttnn;
}

#pragma GCC visibility pop
