#pragma once

#include "tilework/base/containers.hpp"
#include "tilework/format/precision.hpp"
#include "tilework/tensor/tensor.hpp"

namespace tt::tt_metal::TILEWORK_CURRENT {
using Array4D = std::array<uint32_t, 4>;
}  // namespace tt::tt_metal::TILEWORK_CURRENT

namespace ttnn::TILEWORK_CURRENT {

using tt::tt_metal::current::Array4D;
using tt::tt_metal::current::BufferType;
using tt::tt_metal::current::CoreCoord;
using tt::tt_metal::current::CoreRange;
using tt::tt_metal::current::CoreRangeSet;
using tt::tt_metal::current::DataType;
using tt::tt_metal::current::IDevice;
using tt::tt_metal::current::Layout;
using tt::tt_metal::current::MathFidelity;
using tt::tt_metal::current::MemoryConfig;
using tt::tt_metal::current::NdShardSpec;
using tt::tt_metal::current::PadValue;
using tt::tt_metal::current::PageConfig;
using tt::tt_metal::current::Scalar;
using tt::tt_metal::current::Shape;
using tt::tt_metal::current::ShardDistributionStrategy;
using tt::tt_metal::current::ShardOrientation;
using tt::tt_metal::current::ShardShapeAlignment;
using tt::tt_metal::current::ShardSpec;
using tt::tt_metal::current::StorageType;
using tt::tt_metal::current::Tensor;
using tt::tt_metal::current::TensorLayout;
using tt::tt_metal::current::TensorMemoryLayout;
using tt::tt_metal::current::TensorSpec;
using tt::tt_metal::current::Tile;
using tt::tt_metal::current::distributed::MeshDevice;
using tt::tt_metal::current::distributed::MeshShape;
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

    bool operator==(const CoreGrid&) const = default;
};

/// How a card would do an op's arithmetic. Under `fast` numerics it is fp32 whatever these say.
struct ComputeKernelConfig {
    MathFidelity math_fidelity = MathFidelity::LoFi;
    bool math_approx_mode = true;
    bool fp32_dest_acc_en = false;
    bool packer_l1_acc = false;
    bool dst_full_sync_en = false;
};
using WormholeComputeKernelConfig = ComputeKernelConfig;
using BlackholeComputeKernelConfig = ComputeKernelConfig;
using DeviceComputeKernelConfig = ComputeKernelConfig;
using OptionalComputeConfig = std::optional<ComputeKernelConfig>;

}  // namespace ttnn::TILEWORK_CURRENT

namespace tilework {
using namespace ttnn::current;
}
