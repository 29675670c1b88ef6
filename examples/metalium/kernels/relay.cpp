#include "api/dataflow/dataflow_api.h"

void kernel_main() {
    constexpr auto cb = tt::CBIndex::c_0;
    constexpr uint32_t tiles = get_compile_time_arg_val(0);
    constexpr uint32_t slots = get_compile_time_arg_val(1);
    constexpr auto input_args = TensorAccessorArgs<4>();
    constexpr auto output_args = TensorAccessorArgs<input_args.next_compile_time_args_offset()>();
    const uint32_t arrived = get_semaphore(get_compile_time_arg_val(2));
    const uint32_t freed = get_semaphore(get_compile_time_arg_val(3));
    const auto input = TensorAccessor(input_args, get_arg_val<uint32_t>(0), get_tile_size(cb));
    const auto output = TensorAccessor(output_args, get_arg_val<uint32_t>(1), get_tile_size(cb));
    const bool is_first = get_arg_val<uint32_t>(2) != 0;
    const bool is_last = get_arg_val<uint32_t>(3) != 0;
    const uint32_t y = get_arg_val<uint32_t>(6);
    const uint64_t before = get_noc_addr(get_arg_val<uint32_t>(4), y, 0);
    const uint64_t after = get_noc_addr(get_arg_val<uint32_t>(5), y, 0);

    for (uint32_t tile = 0; tile < tiles; ++tile) {
        // Every core's slots are at the same addresses.
        const uint32_t slot = get_write_ptr(cb) + tile % slots * get_tile_size(cb);
        if (is_first) {
            noc_async_read_page(tile, input, slot);
            noc_async_read_barrier();
        } else {
            noc_semaphore_wait_min(reinterpret_cast<volatile tt_l1_ptr uint32_t*>(arrived), tile + 1);
        }
        if (is_last) {
            noc_async_write_page(tile, output, slot);
        } else {
            if (tile >= slots) {
                noc_semaphore_wait_min(reinterpret_cast<volatile tt_l1_ptr uint32_t*>(freed), tile + 1 - slots);
            }
            // Both take one route, so the count cannot overtake the tile.
            noc_async_write(slot, after + slot, get_tile_size(cb));
            noc_semaphore_inc(after + arrived, 1);
        }
        noc_async_write_barrier();
        if (!is_first) {
            noc_semaphore_inc(before + freed, 1);
        }
    }
    noc_async_atomic_barrier();
}
