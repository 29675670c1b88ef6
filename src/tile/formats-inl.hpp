// How each stored format's groups of 16 values are loaded and stored. Compiled once per SIMD target.
//
// A format gives `load(d, base, group, lane)`, one vector from lane `lane` of a group, and `store(base, group, lanes)`,
// a whole group. In a tile a group is a face row; in a run of values it is the next 16. A format may also give
// `load_two` and `store_two`, which take two consecutive groups more quickly.

#if defined(TILEWORK_TILE_FORMATS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TILEWORK_TILE_FORMATS_INL
#undef TILEWORK_TILE_FORMATS_INL
#else
#define TILEWORK_TILE_FORMATS_INL
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <array>

#include "tilework/format/constants.hpp"
#include "tilework/tile/lanes.hpp"

HWY_BEFORE_NAMESPACE();
namespace tilework::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using StoreTag = hn::CappedTag<uint32_t, kFaceSide>;

HWY_INLINE hn::Vec<StoreTag> load_bits(const Lane* from) {
    return hn::BitCast(StoreTag(), hn::LoadU(hn::RebindToFloat<StoreTag>(), from));
}

/// Stores the upper 16 bits of `prepare(lane)` for a group's lanes.
template <class Prepare>
HWY_INLINE void store_upper_halves(std::byte* group, const Lane* from, Prepare prepare) {
    auto* to = reinterpret_cast<uint16_t*>(group);
#if HWY_TARGET == HWY_SCALAR
    for (size_t lane = 0; lane < kFaceSide; ++lane) {
        to[lane] = static_cast<uint16_t>(hn::GetLane(prepare(load_bits(from + lane))) >> 16);
    }
#elif HWY_MAX_BYTES >= 64 && HWY_ARCH_X86
    const hn::Repartition<uint16_t, StoreTag> d16;
    const auto words = hn::BitCast(d16, prepare(load_bits(from)));
    hn::StoreU(hn::LowerHalf(hn::ConcatOdd(d16, words, words)), hn::Half<decltype(d16)>(), to);
#else
    const hn::Repartition<uint16_t, StoreTag> d16;
    const size_t width = hn::Lanes(StoreTag());
    for (size_t lane = 0; lane < kFaceSide; lane += 2 * width) {
        const auto first = hn::BitCast(d16, prepare(load_bits(from + lane)));
        const auto second = hn::BitCast(d16, prepare(load_bits(from + lane + width)));
        hn::StoreU(hn::ConcatOdd(d16, second, first), d16, to + lane);
    }
#endif
}

/// The upper half of each lane becomes the nearest bfloat16, with ties to even.
HWY_INLINE hn::Vec<StoreTag> rounded_for_bfloat16(hn::Vec<StoreTag> bits) {
    const StoreTag d;
    const auto odd = hn::And(hn::ShiftRight<16>(bits), hn::Set(d, 1));
    const auto rounded = hn::Add(hn::Add(bits, hn::Set(d, 0x7FFF)), odd);
    const auto is_nan = hn::RebindMask(d, hn::IsNaN(hn::BitCast(hn::RebindToFloat<StoreTag>(), bits)));
    return hn::IfThenElse(is_nan, hn::Set(d, 0x7FC00000), rounded);
}

template <class Narrow, class D>
HWY_INLINE auto load_widened(D /*d*/, const std::byte* from) {
    const hn::Rebind<Narrow, D> narrow;
    return hn::PromoteTo(hn::RebindToSigned<D>(), hn::LoadU(narrow, reinterpret_cast<const Narrow*>(from)));
}

/// Float32, Int32 and UInt32.
struct Bits32Format {
    static constexpr size_t kHeaderBytes = 0;
    static constexpr size_t kGroupBytes = 64;

    template <class D>
    static HWY_INLINE hn::Vec<D> load(D d, const std::byte* base, size_t group, size_t lane) {
        return hn::LoadU(d, reinterpret_cast<const float*>(base + group * kGroupBytes) + lane);
    }
    static HWY_INLINE void store(std::byte* base, size_t group, const Lane* from) {
        const StoreTag d;
        for (size_t lane = 0; lane < kFaceSide; lane += hn::Lanes(d)) {
            hn::StoreU(load_bits(from + lane), d, reinterpret_cast<uint32_t*>(base + group * kGroupBytes) + lane);
        }
    }
};

template <bool Rounds>
struct Bfloat16Format {
    static constexpr size_t kHeaderBytes = 0;
    static constexpr size_t kGroupBytes = 32;

    template <class D>
    static HWY_INLINE hn::Vec<D> load(D d, const std::byte* base, size_t group, size_t lane) {
        return hn::BitCast(d, hn::ShiftLeft<16>(load_widened<uint16_t>(d, base + group * kGroupBytes + 2 * lane)));
    }
    static HWY_INLINE void store(std::byte* base, size_t group, const Lane* from) {
        store_upper_halves(base + group * kGroupBytes, from, [](hn::Vec<StoreTag> bits) HWY_ATTR {
            if constexpr (Rounds) {
                return rounded_for_bfloat16(bits);
            } else {
                return bits;
            }
        });
    }

#if HWY_TARGET == HWY_AVX3
    static HWY_INLINE void load_two(const std::byte* base, size_t group, Lane* first, Lane* second) {
        constexpr __mmask32 kUpperHalves = 0xAAAAAAAA;
        const __m512i words = _mm512_loadu_si512(base + group * kGroupBytes);
        _mm512_storeu_si512(first, _mm512_maskz_permutexvar_epi16(kUpperHalves, word_order<0, 1>(), words));
        _mm512_storeu_si512(second, _mm512_maskz_permutexvar_epi16(kUpperHalves, word_order<16, 1>(), words));
    }
    static HWY_INLINE void store_two(std::byte* base, size_t group, const Lane* first, const Lane* second) {
        const __m512i a = load_bits(first).raw;
        const __m512i b = load_bits(second).raw;
        __m512i upper = _mm512_permutex2var_epi16(a, word_order<1, 4>(), b);
        if constexpr (Rounds) {
            if (HWY_UNLIKELY(_mm512_cmpunord_ps_mask(_mm512_castsi512_ps(a), _mm512_castsi512_ps(b)) != 0)) {
                store(base, group, first);
                store(base, group + 1, second);
                return;
            }
            // An odd upper half tips a tie.
            const __m512i one = _mm512_set1_epi16(1);
            const __m512i lower = _mm512_permutex2var_epi16(a, word_order<0, 4>(), b) | (upper & one);
            upper =
                _mm512_mask_add_epi16(upper, _mm512_cmpgt_epu16_mask(lower, _mm512_set1_epi16(-0x8000)), upper, one);
        }
        _mm512_storeu_si512(base + group * kGroupBytes, upper);
    }

private:
    /// For a permutation in which each word takes the one at `First + its own place * HalfSteps / 2`.
    template <uint16_t First, uint16_t HalfSteps>
    static HWY_INLINE __m512i word_order() {
        static constexpr auto kOrder = [] {
            std::array<uint16_t, 32> order{};
            for (size_t word = 0; word < order.size(); ++word) {
                order[word] = static_cast<uint16_t>(First + word * HalfSteps / 2);
            }
            return order;
        }();
        return __builtin_bit_cast(__m512i, kOrder);
    }
#endif
};

template <class Narrow>
struct UnsignedFormat {
    static constexpr size_t kHeaderBytes = 0;
    static constexpr size_t kGroupBytes = kFaceSide * sizeof(Narrow);

    template <class D>
    static HWY_INLINE hn::Vec<D> load(D d, const std::byte* base, size_t group, size_t lane) {
        return hn::BitCast(d, load_widened<Narrow>(d, base + group * kGroupBytes + lane * sizeof(Narrow)));
    }
    static HWY_INLINE void store(std::byte* base, size_t group, const Lane* from) {
        const hn::Rebind<Narrow, StoreTag> narrow;
        auto* to = reinterpret_cast<Narrow*>(base + group * kGroupBytes);
        for (size_t lane = 0; lane < kFaceSide; lane += hn::Lanes(narrow)) {
            hn::StoreU(hn::TruncateTo(narrow, load_bits(from + lane)), narrow, to + lane);
        }
    }
};

/// 64 shared exponents, then codes of a sign and `MagnitudeBits` bits with no hidden one. The host's library and
/// a card differ in rounding and at the ends of the range.
template <int MagnitudeBits, bool AsCard = false>
struct BlockFloatFormat {
    static constexpr size_t kHeaderBytes = 64;
    static constexpr int kCodeBits = MagnitudeBits + 1;
    static constexpr size_t kGroupBytes = kFaceSide * kCodeBits / 8;
    static constexpr uint32_t kLargest = (1U << MagnitudeBits) - 1;

    /// What a magnitude of one is worth under each exponent.
    static constexpr std::array<float, 256> kUnits = [] {
        std::array<float, 256> units{};
        for (uint32_t exponent = 1; exponent < 255; ++exponent) {
            units[exponent] = std::bit_cast<float>(exponent << 23) / (1U << (MagnitudeBits - 1));
        }
        // Infinity's code overflows back to infinity, and zero stays zero.
        units[255] = 2 * units[254];
        return units;
    }();

#if HWY_TARGET == HWY_AVX3
    /// What each 4-bit code is worth under each exponent. A tensor uses only a few of the rows.
    alignas(64) static constexpr std::array<std::array<float, 16>, 256> kValues = [] {
        std::array<std::array<float, 16>, 256> values{};
        for (size_t exponent = 0; exponent < values.size(); ++exponent) {
            for (size_t code = 0; code < 8; ++code) {
                const double size = static_cast<double>(code) * kUnits[exponent];
                values[exponent][code] = size < 0x1p128 ? static_cast<float>(size) : __builtin_inff();
                values[exponent][code + 8] = -values[exponent][code];
            }
        }
        return values;
    }();

    static HWY_INLINE hn::Vec512<float> look_up(__m512i codes, std::byte exponent) {
        return {
            _mm512_maskz_permutexvar_ps(0xFFFF, codes, _mm512_load_ps(kValues[static_cast<uint8_t>(exponent)].data()))};
    }

    /// As `load` with one step fewer, but the lanes hold the values 0, 8, 1, 9 and so on.
    static HWY_INLINE hn::Vec512<float> load_interleaved(const std::byte* base, size_t group)
        requires(kCodeBits == 4)
    {
        int64_t codes = 0;
        hwy::CopyBytes<kGroupBytes>(base + kHeaderBytes + group * kGroupBytes, &codes);
        const __m512i shifts = _mm512_setr_epi32(0, 0, 4, 4, 8, 8, 12, 12, 16, 16, 20, 20, 24, 24, 28, 28);
        return look_up(_mm512_maskz_srlv_epi32(0xFFFF, _mm512_set1_epi64(codes), shifts), base[group]);
    }
#endif

    template <class D>
    static HWY_INLINE hn::Vec<D> load(D d, const std::byte* base, size_t group, size_t lane) {
#if HWY_TARGET == HWY_AVX3
        if constexpr (kCodeBits == 4 && !AsCard) {
            const auto codes = load_codes(d, base + kHeaderBytes + group * kGroupBytes, lane);
            return look_up(codes.raw, base[group]);
        }
#endif
        const hn::RebindToSigned<D> di;
        const auto codes = load_codes(d, base + kHeaderBytes + group * kGroupBytes, lane);
        const auto magnitude = hn::ConvertTo(d, hn::And(codes, hn::Set(di, kLargest)));
        const auto sign =
            hn::And(hn::BitCast(d, hn::ShiftLeft < kCodeBits == 8 ? 0 : 31 - MagnitudeBits > (codes)), hn::SignBit(d));
        const auto exponent = static_cast<uint8_t>(base[group]);
        if constexpr (AsCard) {  // exponents wrap around, and minus zero is minus infinity
            const auto moved = hn::Add(hn::BitCast(di, magnitude), hn::Set(di, (exponent - 126 - MagnitudeBits) << 23));
            const auto of_zero = hn::And(hn::BroadcastSignBit(hn::BitCast(di, sign)), hn::Set(di, 0x7F800000));
            return hn::Or(sign, hn::IfThenElse(hn::Eq(magnitude, hn::Zero(d)), hn::BitCast(d, of_zero),
                                               hn::Abs(hn::BitCast(d, moved))));
        } else {
            return hn::Or(hn::Mul(magnitude, hn::Set(d, kUnits[exponent])), sign);
        }
    }

    static HWY_INLINE void store(std::byte* base, size_t group, const Lane* from) {
        const StoreTag d;
        auto largest = hn::Zero(d);
        for (size_t lane = 0; lane < kFaceSide; lane += hn::Lanes(d)) {
            largest = hn::Max(largest, exponent_of(load_bits(from + lane)));
        }
        const auto shared = hn::MaxOfLanes(d, largest);
        base[group] = static_cast<std::byte>(hn::GetLane(shared));

        const hn::Rebind<uint8_t, StoreTag> d8;
        std::array<uint8_t, kFaceSide> codes;
        for (size_t lane = 0; lane < kFaceSide; lane += hn::Lanes(d)) {
            hn::StoreU(hn::TruncateTo(d8, encode(load_bits(from + lane), shared)), d8, codes.data() + lane);
        }
        auto* to = reinterpret_cast<uint8_t*>(base + kHeaderBytes + group * kGroupBytes);
        for (size_t i = 0; i < kGroupBytes; ++i) {
            to[i] = kCodeBits == 8 ? codes[i] : static_cast<uint8_t>(codes[2 * i] | codes[2 * i + 1] << 4);
        }
    }

private:
    using Bits = hn::Vec<StoreTag>;

    /// Each lane's code in its low bits, with anything above. An 8-bit code has its sign there.
    template <class D>
    static HWY_INLINE auto load_codes(D d, const std::byte* codes, size_t lane) {
        if constexpr (kCodeBits == 8) {
            return load_widened<int8_t>(d, codes + lane);
        } else {
            const hn::RebindToUnsigned<D> du;
            std::array<uint32_t, 2> words;
            hwy::CopyBytes<kGroupBytes>(codes, words.data());
            const auto lanes = hn::Iota(du, static_cast<uint32_t>(lane));
            auto word = hn::Set(du, words[lane / 8]);
            if constexpr (hn::MaxLanes(D()) > 8) {
                word = hn::IfThenElse(hn::FirstN(du, 8), word, hn::Set(du, words[1]));
            }
            const auto shifts = hn::ShiftLeft<2>(hn::And(lanes, hn::Set(du, 7)));
            return hn::BitCast(hn::RebindToSigned<D>(), hn::Shr(word, shifts));
        }
    }

    static HWY_INLINE Bits exponent_of(Bits bits) { return hn::ShiftRight<24>(hn::ShiftLeft<1>(bits)); }

    static HWY_INLINE Bits encode(Bits bits, Bits shared) {
        const StoreTag d;
        constexpr int kDropped = 24 - MagnitudeBits;
        const Bits exponent = exponent_of(bits);
        const Bits significand = hn::Or(hn::And(bits, hn::Set(d, 0x7FFFFF)), hn::Set(d, 0x800000));
        const Bits gap = hn::Min(hn::Sub(shared, exponent), hn::Set(d, 31));
        const Bits aligned = hn::IfThenZeroElse(hn::Eq(exponent, hn::Zero(d)), hn::Shr(significand, gap));
        Bits magnitude;
        if constexpr (AsCard) {  // to seven bits with ties away from zero, and then cut
            const Bits rounded = hn::ShiftRight<17>(hn::Add(aligned, hn::Set(d, 1U << 16)));
            magnitude = hn::ShiftRight<7 - MagnitudeBits>(hn::Min(rounded, hn::Set(d, 127)));
        } else {
            const Bits odd = hn::And(hn::ShiftRight<kDropped>(aligned), hn::Set(d, 1));
            const Bits rounded =
                hn::ShiftRight<kDropped>(hn::Add(hn::Add(aligned, odd), hn::Set(d, (1U << (kDropped - 1)) - 1)));
            magnitude = hn::Min(rounded, hn::Set(d, kLargest));
        }
        const Bits sign = hn::ShiftLeft<MagnitudeBits>(hn::ShiftRight<31>(bits));
        return hn::IfThenZeroElse(hn::Eq(magnitude, hn::Zero(d)), hn::Or(magnitude, sign));
    }
};

}  // namespace tilework::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
