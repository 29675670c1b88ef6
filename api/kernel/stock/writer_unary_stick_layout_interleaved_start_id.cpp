// The writer for rows of a row-major buffer, one to a page of the circular buffer.
// Compile-time arguments: the circular buffer, a row's bytes, the buffer's TensorAccessorArgs.
// Runtime arguments: address, a row's bytes, row count, first row.

#include "pages.h"

void kernel_main() {
    stock::write_pages(get_compile_time_arg_val(0), TensorAccessorArgs<2>(), get_arg_val<uint32_t>(0),
                       get_arg_val<uint32_t>(1), get_arg_val<uint32_t>(2), get_arg_val<uint32_t>(3));
}
