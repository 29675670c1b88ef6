#include "api/dataflow/dataflow_api.h"
#include "blocks.h"

void kernel_main() {
    const auto product = TensorAccessor(TensorAccessorArgs<5>(), get_arg_val<uint32_t>(0), get_tile_size(cb_out));
    const uint32_t first = get_arg_val<uint32_t>(1) * rows * Nt + get_arg_val<uint32_t>(2) * cols;

    cb_wait_front(cb_out, rows * cols);
    for (uint32_t i = 0; i < rows * cols; ++i) {
        noc_async_write_page(first + i / cols * Nt + i % cols, product,
                             get_read_ptr(cb_out) + i * get_tile_size(cb_out));
    }
    noc_async_write_barrier();
    cb_pop_front(cb_out, rows * cols);
}
