#pragma once

// The matrix engine's calls that only upstream's hand-tuned kernels make.

#include "tilework/tensix/compute/abi.h"

/// What `tw_matmul` takes from the kernel's config or for granted.
struct TwMatmulTuning {
    uint32_t b_col_stride;
    uint32_t phases;  // of each product; 0 for the config's
};
TW_CALL void tw_tuned_matmul(const char* call, uint32_t cb_a, uint32_t cb_b, uint32_t tile_a, uint32_t tile_b,
                             uint32_t dst, uint32_t transpose, uint32_t cols, uint32_t rows, uint32_t a_row_stride,
                             TwMatmulTuning tuning);

/// Adds the first column of a tile's right half to every column of a tile of DST.
TW_CALL void tw_add_middle_column(uint32_t cb, uint32_t tile, uint32_t dst);
