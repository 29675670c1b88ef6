#include "api/dataflow/dataflow_api.h"
#include "blocks.h"

/// A row or a column of cores. Its first core sends, and the others receive.
class Line {
public:
    Line(uint32_t first_arg, uint32_t first_semaphore)
        : x_(get_arg_val<uint32_t>(first_arg)),
          y_(get_arg_val<uint32_t>(first_arg + 1)),
          last_x_(get_arg_val<uint32_t>(first_arg + 2)),
          last_y_(get_arg_val<uint32_t>(first_arg + 3)),
          receivers_(get_arg_val<uint32_t>(first_arg + 4)),
          ready_(get_semaphore(get_common_arg_val<uint32_t>(first_semaphore))),
          arrived_(get_semaphore(get_common_arg_val<uint32_t>(first_semaphore + 1))) {}

    // Every core's circular buffer is at the same address, with its cursor at the same place.
    void send(uint32_t cb, uint32_t tiles) const {
        noc_semaphore_wait(word(ready_), receivers_);
        noc_semaphore_set(word(ready_), 0);
        noc_async_write_multicast(get_write_ptr(cb), everyone(get_write_ptr(cb)), tiles * get_tile_size(cb),
                                  receivers_);
        noc_async_writes_flushed();
        // Writes on one route arrive in order, so the flag cannot overtake the data.
        noc_semaphore_set(word(arrived_), 1);
        noc_semaphore_set_multicast(arrived_, everyone(arrived_), receivers_);
        noc_async_write_barrier();
    }

    void receive() const {
        noc_semaphore_set(word(arrived_), 0);
        noc_semaphore_inc(get_noc_addr(x_, y_, ready_), 1);
        noc_semaphore_wait(word(arrived_), 1);
    }

private:
    static volatile tt_l1_ptr uint32_t* word(uint32_t address) {
        return reinterpret_cast<volatile tt_l1_ptr uint32_t*>(address);
    }

    // A multicast skips its sender.
    uint64_t everyone(uint32_t address) const { return get_noc_multicast_addr(x_, y_, last_x_, last_y_, address); }

    uint32_t x_, y_, last_x_, last_y_, receivers_;
    uint32_t ready_;    // on the sender: how many receivers have room
    uint32_t arrived_;  // on a receiver: whether the block is there
};

void kernel_main() {
    constexpr auto a_args = TensorAccessorArgs<5>();
    constexpr auto b_args = TensorAccessorArgs<a_args.next_compile_time_args_offset()>();
    const auto a = TensorAccessor(a_args, get_arg_val<uint32_t>(0), get_tile_size(cb_a));
    const auto b = TensorAccessor(b_args, get_arg_val<uint32_t>(1), get_tile_size(cb_b));
    const uint32_t row = get_arg_val<uint32_t>(2);
    const uint32_t col = get_arg_val<uint32_t>(3);
    const Line my_row(4, 0);
    const Line my_column(9, 2);

    for (uint32_t k = 0; k < Kt; k += depth) {
        cb_reserve_back(cb_a, rows * depth);
        if (col == 0) {
            read_block(a, cb_a, row * rows * Kt + k, rows, depth, Kt);
            my_row.send(cb_a, rows * depth);
        } else {
            my_row.receive();
        }
        cb_push_back(cb_a, rows * depth);

        cb_reserve_back(cb_b, depth * cols);
        if (row == 0) {
            read_block(b, cb_b, k * Nt + col * cols, depth, cols, Nt);
            my_column.send(cb_b, depth * cols);
        } else {
            my_column.receive();
        }
        cb_push_back(cb_b, depth * cols);
    }
    noc_async_atomic_barrier();
}
