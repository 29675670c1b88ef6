#include "tilework/tile/pairs.hpp"

#include "tilework/base/error.hpp"

#if defined(__x86_64__)

#include <immintrin.h>

#include <algorithm>
#include <array>

#include "tilework/format/constants.hpp"
#include "tilework/tile/target.hpp"

// Highway 1.0 cannot permute words across two vectors.
#define TILEWORK_PAIRS_TARGET [[gnu::target("avx512f,avx512bw,avx512vl")]]
#define TILEWORK_PAIRS_INLINE TILEWORK_PAIRS_TARGET [[gnu::always_inline]] inline

// NOLINTBEGIN(portability-simd-intrinsics)
namespace tilework {
namespace {

constexpr size_t kFaceRowBytes = 32;

/// The words that a permutation takes for each lane's upper and lower half.
constexpr std::array<uint32_t, kLaneGroup> word_order(uint32_t upper, uint32_t lower, uint32_t step) {
    std::array<uint32_t, kLaneGroup> order{};
    for (uint32_t lane = 0; lane < kLaneGroup; ++lane) {
        order[lane] = (upper + lane * step) << 16 | (lower + lane * step);
    }
    return order;
}
constexpr auto kLanesAcross = word_order(1, 3, 4);
constexpr auto kLanesDown = word_order(1, 33, 2);
constexpr auto kFaceRowsDown = word_order(0, 16, 1);

/// The first `count` lanes of a vector.
__mmask16 first_lanes(ptrdiff_t count) {
    return static_cast<__mmask16>((1U << std::clamp<ptrdiff_t>(count, 0, 16)) - 1);
}

TILEWORK_PAIRS_INLINE __m512i swapped_halves(__m512i lanes) { return _mm512_maskz_rol_epi32(0xFFFF, lanes, 16); }

TILEWORK_PAIRS_INLINE __m512i load_lanes(const Lane* from, ptrdiff_t count) {
    return _mm512_maskz_loadu_epi32(first_lanes(count), from);
}

TILEWORK_PAIRS_TARGET void pair_lanes_across(const Lane* from, size_t from_stride, Lane* to, size_t to_stride,
                                             size_t rows, ptrdiff_t cols) {
    const __m512i order = _mm512_loadu_si512(kLanesAcross.data());
    const ptrdiff_t rest = cols % 32;
    for (; rows > 0; --rows, from += from_stride, to += to_stride) {
        ptrdiff_t col = 0;
        for (; col < cols - rest; col += 32) {
            _mm512_storeu_si512(to + col / 2, _mm512_permutex2var_epi16(_mm512_loadu_si512(from + col), order,
                                                                        _mm512_loadu_si512(from + col + 16)));
        }
        if (rest != 0) {
            _mm512_mask_storeu_epi32(
                to + col / 2, first_lanes((rest + 1) / 2),
                _mm512_permutex2var_epi16(load_lanes(from + col, rest), order, load_lanes(from + col + 16, rest - 16)));
        }
    }
}

TILEWORK_PAIRS_TARGET void pair_lanes_down(const Lane* from, size_t from_stride, Lane* to, size_t to_stride,
                                           size_t rows, ptrdiff_t cols) {
    const __m512i order = _mm512_loadu_si512(kLanesDown.data());
    for (size_t row = 0; row < rows; row += 2, from += 2 * from_stride, to += to_stride) {
        for (ptrdiff_t col = 0; col < cols; col += 16) {
            const __m512i below =
                row + 1 < rows ? load_lanes(from + from_stride + col, cols - col) : _mm512_setzero_si512();
            _mm512_mask_storeu_epi32(to + col, first_lanes(cols - col),
                                     _mm512_permutex2var_epi16(load_lanes(from + col, cols - col), order, below));
        }
    }
}

TILEWORK_PAIRS_TARGET void pair_tile_across(const std::byte* tile, uint32_t first_row, uint32_t rows, Lane* to,
                                            size_t stride, const std::byte* upcoming) {
#pragma GCC unroll 4
    for (uint32_t row = first_row; row < first_row + rows; ++row, to += stride) {
        const size_t left = face_row_index(row, 0) * kFaceRowBytes;
        const size_t right = left + kFaceSide * kFaceRowBytes;
        __builtin_prefetch(upcoming + (row % 2 == 0 ? left : right));
        const __m512i both = _mm512_maskz_inserti64x4(0xFF, _mm512_castsi256_si512(_mm256_loadu_epi32(tile + left)),
                                                      _mm256_loadu_epi32(tile + right), 1);
        _mm512_storeu_si512(to, swapped_halves(both));
    }
}

TILEWORK_PAIRS_TARGET void pair_tile_down(const std::byte* tile, uint32_t first_row, uint32_t rows, Lane* to,
                                          size_t stride, const std::byte* upcoming) {
    const __m512i order = _mm512_loadu_si512(kFaceRowsDown.data());
#pragma GCC unroll 4
    for (uint32_t row = first_row; row < first_row + rows; row += 2, to += stride) {
        for (uint32_t half = 0; half < 2; ++half) {
            const size_t at = face_row_index(row, half) * kFaceRowBytes;
            __builtin_prefetch(upcoming + at);
            _mm512_storeu_si512(to + size_t{half} * kFaceSide,
                                _mm512_permutexvar_epi16(order, _mm512_loadu_si512(tile + at)));
        }
    }
}

TILEWORK_PAIRS_TARGET void pair_values(const std::byte* values, size_t count, Lane* to) {
    for (; count >= 32; count -= 32, values += 64, to += 16) {
        _mm512_storeu_si512(to, swapped_halves(_mm512_loadu_si512(values)));
    }
    _mm512_mask_storeu_epi32(to, first_lanes(static_cast<ptrdiff_t>(count + 1) / 2),
                             swapped_halves(_mm512_maskz_loadu_epi16((1U << count) - 1, values)));
}

bool fits_bfloat16(DataFormat format) {
    return format == DataFormat::Float16_b || format == DataFormat::Bfp8_b || format == DataFormat::Bfp4_b;
}

}  // namespace

bool multiplies_pairs(DataFormat left, DataFormat right) {
    // The gain and the order of the two terms were measured only on AMD's.
    static const bool gains = __builtin_cpu_supports("avx512bf16") && __builtin_cpu_is("amd");
    return gains && fits_bfloat16(left) && fits_bfloat16(right) && uses_avx512();
}

void pair_lanes(Pairing pairing, const Lane* from, size_t from_stride, Lane* to, size_t to_stride, size_t rows,
                size_t cols) {
    (pairing == Pairing::Across ? pair_lanes_across : pair_lanes_down)(from, from_stride, to, to_stride, rows,
                                                                       static_cast<ptrdiff_t>(cols));
}

void pair_tile(Pairing pairing, const std::byte* tile, uint32_t first_row, uint32_t rows, Lane* to, size_t stride,
               const std::byte* upcoming) {
    (pairing == Pairing::Across ? pair_tile_across : pair_tile_down)(tile, first_row, rows, to, stride, upcoming);
}

void pair_run(const std::byte* values, size_t count, Lane* to) { pair_values(values, count, to); }

}  // namespace tilework
// NOLINTEND(portability-simd-intrinsics)

#else

namespace tilework {
namespace {

[[noreturn]] void refuse_pairs() { TT_THROW("products of pairs are implemented only for x86"); }

}  // namespace

bool multiplies_pairs(DataFormat, DataFormat) { return false; }
void pair_lanes(Pairing, const Lane*, size_t, Lane*, size_t, size_t, size_t) { refuse_pairs(); }
void pair_tile(Pairing, const std::byte*, uint32_t, uint32_t, Lane*, size_t, const std::byte*) { refuse_pairs(); }
void pair_run(const std::byte*, size_t, Lane*) { refuse_pairs(); }

}  // namespace tilework

#endif
