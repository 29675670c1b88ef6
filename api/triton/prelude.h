#pragma once

// All that a compiled Triton kernel includes. A standard header would take longer to compile than the kernel does.

#include "arithmetic.h"
#include "exponentials.h"
#include "folds.h"
#include "forecast.h"
#include "ptx.h"
#include "special_functions.h"
#include "tilework/triton/abi.h"
#include "watch.h"

#ifdef __AVX512F__
#define TW_VECTORS _Pragma("clang loop vectorize(assume_safety) vectorize_width(16)")
#else
#define TW_VECTORS _Pragma("clang loop vectorize(assume_safety) vectorize_width(8)")
#endif
#define TW_FEW_LANES _Pragma("clang loop vectorize(assume_safety)")
#define TW_SELDOM _Pragma("clang loop vectorize(disable) unroll(disable)")
#define TW_ROLLED _Pragma("clang loop unroll(disable)")

namespace tw {

template <class T>
TW_INLINE T* at(u64 address) {
    return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
}

template <class T>
TW_INLINE void swap(T*& a, T*& b) noexcept {
    T* const held = a;
    a = b;
    b = held;
}

/// A zero that the optimiser cannot see through. Added to a loop's counter, it keeps comparisons of it in 32 bits.
TW_INLINE u32 unseen_zero() {
    u32 zero = 0;  // NOLINT(misc-const-correctness)
    asm("" : "+r"(zero));
    return zero;
}

/// Whether `first + i * step` stays within its type for every lane.
template <class T, class Step>
TW_INLINE bool is_straight(T first, Step step, s64 count) {
    s64 distance = 0;
    T last = 0;
    return !__builtin_mul_overflow(step, count - 1, &distance) && !__builtin_add_overflow(first, distance, &last);
}

/// Whether every lane of a straight line has the same quotient.
template <class T, class Step>
TW_INLINE bool has_one_quotient(T first, Step step, s64 count, T divisor) {
    const auto last = static_cast<T>(first + step * (count - 1));
    return divisor > 0 && first >= 0 && last >= 0 &&
           ((first < divisor && last < divisor) || first / divisor == last / divisor);
}

/// For how many lanes of a rising line the quotient stays the same, or 0 if that is not known.
template <class T>
TW_INLINE s64 lanes_with_one_quotient(T first, s64 step, T divisor) {
    return divisor > 0 && first >= 0 && step > 0 ? (divisor - 1 - first % divisor) / step + 1 : 0;
}

/// The lanes of a row that a mask leaves on.
struct Span {
    s64 begin;
    s64 end;
};

TW_INLINE Span overlap(Span a, Span b) { return {larger(a.begin, b.begin), smaller(a.end, b.end)}; }

/// `holds(lane)` changes at most once along the row.
template <class Holds>
TW_INLINE Span span_where(s64 count, Holds holds) {
    const bool at_first = holds(0);
    if (at_first == holds(count - 1)) {
        return {0, at_first ? count : 0};
    }
    s64 same = 0;
    s64 changed = count - 1;
    TW_SELDOM
    while (changed - same > 1) {
        const s64 middle = (same + changed) / 2;
        (holds(middle) == at_first ? same : changed) = middle;
    }
    return at_first ? Span{0, changed} : Span{changed, count};
}

template <s64 Count, class T>
TW_INLINE void load_span(T* row, u64 first, u64 step, Span span) {
    if (step == sizeof(T) && span.end - span.begin == Count) {
        __builtin_memcpy(row, at<T>(first), Count * sizeof(T));
    } else if (step == sizeof(T) && span.begin < span.end) {
        __builtin_memcpy(row + span.begin, at<T>(first + span.begin * step), (span.end - span.begin) * sizeof(T));
    } else {
        TW_SELDOM
        for (s64 lane = span.begin; lane < span.end; ++lane) {
            row[lane] = *at<T>(first + lane * step);
        }
    }
}

TW_INLINE bool is_plain(const TwProgram* program, u32 origin, u64 address, u64 bytes) {
    const TwBounds& bounds = program->plain[origin];
    return address >= bounds.begin && address < bounds.end && bounds.end - address >= bytes;
}

template <class T>
TW_INLINE T load_atomically(u64 address) {
    T value;
    __atomic_load(at<T>(address), &value, __ATOMIC_SEQ_CST);
    return value;
}

/// Whether the value came before the deadline and before the launch was stopped.
template <class T>
TW_INLINE bool poll(const TwProgram* program, u64 address, T expected, u64 deadline) {
    for (Watch watch{}; load_atomically<T>(address) != expected;) {
        if (*program->is_stopping != 0 || tw_triton_nanoseconds() >= deadline) {
            return false;
        }
        watch.note(address, 0);
        watch.end_turn(program, kBriefWait, deadline == ~u64{0});
    }
    return true;
}

/// Gives what was there.
template <class T>
TW_INLINE T compare_and_swap(u64 address, T expected, T value) {
    __atomic_compare_exchange(at<T>(address), &expected, &value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
    return expected;
}

template <class T, class Update>
TW_INLINE T update_atomically(u64 address, Update update) {
    T old = load_atomically<T>(address);
    for (T value = update(old);
         !__atomic_compare_exchange(at<T>(address), &old, &value, true, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);) {
        value = update(old);
    }
    return old;
}

/// Through the vector routine, so that a scalar's result is a tile's.
inline float maths(u32 op, float value) {
    alignas(64) float lanes[16] = {value};  // NOLINT(modernize-avoid-c-arrays)
    tw_triton_maths(op, lanes, 16);
    return lanes[0];
}

}  // namespace tw
