// Between rows and tiles.

#include "tilework/tensix/compute/engine.hpp"

namespace tilework::compute {
namespace {

/// Packs as rows the tiles that `tile_at(index)` gives.
template <class TileAt>
void pack_as_rows(Engine& engine, uint32_t cb, const TwUntilize& block, TileAt tile_at) {
    if (block.block_cols > engine.dst.capacity()) {
        engine.processor.fail("pack_untilize is given blocks {} tiles wide, and DST holds {}", block.block_cols,
                              engine.dst.capacity());
    }
    const Operand out = engine.operand(cb);
    const uint32_t rows = block.tile_rows != 0 ? block.tile_rows : out.rows();
    const uint32_t cols = block.tile_cols != 0 ? block.tile_cols : out.cols();
    const Operand::Rows shape{rows, cols, uint64_t{block.full_cols} * cols};
    for (uint32_t row = 0; row < block.block_rows; ++row) {
        for (uint32_t col = 0; col < block.block_cols; ++col) {
            const uint64_t first =
                shape.stride * rows * row + (uint64_t{block.block_index} * block.block_cols + col) * cols;
            engine.packer.pack({cb, 0, 0, first * out.value_bytes(), shape}, tile_at(row * block.block_cols + col));
        }
    }
}

}  // namespace

TW_CALL void tw_tilize(uint32_t from_cb, uint32_t tiles, uint32_t to_cb, uint32_t first_tile, uint32_t page) {
    Engine& engine = TILEWORK_ENGINE;
    const Operand in = engine.operand(from_cb);
    const Operand::Rows shape{in.rows(), in.cols(), uint64_t{tiles} * in.cols()};
    TileLanes lanes;
    for (uint32_t i = 0; i < tiles; ++i) {
        const uint64_t first =
            shape.stride * shape.rows * (first_tile / tiles) + uint64_t{first_tile % tiles + i} * shape.cols;
        in.unpack_rows(in.front(0) + first * in.value_bytes(), shape, lanes.data());
        engine.packer.pack({to_cb, page == TW_AFTER_LAST_PACK ? page : page + i}, lanes.data());
    }
}

TW_CALL void tw_untilize(uint32_t from_cb, uint32_t tiles, uint32_t to_cb, uint32_t first_tile, uint32_t page) {
    Engine& engine = TILEWORK_ENGINE;
    const Operand in = engine.operand(from_cb);
    const uint64_t tile_row_bytes = uint64_t{in.cols()} * engine.operand(to_cb).value_bytes();
    const Operand::Rows shape{in.rows(), in.cols(), uint64_t{tiles} * in.cols()};
    TileLanes lanes;
    for (uint32_t i = 0; i < tiles; ++i) {
        in.unpack(first_tile + i, lanes.data());
        engine.packer.pack({to_cb, page, i + 1 == tiles ? tiles : 0, i * tile_row_bytes, shape}, lanes.data());
    }
}

TW_CALL void tw_pack_untilize(uint32_t from_cb, uint32_t to_cb, const TwUntilize* block) {
    Engine& engine = TILEWORK_ENGINE;
    const Operand in = engine.operand(from_cb);
    TileLanes lanes;
    pack_as_rows(engine, to_cb, *block, [&](uint32_t index) {
        in.unpack(index, lanes.data());
        return lanes.data();
    });
}

TW_CALL void tw_pack_untilize_dst(uint32_t dst, uint32_t to_cb, const TwUntilize* block) {
    Engine& engine = TILEWORK_ENGINE;
    pack_as_rows(engine, to_cb, *block,
                 [&](uint32_t index) { return engine.dst.tile((dst + index) | TW_PACKERS_DST); });
}

}  // namespace tilework::compute
