// Announces pages that are already in a circular buffer, because it lies on a shard.
// Compile-time argument: the circular buffer. Runtime argument: page count.

#include "api/dataflow/dataflow_api.h"

void kernel_main() { cb_push_back(get_compile_time_arg_val(0), get_arg_val<uint32_t>(0)); }
