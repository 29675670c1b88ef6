#include "tilework/ops/matmul/gemm.hpp"

#include "tilework/base/math.hpp"
#include "tilework/base/per_thread.hpp"
#include "tilework/base/workers.hpp"
#include "tilework/ops/matmul/cuts.hpp"
#include "tilework/ops/matmul/panels.hpp"
#include "tilework/tile/matrix_engine.hpp"
#include "tilework/tile/target.hpp"

namespace tilework {
namespace {

// A task owns a block of sums and walks the whole depth. At each step a panel of `b`, kDepth by 32, stays in the
// first-level cache while the task's rows of `a` stream past it from the second.
constexpr uint32_t kDepth = 128;
constexpr uint64_t kRowsPerHalfMegabyte = 264;  // of that cache
constexpr uint64_t kMostCols = 256;
constexpr uint64_t kRowMultiple = 6;  // whole register blocks on every target

// With this few rows, widening `b` costs more than multiplying by it, so it is read in place, in storage order.
constexpr uint64_t kMostDirectRows = 4;
constexpr uint64_t kMostDirectSums = 4096;
constexpr uint32_t kDirectDepth = 1024;

/// A task's part of the result. Where all of `a`'s matrices share `b`, its rows run on from one matrix to the next.
struct Part {
    uint64_t group;
    uint64_t row;
    uint32_t rows;
    uint32_t col;
    uint32_t cols;
};

class BlockedGemm {
public:
    explicit BlockedGemm(const Gemm& gemm)
        : gemm_(gemm),
          depth_(gemm.transposed.a ? gemm.a.height() : gemm.a.width()),
          groups_(matrix_count(gemm.b.shape())),
          rows_(matrix_count(gemm.out.shape()) / groups_ * gemm.out.height()),
          direct_(rows_ <= kMostDirectRows && !gemm.transposed.b && gemm.out.card() == nullptr),
          panels_(gemm.a, gemm.b, gemm.out, !direct_) {
        const uint64_t width = gemm.out.width();
        // With little depth, starting and writing the sums is much of the work, so they should stay in the cache.
        const uint64_t most_rows = kRowsPerHalfMegabyte * second_level_cache_bytes() >> (depth_ <= kDepth ? 21 : 19);
        const uint64_t most_cols = direct_ ? kMostDirectSums / rows_ : panels_.is_paired() ? 2 * kMostCols : kMostCols;
        const Cuts cuts = cut_among_workers(groups_, rows_, width, {div_up(rows_, most_rows), div_up(width, most_cols)},
                                            rows_ / (4 * kRowMultiple));
        task_rows_ = std::min(rows_, round_up(div_up(rows_, cuts.down), kRowMultiple));
        down_ = div_up(rows_, task_rows_);
        task_cols_ = round_up(div_up(width, cuts.across), kTileSide);
        across_ = div_up(width, task_cols_);
    }

    void run() const {
        const size_t cost = task_cols_ * std::max(depth_, 1U) * div_up(task_rows_, kMostDirectRows);
        run_ranges(groups_ * down_ * across_, cost, [&](size_t begin, size_t end) {
            for (size_t task = begin; task < end; ++task) {
                const uint64_t row = task / across_ % down_ * task_rows_;
                const uint64_t col = task % across_ * task_cols_;
                compute({task / across_ / down_, row, static_cast<uint32_t>(std::min(task_rows_, rows_ - row)),
                         static_cast<uint32_t>(col),
                         static_cast<uint32_t>(std::min(task_cols_, gemm_.out.width() - col))});
            }
        });
    }

private:
    uint32_t depth_of_a_step() const {
        if (const CardMath* card = gemm_.out.card(); card != nullptr && card->l1_depth != 0) {
            return round_up(kDepth, card->l1_depth);
        }
        return direct_ ? kDirectDepth : panels_.is_paired() ? 2 * kDepth : kDepth;
    }

    void compute(const Part& part) const {
        const CardMath* card = gemm_.out.card();
        const uint32_t step = depth_of_a_step();
        // Odd numbers of cache lines, so that rows do not share sets.
        const size_t left_stride = panels_.lanes_for(step) + kLaneGroup;
        const size_t sums_stride = task_cols_ + kLaneGroup;
        const Scratch left(part.rows * left_stride);
        const Scratch sums(part.rows * sums_stride);

        const bool starts_from_bias = gemm_.bias != nullptr && card == nullptr;
        fill_lanes(sums.data(), sums_stride, starts_from_bias ? 1 : part.rows, sums_stride, 0);
        if (starts_from_bias) {
            gemm_.bias->read({0, 0, part.col, 1, part.cols}, sums.data(), sums_stride);
            copy_lanes(sums.data(), 0, sums.data() + sums_stride, sums_stride, part.rows - 1, sums_stride);
        }
        for (uint64_t k = 0; k < depth_; k += step) {
            const auto depth = static_cast<uint32_t>(std::min<uint64_t>(step, depth_ - k));
            const Product product{left.data(), left_stride, sums.data(),
                                  sums_stride, part.rows,   panels_.lanes_for(depth)};
            for_each_matrix(part, [&](Block block, size_t row) {
                block.matrix = matrix_count(gemm_.a.shape()) == 1 ? 0 : block.matrix;
                block.col = static_cast<uint32_t>(k);
                block.cols = depth;
                panels_.read(gemm_.a, gemm_.transposed.a, Pairing::Across, block, left.data() + row * left_stride,
                             left_stride);
            });
            if (direct_) {
                add_tiles(part, static_cast<uint32_t>(k), product);
            } else {
                add_panels(part, static_cast<uint32_t>(k), depth, product);
            }
        }
        if (gemm_.bias != nullptr && card != nullptr) {
            add_bias_as_card(part, sums.data(), sums_stride);
        }
        gemm_.activation(sums.data(), part.rows * sums_stride);
        for_each_matrix(part, [&](const Block& block, size_t row) {
            gemm_.out.write(block, sums.data() + row * sums_stride, sums_stride);
        });
    }

    void add_panels(const Part& part, uint32_t k, uint32_t depth, Product product) const {
        const size_t lanes = size_t{product.depth} * kTileSide;
        const uint32_t most = panels_.panels_at_once();
        const Scratch panels(most * lanes);
        for (uint32_t col = 0; col < part.cols;) {
            uint32_t count = 0;
            for (; count < most && col < part.cols; ++count, col += kTileSide) {
                panels_.read_panel({part.group, k, part.col + col, depth, std::min(kTileSide, part.cols - col)},
                                   gemm_.transposed.b, panels.data() + count * lanes);
            }
            Block next{part.group, col < part.cols ? k : k + depth, part.col + (col < part.cols ? col : 0), depth,
                       most * kTileSide};
            if (gemm_.transposed.b) {
                next = {next.matrix, next.col, next.row, next.cols, next.rows};
            }
            UpcomingPanels upcoming(gemm_.b, next, product.rows);
            panels_.multiply(product, panels.data(), count * kTileSide, upcoming);
            product.sums += size_t{count} * kTileSide;
        }
    }

    void add_bias_as_card(const Part& part, Lane* sums, size_t stride) const {
        const Scratch bias(part.cols);
        gemm_.bias->read({0, 0, part.col, 1, part.cols}, bias.data(), part.cols);
        for (Lane* row = sums; row != sums + part.rows * stride; row += stride) {
            combine_exactly(BinaryOpType::ADD, row, bias.data(), row, part.cols, false, *gemm_.out.card());
        }
    }

    void add_tiles(const Part& part, uint32_t k, const Product& product) const {
        const TileProduct multiply = tile_product_for(gemm_.b.format());
        auto& tiles = per_thread<std::vector<std::byte*>, struct GemmTiles>();
        gemm_.b.list_tiles({part.group, k, part.col, product.depth, part.cols}, Pages::Onward::Down, tiles);
        const uint32_t across = div_up(part.cols, kTileSide);
        for (uint32_t done = 0; done < product.depth; done += kTileSide) {
            multiply({product.left + done, product.left_stride, product.sums, product.sums_stride, product.rows,
                      std::min(kTileSide, product.depth - done)},
                     tiles.data() + size_t{done} / kTileSide * across, across);
        }
    }

    /// Calls `visit(block of the result, its first row within the part)` for each matrix that the part touches.
    template <class Visit>
    void for_each_matrix(const Part& part, Visit visit) const {
        const uint32_t height = gemm_.out.height();
        for (uint32_t done = 0; done < part.rows;) {
            const auto row = static_cast<uint32_t>((part.row + done) % height);
            const uint32_t rows = std::min(part.rows - done, height - row);
            visit(Block{part.group + (part.row + done) / height, row, part.col, rows, part.cols}, done);
            done += rows;
        }
    }

    const Gemm& gemm_;
    uint32_t depth_;
    uint64_t groups_;  // how many matrices `b` has
    uint64_t rows_;    // of the result, for each of them
    bool direct_;
    PanelMultiplier panels_;
    uint64_t task_rows_;
    uint64_t task_cols_;
    uint64_t down_;
    uint64_t across_;
};

}  // namespace

void multiply_matrices(const Gemm& gemm) {
    if (gemm.out.shape().volume() != 0) {
        BlockedGemm(gemm).run();
    }
}

}  // namespace tilework
