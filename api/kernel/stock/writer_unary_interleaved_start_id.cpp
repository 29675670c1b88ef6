// Writes a circular buffer's pages to consecutive pages of a buffer; with BACKWARDS defined, in falling order. With
// OUT_SHARDED defined it only waits for them.
// Compile-time arguments: the circular buffer, the buffer's TensorAccessorArgs. Runtime: address, page count, first
// page.

#include "pages.h"

void kernel_main() {
    constexpr uint32_t cb = get_compile_time_arg_val(0);
#ifdef OUT_SHARDED
    cb_wait_front(cb, get_arg_val<uint32_t>(1));
#else
    stock::write_pages(cb, TensorAccessorArgs<1>(), get_arg_val<uint32_t>(0), get_local_cb_interface(cb).fifo_page_size,
                       get_arg_val<uint32_t>(1), get_arg_val<uint32_t>(2));
#endif
}
