#include <initializer_list>

#include "api/dataflow/dataflow_api.h"

// The tiles are already in the circular buffers. The compute kernel only has to be told.
void kernel_main() {
    const uint32_t tiles = get_arg_val<uint32_t>(0);
    for (const auto cb : {tt::CBIndex::c_0, tt::CBIndex::c_1}) {
        cb_reserve_back(cb, tiles);
        cb_push_back(cb, tiles);
    }
}
