#pragma once

#include <cstdint>

#include "tilework/base/error.hpp"

#pragma GCC visibility push(default)

namespace tt {

enum class DataFormat : uint8_t {
    Float32 = 0,
    Float16 = 1,
    Bfp8 = 2,
    Bfp4 = 3,
    Tf32 = 4,
    Float16_b = 5,
    Bfp8_b = 6,
    Bfp4_b = 7,
    Int32 = 8,
    UInt16 = 9,
    Lf8 = 10,
    Bfp2 = 11,
    Int8 = 14,
    Bfp2_b = 15,
    UInt32 = 24,
    Fp8_e4m3 = 26,
    UInt8 = 30,
    RawUInt8 = 240,
    RawUInt16 = 241,
    RawUInt32 = 242,
    Invalid = 255,
};
TILEWORK_DESCRIBED(DataFormat)

/// Bytes in a 32x32 tile, a block float's 64 shared exponents included.
constexpr uint32_t tile_size(DataFormat format) {
    using enum DataFormat;
    switch (format) {
        case Float32:
        case Tf32:
        case Int32:
        case UInt32:
        case RawUInt32: return 4096;
        case Float16:
        case Float16_b:
        case UInt16:
        case RawUInt16: return 2048;
        case Lf8:
        case Int8:
        case UInt8:
        case Fp8_e4m3:
        case RawUInt8: return 1024;
        case Bfp8:
        case Bfp8_b: return 1024 + 64;
        case Bfp4:
        case Bfp4_b: return 512 + 64;
        case Bfp2:
        case Bfp2_b: return 256 + 64;
        case Invalid: break;
    }
    CARD_REFUSES("tile_size: {} is not a data format", static_cast<int>(format));
}

/// Bytes in one value. Throws for block floats, whose values have no size of their own.
uint32_t datum_size(DataFormat format);

}  // namespace tt

TILEWORK_FORMATTED(tt::DataFormat);

#pragma GCC visibility pop
