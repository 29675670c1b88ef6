// Reads the same consecutive tiles of two buffers into circular buffers 0 and 1.
// Compile-time arguments: 0, then each buffer's TensorAccessorArgs. Runtime: two addresses, tile count, first tile.

#include "pages.h"

#if defined(IN0_SHARDED) || defined(IN1_SHARDED)
#error "Tilework's reader_binary_interleaved_start_id.cpp does not implement IN0_SHARDED or IN1_SHARDED"
#endif
static_assert(get_compile_time_arg_val(0) == 0, "reading for a block- or width-sharded output is not implemented");

void kernel_main() {
    constexpr auto a_args = TensorAccessorArgs<1>();
    constexpr auto b_args = TensorAccessorArgs<a_args.next_compile_time_args_offset()>();
    const uint32_t first = get_arg_val<uint32_t>(3);
    for (uint32_t tile = first; tile != first + get_arg_val<uint32_t>(2); ++tile) {
        stock::read_pages(0, a_args, get_arg_val<uint32_t>(0), get_tile_size(0), 1, tile);
        stock::read_pages(1, b_args, get_arg_val<uint32_t>(1), get_tile_size(1), 1, tile);
    }
}
