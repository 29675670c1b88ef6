// Reads consecutive pages of a buffer into circular buffer 0; with BACKWARDS defined, in falling order.
// Compile-time arguments: the buffer's TensorAccessorArgs. Runtime arguments: address, page count, first page.

#include "pages.h"

void kernel_main() {
    stock::read_pages(0, TensorAccessorArgs<0>(), get_arg_val<uint32_t>(0), get_local_cb_interface(0).fifo_page_size,
                      get_arg_val<uint32_t>(1), get_arg_val<uint32_t>(2));
}
