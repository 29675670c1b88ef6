#include "tilework/tensor/values.hpp"

#include <cmath>

namespace tilework {

ValueRange value_range(DataType dtype) { return {row_of(dtype).lowest, row_of(dtype).highest}; }

void refuse_value(std::string_view op, double value, DataType dtype) {
    const auto [lowest, highest] = value_range(dtype);
    TT_THROW("{}: the value {} does not fit {}, which holds {} from {} to {}", op, value, dtype,
             is_floating_point(dtype) ? "numbers" : "whole numbers", lowest, highest);
}

Lane lane_of(std::string_view op, Scalar value, DataType dtype) {
    const double number = value.value;
    if (is_floating_point(dtype)) {
        const auto rounded = static_cast<float>(number);
        if (std::isinf(rounded) && std::isfinite(number)) {
            refuse_value(op, number, dtype);
        }
        return rounded;
    }
    const auto [lowest, highest] = value_range(dtype);
    if (number != std::trunc(number) || number < lowest || number > highest) {
        refuse_value(op, number, dtype);
    }
    return lane_from_bits(static_cast<uint32_t>(static_cast<int64_t>(number)));
}

double value_of(Lane lane, LaneKind kind) {
    switch (kind) {
        case LaneKind::Signed: return std::bit_cast<int32_t>(lane);
        case LaneKind::Unsigned: return bits_of(lane);
        case LaneKind::Float: break;
    }
    return lane;
}

}  // namespace tilework
