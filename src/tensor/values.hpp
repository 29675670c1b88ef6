#pragma once

#include "tilework/tensor/types.hpp"
#include "tilework/tile/lanes.hpp"

// Between numbers and the lanes that hold a dtype's values.

namespace tilework {

inline LaneKind lane_kind(DataType dtype) {
    if (is_floating_point(dtype)) {
        return LaneKind::Float;
    }
    return dtype == DataType::INT32 ? LaneKind::Signed : LaneKind::Unsigned;
}

/// The values that a dtype holds, infinities and NaN aside.
struct ValueRange {
    double lowest;
    double highest;
};
ValueRange value_range(DataType dtype);

[[noreturn]] void refuse_value(std::string_view op, double value, DataType dtype);

/// Throws unless the dtype holds the value: an integer exactly, a float after rounding.
Lane lane_of(std::string_view op, Scalar value, DataType dtype);

double value_of(Lane lane, LaneKind kind);

}  // namespace tilework
