#pragma once

// Whole pages and tiles, one to a line.

#include "tilework/api/kernel/common.h"

namespace tilework {

template <class Stored, class Shown>
void print_pages(uint32_t address, uint32_t values_in_a_page, uint32_t pages, uint32_t first_page) {
    for (uint32_t page = first_page; page < first_page + pages; ++page) {
        DPRINT << page << ":";
        for (uint32_t i = 0; i < values_in_a_page; ++i) {
            DPRINT << " " << Shown(reinterpret_cast<volatile Stored*>(address)[page * values_in_a_page + i]);
        }
        DPRINT << ENDL();
    }
}

}  // namespace tilework

namespace tt::data_movement::common {

inline void print_bf16_pages(uint32_t address, uint32_t values_in_a_page, uint32_t pages, uint32_t first_page = 0) {
    tilework::print_pages<uint16_t, BF16>(address, values_in_a_page, pages, first_page);
}
inline void print_f32_pages(uint32_t address, uint32_t values_in_a_page, uint32_t pages, uint32_t first_page = 0) {
    tilework::print_pages<float, float>(address, values_in_a_page, pages, first_page);
}
inline void print_u16_pages(uint32_t address, uint32_t values_in_a_page, uint32_t pages, uint32_t first_page = 0) {
    tilework::print_pages<uint16_t, uint32_t>(address, values_in_a_page, pages, first_page);
}
inline void print_u32_pages(uint32_t address, uint32_t values_in_a_page, uint32_t pages, uint32_t first_page = 0) {
    tilework::print_pages<uint32_t, uint32_t>(address, values_in_a_page, pages, first_page);
}
inline void print_u8_pages(uint32_t address, uint32_t bytes_in_a_page, uint32_t pages, uint32_t first_page = 0) {
    tilework::print_pages<uint8_t, uint32_t>(address, bytes_in_a_page, pages, first_page);
}

}  // namespace tt::data_movement::common

namespace tt::compute::common {

inline void print_tile_rows(uint32_t cb, uint32_t rows = 32, uint32_t tile = 0, bool untilize = false) {
    DPRINT << TileSlice(cb, tile, {0, static_cast<uint8_t>(rows), 1, 0, 32, 1}, true, untilize);
}
inline void print_full_tile(uint32_t cb, uint32_t tile = 0, bool untilize = false) {
    print_tile_rows(cb, 32, tile, untilize);
}

}  // namespace tt::compute::common
