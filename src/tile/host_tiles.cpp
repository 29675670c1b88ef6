#include "tilework/tile/host_tiles.hpp"

#include "tilework/format/tilize.hpp"
#include "tilework/tile/codec.hpp"

namespace tilework {

std::vector<uint32_t> pack_tiles(DataFormat format, std::span<const float> values, bool row_major) {
    using enum TensorLayoutType;
    const Codec& codec = codec_of(format);
    const size_t tile_words = tile_size(format) / sizeof(uint32_t);
    TT_FATAL(values.size() % constants::TILE_HW == 0,
             "packing as {} needs whole tiles of 1024 values, but there are {}", format, values.size());
    std::vector<uint32_t> words(values.size() / constants::TILE_HW * tile_words);
    const Scratch rows(constants::TILE_HW);
    for (size_t tile = 0; tile * tile_words < words.size(); ++tile) {
        reorder_values(&values[tile * constants::TILE_HW], rows.data(), constants::TILE_HW, sizeof(float), kTileSide,
                       kTileSide, row_major ? LIN_ROW_MAJOR : TILED_NFACES, LIN_ROW_MAJOR);
        codec.pack_tile(reinterpret_cast<std::byte*>(&words[tile * tile_words]), 0, kTileSide, rows.data(), kTileSide,
                        nullptr);
    }
    return words;
}

std::vector<float> unpack_tiles(DataFormat format, std::span<const uint32_t> words, bool row_major) {
    using enum TensorLayoutType;
    const Codec& codec = codec_of(format);
    const size_t tile_words = tile_size(format) / sizeof(uint32_t);
    TT_FATAL(words.size() % tile_words == 0, "unpacking {} needs whole tiles of {} words, but there are {}", format,
             tile_words, words.size());
    std::vector<float> values(words.size() / tile_words * constants::TILE_HW);
    const Scratch rows(constants::TILE_HW);
    for (size_t tile = 0; tile * tile_words < words.size(); ++tile) {
        codec.unpack_tile(reinterpret_cast<const std::byte*>(&words[tile * tile_words]), 0, kTileSide, rows.data(),
                          kTileSide, nullptr);
        reorder_values(rows.data(), &values[tile * constants::TILE_HW], constants::TILE_HW, sizeof(float), kTileSide,
                       kTileSide, LIN_ROW_MAJOR, row_major ? LIN_ROW_MAJOR : TILED_NFACES);
    }
    return values;
}

}  // namespace tilework
