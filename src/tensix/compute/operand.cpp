#include "tilework/tensix/compute/operand.hpp"

#include <algorithm>
#include <cstring>

#include "tilework/tile/card_packing.hpp"

namespace tilework::compute {
namespace {

using StoredTile = std::array<std::byte, kTileLanes * sizeof(Lane)>;

}  // namespace

Operand::Operand(Processor& processor, uint32_t cb, const CardMath* card)
    : processor_(processor), cb_(cb), spec_(processor.cb(cb).spec), codec_(kernel_codec_of(spec_.format)) {
    if (codec_ == nullptr) {
        processor.fail("{} has the data format {}, which compute kernels cannot use in Tilework", title(),
                       spec_.format);
    }
    if (rows() == 0 || rows() > kTileSide || (cols() != kFaceSide && cols() != kTileSide)) {
        processor.fail("{} has {}x{} tiles; a tile has 1 to 32 rows, and 16 or 32 columns", title(), rows(), cols());
    }
    full_tile_bytes_ = tt::tile_size(format());
    if (card != nullptr && kind() == LaneKind::Float) {
        if (format() == DataFormat::Float16) {
            processor.fail("{} holds Float16, for which card numerics are not implemented", title());
        }
        card_ = card;
        codec_ = &card_codec_of(format() == DataFormat::Tf32 ? DataFormat::Float32 : format());
    }
}

uint32_t Operand::source_bits() const {
    return format() == DataFormat::Float32 || format() == DataFormat::Tf32 ? card_->source_bits() : 0xFFFF0000;
}

void Operand::narrow(Lane* lanes) const {
    const bool goes_to_dst = format() == DataFormat::Float32 && card_->wide_dst &&
                             ((processor_.kernel().source.compute.unpacked_to_dst >> cb_) & 1) != 0;
    if (!goes_to_dst) {
        narrow_to_sources(lanes, kTileLanes, source_bits());
    }
}

uint32_t Operand::value_bytes() const {
    if (codec_->unpack_run == nullptr) {
        processor_.fail("{} has the data format {}, which cannot hold row-major data", title(), format());
    }
    return full_tile_bytes_ / kTileLanes;
}

StoredLayout Operand::tile_layout(uint64_t address) const {
    constexpr uint32_t kGroups = kTileLanes / kFaceSide;
    const bool shares_exponents = codec_->unpack_run == nullptr;
    const uint32_t group_bytes = full_tile_bytes_ / kGroups - (shares_exponents ? 1 : 0);
    const uint32_t groups = rows() * cols() / kFaceSide;
    const uint32_t header = shares_exponents ? (groups + 15) / 16 * 16 : 0;
    const uint32_t bytes = header + groups * group_bytes;
    processor_.l1(address, bytes);
    return {{cb_, address, bytes}, rows(), cols(), group_bytes * 8 / kFaceSide, header, true};
}

StoredLayout Operand::rows_layout(uint64_t address, const Rows& shape) const {
    const uint32_t bytes = value_bytes();
    return {{cb_, address, shape.cols * bytes, shape.rows, shape.stride * bytes}, shape.rows, shape.cols, bytes * 8};
}

/// Calls `copy(stored, offset, bytes)` for each piece of a small tile, with its offset in a full tile.
template <class Copy>
void Operand::for_small_tile(uint64_t address, Copy copy) const {
    const StoredLayout layout = tile_layout(address);
    const uint32_t header = layout.exponent_bytes;
    const uint32_t full_header = header == 0 ? 0 : kTileLanes / kFaceSide;
    const size_t group_bytes = layout.value_bits * kFaceSide / 8;
    std::byte* stored = processor_.l1(address, layout.bytes.row_bytes);

    size_t group = 0;
    for (uint32_t top = 0; top < rows(); top += kFaceSide) {
        const size_t face_rows = std::min(rows() - top, kFaceSide);
        for (uint32_t half = 0; half < cols() / kFaceSide; ++half, group += face_rows) {
            const size_t full_group = face_row_index(top, half);
            if (header != 0) {
                copy(stored + group, full_group, face_rows);
            }
            copy(stored + header + group * group_bytes, full_header + full_group * group_bytes,
                 face_rows * group_bytes);
        }
    }
}

Unwritten Operand::unpack_at(uint64_t address, Lane* to, bool by_packer) const {
    Unwritten unwritten =
        processor_.listener() != nullptr ? announce_read(processor_, tile_layout(address), by_packer) : Unwritten();
    if (is_full_tile()) {
        codec_->unpack_tile(processor_.l1(address, full_tile_bytes_), 0, kTileSide, to, kTileSide, nullptr);
    } else {
        StoredTile full{};
        for_small_tile(
            address, [&](const std::byte* stored, size_t at, size_t bytes) { std::memcpy(&full[at], stored, bytes); });
        codec_->unpack_tile(full.data(), 0, kTileSide, to, kTileSide, nullptr);
    }
    if (card_ != nullptr && !by_packer) {
        narrow(to);
    }
    return unwritten;
}

void Operand::pack_at(uint64_t address, TileView from) const {
    if (processor_.listener() != nullptr) {
        announce_pack(processor_, tile_layout(address), from.unwritten);
    }
    if (is_full_tile()) {
        codec_->pack_tile(processor_.l1(address, full_tile_bytes_), 0, kTileSide, from.lanes, kTileSide, nullptr);
        return;
    }
    StoredTile full;
    codec_->pack_tile(full.data(), 0, kTileSide, from.lanes, kTileSide, nullptr);
    for_small_tile(address, [&](std::byte* stored, size_t at, size_t bytes) { std::memcpy(stored, &full[at], bytes); });
}

std::byte* Operand::rows_at(uint64_t address, const Rows& shape) const {
    if (shape.rows == 0 || shape.rows > kTileSide || shape.cols == 0 || shape.cols > kTileSide) {
        processor_.fail("a tile has 1 to 32 rows and columns, not {}x{}", shape.rows, shape.cols);
    }
    return processor_.l1(address, ((shape.rows - 1) * shape.stride + shape.cols) * value_bytes());
}

Unwritten Operand::unpack_rows(uint64_t address, const Rows& shape, Lane* to, bool by_packer) const {
    const std::byte* stored = rows_at(address, shape);
    Unwritten unwritten = processor_.listener() != nullptr
                              ? announce_read(processor_, rows_layout(address, shape), by_packer)
                              : Unwritten();
    const size_t step = shape.stride * value_bytes();
    if (shape.rows != kTileSide || shape.cols != kTileSide) {
        std::fill_n(to, kTileLanes, 0.0F);
    }
    for (size_t row = 0; row < shape.rows; ++row) {
        codec_->unpack_run(stored + row * step, shape.cols, to + row * kTileSide, nullptr);
    }
    if (card_ != nullptr && !by_packer) {
        narrow(to);
    }
    return unwritten;
}

void Operand::pack_rows(uint64_t address, const Rows& shape, TileView from) const {
    std::byte* stored = rows_at(address, shape);
    if (processor_.listener() != nullptr) {
        announce_pack(processor_, rows_layout(address, shape), from.unwritten);
    }
    const size_t step = shape.stride * value_bytes();
    for (size_t row = 0; row < shape.rows; ++row) {
        codec_->pack_run(stored + row * step, shape.cols, from.lanes + row * kTileSide, nullptr);
    }
}

}  // namespace tilework::compute
