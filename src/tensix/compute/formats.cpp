// The formats that kernels read otherwise than the host does, or that tensors cannot have.

#include <algorithm>
#include <bit>

#include "tilework/format/float16.hpp"
#include "tilework/tensix/compute/operand.hpp"
#include "tilework/tile/scalar_codec.hpp"

namespace tilework::compute {
namespace {

struct HalfFloat {
    using Stored = uint16_t;
    static constexpr LaneKind kKind = LaneKind::Float;

    static Lane widen(Stored bits) { return float16(bits); }
    static Stored narrow(Lane value) { return float16(value).bits; }
};

/// The unpacker takes Int8 for a sign and a magnitude.
struct SignedByte {
    using Stored = uint8_t;
    static constexpr LaneKind kKind = LaneKind::Signed;

    static Lane widen(Stored bits) { return std::bit_cast<Lane>((bits & 0x80) != 0 ? -(bits & 0x7F) : int{bits}); }
    static Stored narrow(Lane lane) {
        const int value = std::clamp(std::bit_cast<int>(lane), -127, 127);
        return static_cast<Stored>(value < 0 ? 0x80 - value : value);
    }
};

}  // namespace

const Codec* kernel_codec_of(DataFormat format) {
    using enum DataFormat;
    switch (format) {
        case Float32:
        case Float16_b:
        case Bfp8_b:
        case Bfp4_b:
        case Int32:
        case UInt32:
        case UInt16:
        case Fp8_e4m3:
        case UInt8: return &codec_of(format);
        case Tf32: return &codec_of(Float32);
        case RawUInt32: return &codec_of(UInt32);
        case RawUInt16: return &codec_of(UInt16);
        case RawUInt8: return &codec_of(UInt8);
        case Float16: return &ScalarCodec<HalfFloat>::kCodec;
        case Int8: return &ScalarCodec<SignedByte>::kCodec;
        default: return nullptr;
    }
}

}  // namespace tilework::compute
