#include "api/dataflow/dataflow_api.h"
#include "blocks.h"

void kernel_main() {
    constexpr auto a_args = TensorAccessorArgs<5>();
    constexpr auto b_args = TensorAccessorArgs<a_args.next_compile_time_args_offset()>();
    const auto a = TensorAccessor(a_args, get_arg_val<uint32_t>(0), get_tile_size(cb_a));
    const auto b = TensorAccessor(b_args, get_arg_val<uint32_t>(1), get_tile_size(cb_b));
    const uint32_t row = get_arg_val<uint32_t>(2);
    const uint32_t col = get_arg_val<uint32_t>(3);

    for (uint32_t k = 0; k < Kt; k += depth) {
        cb_reserve_back(cb_a, rows * depth);
        read_block(a, cb_a, row * rows * Kt + k, rows, depth, Kt);
        cb_push_back(cb_a, rows * depth);

        cb_reserve_back(cb_b, depth * cols);
        read_block(b, cb_b, k * Nt + col * cols, depth, cols, Nt);
        cb_push_back(cb_b, depth * cols);
    }
}
