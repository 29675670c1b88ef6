#include "tilework/tile/casts.hpp"

#include <algorithm>
#include <cmath>

namespace tilework {
namespace {

template <class Cast>
void cast_each(Lane* lanes, size_t count, Cast cast) {
    std::transform(lanes, lanes + count, lanes, [&](Lane lane) { return lane_from_bits(cast(lane)); });
}

/// A float beyond 32 bits is a multiple of 256.
uint32_t wrapped_bits(Lane lane, LaneKind from) {
    if (from != LaneKind::Float) {
        return bits_of(lane);
    }
    return std::abs(lane) < 0x1p31F ? static_cast<uint32_t>(static_cast<int32_t>(lane)) : 0;
}

uint32_t nearest_uint16(Lane lane, LaneKind from) {
    if (from == LaneKind::Float) {
        return lane < UINT16_MAX ? static_cast<uint32_t>(std::round(std::max(lane, 0.0F))) : UINT16_MAX;
    }
    const bool is_negative = from == LaneKind::Signed && std::bit_cast<int32_t>(lane) < 0;
    return is_negative ? 0 : std::min<uint32_t>(bits_of(lane), UINT16_MAX);
}

}  // namespace

void cast_lanes(Lane* lanes, size_t count, LaneKind from, DataFormat to) {
    if (to == DataFormat::UInt8) {
        cast_each(lanes, count, [=](Lane lane) { return wrapped_bits(lane, from) & UINT8_MAX; });
    } else if (to == DataFormat::Int8) {
        cast_each(lanes, count, [=](Lane lane) {
            return static_cast<uint32_t>(int32_t{static_cast<int8_t>(wrapped_bits(lane, from))});
        });
    } else if (to == DataFormat::UInt16) {
        cast_each(lanes, count, [=](Lane lane) { return nearest_uint16(lane, from); });
    } else if (to != DataFormat::Int32 && to != DataFormat::UInt32) {
        convert_lanes(lanes, count, from, LaneKind::Float);
    } else if (from == LaneKind::Float) {
        cast_each(lanes, count, [](Lane lane) { return bits_of(std::isnan(lane) ? INFINITY : lane); });
        convert_lanes(lanes, count, from, to == DataFormat::Int32 ? LaneKind::Signed : LaneKind::Unsigned);
    }
}

void cast_lanes_on_host(Lane* lanes, size_t count, LaneKind from, DataFormat to) {
    if (to != DataFormat::UInt16) {
        cast_lanes(lanes, count, from, to);
        return;
    }
    cast_each(lanes, count, [=](Lane lane) {
        return from == LaneKind::Float && lane < 0 ? 0 : wrapped_bits(lane, from) & UINT16_MAX;
    });
}

}  // namespace tilework
