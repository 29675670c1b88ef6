#pragma once

// Where kernels and the runtime meet. It is plain C, because two compilers can disagree on the layout of inline C++.
// Kernels pass L1 addresses as numbers. A call that the runtime refuses does not return.

#include <stdint.h>  // NOLINT(modernize-deprecated-headers)

#include "tilework/jit/hooks.h"

#ifdef TILEWORK_KERNEL
// Calls are never merged, so that each keeps its own line for error messages.
#define TW_CALL extern "C" __attribute__((nothrow, nomerge))
#define TW_INLINE inline __attribute__((always_inline))
#else
#define TW_CALL extern "C" __attribute__((visibility("default")))
#endif

// NOLINTBEGIN(modernize-avoid-c-arrays, performance-enum-size)

// The part of L1 that firmware owns.
enum : uint32_t {
    TW_ZEROS_BASE = 0x3000,
    TW_ZEROS_BYTES = 512,
    TW_SEMAPHORE_BASE = 0x3200,
    TW_SEMAPHORE_STRIDE = 16,
    TW_SEMAPHORE_COUNT = 16,
    TW_ARGUMENTS_BASE = 0x3300,
    TW_ARGUMENT_BYTES_EACH = 0x4000,
    TW_MOST_CBS = 64,
};

/// A `route` is the sum of a NoC, a virtual channel and a transaction id in their places, and of these flags.
enum : uint32_t {
    TW_CHANNEL_SHIFT = 4,
    TW_TRANSACTION_SHIFT = 8,
    TW_POSTED = 0x1000,
    TW_SEMAPHORE = 0x2000,
    TW_ONE_TRANSACTION = 0x4000,  // a barrier waits for that id alone
    TW_LINKED = 0x8000,           // the next multicast continues it
    TW_ONE_PACKET = 0x10000,      // it is sent without being cut up
    TW_BAD_TRANSACTION = 0x20000,
};

enum TwBarrier : uint32_t {
    TW_READS_ARRIVED = 1,
    TW_WRITES_SENT = 2,
    TW_WRITES_LANDED = 4,
    TW_ATOMICS_LANDED = 8,
    TW_EVERYTHING_LANDED = 15,
};

/// One processor's cursors into a circular buffer, under upstream's names. Addresses and sizes are in bytes on the
/// data-movement processors, and in units of 16 bytes in a compute kernel.
struct TwCbCursors {
    uint32_t fifo_size;
    uint32_t fifo_limit;
    uint32_t fifo_page_size;
    uint32_t fifo_num_pages;
    uint32_t fifo_rd_ptr;
    uint32_t fifo_wr_ptr;
    uint32_t fifo_wr_tile_ptr;
};

/// What a kernel reads without a call.
struct TwProcessor {
    uint8_t* l1;
    uint8_t* globals;
    uint32_t arguments;  // an L1 address
    uint32_t argument_count;
    uint32_t common_arguments;
    uint32_t common_argument_count;
    uint8_t noc_x[2];
    uint8_t noc_y[2];
    uint8_t logical_x;
    uint8_t logical_y;
    uint8_t relative_x;
    uint8_t relative_y;
    uint8_t prints;                   // whether TT_METAL_DPRINT_CORES names this core
    const uint64_t* dram_bank_bases;  // the NoC address of each bank's first byte
    const uint64_t* l1_bank_bases;
    TwCbCursors cbs[TW_MOST_CBS];
};

// NOLINTEND(modernize-avoid-c-arrays, performance-enum-size)

/// The same for as long as a kernel runs.
TW_CALL __attribute__((const)) TwProcessor* tw_processor();

/// Ends the launch with an error that names the kernel, the core and the calling line.
TW_CALL __attribute__((noreturn)) void tw_fail(const char* message);
// It never returns. But kernels are told that it only gives a value, so that it is dropped with a read whose result is
// not used: upstream's own kernels have such reads.
#ifdef TILEWORK_KERNEL
#define TW_ONLY_IF_USED __attribute__((const))
#else
#define TW_ONLY_IF_USED
#endif
TW_CALL TW_ONLY_IF_USED uint32_t tw_missing_argument(uint32_t index, uint32_t is_common);

// The compiler pass puts these in loops: see src/jit/pass/loops.hpp.
TW_CALL void tw_poll(uint32_t first_time);
TW_CALL void tw_yield();
TW_CALL void tw_delay(uint32_t cycles);

// Circular buffers, for the data-movement processors. The compiler pass knows that `tw_peek_` calls only read.
TW_CALL void tw_cb_reserve_back(uint32_t cb, uint32_t pages);
TW_CALL void tw_cb_push_back(uint32_t cb, uint32_t pages);
TW_CALL void tw_cb_wait_front(uint32_t cb, uint32_t pages);
TW_CALL void tw_cb_pop_front(uint32_t cb, uint32_t pages);
TW_CALL uint32_t tw_peek_cb_filled(uint32_t cb, uint32_t pages);
TW_CALL uint32_t tw_peek_cb_free(uint32_t cb, uint32_t pages);
TW_CALL void tw_peek_memory();

// The NoC.
TW_CALL void tw_noc_read(uint64_t from, uint32_t to, uint32_t bytes, uint32_t route);
TW_CALL void tw_noc_write(uint32_t from, uint64_t to, uint32_t bytes, uint32_t route);
TW_CALL void tw_noc_write_word(uint64_t to, uint32_t value, uint32_t byte_mask, uint32_t route);
TW_CALL void tw_noc_multicast(uint32_t from, uint64_t to, uint32_t bytes, uint32_t destinations, uint32_t with_sender,
                              uint32_t route);
TW_CALL void tw_noc_increment(uint64_t word, uint32_t amount, uint32_t route);
TW_CALL void tw_noc_increment_multicast(uint64_t words, uint32_t amount, uint32_t destinations, uint32_t route);
TW_CALL void tw_noc_barrier(TwBarrier barrier, uint32_t route);
TW_CALL void tw_semaphore_wait(uint64_t word, uint32_t value, uint32_t at_least);

// The compiler pass sends malloc and new here.
TW_CALL void* tw_allocate(uint64_t bytes);
TW_CALL void tw_release(void* memory);

// Only in kernels that are compiled for checking. An origin stands for never-written bytes; zero for none.
/// Before a load or store that its run does not cover. `pointer` is what the address was computed from, and `stored`
/// the value's origin. Gives the origin of what is loaded.
TW_CALL uint32_t tw_check_access(TwRun* run, uint64_t address, uint64_t pointer, uint32_t bytes, uint32_t flags,
                                 uint32_t stored);
/// For a loop's steps through `bytes` in all. Gives whether they would need no `tw_check_access`.
TW_CALL uint32_t tw_check_walk(uint64_t address, uint64_t pointer, uint64_t bytes, uint32_t step, uint32_t flags);
TW_CALL void tw_check_copy(uint64_t to, uint64_t from, uint64_t bytes);
TW_CALL void tw_check_decision(uint32_t origin, TwDecision decision);
/// An address generator for the buffer at `base` has given this NoC address for a page.
TW_CALL void tw_check_page(uint64_t address, uint32_t base, uint32_t index, uint32_t stride);

// Printing. `format` is fmt's, for one value; output is held until a newline.
TW_CALL void tw_print_text(const char* text, uint32_t length);
TW_CALL void tw_print_integer(const char* format, int64_t value, uint32_t is_unsigned);
TW_CALL void tw_print_float(const char* format, double value);
TW_CALL double tw_tile_value(uint32_t tile, uint32_t data_format, uint32_t row, uint32_t col);
