#include "api/dataflow/dataflow_api.h"

void kernel_main() {
    constexpr auto cb = tt::CBIndex::c_16;
    const auto output = TensorAccessor(TensorAccessorArgs<0>(), get_arg_val<uint32_t>(0), get_tile_size(cb));
    const uint32_t first = get_arg_val<uint32_t>(1);
    const uint32_t count = get_arg_val<uint32_t>(2);

    for (uint32_t tile = first; tile < first + count; ++tile) {
        cb_wait_front(cb, 1);
        noc_async_write_page(tile, output, get_read_ptr(cb));
        noc_async_write_barrier();
        cb_pop_front(cb, 1);
    }
}
