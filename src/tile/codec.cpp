#include "tilework/tile/codec.hpp"

#include <cstring>

#include "tilework/tile/scalar_codec.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tilework/tile/codec.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "tilework/tile/formats-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tilework::HWY_NAMESPACE {
namespace {

template <class Format>
HWY_INLINE void unpack_group(const std::byte* base, size_t group, Lane* to) {
    const hn::CappedTag<float, kFaceSide> d;
    for (size_t lane = 0; lane < kFaceSide; lane += hn::Lanes(d)) {
        hn::StoreU(Format::load(d, base, group, lane), d, to + lane);
    }
}

/// Calls `move` for `count` groups from `first` on, whose lanes are `stride` apart: two at a time if the format gains
/// by it.
template <class Format, class Lanes, class Move>
HWY_INLINE void for_groups(size_t first, size_t count, Lanes* lanes, size_t stride, const std::byte* upcoming,
                           Move move) {
    const auto prefetch = [=](size_t group) HWY_ATTR __attribute__((always_inline)) {
        __builtin_prefetch(upcoming + Format::kHeaderBytes + group * Format::kGroupBytes);
    };
    size_t group = first;
    if constexpr (requires { &Format::store_two; }) {
#pragma GCC unroll 2
        for (; group + 2 <= first + count; group += 2, lanes += 2 * stride) {
            prefetch(group);
            move.two(group, lanes, lanes + stride);
        }
        if (group < first + count) {
            prefetch(group);
            move.one(group, lanes);
        }
    } else {
#pragma GCC unroll 4
        for (; group < first + count; ++group, lanes += stride) {
            prefetch(group);
            move.one(group, lanes);
        }
    }
}

template <class Format>
struct Unpacking {
    const std::byte* base;

    HWY_INLINE void one(size_t group, Lane* to) const { unpack_group<Format>(base, group, to); }
    HWY_INLINE void two(size_t group, Lane* first, Lane* second) const { Format::load_two(base, group, first, second); }
};

template <class Format>
struct Packing {
    std::byte* base;

    HWY_INLINE void one(size_t group, const Lane* from) const { Format::store(base, group, from); }
    HWY_INLINE void two(size_t group, const Lane* first, const Lane* second) const {
        Format::store_two(base, group, first, second);
    }
};

/// For the face rows of some tile rows, in the order in which they are stored.
template <class Format, class Lanes, class Move>
HWY_INLINE void for_face_rows(uint32_t first_row, uint32_t rows, Lanes* lanes, size_t stride, const std::byte* upcoming,
                              Move move) {
    upcoming = upcoming != nullptr ? upcoming : move.base;
    if (Format::kHeaderBytes != 0) {
        __builtin_prefetch(upcoming);
    }
    for (uint32_t row = first_row; row < first_row + rows;) {
        const uint32_t count = std::min(first_row + rows - row, kFaceSide - row % kFaceSide);
        for (size_t half = 0; half < 2; ++half) {
            for_groups<Format>(face_row_index(row, half), count, lanes + half * kFaceSide, stride, upcoming, move);
        }
        row += count;
        lanes += count * stride;
    }
}

template <class Format>
void unpack_tile(const std::byte* tile, uint32_t first_row, uint32_t rows, Lane* to, size_t stride,
                 const std::byte* upcoming) {
    for_face_rows<Format>(first_row, rows, to, stride, upcoming, Unpacking<Format>{tile});
}

template <class Format>
void pack_tile(std::byte* tile, uint32_t first_row, uint32_t rows, const Lane* from, size_t stride,
               const std::byte* upcoming) {
    for_face_rows<Format>(first_row, rows, from, stride, upcoming, Packing<Format>{tile});
}

/// Of less than a cache line.
HWY_INLINE void copy_few_bytes(void* to, const void* from, size_t count) {
#if HWY_TARGET == HWY_AVX3
    const __mmask64 first = (uint64_t{1} << count) - 1;
    _mm512_mask_storeu_epi8(to, first, _mm512_maskz_loadu_epi8(first, from));
#else
    std::memcpy(to, from, count);
#endif
}

/// The same, with zeros to the end of a whole line.
HWY_INLINE void stage_few_bytes(void* line, const void* from, size_t count) {
#if HWY_TARGET == HWY_AVX3
    _mm512_store_si512(line, _mm512_maskz_loadu_epi8((uint64_t{1} << count) - 1, from));
#else
    std::memset(line, 0, 64);
    std::memcpy(line, from, count);
#endif
}

template <class Format>
void unpack_run(const std::byte* values, size_t count, Lane* to, const std::byte* upcoming) {
    const size_t whole = count / kFaceSide;
    for_groups<Format>(0, whole, to, kFaceSide, upcoming != nullptr ? upcoming : values, Unpacking<Format>{values});
    if (const size_t rest = count % kFaceSide; rest != 0 && whole != 0) {
        // The last group overlaps the one before.
        unpack_group<Format>(values + (count - kFaceSide) * Format::kGroupBytes / kFaceSide, 0, to + count - kFaceSide);
    } else if (rest != 0) {
        alignas(64) std::array<std::byte, 64> stored;
        std::array<Lane, kFaceSide> lanes;
        stage_few_bytes(stored.data(), values, rest * Format::kGroupBytes / kFaceSide);
        unpack_group<Format>(stored.data(), 0, lanes.data());
        copy_few_bytes(to, lanes.data(), rest * sizeof(Lane));
    }
}

template <class Format>
void pack_run(std::byte* values, size_t count, const Lane* from, const std::byte* upcoming) {
    const size_t whole = count / kFaceSide;
    for_groups<Format>(0, whole, from, kFaceSide, upcoming != nullptr ? upcoming : values, Packing<Format>{values});
    if (const size_t rest = count % kFaceSide; rest != 0 && whole != 0) {
        Format::store(values + (count - kFaceSide) * Format::kGroupBytes / kFaceSide, 0, from + count - kFaceSide);
    } else if (rest != 0) {
        alignas(64) std::array<std::byte, Format::kGroupBytes> stored;
        alignas(64) std::array<Lane, kFaceSide> lanes;
        stage_few_bytes(lanes.data(), from, rest * sizeof(Lane));
        Format::store(stored.data(), 0, lanes.data());
        copy_few_bytes(values, stored.data(), rest * Format::kGroupBytes / kFaceSide);
    }
}

template <class Format, LaneKind Kind>
constexpr Codec kPlainCodec{Kind,
                            unpack_tile<Format>,
                            pack_tile<Format>,
                            unpack_run<Format>,
                            pack_run<Format>,
                            Format::kGroupBytes / kFaceSide};

template <class Format>
constexpr Codec kBlockCodec{LaneKind::Float, unpack_tile<Format>, pack_tile<Format>, nullptr, nullptr};

}  // namespace

const Codec* find_codec(DataFormat format, bool rounds) {
    using enum LaneKind;
    switch (format) {
        case DataFormat::Float32: return &kPlainCodec<Bits32Format, Float>;
        case DataFormat::Float16_b:
            return rounds ? &kPlainCodec<Bfloat16Format<true>, Float> : &kPlainCodec<Bfloat16Format<false>, Float>;
        case DataFormat::Bfp8_b: return &kBlockCodec<BlockFloatFormat<7>>;
        case DataFormat::Bfp4_b: return &kBlockCodec<BlockFloatFormat<3>>;
        case DataFormat::Int32: return &kPlainCodec<Bits32Format, Signed>;
        case DataFormat::UInt32: return &kPlainCodec<Bits32Format, Unsigned>;
        case DataFormat::UInt16: return &kPlainCodec<UnsignedFormat<uint16_t>, Unsigned>;
        case DataFormat::UInt8: return &kPlainCodec<UnsignedFormat<uint8_t>, Unsigned>;
        case DataFormat::Int8: return &ScalarCodec<Int8Format>::kCodec;
        case DataFormat::Fp8_e4m3: return &ScalarCodec<Float8Format>::kCodec;
        default: TILEWORK_LACKS("arithmetic on the data format {} is not implemented", format);
    }
}

const Codec* find_card_codec(DataFormat format) {
    switch (format) {
        case DataFormat::Bfp8_b: return &kBlockCodec<BlockFloatFormat<7, true>>;
        case DataFormat::Bfp4_b: return &kBlockCodec<BlockFloatFormat<3, true>>;
        default: return find_codec(format, false);
    }
}

}  // namespace tilework::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilework {

HWY_EXPORT(find_codec);
HWY_EXPORT(find_card_codec);

const Codec& codec_of(DataFormat format) { return *HWY_DYNAMIC_DISPATCH(find_codec)(format, true); }
const Codec& copying_codec_of(DataFormat format) { return *HWY_DYNAMIC_DISPATCH(find_codec)(format, false); }
const Codec& card_codec_of(DataFormat format) { return *HWY_DYNAMIC_DISPATCH(find_card_codec)(format); }

}  // namespace tilework
#endif
