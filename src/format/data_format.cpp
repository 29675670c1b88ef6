#include "tilework/format/data_format.hpp"

#include "tilework/format/constants.hpp"

namespace tt {

std::string describe(const DataFormat& value) {
    using enum DataFormat;
    switch (value) {
        case Float32: return "Float32";
        case Float16: return "Float16";
        case Bfp8: return "Bfp8";
        case Bfp4: return "Bfp4";
        case Tf32: return "Tf32";
        case Float16_b: return "Float16_b";
        case Bfp8_b: return "Bfp8_b";
        case Bfp4_b: return "Bfp4_b";
        case Int32: return "Int32";
        case UInt16: return "UInt16";
        case Lf8: return "Lf8";
        case Bfp2: return "Bfp2";
        case Int8: return "Int8";
        case Bfp2_b: return "Bfp2_b";
        case UInt32: return "UInt32";
        case Fp8_e4m3: return "Fp8_e4m3";
        case UInt8: return "UInt8";
        case RawUInt8: return "RawUInt8";
        case RawUInt16: return "RawUInt16";
        case RawUInt32: return "RawUInt32";
        case Invalid: break;
    }
    return "Invalid";
}

uint32_t datum_size(DataFormat format) {
    const uint32_t bytes = tile_size(format);
    CARD_REQUIRES(bytes % constants::TILE_HW == 0, "datum_size: the values of {} share exponents and have no size",
                  format);
    return bytes / constants::TILE_HW;
}

}  // namespace tt
