#include "tilework/tensor/types.hpp"

namespace tt::tt_metal::TILEWORK_CURRENT {

std::string describe(const DataType& value) {
    static constexpr std::array kNames{"BFLOAT16", "FLOAT32", "UINT32", "BFLOAT8_B", "BFLOAT4_B",
                                       "UINT8",    "UINT16",  "INT32",  "INVALID"};
    return fmt::format("DataType::{}", kNames.at(static_cast<size_t>(value)));
}

std::string describe(const Layout& value) {
    static constexpr std::array kNames{"ROW_MAJOR", "TILE", "INVALID"};
    return fmt::format("Layout::{}", kNames.at(static_cast<size_t>(value)));
}

std::string describe(const MemoryConfig& value) {
    const auto& shard_spec = value.shard_spec();
    return fmt::format("MemoryConfig(memory_layout={},buffer_type={},shard_spec={})", value.memory_layout(),
                       value.buffer_type(), shard_spec ? describe(*shard_spec) : "std::nullopt");
}

DataFormat datatype_to_dataformat_converter(DataType dtype) {
    switch (dtype) {
        case DataType::BFLOAT16: return DataFormat::Float16_b;
        case DataType::FLOAT32: return DataFormat::Float32;
        case DataType::UINT32: return DataFormat::UInt32;
        case DataType::BFLOAT8_B: return DataFormat::Bfp8_b;
        case DataType::BFLOAT4_B: return DataFormat::Bfp4_b;
        case DataType::UINT8: return DataFormat::UInt8;
        case DataType::UINT16: return DataFormat::UInt16;
        case DataType::INT32: return DataFormat::Int32;
        case DataType::INVALID: break;
    }
    TT_THROW("a tensor cannot have {}", dtype);
}

}  // namespace tt::tt_metal::TILEWORK_CURRENT
