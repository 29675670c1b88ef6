#pragma once

#include <cstdint>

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

namespace tt {

using ::DataFormat;

// clang-format off
#define TILEWORK_TEN(tens) c_##tens##0, c_##tens##1, c_##tens##2, c_##tens##3, c_##tens##4, c_##tens##5, c_##tens##6, c_##tens##7, c_##tens##8, c_##tens##9
#define TILEWORK_EIGHT(name) name##0, name##1, name##2, name##3, name##4, name##5, name##6, name##7
enum CBIndex : uint8_t { TILEWORK_TEN(), TILEWORK_TEN(1), TILEWORK_TEN(2), TILEWORK_TEN(3), TILEWORK_TEN(4), TILEWORK_TEN(5), c_60, c_61, c_62, c_63, SIZE };
enum CB : uint8_t { TILEWORK_EIGHT(c_in), TILEWORK_EIGHT(dataflow), TILEWORK_EIGHT(c_out), TILEWORK_EIGHT(c_intermed) };
#undef TILEWORK_EIGHT
#undef TILEWORK_TEN
// clang-format on

namespace constants {
inline constexpr uint32_t TILE_HEIGHT = 32;
inline constexpr uint32_t TILE_WIDTH = 32;
inline constexpr uint32_t TILE_HW = 1024;
inline constexpr uint32_t FACE_HEIGHT = 16;
inline constexpr uint32_t FACE_WIDTH = 16;
inline constexpr uint32_t FACE_HW = 256;
}  // namespace constants

}  // namespace tt

namespace tilework {

constexpr uint32_t bits_per_value(DataFormat format) {
    using enum DataFormat;
    switch (format) {
        case Float32:
        case Tf32:
        case Int32:
        case UInt32:
        case RawUInt32: return 32;
        case Float16:
        case Float16_b:
        case UInt16:
        case RawUInt16: return 16;
        case Bfp4:
        case Bfp4_b: return 4;
        case Bfp2:
        case Bfp2_b: return 2;
        default: return 8;
    }
}

/// A block float has an exponent for every 16 values, and the exponents are padded to 16 bytes.
constexpr uint32_t tile_bytes(DataFormat format, uint32_t values = 1024) {
    const bool shares_exponents =
        bits_per_value(format) < 8 || format == DataFormat::Bfp8 || format == DataFormat::Bfp8_b;
    return values * bits_per_value(format) / 8 + (shares_exponents ? (values / 16 + 15) / 16 * 16 : 0);
}

struct CbFormat {
    uint32_t index;
    uint8_t format;
    uint32_t height;
    uint32_t width;
};
constexpr CbFormat cb_format(uint32_t cb);

/// Stands for one of the tables by index that upstream generates for each kernel.
template <uint32_t CbFormat::* Side>
struct TileSides {
    constexpr uint32_t operator[](uint32_t cb) const { return cb_format(cb).*Side; }
};

}  // namespace tilework

constexpr DataFormat get_dataformat(uint32_t cb) { return static_cast<DataFormat>(tilework::cb_format(cb).format); }
constexpr uint32_t get_tile_hw(uint32_t cb) { return tilework::cb_format(cb).height * tilework::cb_format(cb).width; }
constexpr uint32_t get_tile_size(uint32_t cb) { return tilework::tile_bytes(get_dataformat(cb), get_tile_hw(cb)); }
constexpr uint32_t get_tile_num_faces(uint32_t cb) {
    return (tilework::cb_format(cb).height + 15) / 16 * (tilework::cb_format(cb).width / 16);
}

inline constexpr tilework::TileSides<&tilework::CbFormat::height> unpack_tile_r_dim;
inline constexpr tilework::TileSides<&tilework::CbFormat::width> unpack_tile_c_dim;
