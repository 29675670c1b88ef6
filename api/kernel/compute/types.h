#pragma once

#include <tilework/tensix/compute/abi.h>

#define TW_UNPARENTHESIZED(...) __VA_ARGS__

namespace ckernel {

// Older kernels use these without their scope and newer ones with it, so they are plain enums.
enum VectorMode { None = 0, R = 1, C = 2, RC = 4, RC_custom = 6 };
enum ReduceDim { REDUCE_ROW, REDUCE_COL, REDUCE_SCALAR };
// Older kernels use it as a number, and the first four without their scope.
namespace pooling {
enum PoolType { SUM, AVG, MAX, MIN, AND, OR, XOR };
}
using pooling::PoolType, pooling::SUM, pooling::AVG, pooling::MAX, pooling::MIN;
enum DataCopyType { A2D, B2D };
enum EltwiseBinaryType { ELWMUL, ELWDIV, ELWADD, ELWSUB, ELWLESS };
enum DstSync { SyncHalf, SyncFull };
enum BroadcastType { NONE, COL, ROW, SCALAR };
enum ReluType { NO_RELU, ZERO_RELU, MIN_THRESHOLD_RELU, MAX_THRESHOLD_RELU };
enum MathFidelity : uint8_t { LoFi = 0, HiFi2 = 2, HiFi3 = 3, HiFi4 = 4 };

enum class EltwiseBinaryReuseDestType { NONE, DEST_TO_SRCA, DEST_TO_SRCB };
enum class SrcOrder : uint8_t { Regular, Reverse };
// SFPI has an enum of this name too. They are one here, since kernels see both namespaces.
// clang-format off
enum class DataLayout { TILE, ROW_MAJOR, Default, FSrcB, F32, F16a, F16b, I32, U32, U16, SM32, M32, LO16 };
// clang-format on
enum class RoundingMode { None, Trunc, Floor };
enum class DstRoundingMode { Default, NearestEven };
enum class InputClamping : uint8_t { None, ClampToNegative };
enum class ReciprocalDestAcc { BF16, FP32 };
enum class ReciprocalApproxMode { Default, Precise, Approximate };
enum class RsqrtMode { Default, Fast };

constexpr uint32_t FACE_HEIGHT = 16;
constexpr uint32_t FACE_WIDTH = 16;
constexpr uint32_t TILE_HEIGHT = 32;
constexpr uint32_t TILE_WIDTH = 32;
constexpr uint32_t FACE_R_DIM = FACE_HEIGHT;
constexpr uint32_t FACE_C_DIM = FACE_WIDTH;
constexpr uint32_t TILE_R_DIM = TILE_HEIGHT;
constexpr uint32_t TILE_C_DIM = TILE_WIDTH;
constexpr uint32_t TILE_NUM_FACES = 4;

}  // namespace ckernel

namespace tt {
enum DstMode : uint8_t { Full, Half, Tile };
}

namespace tw {

constexpr uint32_t kTileLanes = 1024;

constexpr float float_of(uint32_t bits) { return __builtin_bit_cast(float, bits); }
constexpr uint32_t bits_of(float value) { return __builtin_bit_cast(uint32_t, value); }

/// The card's 16-bit format with a 5-bit exponent, which has neither denormals nor infinity.
constexpr float float_of_half(uint32_t bits) {
    const uint32_t magnitude = (bits & 0x7C00) == 0 ? 0 : ((bits & 0x7FFF) << 13) + (112 << 23);
    return float_of((bits & 0x8000) << 16 | magnitude);
}

/// A bit for each face that a vector mode covers.
constexpr uint32_t faces_of(int mode) {
    return mode == ckernel::RC ? TW_ALL_FACES : mode == ckernel::R ? 0b0011 : mode == ckernel::C ? 0b0101 : 0b0001;
}

constexpr TwLanes lanes_of(DataFormat format) {
    switch (format) {
        case DataFormat::Int32:
        case DataFormat::Int8: return TW_SIGNED;
        case DataFormat::UInt32:
        case DataFormat::UInt16:
        case DataFormat::UInt8: return TW_UNSIGNED;
        default: return TW_FLOAT;
    }
}

template <ckernel::EltwiseBinaryType Op>
constexpr TwBinaryOp binary_op_of() {
    using namespace ckernel;
    static_assert(Op == ELWADD || Op == ELWSUB || Op == ELWMUL, "tiles can be added, subtracted or multiplied");
    return Op == ELWADD ? TW_BINARY_ADD : Op == ELWSUB ? TW_BINARY_SUB : TW_BINARY_MUL;
}

}  // namespace tw
