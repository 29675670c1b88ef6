#pragma once

// Circular buffers, the NoC and semaphores, for data-movement kernels.
//
// A transfer is complete when its call returns. So the arguments that choose a NoC, a virtual channel, a transaction
// or whether a write is acknowledged choose nothing, and barriers have nothing to wait for.

#include "tilework/api/kernel/addressing.h"

#define NOC_UNICAST_WRITE_VC 1
#define NOC_MULTICAST_WRITE_VC 4
#define NOC_L1_READ_ALIGNMENT_BYTES 16
#define NOC_L1_WRITE_ALIGNMENT_BYTES 16
#define NOC_DRAM_WRITE_ALIGNMENT_BYTES 16
#define NOC_MAX_TRANSACTION_ID 15
#define NUM_NOCS 2

enum ProgrammableCoreType : uint8_t { TENSIX = 0, ACTIVE_ETH = 1, IDLE_ETH = 2 };
enum class InlineWriteDst : uint8_t { DEFAULT, L1, REG };

TW_INLINE void cb_reserve_back(uint32_t cb, uint32_t pages) { tw_cb_reserve_back(cb, pages); }
TW_INLINE void cb_push_back(uint32_t cb, uint32_t pages) { tw_cb_push_back(cb, pages); }
TW_INLINE void cb_wait_front(uint32_t cb, uint32_t pages) { tw_cb_wait_front(cb, pages); }
TW_INLINE void cb_pop_front(uint32_t cb, uint32_t pages) { tw_cb_pop_front(cb, pages); }
TW_INLINE bool cb_pages_reservable_at_back(uint32_t cb, uint32_t pages) { return tw_peek_cb_free(cb) >= pages; }
TW_INLINE bool cb_pages_available_at_front(uint32_t cb, uint32_t pages) { return tw_peek_cb_filled(cb) >= pages; }
TW_INLINE uint32_t get_write_ptr(uint32_t cb) { return get_local_cb_interface(cb).fifo_wr_ptr; }
TW_INLINE uint32_t get_read_ptr(uint32_t cb) { return get_local_cb_interface(cb).fifo_rd_ptr; }

namespace tilework {

/// What a `_set_state` call leaves in a command buffer for the `_with_state` calls after it.
struct NocState {
    uint64_t address = 0;
    uint32_t bytes = 0;

    uint64_t at(uint32_t local_address) const { return address >> 32 << 32 | local_address; }
};
inline NocState read_state;
inline NocState write_state;

/// Users' own generators have only a `page_size`.
template <class Generator>
TW_INLINE uint32_t page_bytes_of(const Generator& generator) {
    if constexpr (requires { generator.page_bytes(); }) {
        return generator.page_bytes();
    } else {
        return generator.page_size;
    }
}

}  // namespace tilework

// The template arguments are hints about size, tracing and acknowledgement.
#define TILEWORK_HINTS                         \
    template <auto... Hints, class... Routing> \
    TW_INLINE
#define TILEWORK_PAGED                                                            \
    template <tilework::PageAddresser Generator, auto... Hints, class... Routing> \
    TW_INLINE

TILEWORK_HINTS void noc_async_read(uint64_t from, uint32_t to, uint32_t bytes, Routing...) {
    tw_noc_read(from, to, bytes);
}
TILEWORK_HINTS void noc_async_read_one_packet(uint64_t from, uint32_t to, uint32_t bytes, Routing...) {
    tw_noc_read(from, to, bytes);
}
TILEWORK_HINTS void noc_async_read_one_packet_set_state(uint64_t from, uint32_t bytes, Routing...) {
    tilework::read_state = {from, bytes};
}
TILEWORK_HINTS void noc_async_read_one_packet_with_state(uint32_t from, uint32_t to, Routing...) {
    tw_noc_read(tilework::read_state.at(from), to, tilework::read_state.bytes);
}
TILEWORK_HINTS void noc_async_read_one_packet_with_state_with_trid(uint32_t base, uint32_t offset, uint32_t to,
                                                                   Routing...) {
    noc_async_read_one_packet_with_state(base + offset, to);
}
TILEWORK_HINTS void noc_async_read_set_state(uint64_t from, Routing...) { tilework::read_state.address = from; }
TILEWORK_HINTS void noc_async_read_with_state(uint32_t from, uint32_t to, uint32_t bytes, Routing...) {
    tw_noc_read(tilework::read_state.at(from), to, bytes);
}

template <bool UsesChannel = true, class... Routing>
TW_INLINE uint32_t noc_async_read_tile_dram_sharded_set_state(uint32_t address, uint32_t bytes, uint32_t bank = 0,
                                                              Routing...) {
    tilework::read_state = {tilework::bank_address(true, bank, address), bytes};
    return static_cast<uint32_t>(tilework::read_state.address);
}
TILEWORK_HINTS void noc_async_read_tile_dram_sharded_with_state(uint32_t base, uint32_t offset, uint32_t to,
                                                                Routing...) {
    noc_async_read_one_packet_with_state(base + offset, to);
}
#define noc_async_read_tile_dram_sharded_with_state_with_trid noc_async_read_tile_dram_sharded_with_state

TILEWORK_HINTS void noc_async_write(uint32_t from, uint64_t to, uint32_t bytes, Routing...) {
    tw_noc_write(from, to, bytes);
}
#define noc_async_write_one_packet noc_async_write
#define noc_async_write_one_packet_with_trid noc_async_write
TILEWORK_HINTS void noc_async_write_one_packet_set_state(uint64_t to, uint32_t bytes, Routing...) {
    tilework::write_state = {to, bytes};
}
TILEWORK_HINTS void noc_async_write_one_packet_with_state(uint32_t from, uint32_t to, Routing...) {
    tw_noc_write(from, tilework::write_state.at(to), tilework::write_state.bytes);
}
TILEWORK_HINTS void noc_async_write_one_packet_with_trid_set_state(uint64_t to, Routing...) {
    tilework::write_state.address = to;
}
TILEWORK_HINTS void noc_async_write_one_packet_with_trid_with_state(uint32_t from, uint32_t to, uint32_t bytes,
                                                                    Routing...) {
    tw_noc_write(from, tilework::write_state.at(to), bytes);
}

TILEWORK_HINTS void noc_async_write_multicast(uint32_t from, uint64_t to, uint32_t bytes, uint32_t destinations,
                                              Routing...) {
    tw_noc_multicast(from, to, bytes, destinations, 0);
}
#define noc_async_write_multicast_one_packet noc_async_write_multicast
TILEWORK_HINTS void noc_async_write_multicast_loopback_src(uint32_t from, uint64_t to, uint32_t bytes,
                                                           uint32_t destinations, Routing...) {
    tw_noc_multicast(from, to, bytes, destinations, 1);
}

TILEWORK_HINTS void noc_inline_dw_write(uint64_t to, uint32_t value, uint8_t byte_mask = 0xF, Routing...) {
    tw_noc_write_word(to, value, byte_mask);
}

TILEWORK_PAGED void noc_async_read_page(uint32_t page, const Generator& generator, uint32_t to, uint32_t offset = 0,
                                        Routing...) {
    tw_noc_read(generator.get_noc_addr(page, offset), to, tilework::page_bytes_of(generator));
}
TILEWORK_PAGED void noc_async_read_tile(uint32_t page, const Generator& generator, uint32_t to, uint32_t offset = 0,
                                        Routing...) {
    noc_async_read_page(page, generator, to, offset);
}
TILEWORK_PAGED void noc_async_write_page(uint32_t page, const Generator& generator, uint32_t from, uint32_t bytes = 0,
                                         uint32_t offset = 0, Routing...) {
    tw_noc_write(from, generator.get_noc_addr(page, offset), bytes != 0 ? bytes : tilework::page_bytes_of(generator));
}
TILEWORK_PAGED void noc_async_write_tile(uint32_t page, const Generator& generator, uint32_t from, Routing...) {
    noc_async_write_page(page, generator, from);
}
TILEWORK_PAGED void noc_async_read_shard(uint32_t shard, const Generator& accessor, uint32_t to, Routing...) {
    tw_noc_read(accessor.get_shard_noc_addr(shard), to, accessor.shard_bytes());
}
TILEWORK_PAGED void noc_async_write_shard(uint32_t shard, const Generator& accessor, uint32_t from, Routing...) {
    tw_noc_write(from, accessor.get_shard_noc_addr(shard), accessor.shard_bytes());
}

#define TILEWORK_NOTHING_IN_FLIGHT(name) \
    TILEWORK_HINTS void name(Routing...) {}
TILEWORK_NOTHING_IN_FLIGHT(noc_async_read_barrier)
TILEWORK_NOTHING_IN_FLIGHT(noc_async_read_barrier_with_trid)
TILEWORK_NOTHING_IN_FLIGHT(noc_async_read_set_trid)
TILEWORK_NOTHING_IN_FLIGHT(noc_async_read_tile_dram_sharded_set_trid)
TILEWORK_NOTHING_IN_FLIGHT(noc_async_read_inc_num_issued)
TILEWORK_NOTHING_IN_FLIGHT(noc_async_write_set_trid)
TILEWORK_NOTHING_IN_FLIGHT(noc_async_write_barrier_with_trid)
TILEWORK_NOTHING_IN_FLIGHT(noc_async_write_flushed_with_trid)
TILEWORK_NOTHING_IN_FLIGHT(noc_async_writes_flushed)
TILEWORK_NOTHING_IN_FLIGHT(noc_async_posted_writes_flushed)
TILEWORK_NOTHING_IN_FLIGHT(noc_async_atomic_barrier)
TILEWORK_NOTHING_IN_FLIGHT(reset_noc_trid_barrier_counter)
#undef TILEWORK_NOTHING_IN_FLIGHT
TILEWORK_HINTS void noc_async_write_barrier(Routing...) { tw_noc_write_barrier(); }
#define noc_async_full_barrier noc_async_write_barrier

template <ProgrammableCoreType Type = ProgrammableCoreType::TENSIX>
TW_INLINE uint32_t get_semaphore(uint32_t id) {
    static_assert(Type == ProgrammableCoreType::TENSIX, "Tilework does not emulate Ethernet cores");
    // The 2024 API's CreateSemaphore gives the address, and some kernels of that year pass it here.
    if (id - TW_SEMAPHORE_BASE < TW_SEMAPHORE_COUNT * TW_SEMAPHORE_STRIDE) {
        return id;
    }
    if (id >= TW_SEMAPHORE_COUNT) {
        tw_fail("get_semaphore takes the id that CreateSemaphore gave, which is below 16");
    }
    return TW_SEMAPHORE_BASE + id * TW_SEMAPHORE_STRIDE;
}

TW_INLINE void noc_semaphore_wait(volatile uint32_t* semaphore, uint32_t value) {
    tw_semaphore_wait(reinterpret_cast<uintptr_t>(semaphore), value, 0);
}
TW_INLINE void noc_semaphore_wait_min(volatile uint32_t* semaphore, uint32_t value) {
    tw_semaphore_wait(reinterpret_cast<uintptr_t>(semaphore), value, 1);
}
TW_INLINE void noc_semaphore_set(volatile uint32_t* semaphore, uint32_t value) { *semaphore = value; }
TILEWORK_HINTS void noc_semaphore_inc(uint64_t semaphore, uint32_t amount, Routing...) {
    tw_noc_increment(semaphore, amount);
}
TILEWORK_HINTS void noc_semaphore_inc_multicast(uint64_t semaphores, uint32_t amount, uint32_t destinations,
                                                Routing...) {
    tw_noc_increment_multicast(semaphores, amount, destinations);
}
TILEWORK_HINTS void noc_semaphore_set_remote(uint32_t from, uint64_t to, Routing...) { tw_noc_write(from, to, 4); }
TILEWORK_HINTS void noc_semaphore_set_multicast(uint32_t from, uint64_t to, uint32_t destinations, Routing...) {
    tw_noc_multicast(from, to, 4, destinations, 0);
}
TILEWORK_HINTS void noc_semaphore_set_multicast_loopback_src(uint32_t from, uint64_t to, uint32_t destinations,
                                                             Routing...) {
    tw_noc_multicast(from, to, 4, destinations, 1);
}

#undef TILEWORK_PAGED
#undef TILEWORK_HINTS
