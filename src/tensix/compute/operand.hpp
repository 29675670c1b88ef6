#pragma once

#include "tilework/tensix/compute/dst.hpp"
#include "tilework/tensix/compute/stored_layout.hpp"
#include "tilework/tile/card_math.hpp"
#include "tilework/tile/codec.hpp"

namespace tilework::compute {

/// The codec that compute kernels use for a format, or null if it has none.
const Codec* kernel_codec_of(DataFormat format);

/// A circular buffer as the unpacker and packer see it. Like them, it moves a whole tile whatever the page size.
/// It announces each access to a listener, and carries what is unwritten between that and the lanes.
class Operand {
public:
    /// `card` is null under `fast` numerics.
    Operand(Processor& processor, uint32_t cb, const CardMath* card);

    uint32_t cb() const { return cb_; }
    std::string title() const { return title_of(spec_); }
    DataFormat format() const { return spec_.format; }
    LaneKind kind() const { return codec_->kind; }
    uint32_t rows() const { return spec_.tile_height; }
    uint32_t cols() const { return spec_.tile_width; }

    bool is_full_tile() const { return rows() == kTileSide && cols() == kTileSide; }

    uint32_t stored_bytes() const { return full_tile_bytes_ * rows() * cols() / kTileLanes; }

    /// How a card computes with its values. Null for integers too, which are exact.
    const CardMath* card() const { return card_; }
    /// The bits of a value that a card's source register holds.
    uint32_t source_bits() const;

    /// The address of a page, counted from the read cursor.
    uint64_t front(uint32_t page) const {
        const TwCbCursors& cursors = processor_.visible().cbs[cb_];
        return (cursors.fifo_rd_ptr + uint64_t{page} * cursors.fifo_page_size) << processor_.cursor_shift();
    }
    /// A full tile, as it is stored. It announces nothing.
    const std::byte* stored_tile(uint32_t page) const { return processor_.l1(front(page), full_tile_bytes_); }
    /// Fails for block floats, which have no row-major form.
    uint32_t value_bytes() const;

    /// Fills all of `to`: with zeros beyond a tile smaller than 32x32.
    Unwritten unpack(uint32_t page, Lane* to) const { return unpack_at(front(page), to); }
    Unwritten unpack_at(uint64_t address, Lane* to, bool by_packer = false) const;
    void pack_at(uint64_t address, TileView from) const;

    /// Part of a row-major matrix whose rows are `stride` values apart.
    struct Rows {
        uint32_t rows;
        uint32_t cols;
        uint64_t stride;
    };
    Unwritten unpack_rows(uint64_t address, const Rows& shape, Lane* to, bool by_packer = false) const;
    void pack_rows(uint64_t address, const Rows& shape, TileView from) const;

private:
    void narrow(Lane* lanes) const;
    StoredLayout tile_layout(uint64_t address) const;
    StoredLayout rows_layout(uint64_t address, const Rows& shape) const;
    std::byte* rows_at(uint64_t address, const Rows& shape) const;
    template <class Copy>
    void for_small_tile(uint64_t address, Copy copy) const;

    Processor& processor_;
    uint32_t cb_;
    const CbIndexSpec& spec_;
    const Codec* codec_;
    uint32_t full_tile_bytes_ = 0;
    const CardMath* card_ = nullptr;
};

/// A kernel's operands, each made when it is first used.
class Operands {
public:
    Operands(Processor& processor, const CardMath* card) : processor_(processor), card_(card) {}

    const Operand& operator[](uint32_t cb) {
        processor_.cb(cb);  // fails unless it exists
        std::optional<Operand>& made = made_[cb];
        return made ? *made : made.emplace(processor_, cb, card_);
    }

private:
    Processor& processor_;
    const CardMath* card_;
    std::array<std::optional<Operand>, std::extent_v<decltype(TwProcessor::cbs)>> made_;
};

}  // namespace tilework::compute
