#include "tilework/ops/eltwise/stored_binary.hpp"

#include "tilework/base/math.hpp"
#include "tilework/base/per_thread.hpp"
#include "tilework/base/workers.hpp"
#include "tilework/memory/blocks.hpp"
#include "tilework/tile/stored_arithmetic.hpp"

namespace tilework {
namespace {

constexpr uint32_t kTilesABlock = 32;

bool has_bfloat16_tiles(const Pages& pages) { return pages.tiled() && pages.format() == DataFormat::Float16_b; }

/// Lists a tile of `right` for each of the block's.
void list_repeated(const Pages& right, Repeats repeats, Block block, std::vector<std::byte*>& tiles) {
    const size_t down = div_up(block.rows, kTileSide);
    const size_t across = div_up(block.cols, kTileSide);
    right.list_tiles({block.matrix, repeats.row ? 0 : block.row, repeats.col ? 0 : block.col,
                      repeats.row ? 1 : block.rows, repeats.col ? 1 : block.cols},
                     Pages::Onward::Across, tiles);
    if (repeats.row || repeats.col) {
        tiles.resize(down * across + kUpcomingTiles);
        for (size_t row = down; row-- > 0;) {
            for (size_t col = across; col-- > 0;) {
                tiles[row * across + col] = tiles[repeats.col ? (repeats.row ? 0 : row) : col];
            }
        }
    }
}

}  // namespace

bool combine_stored(BinaryOpType op, std::span<const Pages> inputs, const Pages& out) {
    const StoredArithmetic arithmetic = stored_arithmetic_for(op);
    if (arithmetic == nullptr || inputs.size() != 2 || out.card() != nullptr || !has_bfloat16_tiles(out) ||
        !std::ranges::all_of(inputs, has_bfloat16_tiles) || !out.may_write_padding()) {
        return false;
    }
    const auto is_whole = [&](const Pages& pages) {
        return pages.height() == out.height() && pages.width() == out.width();
    };
    const bool swaps = !is_whole(inputs[0]) && op != BinaryOpType::SUB;
    const Pages& left = inputs[swaps ? 1 : 0];
    const Pages& right = inputs[swaps ? 0 : 1];
    if (!is_whole(left)) {
        return false;
    }
    const Repeats repeats{right.height() != out.height(), right.width() != out.width()};
    const uint32_t across = std::min(div_up(out.width(), kTileSide), kTilesABlock);
    const BlockGrid grid(out.shape(), kTilesABlock / across * kTileSide, across * kTileSide);
    run_ranges(grid.size(), 2 * grid.lanes(), [&](size_t begin, size_t end) {
        auto& [lefts, rights, results] = per_thread<std::array<std::vector<std::byte*>, 3>, struct OperandTiles>();
        for (size_t index = begin; index < end; ++index) {
            const Block block = grid[index];
            const auto in = [&](const Pages& pages) {
                return Block{broadcast_matrix(pages.shape(), out.shape(), block.matrix), block.row, block.col,
                             block.rows, block.cols};
            };
            left.list_tiles(in(left), Pages::Onward::Across, lefts);
            list_repeated(right, repeats, in(right), rights);
            out.list_tiles(block, Pages::Onward::Across, results);
            arithmetic(lefts.data(), rights.data(), results.data(), results.size() - kUpcomingTiles, repeats);
        }
    });
    return true;
}

}  // namespace tilework
