#pragma once

// What every kernel has, whichever processor runs it.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <tuple>
#include <type_traits>
#include <utility>

#include "tilework/api/kernel/compute/descriptors.h"
#include "tilework/api/kernel/firmware.h"
#include "tilework/api/kernel/formats.h"
#include "tilework/api/kernel/print.h"
#include "tilework/tensix/abi.h"

using uint = unsigned int;

// On a card `count * sizeof(T)` is a uint32_t, so kernels compare it with one.
namespace std {
template <class A, class B>
    requires(is_unsigned_v<A> && is_unsigned_v<B> && sizeof(A) + sizeof(B) == 12)
constexpr uint32_t min(A a, B b) {
    return b < a ? b : a;
}
template <class A, class B>
    requires(is_unsigned_v<A> && is_unsigned_v<B> && sizeof(A) + sizeof(B) == 12)
constexpr uint32_t max(A a, B b) {
    return a < b ? b : a;
}
}  // namespace std

#define FORCE_INLINE inline __attribute__((always_inline))
#define ALWI inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))
#define tt_l1_ptr
#define tt_reg_ptr
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

// On a card this needs the Watcher; here it is always on.
#define ASSERT(condition, ...) ((condition) ? (void)0 : tw_fail("ASSERT(" #condition ") does not hold"))
#define ASSERT_ENABLED 1
#define LLK_ASSERT(condition, ...) ASSERT(condition)

// These leave marks for a card's Watcher and profiler, and change nothing that a kernel computes.
#define WAYPOINT(...)
#define DEBUG_STATUS(...)
#define PAUSE()
#define DEBUG_CHECKPOINT(...)
#define DEBUG_CHECKPOINT_EX(...)
#define DEBUG_CHECKPOINT_GLOBAL(...)
#define WATCHER_RING_BUFFER_PUSH(...)
#define DeviceZoneScopedN(...)  // but see zones.h
#define DeviceZoneScopedMainN(...) DeviceZoneScopedN(__VA_ARGS__)
#define DeviceZoneScopedMainChildN(...) DeviceZoneScopedN(__VA_ARGS__)
#define DeviceZoneScopedNIf(name, ...) DeviceZoneScopedN(name)
#define DeviceZoneScopedSumN1(...) DeviceZoneScopedN(__VA_ARGS__)
#define DeviceZoneScopedSumN2(...) DeviceZoneScopedN(__VA_ARGS__)
#define DeviceTimestampedData(...)
#define DeviceRecordEvent(...)
#define DeviceZoneSetCounter(...)

// Headers that a kernel shares with its host tell the two apart by these.
#define KERNEL_BUILD 1
#define TENSIX_FIRMWARE 1

#define L1_ALIGNMENT 16
#define NUM_CIRCULAR_BUFFERS TW_MOST_CBS
#define MEM_ZEROS_BASE (uint32_t{TW_ZEROS_BASE})
#define MEM_ZEROS_SIZE (uint32_t{TW_ZEROS_BYTES})

inline constexpr uint32_t INVALID = 0;
inline constexpr uint32_t VALID = 1;

constexpr uint32_t get_compile_time_arg_val(uint32_t index);
constexpr uint32_t get_named_compile_time_arg_val(const char* name);
constexpr uint32_t get_named_ct_arg(const char* name) { return get_named_compile_time_arg_val(name); }
template <uint32_t Index>
constexpr uint32_t get_ct_arg() {
    return get_compile_time_arg_val(Index);
}

TW_INLINE uint32_t get_arg_addr(uint32_t index) { return tw_processor()->arguments + index * sizeof(uint32_t); }
TW_INLINE uint32_t get_common_arg_addr(uint32_t index) {
    return tw_processor()->common_arguments + index * sizeof(uint32_t);
}

template <class T>
TW_INLINE T get_arg_val(uint32_t index) {
    static_assert(sizeof(T) == 4, "runtime arguments are 4 bytes each");
    if (index >= tw_processor()->argument_count) {
        return __builtin_bit_cast(T, tw_missing_argument(index, 0));
    }
    return *reinterpret_cast<T*>(get_arg_addr(index));
}

template <class T>
TW_INLINE T get_common_arg_val(uint32_t index) {
    static_assert(sizeof(T) == 4, "runtime arguments are 4 bytes each");
    if (index >= tw_processor()->common_argument_count) {
        return __builtin_bit_cast(T, tw_missing_argument(index, 1));
    }
    return *reinterpret_cast<T*>(get_common_arg_addr(index));
}

inline uint8_t get_absolute_logical_x() { return tw_processor()->logical_x; }
inline uint8_t get_absolute_logical_y() { return tw_processor()->logical_y; }
inline uint8_t get_relative_logical_x() { return tw_processor()->relative_x; }
inline uint8_t get_relative_logical_y() { return tw_processor()->relative_y; }

// On these chips a kernel is one thread.
constexpr uint32_t get_num_threads() { return 1; }
constexpr uint32_t get_my_thread_id() { return 0; }
constexpr uint32_t get_barrier_id() { return 0; }
inline void sync_threads() {}
inline void wait_threads(uint32_t /*participants*/) {}
inline void sync_dm_compute_threads(uint32_t /*threads*/, uint32_t /*tensixes*/) {}

namespace tilework {

/// `noc_index`, for headers that are compiled before it is known.
constexpr uint8_t own_noc();

/// Stands for an array with this core's coordinate on each NoC.
template <uint8_t (TwProcessor::*Field)[2]>
struct OwnCoordinate {
    uint8_t operator[](uint32_t noc) const { return (tw_processor()->*Field)[noc]; }
};

struct AllCbCursors {
    TwCbCursors& operator[](uint32_t cb) const { return tw_processor()->cbs[cb]; }
};

}  // namespace tilework

inline constexpr tilework::OwnCoordinate<&TwProcessor::noc_x> my_x;
inline constexpr tilework::OwnCoordinate<&TwProcessor::noc_y> my_y;
inline constexpr tilework::AllCbCursors cb_interface;

using LocalCBInterface = TwCbCursors;
TW_INLINE LocalCBInterface& get_local_cb_interface(uint32_t cb) {
    if (cb >= TW_MOST_CBS) {
        tw_fail("a circular buffer's index must be below 64");
    }
    return tw_processor()->cbs[cb];
}

TW_INLINE void invalidate_l1_cache() { tw_peek_memory(); }
TW_INLINE void riscv_wait(uint32_t cycles) { tw_delay(cycles); }

constexpr bool is_power_of_2(uint32_t number) { return number != 0 && (number & (number - 1)) == 0; }
constexpr uint32_t align_power_of_2(uint32_t value, uint32_t alignment) {
    return (value + alignment - 1) & ~(alignment - 1);
}

template <class T, class Alignment>
constexpr T align(T value, Alignment alignment) {
    const auto step = static_cast<T>(alignment);
    return (value + step - 1) / step * step;
}
