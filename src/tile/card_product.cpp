#include "tilework/tile/card_product.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "tilework/format/constants.hpp"
#include "tilework/tile/card_packing.hpp"
#include "tilework/tile/matrix_engine.hpp"
#include "tilework/tile/pairs.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tilework/tile/card_product.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "tilework/tile/products-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tilework::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
namespace {

using StepTag = hn::CappedTag<float, kFaceSide>;
using StepBitsTag = hn::RebindToSigned<StepTag>;
using StepVector = hn::Vec<StepTag>;
constexpr size_t kStepWidth = hn::MaxLanes(StepTag());
constexpr size_t kStepVectors = kTileSide / kStepWidth;
constexpr size_t kStepRows = kStepWidth == 16 ? 6 : kStepWidth == 8 ? 3 : 1;

HWY_INLINE auto step_bits(uint32_t bits) { return hn::Set(StepBitsTag(), static_cast<int32_t>(bits)); }
HWY_INLINE StepVector masked(StepVector values, uint32_t bits) {
    return hn::And(values, hn::BitCast(StepTag(), step_bits(bits)));
}

enum Part : uint8_t { High, Low, Whole };

/// Rows of 32 values, cut into the parts that the multiplier takes.
template <size_t Rows>
struct alignas(64) Parts {
    std::array<std::array<Lane, Rows * kTileSide>, 3> parts;

    void pair_down() {
        for (auto& part : parts) {
            pair_lanes(Pairing::Down, part.data(), kTileSide, part.data(), kTileSide, Rows, kTileSide);
        }
    }

    /// Keeps the largest exponent in `exponents`.
    template <bool PairsAcross>
    HWY_INLINE void set(size_t row, const Lane* values, uint32_t high_bits, uint32_t all_bits, StepVector& exponents) {
        const StepTag d;
        std::array<std::array<StepVector, kStepVectors>, 3> cut;
#pragma GCC unroll 32
        for (size_t i = 0; i < kStepVectors; ++i) {
            cut[Whole][i] = masked(hn::LoadU(d, values + i * kStepWidth), all_bits);
            cut[High][i] = masked(cut[Whole][i], high_bits);
            cut[Low][i] = hn::Sub(cut[Whole][i], cut[High][i]);
            exponents = hn::Max(exponents, masked(cut[Whole][i], 0x7F800000));
        }
        // Only the right operand is ever taken whole.
#pragma GCC unroll 3
        for (size_t part = 0; part < (Rows == kTileSide ? 3 : 2); ++part) {
            Lane* to = &parts[part][row * kTileSide];
#if HWY_TARGET == HWY_AVX3
            if constexpr (PairsAcross) {
                const hn::Repartition<uint16_t, StepTag> d16;
                const auto words = hn::ConcatOdd(d16, hn::BitCast(d16, cut[part][1]), hn::BitCast(d16, cut[part][0]));
                hn::Store(hn::BitCast(d, hn::RotateRight<16>(hn::BitCast(hn::RebindToUnsigned<StepTag>(), words))), d,
                          to);
                continue;
            }
#endif
#pragma GCC unroll 32
            for (size_t i = 0; i < kStepVectors; ++i) {
                hn::Store(cut[part][i], d, to + i * kStepWidth);
            }
        }
    }
};

HWY_INLINE bool are_finite(StepVector exponents) { return hn::AllTrue(StepTag(), hn::IsFinite(exponents)); }

/// The adder rounds a term to eleven bits below DST's exponent, and the sum to eight with ties away from zero. So
/// one sum in eight is a tie, and DST drifts outward.
HWY_INLINE StepVector added_to_narrow_dst(StepVector dst, StepVector term) {
    const StepTag d;
    const auto exponent = hn::Min(hn::BitCast(StepBitsTag(), masked(dst, 0x7F800000)), step_bits(0x78000000));
    const StepVector rounder = hn::BitCast(d, hn::Add(exponent, step_bits(13 << 23 | 0x400000)));
    const StepVector sum = hn::Sub(hn::Add(hn::Add(dst, rounder), term), rounder);
    return masked(hn::BitCast(d, hn::Add(hn::BitCast(StepBitsTag(), sum), step_bits(0x8000))), 0xFFFF0000);
}

enum class Steps : uint8_t { WideDst, NarrowDst, NarrowDstInPairs };

/// Sixteen terms of each sum.
template <size_t Rows, Steps Kind>
HWY_INLINE void take_step(const Lane* left, const Lane* right, std::array<StepVector, Rows * kStepVectors>& dst) {
    constexpr bool kPaired = Kind == Steps::NarrowDstInPairs;
    constexpr size_t kLanes = kPaired ? kFaceSide / 2 : kFaceSide;
    const StepTag d;
    std::array<StepVector, Rows * kStepVectors> terms;
#pragma GCC unroll 32
    for (StepVector& term : terms) {
        term = hn::Zero(d);
    }
#pragma GCC unroll 8
    for (size_t k = 0; k < kLanes; ++k) {
#pragma GCC unroll 32
        for (size_t i = 0; i < terms.size(); ++i) {
            terms[i] =
                add_products<kPaired>(hn::Set(d, left[i / kStepVectors * kTileSide + k]),
                                      hn::Load(d, right + k * kTileSide + i % kStepVectors * kStepWidth), terms[i]);
        }
    }
#pragma GCC unroll 32
    for (size_t i = 0; i < terms.size(); ++i) {
        dst[i] = Kind == Steps::WideDst ? hn::Add(dst[i], terms[i]) : added_to_narrow_dst(dst[i], terms[i]);
    }
}

/// For a depth of at most 32. It does nothing, and gives false, if a value is not finite.
template <size_t Rows, Steps Kind>
bool multiply_parts(const Product& product, const Parts<kTileSide>& right, const CardMath& math) {
    constexpr bool kPaired = Kind == Steps::NarrowDstInPairs;
    Parts<Rows> left;
    StepVector exponents = hn::Zero(StepTag());
    for (size_t row = 0; row < Rows; ++row) {
        const Lane* values = product.left + row * product.left_stride;
        std::array<Lane, kTileSide> padded;
        if (product.depth != kTileSide) {
            std::fill(std::copy_n(values, product.depth, padded.begin()), padded.end(), 0);
            values = padded.data();
        }
        left.template set<kPaired>(row, values, 0xFFFE0000, math.source_bits(), exponents);
    }
    if (!are_finite(exponents)) {
        return false;
    }
    const auto place = [first = product.sums, stride = product.sums_stride](size_t i) {
        return first + i / kStepVectors * stride + i % kStepVectors * kStepWidth;
    };
    std::array<StepVector, Rows * kStepVectors> dst;
#pragma GCC unroll 32
    for (size_t i = 0; i < dst.size(); ++i) {
        dst[i] = hn::LoadU(StepTag(), place(i));
    }
    // The fourth phase is too small to move a narrow DST by itself, so it goes with the third.
    const std::array<std::pair<Part, Part>, 3> phases{
        {{High, High}, {High, Low}, {Low, math.phases == 4 ? Whole : High}}};
    for (const auto& [of_left, of_right] : std::span(phases).first(std::min<size_t>(math.phases, phases.size()))) {
        for (size_t k = 0; k < product.depth; k += kFaceSide) {
            const size_t at = kPaired ? k / 2 : k;
            take_step<Rows, Kind>(&left.parts[of_left][at], &right.parts[of_right][at * kTileSide], dst);
        }
    }
#pragma GCC unroll 32
    for (size_t i = 0; i < dst.size(); ++i) {
        hn::StoreU(dst[i], StepTag(), place(i));
    }
    return true;
}

template <size_t Rows>
auto multiplier_for(const CardMath& math, bool paired) {
    if (paired) {
        return multiply_parts<Rows, Steps::NarrowDstInPairs>;
    }
    return math.wide_dst ? multiply_parts<Rows, Steps::WideDst> : multiply_parts<Rows, Steps::NarrowDst>;
}

}  // namespace

void product_in_dst(const Product& product, const Lane* panel, const CardMath& math) {
    static constexpr std::array<Lane, kTileSide> kZeros{};
    const bool paired = !math.wide_dst && multiplies_pairs(DataFormat::Float16_b, DataFormat::Float16_b);
    const auto multiply_one = multiplier_for<1>(math, paired);
    const auto multiply_several = multiplier_for<kStepRows>(math, paired);
    Parts<kTileSide> right;
    for (uint32_t done = 0; done < product.depth; done += kTileSide, panel += constants::TILE_HW) {
        Product part = product;
        part.depth = std::min(product.depth - done, kTileSide);
        StepVector exponents = hn::Zero(StepTag());
        for (size_t k = 0; k < kTileSide; ++k) {
            right.set<false>(k, k < part.depth ? panel + k * kTileSide : kZeros.data(), 0xFFF80000,
                             math.source_bits() & 0xFFFFC000, exponents);
        }
        const bool is_finite = are_finite(exponents);
        if (paired) {
            right.pair_down();
        }
        for (uint32_t row = 0; row < product.rows; row += part.rows) {
            part.rows = product.rows - row >= kStepRows ? kStepRows : 1;
            part.left = product.left + row * product.left_stride + done;
            part.sums = product.sums + row * product.sums_stride;
            // To a card, infinities and NaNs are just large.
            if (!is_finite || !(part.rows == kStepRows ? multiply_several : multiply_one)(part, right, math)) {
                multiply_exactly(part, panel, math);
            }
        }
    }
}

}  // namespace tilework::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilework {

HWY_EXPORT(product_in_dst);

void multiply_like_card(const Product& product, const Lane* panel, const CardMath& math) {
    if (math.l1_depth == 0 || math.wide_dst) {
        HWY_DYNAMIC_DISPATCH(product_in_dst)(product, panel, math);
        return;
    }
    const Scratch dst(size_t{product.rows} * kTileSide);
    for (uint32_t done = 0; done < product.depth; done += math.l1_depth) {
        std::fill_n(dst.data(), product.rows * kTileSide, 0);
        const Product block{product.left + done, product.left_stride, dst.data(),
                            kTileSide,           product.rows,        std::min(math.l1_depth, product.depth - done)};
        HWY_DYNAMIC_DISPATCH(product_in_dst)(block, panel + size_t{done} * kTileSide, math);
        for (size_t row = 0; row < product.rows; ++row) {
            add_in_l1(product.sums + row * product.sums_stride, dst.data() + row * kTileSide, kTileSide,
                      DataFormat::Float16_b);
        }
    }
}

}  // namespace tilework
#endif
