#pragma once

#include <algorithm>
#include <cmath>
#include <cstring>

#include "tilework/format/constants.hpp"
#include "tilework/tile/codec.hpp"

// Codecs that go value by value, for the rare formats.

namespace tilework {

template <class Format>
struct ScalarCodec {
    using Stored = Format::Stored;
    static constexpr size_t kGroupBytes = kFaceSide * sizeof(Stored);

    static void unpack_run(const std::byte* values, size_t count, Lane* to, const std::byte* /*upcoming*/) {
        for (size_t i = 0; i < count; ++i) {
            Stored stored;
            std::memcpy(&stored, values + i * sizeof(Stored), sizeof(Stored));
            to[i] = Format::widen(stored);
        }
    }
    static void pack_run(std::byte* values, size_t count, const Lane* from, const std::byte* /*upcoming*/) {
        for (size_t i = 0; i < count; ++i) {
            const Stored stored = Format::narrow(from[i]);
            std::memcpy(values + i * sizeof(Stored), &stored, sizeof(Stored));
        }
    }
    static void unpack_tile(const std::byte* tile, uint32_t first_row, uint32_t rows, Lane* to, size_t stride,
                            const std::byte* /*upcoming*/) {
        for (uint32_t i = 0; i < 2 * rows; ++i) {
            unpack_run(tile + face_row_index(first_row + i / 2, i % 2) * kGroupBytes, kFaceSide,
                       to + i / 2 * stride + size_t{i % 2} * kFaceSide, nullptr);
        }
    }
    static void pack_tile(std::byte* tile, uint32_t first_row, uint32_t rows, const Lane* from, size_t stride,
                          const std::byte* /*upcoming*/) {
        for (uint32_t i = 0; i < 2 * rows; ++i) {
            pack_run(tile + face_row_index(first_row + i / 2, i % 2) * kGroupBytes, kFaceSide,
                     from + i / 2 * stride + size_t{i % 2} * kFaceSide, nullptr);
        }
    }

    static constexpr Codec kCodec{Format::kKind, unpack_tile, pack_tile, unpack_run, pack_run, sizeof(Stored)};
};

/// Four bits of exponent and three of fraction, with no infinity. What is too large becomes 448.
struct Float8Format {
    using Stored = uint8_t;
    static constexpr LaneKind kKind = LaneKind::Float;

    static Lane widen(Stored bits) {
        const int exponent = (bits >> 3) & 0xF;
        const int significand = (bits & 7) + (exponent == 0 ? 0 : 8);
        const float magnitude =
            (bits & 0x7F) == 0x7F ? NAN : std::ldexp(static_cast<float>(significand), std::max(exponent, 1) - 10);
        return (bits & 0x80) != 0 ? -magnitude : magnitude;
    }
    static Stored narrow(Lane value) {
        const int sign = std::signbit(value) ? 0x80 : 0;
        if (std::isnan(value)) {
            return static_cast<Stored>(sign | 0x7F);
        }
        const float magnitude = std::min(std::abs(value), 448.0F);
        const int exponent = std::max(std::ilogb(magnitude), -6);
        const auto significand = static_cast<int>(std::nearbyint(std::ldexp(magnitude, 3 - exponent)));
        return static_cast<Stored>(sign | ((exponent + 6) * 8 + significand));
    }
};

struct Int8Format {
    using Stored = int8_t;
    static constexpr LaneKind kKind = LaneKind::Signed;

    static Lane widen(Stored value) { return std::bit_cast<Lane>(int32_t{value}); }
    static Stored narrow(Lane lane) { return static_cast<Stored>(bits_of(lane)); }
};

}  // namespace tilework
