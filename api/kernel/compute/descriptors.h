#pragma once

// The tables, by circular buffer, that upstream generates for each kernel.

#include <tilework/api/kernel/formats.h>

namespace tw {

enum class Described { Format, FaceRows, Faces, FacesDown, FacesAcross, IsPartial, IsNarrow, Bytes };

template <Described What>
struct CbTable {
    constexpr uint32_t operator[](uint32_t cb) const {
        const tilework::CbFormat tile = tilework::cb_format(cb);
        switch (What) {
            case Described::Format: return tile.format;
            case Described::FaceRows: return tile.height < 16 ? tile.height : 16;
            case Described::Faces: return (tile.height + 15) / 16 * (tile.width / 16);
            case Described::FacesDown: return (tile.height + 15) / 16;
            case Described::FacesAcross: return tile.width / 16;
            case Described::IsPartial: return tile.height < 32;
            case Described::IsNarrow: return tile.width < 32;
            case Described::Bytes:
                return tilework::tile_bytes(static_cast<DataFormat>(tile.format), tile.height * tile.width);
        }
    }
};

}  // namespace tw

#define TW_TABLES(name, WHAT)                                        \
    inline constexpr tw::CbTable<tw::Described::WHAT> unpack_##name; \
    inline constexpr tw::CbTable<tw::Described::WHAT> pack_##name;
TW_TABLES(src_format, Format)
TW_TABLES(dst_format, Format)
TW_TABLES(tile_face_r_dim, FaceRows)
TW_TABLES(tile_num_faces, Faces)
TW_TABLES(num_faces_r_dim, FacesDown)
TW_TABLES(num_faces_c_dim, FacesAcross)
TW_TABLES(partial_face, IsPartial)
TW_TABLES(narrow_tile, IsNarrow)
TW_TABLES(tile_size, Bytes)
#undef TW_TABLES

inline constexpr auto pack_tile_r_dim = unpack_tile_r_dim;
inline constexpr auto pack_tile_c_dim = unpack_tile_c_dim;
