#include "api/dataflow/dataflow_api.h"

void kernel_main() {
    constexpr auto cb = tt::CBIndex::c_16;
    constexpr uint32_t tile_cols = get_compile_time_arg_val(0);
    constexpr uint32_t row_bytes = tile_cols * get_tile_size(cb) / 32;
    const auto output = TensorAccessor(TensorAccessorArgs<1>(), get_arg_val<uint32_t>(0), row_bytes);
    const uint32_t first = get_arg_val<uint32_t>(1);
    const uint32_t count = get_arg_val<uint32_t>(2);

    for (uint32_t tile_row = first; tile_row < first + count; ++tile_row) {
        cb_wait_front(cb, tile_cols);
        for (uint32_t row = 0; row < 32; ++row) {
            noc_async_write_page(tile_row * 32 + row, output, get_read_ptr(cb) + row * row_bytes);
        }
        noc_async_write_barrier();
        cb_pop_front(cb, tile_cols);
    }
}
