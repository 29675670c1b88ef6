#include "tilework/format/data_type.hpp"

namespace tt::tt_metal {

std::string describe(const DataType& value) { return fmt::format("DataType::{}", tilework::row_of(value).name); }

DataFormat datatype_to_dataformat_converter(DataType dtype) {
    CARD_REQUIRES(tilework::row_of(dtype).format != DataFormat::Invalid, "a tensor cannot have {}", dtype);
    return tilework::row_of(dtype).format;
}

}  // namespace tt::tt_metal
