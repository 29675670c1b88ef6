// Waits for the pages of a circular buffer that lies on a shard.
// Compile-time argument: the circular buffer. Runtime argument: page count.

#include "api/dataflow/dataflow_api.h"

void kernel_main() { cb_wait_front(get_compile_time_arg_val(0), get_arg_val<uint32_t>(0)); }
