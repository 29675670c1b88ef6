#pragma once

#include <cstdint>

// What the kernels of the block products share. Sizes are in tiles.

constexpr uint32_t cb_a = 0;
constexpr uint32_t cb_b = 1;
constexpr uint32_t cb_out = 16;

constexpr uint32_t rows = get_compile_time_arg_val(0);
constexpr uint32_t cols = get_compile_time_arg_val(1);
constexpr uint32_t depth = get_compile_time_arg_val(2);
constexpr uint32_t Kt = get_compile_time_arg_val(3);
constexpr uint32_t Nt = get_compile_time_arg_val(4);

#ifndef COMPILE_FOR_TRISC
/// Fills reserved pages with a rectangle of a matrix's tiles.
template <class Accessor>
void read_block(const Accessor& matrix, uint32_t cb, uint32_t first, uint32_t height, uint32_t width, uint32_t stride) {
    for (uint32_t i = 0; i < height * width; ++i) {
        noc_async_read_page(first + i / width * stride + i % width, matrix, get_write_ptr(cb) + i * get_tile_size(cb));
    }
    noc_async_read_barrier();
}
#endif
