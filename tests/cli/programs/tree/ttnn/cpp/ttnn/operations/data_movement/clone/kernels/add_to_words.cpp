#include "api/dataflow/dataflow_api.h"
#include "api/tensor/local_tensor_accessor.h"

void kernel_main() {
#ifdef NAMED
    const LocalTensorAccessor<uint32_t> from(tensor::from);
    const LocalTensorAccessor<uint32_t> to(tensor::to);
#else
    const auto* from = reinterpret_cast<uint32_t*>(get_arg_val<uint32_t>(0));
    auto* to = reinterpret_cast<uint32_t*>(get_arg_val<uint32_t>(1));
#endif
    constexpr uint32_t kAdded = get_compile_time_arg_val(0);
    constexpr uint32_t kWordsTooMany = kAdded == 99 ? 1 : 0;
    for (uint32_t word = 0; word < get_compile_time_arg_val(1) + kWordsTooMany; ++word) {
        to[word] = from[word % get_compile_time_arg_val(1)] + kAdded;
    }
}
