#pragma once

// The mean and variance of each column in two passes: a sum of distances from the column's first value, its anchor,
// and then of squared distances from the mean. The state is Welford's. Flags that only split a sum in two go unread.

#include "welford.h"

namespace tw {

inline float column_anchors[32];

template <class Term>
TW_INLINE void add_rows(uint32_t dst, uint32_t first_row, uint32_t rows, Term term) {
    if (first_row > 32 || rows > 32 - first_row) {
        tw_fail("two_pass_stats is given rows beyond a tile's 32");
    }
    const float* values = tw_dst(dst) + first_row * 32;
    for (uint32_t i = 0; i < rows * 32; ++i) {
        column_squares[i % 32] += term(values[i] - column_means[i % 32]);
    }
}

inline void scale_squares(uint32_t factor_bits) {
    for (float& squares : column_squares) {
        squares *= float_of(factor_bits);
    }
}

/// A card writes four rows at a time, so three of zeros follow.
TW_INLINE void store_as_row(uint32_t dst, uint32_t row, const float (&values)[32]) {
    float* rows = rewritten(dst) + row * 32;
    for (uint32_t i = 0; i < 4 * 32; ++i) {
        rows[i] = i < 32 ? values[i] : 0;
    }
}

}  // namespace tw

namespace ckernel {

enum class TwoPassAccumulation : uint8_t { ShiftedSum, CentredM2 };
enum class TwoPassAnchor : uint8_t { Reuse, Initialise };

inline void two_pass_stats_init_shifted() {}
inline void two_pass_stats_clear() { welford_clear(); }

template <auto...>
TW_INLINE void two_pass_stats_update_rows(uint32_t dst, uint32_t first_row, uint32_t rows) {
    tw::add_rows(dst, first_row, rows, [](float distance) { return distance * distance; });
}

template <TwoPassAccumulation Sum, TwoPassAnchor Anchor = TwoPassAnchor::Reuse, auto...>
TW_INLINE void two_pass_stats_update_shifted_rows(uint32_t dst, uint32_t first_row, uint32_t rows) {
    if constexpr (Sum == TwoPassAccumulation::CentredM2) {
        two_pass_stats_update_rows(dst, first_row, rows);
    } else {
        if (Anchor == TwoPassAnchor::Initialise && rows != 0) {
            welford_clear();
            __builtin_memcpy(tw::column_means, tw_dst(dst) + first_row % 32 * 32, sizeof(tw::column_means));
        }
        tw::add_rows(dst, first_row, rows, [](float distance) { return distance; });
    }
}

template <bool = true, bool retain_anchor = false>
inline void two_pass_stats_finish_shifted_mean(uint32_t reciprocal) {
    for (uint32_t col = 0; col < TILE_WIDTH; ++col) {
        tw::column_anchors[col] = retain_anchor ? tw::column_means[col] : tw::float_of(reciprocal);
        tw::column_means[col] += tw::column_squares[col] * tw::float_of(reciprocal);
        tw::column_squares[col] = 0;
    }
}

template <auto...>
TW_INLINE void two_pass_stats_save_state(uint32_t dst) {
    welford_save_state(dst);
}
template <auto...>
TW_INLINE void two_pass_stats_switch_group(uint32_t dst, uint32_t saved, uint32_t restored) {
    welford_save_state(dst, saved);
    welford_restore_state(dst, restored);
}

TW_INLINE void two_pass_stats_save_anchor(uint32_t dst) {
    tw_dst_store(tw::saved_statistics(dst, 0), tw::column_anchors);
}
TW_INLINE void two_pass_stats_restore_anchor(uint32_t dst) {
    tw_dst_load(tw::saved_statistics(dst, 0), tw::column_anchors);
}
TW_INLINE void two_pass_stats_save_anchor_to_state(uint32_t dst) {
    tw_dst_store(tw::saved_statistics(dst, 1), tw::column_anchors);
}
TW_INLINE void two_pass_stats_restore_anchor_from_state(uint32_t dst) {
    tw_dst_load(tw::saved_statistics(dst, 1), tw::column_anchors);
}

/// Merges the statistics of a block of `count` rows with those that were saved, and saves the result.
template <auto...>
TW_INLINE void two_pass_stats_combine_block(uint32_t dst, uint32_t reciprocal_of_total, uint32_t count) {
    float means[32];
    float squares[32];
    tw_dst_load(tw::saved_statistics(dst, 0), means);
    tw_dst_load(tw::saved_statistics(dst + 1, 0), squares);
    const float share = tw::float_of(count) * tw::float_of(reciprocal_of_total);
    for (uint32_t col = 0; col < TILE_WIDTH; ++col) {
        const float distance = tw::column_means[col] - means[col];
        tw::column_means[col] = means[col] + distance * share;
        tw::column_squares[col] += squares[col] + distance * distance * tw::float_of(count) * (1 - share);
    }
    welford_save_state(dst);
}

template <bool = true, bool store_mean = true>
TW_INLINE void two_pass_stats_finalize_to_row(uint32_t dst, uint32_t reciprocal) {
    tw::scale_squares(reciprocal);
    if (store_mean) {
        tw::store_as_row(dst, 0, tw::column_means);
    }
    tw::store_as_row(dst + 1, 0, tw::column_squares);
}

/// The first row gets the anchor, and row 16 the anchor less the mean.
template <auto...>
TW_INLINE void two_pass_stats_finalize_split_mean_to_row(uint32_t dst, uint32_t reciprocal) {
    for (uint32_t col = 0; col < TILE_WIDTH; ++col) {
        tw::column_means[col] = tw::column_anchors[col] - tw::column_means[col];
    }
    tw::store_as_row(dst, 0, tw::column_anchors);
    tw::store_as_row(dst, 16, tw::column_means);
    two_pass_stats_finalize_to_row<true, false>(dst, reciprocal);
}

template <auto...>
TW_INLINE void two_pass_stats_finalize_to_face(uint32_t dst, uint32_t group, uint32_t reciprocal) {
    tw::scale_squares(reciprocal);
    welford_save_state(dst, group);
}

/// The same for all 32 columns as one population. The group's four rows of the face are filled.
template <bool = true, bool average_variance = true>
TW_INLINE void two_pass_stats_finalize_and_combine_to_face(uint32_t dst, uint32_t group, uint32_t reciprocal) {
    const float anchor = tw::column_means[0];
    float offset = 0;
    for (const float mean : tw::column_means) {
        offset += (mean - anchor) / 32;
    }
    float variance = 0;
    for (uint32_t col = 0; col < TILE_WIDTH; ++col) {
        const float distance = tw::column_means[col] - anchor - offset;
        variance += tw::column_squares[col] * tw::float_of(reciprocal) + distance * distance;
    }
    for (uint32_t col = 0; col < TILE_WIDTH; ++col) {
        tw::column_means[col] = anchor + offset;
        tw::column_squares[col] = average_variance ? variance / 32 : variance;
    }
    welford_save_state(dst, group);
    tw_dst_store(tw::saved_statistics(dst, group) + 1, tw::column_means);
    tw_dst_store(tw::saved_statistics(dst + 1, group) + 1, tw::column_squares);
}

}  // namespace ckernel
