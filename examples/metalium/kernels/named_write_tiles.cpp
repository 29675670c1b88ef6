#include "api/dataflow/dataflow_api.h"
#include "api/dataflow/dataflow_buffer.h"
#include "api/dataflow/noc.h"
#include "api/tensor/noc_traits.h"
#include "experimental/kernel_args.h"

// In place of kernel_main, a function whose parameters are the spec's arguments.
TT_KERNEL void write_tiles(uint32_t first, uint32_t tiles) {
    const TensorAccessor to(tensor::to);
    DataflowBuffer from(dfb::from);
    Noc noc;

    for (uint32_t tile = first; tile < first + tiles; ++tile) {
        from.wait_front(1);
        noc.async_write(from, to, from.get_entry_size(), {}, {.page_id = tile});
        noc.async_write_barrier();
        from.pop_front(1);
    }
}
