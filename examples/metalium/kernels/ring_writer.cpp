#include "api/dataflow/dataflow_api.h"
#include "tt_metal/fabric/hw/inc/linear/api.h"
#include "tt_metal/fabric/hw/inc/packet_header_pool.h"

using namespace tt::tt_fabric;
using namespace tt::tt_fabric::linear::experimental;

void kernel_main() {
    constexpr auto cb = tt::CBIndex::c_0;
    constexpr uint32_t chips = get_compile_time_arg_val(0);
    constexpr uint32_t tiles = get_compile_time_arg_val(1);
    size_t arg = 0;
    const uint32_t rank = get_arg_val<uint32_t>(arg++);
    const auto gathered = TensorAccessor(TensorAccessorArgs<2>(), get_arg_val<uint32_t>(arg++), get_tile_size(cb));
    // The kernels are on the same core of every chip, so an address here is also theirs.
    const NocUnicastAtomicIncCommandHeader has_arrived{get_noc_addr(get_arg_val<uint32_t>(arg++)), 1, true};
    const uint32_t ready = get_arg_val<uint32_t>(arg++);
    auto* next_is_ready = reinterpret_cast<volatile tt_l1_ptr uint32_t*>(ready);
    auto next = WorkerToFabricEdmSender::build_from_args<ProgrammableCoreType::TENSIX>(arg);
    auto previous = WorkerToFabricEdmSender::build_from_args<ProgrammableCoreType::TENSIX>(arg);
    auto* header = PacketHeaderPool::allocate_header();

    // The next chip may still be running an earlier program, which uses the memory that this one writes.
    previous.open();
    fabric_unicast_noc_unicast_atomic_inc(&previous, header, {get_noc_addr(ready), 1}, 1);
    previous.close();
    noc_semaphore_wait(next_is_ready, 1);
    noc_semaphore_set(next_is_ready, 0);

    next.open();
    for (uint32_t step = 0; step < chips - 1; ++step) {
        const uint32_t first = (rank + chips - step) % chips * tiles;
        for (uint32_t tile = first; tile < first + tiles; ++tile) {
            cb_wait_front(cb, 1);
            if (step == 0) {
                noc_async_write_page(tile, gathered, get_read_ptr(cb));
            }
            const NocUnicastCommandHeader page{gathered.get_noc_addr(tile)};
            fabric_unicast_noc_unicast_write(&next, header, get_read_ptr(cb), get_tile_size(cb), page, 1);
            // The tile and the header go to the router over the NoC.
            noc_async_writes_flushed();
            cb_pop_front(cb, 1);
        }
        // It flushes, and so it lands after the tiles.
        fabric_unicast_noc_unicast_atomic_inc(&next, header, has_arrived, 1);
        noc_async_writes_flushed();
    }
    next.close();
}
