// Between rows and tiles.

#include "tilework/tensix/compute/engine.hpp"

namespace tilework::compute {
namespace {

/// Packs as rows the tiles that `tile_at(index)` gives.
template <class TileAt>
void pack_as_rows(Engine& engine, const Operand& out, const TwUntilize& block, TileAt tile_at) {
    if (block.block_cols > engine.dst.capacity()) {
        engine.dst.refuse(fmt::format("pack_untilize is given blocks {} tiles wide", block.block_cols));
    }
    const uint32_t rows = block.tile_rows != 0 ? block.tile_rows : out.rows();
    const uint32_t cols = block.tile_cols != 0 ? block.tile_cols : out.cols();
    const Operand::Rows shape{rows, cols, uint64_t{block.full_cols} * cols};
    for (uint32_t row = 0; row < block.block_rows; ++row) {
        for (uint32_t col = 0; col < block.block_cols; ++col) {
            const uint64_t first =
                shape.stride * rows * row + (uint64_t{block.block_index} * block.block_cols + col) * cols;
            engine.packer.pack({out.cb(), 0, 0, first * out.value_bytes(), shape},
                               tile_at(row * block.block_cols + col));
        }
    }
}

}  // namespace

TW_CALL void tw_tilize(const char* call, uint32_t from_cb, uint32_t tiles, uint32_t to_cb, uint32_t first_tile,
                       uint32_t page) {
    Engine& engine = TILEWORK_ENGINE;
    const Operand& in = engine.operand(from_cb);
    engine.check<&Configuration::expect_tilize>(call, in, tiles, engine.operand(to_cb));
    const Operand::Rows shape{in.rows(), in.cols(), uint64_t{tiles} * in.cols()};
    TileLanes lanes;
    for (uint32_t i = 0; i < tiles; ++i) {
        const uint64_t first =
            shape.stride * shape.rows * (first_tile / tiles) + uint64_t{first_tile % tiles + i} * shape.cols;
        const Unwritten unwritten = in.unpack_rows(in.front(0) + first * in.value_bytes(), shape, lanes.data());
        engine.packer.pack({to_cb, page == TW_AFTER_LAST_PACK ? page : page + i}, {lanes.data(), unwritten});
    }
}

TW_CALL void tw_untilize(const char* call, uint32_t from_cb, uint32_t tiles, uint32_t to_cb, uint32_t first_tile,
                         uint32_t page) {
    Engine& engine = TILEWORK_ENGINE;
    const Operand& in = engine.operand(from_cb);
    const Operand& out = engine.operand(to_cb);
    engine.check<&Configuration::expect_untilize>(call, in, tiles, out);
    const uint64_t tile_row_bytes = uint64_t{in.cols()} * out.value_bytes();
    const Operand::Rows shape{in.rows(), in.cols(), uint64_t{tiles} * in.cols()};
    TileLanes lanes;
    for (uint32_t i = 0; i < tiles; ++i) {
        const Unwritten unwritten = in.unpack(first_tile + i, lanes.data());
        engine.packer.pack({to_cb, page, i + 1 == tiles ? tiles : 0, i * tile_row_bytes, shape},
                           {lanes.data(), unwritten});
    }
}

TW_CALL void tw_pack_untilize(const char* call, uint32_t from_cb, uint32_t to_cb, const TwUntilize* block) {
    Engine& engine = TILEWORK_ENGINE;
    const Operand& in = engine.operand(from_cb);
    const Operand& out = engine.operand(to_cb);
    engine.check<&Configuration::expect_pack_untilize>(call, &in, *block, out);
    TileLanes lanes;
    Unwritten unwritten;
    pack_as_rows(engine, out, *block, [&](uint32_t index) {
        unwritten = in.unpack(index, lanes.data());
        return TileView{lanes.data(), unwritten};
    });
}

TW_CALL void tw_pack_untilize_dst(const char* call, uint32_t dst, uint32_t to_cb, const TwUntilize* block) {
    Engine& engine = TILEWORK_ENGINE;
    const Operand& out = engine.operand(to_cb);
    engine.check<&Configuration::expect_pack_untilize>(call, nullptr, *block, out);
    pack_as_rows(engine, out, *block,
                 [&](uint32_t index) { return engine.dst.input((dst + index) | TW_PACKERS_DST).view(); });
}

}  // namespace tilework::compute
