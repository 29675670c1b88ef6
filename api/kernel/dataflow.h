#pragma once

// Circular buffers, the NoC and semaphores, for data-movement kernels.

#include <concepts>

#include "tilework/api/kernel/addressing.h"

#define NOC_L1_READ_ALIGNMENT_BYTES 16
#define NOC_L1_WRITE_ALIGNMENT_BYTES 16
#define NOC_DRAM_WRITE_ALIGNMENT_BYTES 16
#define NOC_MAX_TRANSACTION_ID 15
#define NUM_NOCS 2
#define DATA_FORMATS_DEFINED

enum class InlineWriteDst : uint8_t { DEFAULT, L1, REG };

constexpr bool is_l1_address(uint64_t address) { return static_cast<uint32_t>(address) < 0xFF000000; }

TW_INLINE void cb_reserve_back(uint32_t cb, uint32_t pages) { tw_cb_reserve_back(cb, pages); }
TW_INLINE void cb_push_back(uint32_t cb, uint32_t pages) { tw_cb_push_back(cb, pages); }
TW_INLINE void cb_wait_front(uint32_t cb, uint32_t pages) { tw_cb_wait_front(cb, pages); }
TW_INLINE void cb_pop_front(uint32_t cb, uint32_t pages) { tw_cb_pop_front(cb, pages); }
TW_INLINE bool cb_pages_reservable_at_back(uint32_t cb, uint32_t pages) { return tw_peek_cb_free(cb, pages) != 0; }
TW_INLINE bool cb_pages_available_at_front(uint32_t cb, uint32_t pages) { return tw_peek_cb_filled(cb, pages) != 0; }
TW_INLINE uint32_t get_write_ptr(uint32_t cb) { return get_local_cb_interface(cb).fifo_wr_ptr; }
TW_INLINE uint32_t get_read_ptr(uint32_t cb) { return get_local_cb_interface(cb).fifo_rd_ptr; }

namespace tilework {

/// Users' own generators have no `page_bytes`.
template <class Generator>
TW_INLINE uint32_t page_bytes_of(const Generator& generator) {
    if constexpr (requires { generator.page_bytes(); }) {
        return generator.page_bytes();
    } else if constexpr (has_get_aligned_page_size_v<Generator>) {
        return generator.get_aligned_page_size();
    } else if constexpr (has_page_size_v<Generator>) {
        return generator.page_size;
    } else {
        return 1U << generator.log_base_2_of_page_size;
    }
}

/// The template argument at a position, as a flag; false if there are fewer.
template <size_t Position, auto... Hints>
constexpr bool hint() {
    constexpr std::array<bool, sizeof...(Hints)> flags{static_cast<bool>(Hints)...};
    return Position < flags.size() && flags[Position];
}

/// A first template argument that is a size of at most 8 KiB promises that one packet holds the transfer.
template <auto First = false, auto... Others>
constexpr uint32_t packet_flag() {
    return !std::is_same_v<decltype(First), bool> && static_cast<uint32_t>(First) <= 8192 ? TW_ONE_PACKET : 0;
}

TW_INLINE void multicast(uint32_t from, uint64_t to, uint32_t bytes, uint32_t destinations, bool with_sender,
                         bool is_linked, uint32_t noc, uint32_t channel, uint32_t flags = 0) {
    tw_noc_multicast(from, to, bytes, destinations, with_sender,
                     route(noc, channel, write_state.transaction, flags | (is_linked ? TW_LINKED : 0)));
}

}  // namespace tilework

inline constexpr uint8_t write_cmd_buf = 0;
inline constexpr uint8_t read_cmd_buf = 1;
inline constexpr uint8_t write_reg_cmd_buf = 2;
inline constexpr uint8_t write_at_cmd_buf = 3;

// Template arguments are hints about size and tracing, but for the one that makes a write posted.
#define TILEWORK_HINTS       \
    template <auto... Hints> \
    TW_INLINE
#define TILEWORK_PAGED                                          \
    template <tilework::PageAddresser Generator, auto... Hints> \
    TW_INLINE
#define TILEWORK_NOC uint8_t noc = tilework::own_noc()
#define TILEWORK_UNICAST TILEWORK_NOC, uint32_t channel = NOC_UNICAST_WRITE_VC
// In 2024 a flag that reserves the path came between `linked` and the NoC.
#define TILEWORK_MULTICAST(name, parameters, arguments, with_sender, flags)                                            \
    TILEWORK_HINTS void name(TILEWORK_UNWRAP parameters, uint32_t destinations, bool linked = false, TILEWORK_NOC,     \
                             uint32_t channel = NOC_MULTICAST_WRITE_VC) {                                              \
        tilework::multicast(TILEWORK_UNWRAP arguments, destinations, with_sender, linked, noc, channel, flags);        \
    }                                                                                                                  \
    template <auto... Hints, std::same_as<bool> Flag>                                                                  \
    TW_INLINE void name(TILEWORK_UNWRAP parameters, uint32_t destinations, bool linked, Flag /*reserves_path*/,        \
                        TILEWORK_NOC) {                                                                                \
        tilework::multicast(TILEWORK_UNWRAP arguments, destinations, with_sender, linked, noc, NOC_MULTICAST_WRITE_VC, \
                            flags);                                                                                    \
    }
#define TILEWORK_UNWRAP(...) __VA_ARGS__

TILEWORK_HINTS void noc_async_read(uint64_t from, uint32_t to, uint32_t bytes, TILEWORK_NOC, uint32_t /*channel*/ = 0) {
    tilework::read(from, to, bytes, noc, tilework::packet_flag<Hints...>());
}
TILEWORK_HINTS void noc_async_read_one_packet(uint64_t from, uint32_t to, uint32_t bytes, TILEWORK_NOC,
                                              uint32_t /*channel*/ = 0) {
    tilework::read(from, to, bytes, noc, TW_ONE_PACKET);
}
TILEWORK_HINTS void noc_async_read_one_packet_set_state(uint64_t from, uint32_t bytes, uint32_t = 0, uint32_t = 0) {
    tilework::read_state.set(from, bytes);
}
/// The NoC was the third argument, a uint8_t, until a virtual channel took its place.
template <auto... Hints, class Third = uint32_t>
TW_INLINE void noc_async_read_one_packet_with_state(uint32_t from, uint32_t to, Third third = 0, TILEWORK_NOC) {
    tilework::read(tilework::read_state.at(from), to, tilework::read_state.bytes, sizeof(Third) == 1 ? third : noc,
                   TW_ONE_PACKET);
}
TILEWORK_HINTS void noc_async_read_one_packet_with_state_with_trid(uint32_t base, uint32_t offset, uint32_t to,
                                                                   uint32_t /*transaction*/ = 0, TILEWORK_NOC) {
    noc_async_read_one_packet_with_state(base + offset, to, 0U, noc);
}
TILEWORK_HINTS void noc_async_read_set_state(uint64_t from, uint8_t /*noc*/ = 0) {
    tilework::read_state.address = from;
}
TILEWORK_HINTS void noc_async_read_with_state(uint32_t from, uint32_t to, uint32_t bytes, TILEWORK_NOC) {
    tilework::read(tilework::read_state.at(from), to, bytes, noc);
}
TW_INLINE void noc_async_read_set_trid(uint32_t transaction = 0, uint8_t /*noc*/ = 0) {
    tilework::read_state.transaction = transaction;
}
// These keep a card's counts in step with transfers made through its registers.
TW_INLINE void noc_async_read_inc_num_issued(uint32_t /*reads*/, uint8_t /*noc*/ = 0) {}
TW_INLINE void reset_noc_trid_barrier_counter(uint32_t /*mask*/ = 0, uint32_t /*noc*/ = 0) {}

TILEWORK_HINTS uint32_t noc_async_read_tile_dram_sharded_set_state(uint32_t address, uint32_t bytes, uint32_t bank = 0,
                                                                   uint32_t /*channel*/ = 0, uint8_t /*noc*/ = 0) {
    tilework::read_state.set(tilework::bank_address(true, bank, address), bytes);
    return static_cast<uint32_t>(tilework::read_state.address);
}
#define noc_async_read_tile_dram_sharded_with_state noc_async_read_one_packet_with_state_with_trid
#define noc_async_read_tile_dram_sharded_with_state_with_trid noc_async_read_one_packet_with_state_with_trid
#define noc_async_read_tile_dram_sharded_set_trid noc_async_read_set_trid

TILEWORK_HINTS void noc_async_write(uint32_t from, uint64_t to, uint32_t bytes, TILEWORK_UNICAST) {
    tilework::write(from, to, bytes, noc, channel, tilework::hint<2, Hints...>(), tilework::packet_flag<Hints...>());
}
TILEWORK_HINTS void noc_async_write_one_packet(uint32_t from, uint64_t to, uint32_t bytes, TILEWORK_UNICAST) {
    tilework::write(from, to, bytes, noc, channel, tilework::hint<1, Hints...>(), TW_ONE_PACKET);
}
TILEWORK_HINTS void noc_async_write_one_packet_set_state(uint64_t to, uint32_t bytes, uint8_t /*noc*/ = 0,
                                                         uint32_t channel = NOC_UNICAST_WRITE_VC) {
    tilework::write_state.set(to, bytes, channel);
}
TILEWORK_HINTS void noc_async_write_set_state(uint64_t to, uint8_t /*noc*/ = 0,
                                              uint32_t channel = NOC_UNICAST_WRITE_VC) {
    tilework::write_state.set(to, 0, channel);
}
// The flag meant "not posted" in 2024 and means "posted" today, so a write that gives it may be either.
TILEWORK_HINTS void noc_async_write_with_state(uint32_t from, uint32_t to, uint32_t bytes, TILEWORK_NOC) {
    tilework::write(from, tilework::write_state.at(to), bytes, noc, tilework::write_state.channel,
                    sizeof...(Hints) != 0);
}
TILEWORK_HINTS void noc_async_write_one_packet_with_state(uint32_t from, uint32_t to, TILEWORK_NOC) {
    tilework::write(from, tilework::write_state.at(to), tilework::write_state.bytes, noc, tilework::write_state.channel,
                    sizeof...(Hints) != 0, TW_ONE_PACKET);
}
TW_INLINE void noc_async_write_set_trid(uint32_t transaction = 0, uint8_t /*noc*/ = 0) {
    tilework::write_state.transaction = transaction;
}
TILEWORK_HINTS void noc_async_write_one_packet_with_trid(uint32_t from, uint64_t to, uint32_t bytes,
                                                         uint32_t transaction, uint8_t /*command_buffer*/ = 0,
                                                         TILEWORK_UNICAST) {
    tw_noc_write(
        from, to, bytes,
        tilework::route(noc, channel, transaction, TW_ONE_PACKET | (tilework::hint<1, Hints...>() ? TW_POSTED : 0)));
}
TILEWORK_HINTS void noc_async_write_one_packet_with_trid_set_state(uint64_t to, uint8_t /*command_buffer*/ = 0,
                                                                   TILEWORK_UNICAST) {
    noc_async_write_set_state(to, noc, channel);
}
TILEWORK_HINTS void noc_async_write_one_packet_with_trid_with_state(uint32_t from, uint32_t to, uint32_t bytes,
                                                                    uint32_t transaction,
                                                                    uint8_t /*command_buffer*/ = 0, TILEWORK_NOC) {
    noc_async_write_one_packet_with_trid<Hints...>(from, tilework::write_state.at(to), bytes, transaction, 0, noc,
                                                   tilework::write_state.channel);
}

TILEWORK_MULTICAST(noc_async_write_multicast, (uint32_t from, uint64_t to, uint32_t bytes), (from, to, bytes), false, 0)
TILEWORK_MULTICAST(noc_async_write_multicast_loopback_src, (uint32_t from, uint64_t to, uint32_t bytes),
                   (from, to, bytes), true, 0)
TILEWORK_MULTICAST(noc_semaphore_set_multicast, (uint32_t from, uint64_t to), (from, to, 4), false, TW_SEMAPHORE)
TILEWORK_MULTICAST(noc_semaphore_set_multicast_loopback_src, (uint32_t from, uint64_t to), (from, to, 4), true,
                   TW_SEMAPHORE)
TILEWORK_MULTICAST(noc_async_write_multicast_one_packet, (uint32_t from, uint64_t to, uint32_t bytes),
                   (from, to, bytes), false, TW_ONE_PACKET)

TILEWORK_HINTS void noc_inline_dw_write(uint64_t to, uint32_t value, uint8_t byte_mask = 0xF, TILEWORK_UNICAST,
                                        uint32_t /*scratch*/ = 0) {
    tw_noc_write_word(to, value, byte_mask, tilework::route(noc, channel));
}

TILEWORK_PAGED void noc_async_read_page(uint32_t page, const Generator& generator, uint32_t to, uint32_t offset = 0,
                                        TILEWORK_NOC) {
    tilework::read(generator.get_noc_addr(page, offset), to, tilework::page_bytes_of(generator), noc);
}
TILEWORK_PAGED void noc_async_read_tile(uint32_t page, const Generator& generator, uint32_t to, uint32_t offset = 0,
                                        TILEWORK_NOC) {
    noc_async_read_page(page, generator, to, offset, noc);
}
TILEWORK_PAGED void noc_async_write_page(uint32_t page, const Generator& generator, uint32_t from, uint32_t bytes = 0,
                                         uint32_t offset = 0, TILEWORK_NOC) {
    tilework::write(from, generator.get_noc_addr(page, offset), bytes != 0 ? bytes : tilework::page_bytes_of(generator),
                    noc, NOC_UNICAST_WRITE_VC, tilework::hint<1, Hints...>());
}
TILEWORK_PAGED void noc_async_write_tile(uint32_t page, const Generator& generator, uint32_t from, TILEWORK_NOC) {
    noc_async_write_page(page, generator, from, 0, 0, noc);
}
TILEWORK_PAGED void noc_async_read_shard(uint32_t shard, const Generator& accessor, uint32_t to, TILEWORK_NOC) {
    tilework::read(accessor.get_shard_noc_addr(shard), to, accessor.shard_bytes(), noc);
}
TILEWORK_PAGED void noc_async_write_shard(uint32_t shard, const Generator& accessor, uint32_t from, TILEWORK_NOC) {
    tilework::write(from, accessor.get_shard_noc_addr(shard), accessor.shard_bytes(), noc, NOC_UNICAST_WRITE_VC,
                    tilework::hint<0, Hints...>());
}

#define TILEWORK_BARRIER(name, what) \
    TILEWORK_HINTS void name(TILEWORK_NOC) { tw_noc_barrier(what, tilework::route(noc)); }
#define TILEWORK_TRANSACTION_BARRIER(name, what)                                        \
    TILEWORK_HINTS void name(uint32_t transaction, TILEWORK_NOC) {                      \
        tw_noc_barrier(what, tilework::route(noc, 0, transaction, TW_ONE_TRANSACTION)); \
    }
TILEWORK_BARRIER(noc_async_read_barrier, TW_READS_ARRIVED)
TILEWORK_BARRIER(noc_async_writes_flushed, TW_WRITES_SENT)
TILEWORK_BARRIER(noc_async_posted_writes_flushed, TW_WRITES_SENT)
TILEWORK_BARRIER(noc_async_write_barrier, TW_WRITES_LANDED)
TILEWORK_BARRIER(noc_async_atomic_barrier, TW_ATOMICS_LANDED)
TILEWORK_BARRIER(noc_async_full_barrier, TW_EVERYTHING_LANDED)
TILEWORK_TRANSACTION_BARRIER(noc_async_read_barrier_with_trid, TW_READS_ARRIVED)
TILEWORK_TRANSACTION_BARRIER(noc_async_write_flushed_with_trid, TW_WRITES_SENT)
TILEWORK_TRANSACTION_BARRIER(noc_async_write_barrier_with_trid, TW_WRITES_LANDED)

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
TILEWORK_HINTS void noc_semaphore_inc(uint64_t semaphore, uint32_t amount, TILEWORK_UNICAST) {
    tw_noc_increment(semaphore, amount, tilework::route(noc, channel));
}
TILEWORK_HINTS void noc_semaphore_inc_multicast(uint64_t semaphores, uint32_t amount, uint32_t destinations,
                                                TILEWORK_NOC, uint32_t channel = NOC_MULTICAST_WRITE_VC) {
    tw_noc_increment_multicast(semaphores, amount, destinations, tilework::route(noc, channel));
}
TILEWORK_HINTS void noc_semaphore_set_remote(uint32_t from, uint64_t to, TILEWORK_UNICAST) {
    tw_noc_write(from, to, 4, tilework::route(noc, channel, 0, TW_SEMAPHORE));
}

#undef TILEWORK_TRANSACTION_BARRIER
#undef TILEWORK_BARRIER
#undef TILEWORK_UNWRAP
#undef TILEWORK_MULTICAST
#undef TILEWORK_UNICAST
#undef TILEWORK_NOC
#undef TILEWORK_PAGED
#undef TILEWORK_HINTS
