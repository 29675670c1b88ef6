#include "tilework/ops/reduction/fold.hpp"

#include "tilework/base/math.hpp"
#include "tilework/base/per_thread.hpp"
#include "tilework/base/workers.hpp"
#include "tilework/memory/blocks.hpp"
#include "tilework/tile/product.hpp"

namespace tilework {
namespace {

// Wide enough to read whole pages in turn where only the height is folded, at the cost of the second-level cache.
constexpr uint32_t kFoldColsAcross = 64;
constexpr uint32_t kFoldColsDown = 256;

// Partial results move up a level after this many terms, so that a long sum's rounding error stays that of a short one.
constexpr uint64_t kTermsPerLevel = 64;
constexpr size_t kLevels = 4;

/// Gathers a block of partial results element by element, and only then folds that block's own rows or columns.
class BlockReducer {
public:
    BlockReducer(const Pages& in, const Shape& kept, const Pages& out, const Fold& fold)
        : in_(in),
          kept_(kept),
          out_(out),
          fold_(fold),
          combine_(binary_routine(fold.combine, in.kind())),
          add_tile_(fold.combine == BinaryOpType::ADD && in.tiled() && in.kind() == LaneKind::Float
                        ? tile_sum_for(in.format())
                        : nullptr),
          down_(in.height() != kept.from_end(2)),
          across_(in.width() != kept.from_end(1)),
          rows_(std::clamp(in.height(), 1U, kTileSide)),
          cols_(std::clamp(in.width(), 1U,
                           std::max(across_ ? kFoldColsAcross : kFoldColsDown, round_down(2048 / rows_, kTileSide)))),
          stride_(round_up(size_t{cols_}, kTileSide)),
          folded_(in.shape()) {
        for (uint32_t axis = 0; axis < folded_.rank(); ++axis) {
            folded_[axis] = in.shape()[axis] == kept[axis] ? 1 : in.shape()[axis];
        }
    }

    void run() const {
        const BlockGrid grid(kept_, rows_, cols_);
        run_ranges(grid.size(), in_.shape().volume() / grid.size(), [&](size_t begin, size_t end) {
            const size_t lanes = kTileSide * stride_;
            const Scratch partial(lanes * kLevels);
            const Scratch incoming(lanes);
            for (size_t index = begin; index < end; ++index) {
                gather(grid[index], partial.data(), incoming.data());
                finish(grid[index], partial.data(), incoming.data());
            }
        });
    }

private:
    void gather(const Block& result, Lane* partial, Lane* incoming) const {
        const size_t lanes = rows_ * stride_;
        const auto level = [&](size_t n) { return partial + n * lanes; };
        size_t levels = 1;
        uint64_t terms = 0;
        fill_lanes(partial, 0, 1, lanes, fold_.identity);
        const auto carry = [&] {
            uint64_t count = ++terms;
            for (size_t n = 0; count % kTermsPerLevel == 0 && n + 1 < kLevels; ++n, count /= kTermsPerLevel) {
                if (n + 1 == levels) {
                    fill_lanes(level(levels++), 0, 1, lanes, fold_.identity);
                }
                combine_(level(n + 1), level(n), level(n + 1), lanes);
                fill_lanes(level(n), 0, 1, lanes, fold_.identity);
            }
        };

        const Index origin = matrix_position(kept_, result.matrix);
        const uint64_t bottom = down_ ? in_.height() : result.row + result.rows;
        const uint32_t width = across_ ? in_.width() : result.cols;
        auto& tiles = per_thread<std::vector<std::byte*>, struct FoldedTiles>();
        for (uint64_t folded = 0; folded < matrix_count(folded_); ++folded) {
            Index position = matrix_position(folded_, folded);
            std::ranges::transform(position, origin, position.begin(), std::plus());
            const uint64_t matrix = matrix_at(in_.shape(), position);
            for (uint64_t row = result.row; row < bottom; row += rows_) {
                const Block band{matrix, static_cast<uint32_t>(row), result.col,
                                 static_cast<uint32_t>(std::min<uint64_t>(rows_, bottom - row)), width};
                if (add_tile_ != nullptr) {
                    in_.list_tiles(band, across_ ? Pages::Onward::Across : Pages::Onward::Down, tiles);
                }
                for (uint64_t col = 0; col < width; col += cols_) {
                    take_term(band, static_cast<uint32_t>(col), tiles, partial, incoming);
                    carry();
                }
            }
        }
        fold_rows(partial, levels, lanes);
    }

    /// Combines `partial` with the block of a band that starts `start` columns into it.
    void take_term(const Block& band, uint32_t start, std::span<std::byte* const> tiles, Lane* partial,
                   Lane* incoming) const {
        const uint32_t cols = std::min(cols_, band.cols - start);
        uint32_t done = 0;
        // Padding may be added too, where no value will land on its sums.
        const uint32_t direct = !across_ || in_.width() <= cols_ ? cols : round_down(cols, kTileSide);
        for (; add_tile_ != nullptr && done < direct; done += kTileSide) {
            add_tile_(&tiles[(start + done) / kTileSide], band.rows, partial + done, stride_);
        }
        if (done >= cols) {
            return;
        }
        in_.read({band.matrix, band.row, band.col + start + done, band.rows, cols - done}, incoming + done, stride_);
        fill_lanes(incoming, stride_, band.rows, done, fold_.identity);
        fill_lanes(incoming + cols, stride_, band.rows, cols_ - cols, fold_.identity);
        combine_(partial, incoming, partial, band.rows * stride_);
    }

    void finish(const Block& result, Lane* lanes, Lane* spare) const {
        size_t stride = stride_;
        if (down_) {
            fold_rows(lanes, rows_, stride);
        }
        if (across_ && result.rows == 1) {
            fold_lanes(lanes, cols_);
            stride = 1;
        } else if (across_) {
            transpose_lanes(lanes, stride, spare, kTileSide, result.rows, cols_);
            fold_rows(spare, cols_, kTileSide);
            lanes = spare;
            stride = 1;
        }
        if (fold_.factor != 1 || fold_.divisor != 1) {
            std::for_each_n(lanes, result.rows * stride,
                            [&](Lane& lane) { lane = lane * fold_.factor / fold_.divisor; });
        }
        if (out_.shape() == kept_) {
            out_.write(result, lanes, stride);
        } else {
            const uint32_t height = out_.height();
            out_.write(
                {result.matrix / height, static_cast<uint32_t>(result.matrix % height), result.row, 1, result.rows},
                lanes, kTileSide);
        }
    }

    /// Pairwise, into the first lane. A lane group beyond them is overwritten.
    void fold_lanes(Lane* lanes, size_t count) const {
        for (; count > 1; count -= count / 2) {
            fill_lanes(lanes + count, 0, 1, kLaneGroup, fold_.identity);
            combine_(lanes, lanes + count - count / 2, lanes, count / 2);
        }
    }

    /// Pairwise, into the first row.
    void fold_rows(Lane* lanes, size_t rows, size_t stride) const {
        for (; rows > 1; rows -= rows / 2) {
            combine_(lanes, lanes + (rows - rows / 2) * stride, lanes, rows / 2 * stride);
        }
    }

    const Pages& in_;
    const Shape& kept_;
    const Pages& out_;
    const Fold& fold_;
    BinaryRoutine combine_;
    TileSum add_tile_;  // null unless stored tiles can be added in place
    bool down_;
    bool across_;
    uint32_t rows_;
    uint32_t cols_;
    size_t stride_;
    Shape folded_;  // the input's size along each folded dimension, and 1 elsewhere
};

}  // namespace

void fold_into(const Pages& in, const Shape& kept, const Pages& out, const Fold& fold) {
    if (out.shape().volume() != 0) {
        BlockReducer(in, kept, out, fold).run();
    }
}

}  // namespace tilework
