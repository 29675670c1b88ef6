#pragma once

// What the stock readers and writers share.

#include "api/dataflow/dataflow_api.h"

namespace stock {

inline uint32_t nth_page(uint32_t first, uint32_t n) {
#ifdef BACKWARDS
    return first - n;
#else
    return first + n;
#endif
}

template <class Args>
void read_pages(uint32_t cb, Args args, uint32_t address, uint32_t bytes, uint32_t count, uint32_t first) {
    const auto buffer = TensorAccessor(args, address, bytes);
    for (uint32_t n = 0; n < count; ++n) {
        cb_reserve_back(cb, 1);
        noc_async_read(buffer.get_noc_addr(nth_page(first, n)), get_write_ptr(cb), bytes);
        noc_async_read_barrier();
        cb_push_back(cb, 1);
    }
}

template <class Args>
void write_pages(uint32_t cb, Args args, uint32_t address, uint32_t bytes, uint32_t count, uint32_t first) {
    const auto buffer = TensorAccessor(args, address, bytes);
    for (uint32_t n = 0; n < count; ++n) {
        cb_wait_front(cb, 1);
        noc_async_write(get_read_ptr(cb), buffer.get_noc_addr(nth_page(first, n)), bytes);
        noc_async_writes_flushed();
        cb_pop_front(cb, 1);
    }
    noc_async_write_barrier();
}

}  // namespace stock
