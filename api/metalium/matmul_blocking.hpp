#pragma once

// What upstream's matmul examples, and programs copied from them, take from bmm_op.hpp.

#include <valarray>

#include "tilework/api/metalium/metalium.hpp"

using std::pair;
using namespace tt::constants;  // those programs count on it

/// Pearson's correlation coefficient.
inline float check_bfloat16_vector_pcc(const std::vector<bfloat16>& a, const std::vector<bfloat16>& b) {
    TT_FATAL(a.size() == b.size(), "check_bfloat16_vector_pcc: the vectors have {} and {} values", a.size(), b.size());
    const auto centred = [](const std::vector<bfloat16>& halves) {
        std::valarray<double> values(halves.size());
        std::ranges::transform(halves, std::begin(values), &bfloat16::to_float);
        values -= values.sum() / static_cast<double>(values.size());
        return values;
    };
    const std::valarray<double> x = centred(a);
    const std::valarray<double> y = centred(b);
    return static_cast<float>((x * y).sum() / std::sqrt((x * x).sum() * (y * y).sum()));
}

namespace bmm_op_utils {

/// The output block of a core and its sub-block, each as height and width in tiles: the smallest block that fits the
/// grid, provided that it and two pairs of input blocks are at most 400 tiles. Zeros if there is none.
inline std::tuple<uint32_t, uint32_t, uint32_t, uint32_t> get_large_matmul_params(uint32_t Mt, uint32_t Nt,
                                                                                  uint32_t cores_y, uint32_t cores_x,
                                                                                  uint32_t in0_block_w) {
    const auto block_side = [](uint32_t tiles, uint32_t cores) {
        return tiles / static_cast<uint32_t>(tilework::find_max_block_size(tiles, cores));
    };
    const uint32_t height = block_side(Mt, cores_y);
    const uint32_t width = block_side(Nt, cores_x);
    if (height * width == 0 || height * width + 2 * in0_block_w * (height + width) > 400) {
        return {0, 0, 0, 0};
    }
    // The largest sub-block that DST's eight tiles hold.
    std::pair<uint32_t, uint32_t> best{1, 1};
    for (uint32_t rows = 1; rows <= 8; ++rows) {
        const auto cols = static_cast<uint32_t>(tilework::find_max_block_size(width, 8 / rows));
        if (height % rows == 0 && rows * cols > best.first * best.second) {
            best = {rows, cols};
        }
    }
    return {height, width, best.first, best.second};
}

/// The grid for a core a block; 0x0 if there is only one block, or no room.
inline CoreCoord get_core_range(uint32_t block_rows, uint32_t block_cols, uint32_t grid_rows, uint32_t grid_cols) {
    const bool usable = block_rows * block_cols != 1 && block_rows <= grid_rows && block_cols <= grid_cols;
    return usable ? CoreCoord(block_cols, block_rows) : CoreCoord();
}

}  // namespace bmm_op_utils
