#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "tilework/base/divisor.hpp"
#include "tilework/card/board.hpp"
#include "tilework/format/shape.hpp"
#include "tilework/memory/buffer_types.hpp"

#pragma GCC visibility push(default)

namespace tilework {

/// A buffer's pages, seen as a matrix.
struct PageGrid {
    uint64_t rows = 0;
    uint64_t cols = 0;
    uint64_t page_bytes = 0;

    uint64_t pages() const { return rows * cols; }
};

/// How a matrix of pages is cut into shards, and which cores hold them.
struct Sharding {
    TensorMemoryLayout layout;
    CoreRangeSet cores;
    ShardOrientation orientation;
    uint64_t page_rows;
    uint64_t page_cols;
    // For ND_SHARDED, both in pages and of one rank.
    Shape whole{};
    Shape shard{};
    std::array<uint32_t, 2> page_shape{1, 1};  // in values
};

/// Throws unless the shards have a core each, arranged as their layout demands.
void check_shards_fit(const PageGrid& grid, const Sharding& sharding);

/// Which N-dimensional shard holds a page, and at which place in it.
std::pair<uint64_t, uint64_t> place_in_shards(const Shape& whole, const Shape& shard_shape, uint64_t page);

/// Where pages lie that go round the banks. Loops keep a copy in registers.
struct Interleaving {
    uint64_t offset(uint64_t row, uint64_t col) const {
        const uint64_t page = row * cols + col;
        return page * bank_stride + by_banks.quotient(page) * round_stride;
    }

    uint64_t cols;
    uint64_t bank_stride;
    uint64_t round_stride;  // from beyond the last bank to the next page of the first, so it wraps
    Divisor by_banks;
};

/// Where each page lies relative to a buffer's address. It holds no address itself.
class Placement {
public:
    /// Pages one after another in host memory.
    explicit Placement(const PageGrid& grid);
    Placement(const PageGrid& grid, const ChipSpec& chip, BufferType type, const std::optional<Sharding>& sharding);

    struct Slot {
        uint32_t bank;
        uint64_t offset;
    };
    Slot slot(uint64_t row, uint64_t col) const {
        if (shard_banks_.empty()) {
            const uint64_t page = row * grid_.cols + col;
            const uint64_t round = by_banks_.quotient(page);
            return {static_cast<uint32_t>(page - round * banks_), round * page_stride_};
        }
        if (has_nd_shards()) {
            return slot_in_nd(row * grid_.cols + col);
        }
        const uint64_t down = by_shard_rows_.quotient(row);
        const uint64_t across = by_shard_cols_.quotient(col);
        return {shard_banks_[down * shards_across_ + across],
                ((row - down * shard_rows_) * shard_cols_ + col - across * shard_cols_) * page_stride_};
    }

    /// The distance in host memory from the buffer's address in bank 0.
    uint64_t offset(uint64_t row, uint64_t col) const {
        const Slot found = slot(row, col);
        return found.bank * bank_stride_ + found.offset;
    }

    /// Only if the pages are interleaved.
    Interleaving interleaving() const {
        return {grid_.cols, bank_stride_, page_stride_ - banks_ * bank_stride_, by_banks_};
    }

    /// Whether each page has the bank that it has in `other`, and the same turn there, with no gaps between.
    bool has_slots_of(const Placement& other) const;
    /// For a placement that `has_slots_of` itself: the `n`th bank in use, and how many pages that has.
    uint32_t nth_bank(uint32_t n) const { return shard_banks_.empty() ? n : shard_banks_[n]; }
    uint64_t pages_in_bank(uint32_t n) const;

    uint64_t bank_stride() const { return bank_stride_; }
    const PageGrid& grid() const { return grid_; }
    uint64_t page_stride() const { return page_stride_; }
    uint32_t banks_used() const { return banks_; }
    uint64_t bytes_per_bank() const;

    /// The bank of each shard, shards in row-major order. Empty if the pages are interleaved.
    /// N-dimensional shards go round these banks again and again, and `shard_grid` is then a column of all that one
    /// has.
    const std::vector<uint32_t>& shard_banks() const { return shard_banks_; }
    PageGrid shard_grid() const { return {shard_rows_, shard_cols_, grid_.page_bytes}; }
    bool has_nd_shards() const { return is_nd_; }
    /// Null if the pages are interleaved.
    const Sharding* sharding() const { return sharding_.get(); }

private:
    Slot slot_in_nd(uint64_t page) const;

    PageGrid grid_;
    uint64_t page_stride_;
    uint64_t bank_stride_ = 0;
    uint32_t banks_ = 1;
    uint64_t shard_rows_ = 0;
    uint64_t shard_cols_ = 0;
    uint64_t shards_across_ = 0;
    Divisor by_banks_;
    Divisor by_shard_rows_;
    Divisor by_shard_cols_;
    std::vector<uint32_t> shard_banks_;
    std::shared_ptr<const Sharding> sharding_;
    bool is_nd_ = false;
};

inline bool is_in_l1(BufferType type) { return type == BufferType::L1 || type == BufferType::L1_SMALL; }

}  // namespace tilework

#pragma GCC visibility pop
