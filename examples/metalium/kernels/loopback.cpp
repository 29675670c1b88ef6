#include "api/dataflow/dataflow_api.h"

void kernel_main() {
    constexpr uint32_t page_bytes = get_compile_time_arg_val(0);
    constexpr auto from_args = TensorAccessorArgs<1>();
    constexpr auto to_args = TensorAccessorArgs<from_args.next_compile_time_args_offset()>();
    const auto from = TensorAccessor(from_args, get_arg_val<uint32_t>(0), page_bytes);
    const auto to = TensorAccessor(to_args, get_arg_val<uint32_t>(1), page_bytes);
    const uint32_t scratch = get_arg_val<uint32_t>(2);
    const uint32_t pages = get_arg_val<uint32_t>(3);

    for (uint32_t page = 0; page < pages; ++page) {
        noc_async_read_page(page, from, scratch);
        noc_async_read_barrier();  // a transfer has only been asked for until its barrier
        noc_async_write_page(page, to, scratch);
        noc_async_write_barrier();
    }
}
