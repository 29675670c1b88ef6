#include "api/dataflow/dataflow_api.h"

constexpr auto cb = tt::CBIndex::c_0;
constexpr uint32_t chips = get_compile_time_arg_val(0);
constexpr uint32_t tiles = get_compile_time_arg_val(1);

template <class Accessor>
void read_tiles(const Accessor& tensor, uint32_t first) {
    for (uint32_t tile = first; tile < first + tiles; ++tile) {
        cb_reserve_back(cb, 1);
        noc_async_read_page(tile, tensor, get_write_ptr(cb));
        noc_async_read_barrier();
        cb_push_back(cb, 1);
    }
}

void kernel_main() {
    constexpr auto block_args = TensorAccessorArgs<2>();
    constexpr auto gathered_args = TensorAccessorArgs<block_args.next_compile_time_args_offset()>();
    const uint32_t rank = get_arg_val<uint32_t>(0);
    const auto gathered = TensorAccessor(gathered_args, get_arg_val<uint32_t>(1), get_tile_size(cb));
    auto* arrived = reinterpret_cast<volatile tt_l1_ptr uint32_t*>(get_arg_val<uint32_t>(2));
    const auto block = TensorAccessor(block_args, get_arg_val<uint32_t>(3), get_tile_size(cb));

    read_tiles(block, 0);
    for (uint32_t step = 1; step < chips - 1; ++step) {
        // The chip before this one may be several steps ahead.
        noc_semaphore_wait_min(arrived, step);
        read_tiles(gathered, (rank + chips - step) % chips * tiles);
    }
    noc_semaphore_wait(arrived, chips - 1);
    noc_semaphore_set(arrived, 0);
}
