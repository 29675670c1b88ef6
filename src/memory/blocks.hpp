#pragma once

#include "tilework/base/function_ref.hpp"
#include "tilework/memory/pages.hpp"

namespace tilework {

/// A stack of matrices cut into equal blocks, smaller at the bottom and right edges.
class BlockGrid {
public:
    BlockGrid(const Shape& shape, uint32_t rows, uint32_t cols);

    /// Blocks of about `lanes` lanes, a tile high if any operand is tiled and otherwise along the rows.
    static BlockGrid of_about(size_t lanes, const Shape& shape, bool any_tiled);

    /// Blocks of whole rows, by default half of a 256 KiB second-level cache.
    static BlockGrid of_rows(const Shape& shape, size_t lanes = 32768);

    size_t size() const { return matrices_ * down_ * across_; }
    Block operator[](size_t index) const;

    /// A block's row pitch and size in a scratch area.
    size_t stride() const { return stride_; }
    size_t lanes() const { return rows_ * stride_; }

    /// Shares the blocks among the workers. `work` gets `areas` scratch areas of `lanes()` each, one after another.
    void for_each(size_t areas, FunctionRef<void(const Block& block, Lane* scratch)> work) const;

private:
    uint64_t matrices_;
    uint32_t height_;
    uint32_t width_;
    uint32_t rows_;
    uint32_t cols_;
    uint64_t down_;
    uint64_t across_;
    size_t stride_;
};

/// A block of this size stays in the first-level cache beside another, and its maths hides the fetching of the next.
inline constexpr size_t kBlockLanes = 2048;

/// Writes all of `out`, block by block, with what `fill(block, lanes, stride)` makes.
void produce(const Pages& out, bool reads_tiles, FunctionRef<void(const Block&, Lane*, size_t)> fill);

/// Writes `out` with each row of `in` as `change(row)` leaves it. `prepare` first sees each block of rows.
void map_rows(const Pages& in, const Pages& out, FunctionRef<void(const Block&, Lane*, size_t)> prepare,
              FunctionRef<void(Lane*)> change);

/// As `produce`, and writes `pad` wherever `out` has padding.
void produce_padded(const Pages& out, bool reads_tiles, Lane pad, FunctionRef<void(const Block&, Lane*, size_t)> fill);

}  // namespace tilework
