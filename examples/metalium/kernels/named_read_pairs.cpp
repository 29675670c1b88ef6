#include "api/dataflow/dataflow_api.h"
#include "api/dataflow/dataflow_buffer.h"
#include "api/dataflow/noc.h"
#include "api/tensor/noc_traits.h"
#include "experimental/kernel_args.h"

void kernel_main() {
    const uint32_t first = get_arg(args::first);
    const uint32_t tiles = get_arg(args::tiles);
    const TensorAccessor left(tensor::left);
    const TensorAccessor right(tensor::right);
    DataflowBuffer left_tiles(dfb::left);
    DataflowBuffer right_tiles(dfb::right);
    Noc noc;

    for (uint32_t tile = first; tile < first + tiles; ++tile) {
        left_tiles.reserve_back(1);
        right_tiles.reserve_back(1);
        noc.async_read(left, left_tiles, left_tiles.get_entry_size(), {.page_id = tile}, {});
        noc.async_read(right, right_tiles, right_tiles.get_entry_size(), {.page_id = tile}, {});
        noc.async_read_barrier();
        left_tiles.push_back(1);
        right_tiles.push_back(1);
    }
}
