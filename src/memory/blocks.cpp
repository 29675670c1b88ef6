#include "tilework/memory/blocks.hpp"

#include "tilework/base/math.hpp"
#include "tilework/base/workers.hpp"
#include "tilework/tile/target.hpp"

namespace tilework {

BlockGrid::BlockGrid(const Shape& shape, uint32_t rows, uint32_t cols)
    : matrices_(matrix_count(shape)),
      height_(shape.from_end(2)),
      width_(shape.from_end(1)),
      rows_(std::max(std::min(rows, height_), 1U)),
      cols_(std::max(std::min(cols, width_), 1U)),
      down_(div_up(height_, rows_)),
      across_(div_up(width_, cols_)),
      stride_(round_up(size_t{cols_}, kLaneGroup)) {}

BlockGrid BlockGrid::of_about(size_t lanes, const Shape& shape, bool any_tiled) {
    const size_t least_rows = any_tiled ? std::clamp(shape.from_end(2), 1U, kTileSide) : 1;
    const size_t cols =
        std::min(round_down(lanes / least_rows, kTileSide), round_up(size_t{shape.from_end(1)}, kLaneGroup));
    const size_t rows = round_down(lanes / std::max(cols, kLaneGroup), least_rows);
    return {shape, static_cast<uint32_t>(rows), static_cast<uint32_t>(cols)};
}

BlockGrid BlockGrid::of_rows(const Shape& shape, size_t lanes) {
    // Visiting each tile for a single row costs more than leaving the cache does.
    const size_t least =
        std::clamp<size_t>(matrix_count(shape) * shape.from_end(2) / (size_t{2} * worker_count()), 1, 8);
    const size_t rows = std::clamp<size_t>(lanes / std::max(shape.from_end(1), 1U), least, kTileSide);
    BlockGrid grid(shape, static_cast<uint32_t>(std::bit_floor(rows)), shape.from_end(1));
    grid.stride_ |= kLaneGroup;  // an odd number of cache lines, so that rows do not share sets
    return grid;
}

Block BlockGrid::operator[](size_t index) const {
    const auto col = static_cast<uint32_t>(index % across_ * cols_);
    const uint64_t strip = index / across_;
    const auto row = static_cast<uint32_t>(strip % down_ * rows_);
    return {strip / down_, row, col, std::min(rows_, height_ - row), std::min(cols_, width_ - col)};
}

void BlockGrid::for_each(size_t areas, FunctionRef<void(const Block&, Lane*)> work) const {
    run_ranges(size(), lanes() * areas, [&](size_t begin, size_t end) {
        const Scratch scratch(lanes() * areas);
        for (size_t index = begin; index < end; ++index) {
            work((*this)[index], scratch.data());
        }
    });
}

void produce(const Pages& out, bool reads_tiles, FunctionRef<void(const Block&, Lane*, size_t)> fill) {
    const auto grid = BlockGrid::of_about(kBlockLanes, out.shape(), out.tiled() || reads_tiles);
    grid.for_each(1, [&](const Block& block, Lane* lanes) {
        fill(block, lanes, grid.stride());
        out.write(block, lanes, grid.stride());
    });
}

void map_rows(const Pages& in, const Pages& out, FunctionRef<void(const Block&, Lane*, size_t)> prepare,
              FunctionRef<void(Lane*)> change) {
    const auto grid = BlockGrid::of_rows(out.shape(), second_level_cache_bytes() / 4 / sizeof(Lane));
    grid.for_each(1, [&](const Block& block, Lane* lanes) {
        in.read(block, lanes, grid.stride());
        prepare(block, lanes, grid.stride());
        const uint32_t share = round_up(div_up(block.cols, block.rows), kTileSide);
        for (uint32_t row = 0, col = 0; row < block.rows; ++row, col += share) {
            // Memory would otherwise idle during the maths.
            if (grid.size() > 1 && col < block.cols) {
                const uint32_t cols = std::min(share, block.cols - col);
                in.prefetch({block.matrix, block.row + block.rows, col, block.rows, cols});
                out.prefetch({block.matrix, block.row, col, block.rows, cols});
            }
            change(lanes + row * grid.stride());
        }
        out.write(block, lanes, grid.stride());
    });
}

void produce_padded(const Pages& out, bool reads_tiles, Lane pad, FunctionRef<void(const Block&, Lane*, size_t)> fill) {
    const Pages whole = out.with_padding();
    const Shape& logical = out.shape();
    produce(whole, reads_tiles, [&](const Block& block, Lane* lanes, size_t stride) {
        const Index position = matrix_position(whole.shape(), block.matrix);
        bool inside = block.row < out.height() && block.col < out.width();
        for (int axis = 0; axis < static_cast<int>(logical.rank()) - 2; ++axis) {
            inside = inside && position[axis] < logical[axis];
        }
        Block part = block;
        if (inside) {
            part.matrix = matrix_at(logical, position);
            part.rows = std::min(block.rows, out.height() - block.row);
            part.cols = std::min(block.cols, out.width() - block.col);
        }
        if (!inside || part.rows != block.rows || part.cols != block.cols) {
            fill_lanes(lanes, stride, block.rows, block.cols, pad);
        }
        if (inside) {
            fill(part, lanes, stride);
        }
    });
}

}  // namespace tilework
