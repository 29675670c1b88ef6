#include "tilework/ops/transformer/head_moves.hpp"

#include "tilework/base/math.hpp"
#include "tilework/memory/blocks.hpp"
#include "tilework/memory/row_copies.hpp"
#include "tilework/tensor/copy.hpp"

namespace tilework {

namespace {

constexpr size_t kMovedLanes = 8 * kBlockLanes;

}  // namespace

void copy_heads(const Pages& in, HeadOrder order, const Pages& out, bool transposes) {
    const uint32_t size = transposes ? out.height() : out.width();
    const auto source_of = [&](Block block) {
        const auto head = static_cast<uint32_t>(block.matrix % out.shape()[1]);
        block.col += (order.first + head / order.run * order.period + head % order.run) * size;
        block.matrix /= out.shape()[1];
        return block;
    };
    if (!transposes) {
        BlockGrid::of_about(kMovedLanes, out.shape(), true).for_each(1, [&](const Block& block, Lane* /*lanes*/) {
            copy_block(in, source_of(block), out, block);
        });
        return;
    }
    produce_copy(in, out, std::nullopt, [&](const Block& block, Lane* lanes, size_t stride) {
        const size_t pitch = round_up(block.rows, kTileSide);
        const Scratch upright(pitch * block.cols);
        in.read(source_of({block.matrix, block.col, block.row, block.cols, block.rows}), upright.data(), pitch);
        transpose_lanes(upright.data(), pitch, lanes, stride, block.cols, block.rows);
    });
}

void join_heads(std::span<const Pages> parts, const Pages& out) {
    const uint32_t heads = parts[0].shape()[1];
    const uint32_t size = parts[0].width();
    if (size != 0 && size % kTileSide == 0) {
        const BlockGrid grid(out.shape(), std::max<uint32_t>(round_down(kMovedLanes / size, kTileSide), kTileSide),
                             size);
        grid.for_each(1, [&](const Block& block, Lane* /*lanes*/) {
            const uint32_t head = block.col / size;
            copy_block(parts[head / heads], {block.matrix * heads + head % heads, block.row, 0, block.rows, size}, out,
                       block);
        });
        return;
    }
    produce_copy(parts[0], out, std::nullopt, [&](const Block& block, Lane* lanes, size_t stride) {
        for (uint32_t done = 0; done < block.cols;) {
            const uint32_t head = (block.col + done) / size;
            const uint32_t col = (block.col + done) % size;
            const uint32_t cols = std::min(block.cols - done, size - col);
            parts[head / heads].read({block.matrix * heads + head % heads, block.row, col, block.rows, cols},
                                     lanes + done, stride);
            done += cols;
        }
    });
}

}  // namespace tilework
