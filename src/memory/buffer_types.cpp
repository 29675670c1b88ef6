#include "tilework/memory/buffer_types.hpp"

namespace tt::tt_metal {

std::string describe(const BufferType& value) {
    static constexpr std::array kNames{"DRAM", "L1", "SYSTEM_MEMORY", "L1_SMALL", "TRACE"};
    return fmt::format("BufferType::{}", kNames.at(static_cast<size_t>(value)));
}

std::string describe(const TensorMemoryLayout& value) {
    static constexpr std::array kNames{"INTERLEAVED",   "SINGLE_BANK",   "HEIGHT_SHARDED",
                                       "WIDTH_SHARDED", "BLOCK_SHARDED", "ND_SHARDED"};
    return fmt::format("TensorMemoryLayout::{}", kNames.at(static_cast<size_t>(value)));
}

std::string describe(const ShardOrientation& value) {
    return value == ShardOrientation::ROW_MAJOR ? "ShardOrientation::ROW_MAJOR" : "ShardOrientation::COL_MAJOR";
}

std::string describe(const ShardSpec& value) {
    return fmt::format("ShardSpec{{grid={}, shape=[{}, {}], orientation={}}}", value.grid, value.shape[0],
                       value.shape[1], value.orientation);
}

}  // namespace tt::tt_metal
