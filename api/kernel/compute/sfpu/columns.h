#pragma once

// Functions that combine a tile's rows or columns.

#include "../sfpi/calls.h"
#include "define.h"

namespace tw {

/// What the card carries in vector registers from one tile to the next, a value for each column.
inline float running_totals[32];
inline float ema_alpha;
inline float ema_beta;

template <ckernel::PoolType Pool, class T>
constexpr T pooled(T a, T b) {
    if constexpr (Pool > ckernel::MIN && std::is_integral_v<T>) {
        return Pool == ckernel::PoolType::AND ? a & b : Pool == ckernel::PoolType::OR ? a | b : a ^ b;
    }
    return Pool == ckernel::MAX ? (a > b ? a : b) : Pool == ckernel::MIN ? (a < b ? a : b) : a + b;
}

template <ckernel::PoolType Pool, ckernel::ReduceDim Dim, class T>
TW_INLINE void reduce_in_dst(uint32_t dst, uint32_t tiles) {
    constexpr uint32_t kAlong = Dim == ckernel::REDUCE_COL ? 32 : 1;
    constexpr uint32_t kAcross = 32 / kAlong;
    T* out = rewritten<T>(dst);
    for (uint32_t tile = 0; tile < tiles; ++tile) {
        const T* in = lanes<T>(dst + tile);
        for (uint32_t step = tile == 0 ? 1 : 0; step < 32; ++step) {
            for (uint32_t line = 0; line < 32; ++line) {
                out[line * kAcross] = pooled<Pool>(out[line * kAcross], in[line * kAcross + step * kAlong]);
            }
        }
    }
    for (uint32_t line = 0; Pool == ckernel::AVG && line < 32; ++line) {
        out[line * kAcross] /= static_cast<T>(32 * tiles);
    }
    if constexpr (__is_same(T, float)) {
        tw_sfpu_stored(dst, TW_CUT_SHORT);
    }
}

}  // namespace tw

namespace ckernel {

/// Sums down each column, going on from the previous tile unless this is the first.
TW_SFPU_INIT(cumsum_tile_init)
TW_INLINE void cumsum_tile(uint32_t dst, bool first = true) {
    TW_NEEDS_INIT(cumsum_tile_init)
    float* tile = tw::rewritten(dst);
    for (uint32_t i = 0; i < tw::kTileLanes; ++i) {
        float& total = tw::running_totals[i % TILE_WIDTH];
        tile[i] = total = first && i < TILE_WIDTH ? tile[i] : total + tile[i];
    }
    tw_sfpu_stored(dst, TW_CUT_SHORT);
}

inline void ema_init(uint32_t alpha, uint32_t beta) {
    tw::ema_alpha = tw::float_of(alpha);
    tw::ema_beta = tw::float_of(beta);
}
inline void ema_clear_previous_output() {
    for (float& previous : tw::running_totals) {
        previous = 0;
    }
}
/// A moving average down each column, written to the next tile.
TW_INLINE void ema_tile(uint32_t dst) {
    const float* in = tw_dst(dst);
    float* out = tw::rewritten(dst + 1);
    for (uint32_t i = 0; i < tw::kTileLanes; ++i) {
        float& previous = tw::running_totals[i % TILE_WIDTH];
        out[i] = previous = tw::ema_alpha * previous + tw::ema_beta * in[i];
    }
    tw_sfpu_stored(dst + 1, TW_CUT_SHORT);
}

/// Leaves column results in the first row, or those of rows `ct_dim` tiles long in the first column.
TW_SFPU_INIT(sfpu_reduce_init)
template <PoolType Pool, DataFormat Format, ReduceDim Dim = REDUCE_COL, auto...>
TW_INLINE void sfpu_reduce(uint32_t dst, uint32_t ct_dim = 1, uint32_t rt_dim = 1) {
    static_assert(Dim != REDUCE_SCALAR, "sfpu_reduce reduces rows or columns");
    static_assert(Pool <= MIN || tw::lanes_of(Format) != TW_FLOAT, "a bitwise reduction needs integers");
    for (uint32_t first = dst; first < dst + rt_dim * ct_dim; first += ct_dim) {
        switch (tw::lanes_of(Format)) {
            case TW_FLOAT: tw::reduce_in_dst<Pool, Dim, float>(first, ct_dim); break;
            case TW_SIGNED: tw::reduce_in_dst<Pool, Dim, int32_t>(first, ct_dim); break;
            case TW_UNSIGNED: tw::reduce_in_dst<Pool, Dim, uint32_t>(first, ct_dim); break;
        }
    }
}

/// Adds each row to the row of the next tile that a byte names; 255 names none. The bytes begin 16 after `address`,
/// which is where cb_get_tile points.
TW_SFPU_INIT(reshuffle_rows_tile_init)
TW_INLINE void reshuffle_rows_tile(uint32_t dst, uint32_t address) {
    const auto* targets = reinterpret_cast<const uint8_t*>(uintptr_t{address} + 16);
    const float* in = tw_dst(dst);
    float* out = tw::rewritten(dst + 1);
    for (uint32_t i = 0; i < tw::kTileLanes; ++i) {
        if (const uint32_t row = targets[i / TILE_WIDTH]; row < TILE_HEIGHT) {
            out[row * TILE_WIDTH + i % TILE_WIDTH] += in[i];
        }
    }
}

// Partial sums of integers, which the writer finishes: down to the first four rows, and across to the even columns
// of the left faces.
TW_SFPU_INIT(sfpu_sum_int_init)
TW_INLINE void sfpu_sum_int_col(uint32_t dst) {
    auto* tile = tw::rewritten<uint32_t>(dst);
    for (uint32_t i = 4 * TILE_WIDTH; i < tw::kTileLanes; ++i) {
        tile[i % (4 * TILE_WIDTH)] += tile[i];
    }
}
TW_INLINE void sfpu_sum_int_row(uint32_t dst) {
    auto* tile = tw::rewritten<uint32_t>(dst);
    for (uint32_t i = 0; i < tw::kTileLanes; i += 2) {
        if (i % TILE_WIDTH < FACE_WIDTH) {
            tile[i] += tile[i + 1] + tile[i + FACE_WIDTH] + tile[i + FACE_WIDTH + 1];
        }
    }
}
/// Adds the next tile.
TW_INLINE void sfpu_add_int(uint32_t dst, uint32_t = 2, int32_t = 8) {
    tw_sfpu_binary(TW_BINARY_ADD, TW_SIGNED, dst, dst + 1, dst, TW_ALL_FACES);
}

/// Running products over each face's eight vectors and, as on a card, the one after them.
TW_SFPU_INIT(tiled_prod_tile_init)
TW_INLINE void tiled_prod_tile(uint32_t dst) {
    _llk_math_eltwise_unary_sfpu_params_(
        [] {
            sfpi::vFloat product = 1.0F;
            for (int i = 0; i <= 8; ++i) {
                sfpi::dst_reg[i] = product *= sfpi::dst_reg[i];
            }
        },
        dst);
}

}  // namespace ckernel
