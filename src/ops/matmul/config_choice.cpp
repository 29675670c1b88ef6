#include <map>
#include <numeric>

#include "tilework/base/math.hpp"
#include "tilework/ops/matmul/tiled_product.hpp"

// The config that a card picks when it is given none: from the first operand's shards, from `core_grid`, or else from
// the shapes. Each way shares the result among the cores, and then cuts a core's share into blocks that fit in L1.

namespace tilework {
namespace {

using enum TensorMemoryLayout;

/// Tiles of the result, and how deep each step of their sums goes.
struct Share {
    size_t rows;
    size_t cols;
    size_t depth = 1;
};

/// The largest first. Of equal ones the squarest, and then the tallest.
constexpr std::array<Share, 20> kSubblocks{{{4, 2}, {2, 4}, {8, 1}, {1, 8}, {7, 1}, {1, 7}, {3, 2},
                                            {2, 3}, {6, 1}, {1, 6}, {5, 1}, {1, 5}, {2, 2}, {4, 1},
                                            {1, 4}, {3, 1}, {1, 3}, {2, 1}, {1, 2}, {1, 1}}};

size_t largest_divisor(size_t value, size_t most) {
    size_t divisor = std::max<size_t>(std::min(value, most), 1);
    while (value % divisor != 0) {
        --divisor;
    }
    return divisor;
}

bool is_narrow(size_t rows, size_t cols) { return std::max(rows, cols) / std::min(rows, cols) > 8; }

class Chooser {
public:
    Chooser(const TiledProduct& product, const std::optional<CoreGrid>& asked, uint64_t room)
        : p_(product), a_(product.a), b_(product.b), room_(room), grid_(product.chip.compute_grid) {
        if (asked && asked->x <= grid_.x && asked->y <= grid_.y) {
            grid_ = {asked->x, asked->y};
        }
    }

    MatmulProgramConfig from_shards() const {
        const CoreCoord box = a_.cores.bounding_box().grid_size();
        const bool is_in_a_line = a_.strategy() == BLOCK_SHARDED && (box.x == 1 || box.y == 1);
        if (b_.batch > 1) {
            return by_batches({a_.shard_rows, b_.cols, a_.shard_cols}, box, row_or_any({a_.shard_rows, b_.cols}));
        }
        CARD_REQUIRES(!b_.has_2d_shards(),
                      "Input tensor B must have INTERLEAVED memory layout, got: {}; with both operands sharded, give a "
                      "program_config",
                      b_.memory);
        if (is_in_a_line) {
            return from_grid();
        }
        if (a_.strategy() == BLOCK_SHARDED) {
            return from_blocks(box);
        }
        const bool by_width = a_.strategy() == WIDTH_SHARDED;
        const Share share =
            by_width ? Share{p_.rows(true), div_up(b_.cols, a_.cores.num_cores()), std::gcd(a_.shard_cols, p_.depth())}
                     : Share{a_.shard_rows, b_.cols, p_.depth()};
        Share block = fitted(share);
        if (p_.memory.has_2d_shards() && block.cols != share.cols) {
            block.rows = 1;
        }
        auto config = multicast<Multicast1dConfig>(box, share, block, row_or_any(block), true);
        config.mcast_in0 = by_width;
        config.allowed_worker_cores = a_.cores.bounding_box();
        return config;
    }

    MatmulProgramConfig from_grid() const {
        if (b_.batch > 1) {
            const Share share{a_.rows, b_.has_2d_shards() ? b_.shard_cols : b_.cols};
            return b_.has_2d_shards() || fits(share) ? by_batches(share, grid_, wide_subblock(share)) : from_shapes();
        }
        const size_t rows = p_.rows(true);
        if (!a_.has_2d_shards() && (is_narrow(rows, b_.cols) || a_.rows == 1 || p_.depth() == 1 || b_.cols == 1)) {
            const size_t cores = grid_.x * grid_.y;
            const bool is_tall = rows > b_.cols;
            const Share share{is_tall ? div_up(rows, cores) : rows, is_tall ? b_.cols : div_up(b_.cols, cores),
                              largest_divisor(p_.depth(), div_up(p_.depth(), cores))};
            const Share block = fitted(share);
            auto config = multicast<Multicast1dConfig>(grid_, share, block, wide_subblock(block), true);
            config.mcast_in0 = !is_tall;
            return config;
        }
        const Share share =
            a_.has_2d_shards() ? Share{a_.shard_rows, std::max<size_t>(b_.cols * a_.shard_cols / p_.depth(), 1),
                                       std::gcd(a_.shard_cols, p_.depth())}
                               : Share{div_up(rows, grid_.y), div_up(b_.cols, grid_.x), largest_divisor(p_.depth(), 4)};
        const Share block = fitted(share);
        Share part = wide_subblock(block);
        part.rows = part.cols == share.cols ? part.rows : 1;
        auto config = multicast<Multicast2dConfig>(grid_, share, block, part, true);
        config.transpose_mcast = a_.is_by_columns();
        return config;
    }

    /// Squares of at most 16 tiles a side decide the kind of config, unless everything is in DRAM.
    MatmulProgramConfig from_shapes() const {
        size_t side = 16;
        while (side > 1 && !fits({side, side, 2})) {
            side /= 2;
        }
        Share square{std::min(side, a_.rows), std::min(side, b_.cols), 2};
        const CoreCoord squares{div_up(b_.cols, square.cols), div_up(a_.rows, square.rows)};
        if (p_.depth() % 2 != 0 && (p_.memory.has_2d_shards() || squares.x * squares.y > 1)) {
            square.depth = 1;
        }
        if (!is_all_in_dram() && (squares.x * squares.y > grid_.x * grid_.y || p_.depth() % square.depth != 0)) {
            return TileByTileConfig{};
        }
        const bool spreads = squares.x * squares.y > 1 && squares.x <= grid_.x && squares.y <= grid_.y;
        if (const auto by_width = direction(spreads ? std::optional(squares) : std::nullopt)) {
            return in_a_line(*by_width);
        }
        if (is_all_in_dram()) {
            Share share{div_up(a_.rows, grid_.y), div_up(b_.cols, grid_.x),
                        p_.depth() % grid_.x == 0 ? p_.depth() / grid_.x : 1};
            const Share block = fitted(share, true);
            share.depth = block.depth;
            return multicast<Multicast2dConfig>(grid_, share, block, subblock(block), false);
        }
        if (!spreads && p_.memory.memory_layout() != BLOCK_SHARDED) {
            return TileByTileConfig{};
        }
        const Share part = subblock(square, [&](Share one) { return one.rows == 1 || one.cols == square.cols; });
        return multicast<Multicast2dConfig>(grid_, square, square, part,
                                            p_.memory.has_2d_shards() && a_.batch > 1 && b_.batch == 1);
    }

private:
    bool is_all_in_dram() const {
        return is_in_dram_pages(a_.memory) && is_in_dram_pages(b_.memory) && is_in_dram_pages(p_.memory);
    }

    /// The chooser's own estimate, which is not quite what the programs take.
    bool fits(Share block) const {
        const uint64_t a_tile = tile_bytes(a_.dtype);
        const uint64_t sums = p_.compute.fp32_dest_acc_en || p_.dtype == DataType::FLOAT32 ? 4096 : 2048;
        const uint64_t streamed = 2 * block.rows * block.depth * a_tile;
        const uint64_t held = block.rows * a_.shard_cols * a_tile;
        const uint64_t turned = a_.has_2d_shards() ? held : streamed;
        const uint64_t by_column = 2 * block.depth * tile_bytes(b_.dtype) + block.rows * (a_tile + sums) +
                                   (p_.bias ? tile_bytes(p_.bias->dtype) : 0);
        return streamed + held + (a_.is_transposed ? turned : 0) + block.cols * by_column < room_;
    }

    /// The largest block that divides a share and fits. Of each area only the squarest is tried.
    Share fitted(Share share, bool may_be_shallower = false) const {
        if (fits(share)) {
            return share;
        }
        // In the order that settles ties: the last wins.
        const auto divisors = [](size_t value) {
            std::vector<size_t> found{value, 1};
            for (size_t part = value / 2; part > 1; --part) {
                if (value % part == 0) {
                    found.push_back(part);
                }
            }
            return found;
        };
        std::map<size_t, Share, std::greater<>> by_area;
        const std::vector<size_t> widths = divisors(share.cols);
        for (const size_t rows : divisors(share.rows)) {
            for (const size_t cols : widths) {
                Share& kept = by_area.try_emplace(rows * cols, Share{rows, cols}).first->second;
                kept = rows + cols <= kept.rows + kept.cols ? Share{rows, cols} : kept;
            }
        }
        for (auto [area, block] : by_area) {
            for (block.depth = share.depth; block.depth >= (may_be_shallower ? 1 : share.depth); --block.depth) {
                if (share.depth % block.depth == 0 && fits(block)) {
                    return block;
                }
            }
        }
        return {1, 1, 1};
    }

    Share subblock(Share block, FunctionRef<bool(Share)> is_allowed) const {
        const auto* found = std::ranges::find_if(kSubblocks, [&](Share one) {
            return block.rows % one.rows == 0 && block.cols % one.cols == 0 && is_allowed(one) &&
                   (!p_.compute.fp32_dest_acc_en || one.rows * one.cols <= 4);
        });
        return found != kSubblocks.end() ? *found : kSubblocks.back();
    }

    Share subblock(Share block) const {
        return subblock(block, [](Share /*any*/) { return true; });
    }

    Share wide_subblock(Share block) const {
        const Share turned = subblock({block.cols, block.rows});
        return {turned.cols, turned.rows};
    }

    /// A sharded result is written a whole row of its block at a time, or else a tile.
    Share row_or_any(Share block) const {
        return subblock(
            block, [&](Share one) { return !p_.memory.has_2d_shards() || (one.rows == 1 && one.cols == block.cols); });
    }

    template <class Config>
    static Config multicast(CoreCoord grid, Share share, Share block, Share part, bool fuse_batch) {
        return {.compute_with_storage_grid_size = grid,
                .in0_block_w = share.depth,
                .out_subblock_h = part.rows,
                .out_subblock_w = part.cols,
                .out_block_h = block.rows,
                .out_block_w = block.cols,
                .per_core_M = share.rows,
                .per_core_N = share.cols,
                .fuse_batch = fuse_batch};
    }

    static MatmulProgramConfig by_batches(Share share, CoreCoord grid, Share part) {
        return ReuseConfig{grid, share.depth, part.rows, part.cols, share.rows, share.cols};
    }

    MatmulProgramConfig from_blocks(CoreCoord box) const {
        const size_t down = a_.is_by_columns() ? box.x : box.y;
        const size_t across = a_.is_by_columns() ? box.y : box.x;
        const auto require_cores = [](char axis, size_t cores, size_t tiles, size_t shard) {
            CARD_REQUIRES(cores == tiles / shard || cores == div_up(tiles, shard),
                          "Num cores along {} ({}) must match the number of input A's shards along it ({})", axis,
                          cores, div_up(tiles, shard));
        };
        require_cores('y', down, p_.rows(true), a_.shard_rows);
        require_cores('x', across, p_.depth(), a_.shard_cols);
        const Share share{div_up(p_.rows(true), down), div_up(b_.cols, across),
                          across == p_.depth() / a_.shard_cols ? std::gcd(a_.shard_cols, p_.depth()) : 1};
        const Share block = fitted(share);
        auto config = multicast<Multicast2dConfig>(box, share, block, row_or_any(block), true);
        config.transpose_mcast = a_.is_by_columns();
        return config;
    }

    /// The cores of a block-sharded result, if they are one row or one column of several.
    std::optional<CoreCoord> result_line() const {
        const std::optional<CoreCoord> box = block_grid_of(p_.memory);
        return box && (box->x == 1) != (box->y == 1) ? box : std::nullopt;
    }

    /// Whether a product is cut by columns or by rows, if it is cut one way only. `squares` are those that spread.
    std::optional<bool> direction(const std::optional<CoreCoord>& squares) const {
        const std::optional<CoreCoord> line = result_line();
        CARD_REQUIRES(!line || b_.batch == 1,
                      "BLOCK_SHARDED output on a 1D grid (single row or column of cores) is not supported when input B "
                      "is batched, but it is {}",
                      b_.shape);
        const bool is_interleaved = !a_.has_2d_shards() && !b_.has_2d_shards() && !p_.memory.has_2d_shards();
        if (is_interleaved && a_.batch == 1 && b_.batch > 1) {
            return false;
        }
        const bool is_thin =
            is_interleaved && (is_narrow(a_.rows, b_.cols) || (is_all_in_dram() && std::min(a_.rows, b_.cols) == 1));
        const auto is_asked = [&](TensorMemoryLayout strategy, size_t CoreCoord::* side) {
            return squares ? !is_all_in_dram() && (*squares).*side == 1
                           : p_.memory.memory_layout() == strategy || (line && (*line).*side == 1);
        };
        if ((is_thin && b_.cols > a_.rows) || is_asked(WIDTH_SHARDED, &CoreCoord::y)) {
            return true;
        }
        return is_thin || is_asked(HEIGHT_SHARDED, &CoreCoord::x) ? std::optional(false) : std::nullopt;
    }

    MatmulProgramConfig in_a_line(bool by_width) const {
        CoreCoord grid = p_.chip.compute_grid;
        const size_t cores = grid.x * grid.y;
        Share share{by_width ? a_.rows : div_up(a_.rows, cores), by_width ? div_up(b_.cols, cores) : b_.cols};
        const std::optional<CoreCoord> line = result_line();
        const auto& shards = p_.memory.shard_spec();
        const bool follows_shards = line && shards && (by_width ? line->y : line->x) == 1;
        if (follows_shards) {
            CARD_REQUIRES(
                shards->shape[0] % kTileSide == 0 && shards->shape[1] % kTileSide == 0 &&
                    std::min(shards->shape[0], shards->shape[1]) != 0 && shards->num_cores() == line->x * line->y,
                "BLOCK_SHARDED on 1D grid requires whole tiles and a contiguous core grid, got: {}", p_.memory);
            share = {shards->shape[0] / kTileSide, shards->shape[1] / kTileSide};
            grid = *line;
        }
        share.depth = largest_divisor(p_.depth(), 2);
        const Share block = fitted(share);
        share.depth = block.depth;
        auto config = multicast<Multicast1dConfig>(grid, share, block, subblock(block), follows_shards);
        config.mcast_in0 = by_width;
        return config;
    }

    const TiledProduct& p_;
    const TiledOperand& a_;
    const TiledOperand& b_;
    uint64_t room_;
    CoreCoord grid_;
};

}  // namespace

MatmulProgramConfig choose_config(const TiledProduct& product, const std::optional<CoreGrid>& core_grid,
                                  uint64_t room) {
    const Chooser chooser(product, core_grid, room);
    if (product.a.has_2d_shards()) {
        return chooser.from_shards();
    }
    return core_grid ? chooser.from_grid() : chooser.from_shapes();
}

}  // namespace tilework
