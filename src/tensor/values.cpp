#include "tilework/tensor/values.hpp"

#include <cmath>
#include <limits>

namespace tilework {
namespace {

template <class T>
constexpr ValueRange kRangeOf{std::numeric_limits<T>::lowest(), std::numeric_limits<T>::max()};

}  // namespace

ValueRange value_range(DataType dtype) {
    switch (dtype) {
        case DataType::UINT8: return kRangeOf<uint8_t>;
        case DataType::UINT16: return kRangeOf<uint16_t>;
        case DataType::UINT32: return kRangeOf<uint32_t>;
        case DataType::INT32: return kRangeOf<int32_t>;
        default: return kRangeOf<float>;
    }
}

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
