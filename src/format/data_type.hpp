#pragma once

#include <array>
#include <limits>

#include "tilework/format/data_format.hpp"

#pragma GCC visibility push(default)

namespace tt::tt_metal {

/// Numbered as upstream stores them.
enum class DataType {  // NOLINT(performance-enum-size): programs declare it ahead
    BFLOAT16,
    FLOAT32,
    UINT32,
    BFLOAT8_B,
    BFLOAT4_B,
    UINT8,
    UINT16,
    INT32,
    FP8_E4M3,
    INT8,
    INVALID,
    FLOAT16,  // in the sources after 0.81, whose ops name it; no tensor can have it
};
TILEWORK_DESCRIBED(DataType)

}  // namespace tt::tt_metal

TILEWORK_FORMATTED(tt::tt_metal::DataType);

namespace tilework {

struct DataTypeRow {
    enum class Kind : uint8_t { Float, BlockFloat, Integer };

    DataType dtype;
    const char* name;
    DataFormat format;
    Kind kind;
    double lowest = std::numeric_limits<float>::lowest();
    double highest = std::numeric_limits<float>::max();
};

/// In the order of DataType.
inline constexpr auto kDataTypes = [] {
    using enum DataType;
    using enum DataTypeRow::Kind;
    return std::to_array<DataTypeRow>({
        {BFLOAT16, "BFLOAT16", DataFormat::Float16_b, Float},
        {FLOAT32, "FLOAT32", DataFormat::Float32, Float},
        {UINT32, "UINT32", DataFormat::UInt32, Integer, 0, UINT32_MAX},
        {BFLOAT8_B, "BFLOAT8_B", DataFormat::Bfp8_b, BlockFloat},
        {BFLOAT4_B, "BFLOAT4_B", DataFormat::Bfp4_b, BlockFloat},
        {UINT8, "UINT8", DataFormat::UInt8, Integer, 0, UINT8_MAX},
        {UINT16, "UINT16", DataFormat::UInt16, Integer, 0, UINT16_MAX},
        {INT32, "INT32", DataFormat::Int32, Integer, INT32_MIN, INT32_MAX},
        {FP8_E4M3, "FP8_E4M3", DataFormat::Fp8_e4m3, Float},
        {INT8, "INT8", DataFormat::Int8, Integer, INT8_MIN, INT8_MAX},
        {INVALID, "INVALID", DataFormat::Invalid, Integer},
        {FLOAT16, "FLOAT16", DataFormat::Invalid, Float},
    });
}();

constexpr const DataTypeRow& row_of(DataType dtype) { return kDataTypes.at(static_cast<size_t>(dtype)); }
constexpr bool is_a_byte(DataType dtype) {
    return dtype == DataType::UINT8 || dtype == DataType::INT8 || dtype == DataType::FP8_E4M3;
}

}  // namespace tilework

namespace tt::tt_metal {

constexpr bool is_block_float(DataType dtype) {
    return tilework::row_of(dtype).kind == tilework::DataTypeRow::Kind::BlockFloat;
}
constexpr bool is_floating_point(DataType dtype) {
    return tilework::row_of(dtype).kind != tilework::DataTypeRow::Kind::Integer;
}
tt::DataFormat datatype_to_dataformat_converter(DataType dtype);

}  // namespace tt::tt_metal

#pragma GCC visibility pop
