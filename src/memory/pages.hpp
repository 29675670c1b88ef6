#pragma once

#include "tilework/format/constants.hpp"
#include "tilework/format/shape.hpp"
#include "tilework/memory/placement.hpp"
#include "tilework/tile/card_math.hpp"
#include "tilework/tile/codec.hpp"
#include "tilework/tile/pairs.hpp"

#pragma GCC visibility push(default)

namespace tilework {

/// How a stack of matrices is laid out in pages. A page is a tile, or else `page_width` values of one row.
struct PageLayout {
    Shape logical;
    Shape padded;
    DataFormat format;
    bool tiled;
    uint32_t page_width;
    Placement placement;
    /// Unless zero, a page is a small tile, this high and `page_width` wide. Then `tiled` is false, and no fast path
    /// applies.
    uint32_t small_tile_height = 0;
};

/// A rectangle in one matrix of a stack.
struct Block {
    uint64_t matrix;
    uint32_t row;
    uint32_t col;
    uint32_t rows;
    uint32_t cols;
};

/// What a write puts in the rest of its tile rows, block floats aside. Zero, unless the sanitizer wants garbage there.
void set_padding_filler(Lane filler);

/// How an op sees a tensor: a stack of matrices, whose blocks it reads and writes as 32-bit lanes whatever the format,
/// layout and sharding. It owns nothing, so the layout and the memory must outlive it. Any number of threads may use
/// one at once, provided that no two write the same row of a tile.
class Pages {
public:
    Pages(const PageLayout& layout, std::byte* memory)
        : layout_(&layout), shape_(&layout.logical), memory_(memory), codec_(&codec_of(layout.format)) {}

    const Shape& shape() const { return *shape_; }
    uint32_t height() const { return shape_->from_end(2); }
    uint32_t width() const { return shape_->from_end(1); }
    DataFormat format() const { return layout_->format; }
    LaneKind kind() const { return codec_->kind; }
    bool tiled() const { return layout_->tiled; }

    /// For code that moves stored bytes itself.
    const PageLayout& layout() const { return *layout_; }
    std::byte* memory() const { return memory_; }
    const Codec& codec() const { return *codec_; }
    /// Zero for block floats.
    size_t value_bytes() const { return codec_->value_bytes; }
    /// Among the rows of all the matrices, with their padding.
    uint64_t first_row(uint64_t matrix) const;
    /// Whether to write tiles whole, as a card does: most of them is values, and the sanitizer keeps no garbage there.
    bool may_write_padding() const;

    /// The same memory with its padding in view.
    Pages with_padding() const;
    /// The same memory, for writing values that were read from `source` and only moved since.
    Pages copying_from(const Pages& source) const;

    /// The same memory, as the output of an op that runs under card numerics.
    Pages packed_by_card(const CardMath& math) const;
    /// How the op that writes here is to compute. Null under `fast` numerics.
    const CardMath* card() const { return card_; }

    /// Any block. Writes no lane outside it.
    void read(const Block& block, Lane* to, size_t stride) const;

    /// The same, two values to a lane. Only where `multiplies_pairs`.
    void read_pairs(Pairing pairing, const Block& block, Lane* to, size_t stride) const;

    /// Starts to bring a block into the cache. What lies below the matrix is left out.
    void prefetch(Block block) const;

    /// Copies a block of `source`, if that takes only moving whole tiles. False if it does not.
    bool copy_tiles(const Block& to, const Pages& source, const Block& from) const;

    /// In tiles, a block starts at a tile's left edge, and the columns from its end to the next edge become filler.
    /// So a block float's shared exponent never comes from stale memory.
    void write(const Block& block, const Lane* from, size_t stride) const;

    /// Where a walk over tiles goes after a block.
    enum class Onward : uint8_t { Down, Across };
    /// Sets `tiles` to the stored tiles of a block that starts at a tile's corner, row by row, and `kUpcomingTiles`
    /// more.
    void list_tiles(const Block& block, Onward onward, std::vector<std::byte*>& tiles) const;

private:
    void store(const Block& block, const Lane* from, size_t stride) const;
    void read_small_tiles(const Block& block, Lane* to, size_t stride) const;
    void store_small_tiles(const Block& block, const Lane* from, size_t stride) const;
    std::byte* page(uint64_t row, uint64_t col) const { return memory_ + layout_->placement.offset(row, col); }

    template <class Visit>
    void for_each_face_row(const Block& block, Visit visit) const;
    template <class Visit>
    void for_each_tile(const Block& block, Visit visit) const;
    template <class Visit>
    void for_each_run(const Block& block, size_t stride, Visit visit) const;

    const PageLayout* layout_;
    const Shape* shape_;
    std::byte* memory_;
    const Codec* codec_;
    const CardMath* card_ = nullptr;
};

}  // namespace tilework

#pragma GCC visibility pop
