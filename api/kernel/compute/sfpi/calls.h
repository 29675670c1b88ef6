#pragma once

// The low-level calls that SFPI code is wrapped in: they aim dst_reg, and run a function once for each face.

#include <type_traits>

#include "../configure.h"
#include "function_names.h"
#include "instructions.h"

namespace ckernel {

namespace sfpu {
// The inits that SFPU_UNARY_INIT must call. Those of upstream's headers are the better match, once they are included.
template <class... None>
void square_init(None...) {}
template <bool, class... None>
void asin_init(None...) {}
template <bool, class... None>
void acos_init(None...) {}
}  // namespace sfpu

enum DstTileLayout { Default };
enum DstTileShape { Tile32x32, Tile32x16, Tile16x16 };
constexpr uint32_t DstTileSizeLog2[] = {6, 5, 4};  // of rows
constexpr uint32_t DEST_REGISTER_FULL_SIZE = 1024, DEST_REGISTER_HALF_SIZE = 512;
constexpr uint32_t DEST_NUM_TILES_FP16 = 16, DEST_NUM_TILES_FP16_HALF = 8;
enum class UnpackDestination { SrcRegs, DestReg };

/// What an instruction may stall on. Every engine here has finished before the next call, so none is ever waited for.
struct p_stall {
    enum : uint32_t {
        NONE,
        THCON,
        UNPACK0,
        UNPACK1,
        UNPACK,
        PACK0,
        PACK,
        MATH,
        SRCA_CLR,
        SRCB_CLR,
        SRCA_VLD,
        SRCB_VLD,
        XMOV,
        TRISC_CFG,
        SFPU1,
        WAIT_SFPU,
        ALL_THREAD_RES,
        STALL_TDMA,
        STALL_SYNC,
        STALL_PACK,
        STALL_UNPACK,
        STALL_XMOV,
        STALL_THCON,
        STALL_MATH,
        STALL_CFG,
        STALL_SFPU,
        STALL_THREAD,
        STALL_ON_ZERO,
        STALL_ON_MAX,
    };
};

struct p_setrwc {
    enum : uint32_t { CLR_NONE = 0, CR_D = 4, C_TO_CR_MODE = 8, SET_D = 4, SET_ABD = 7, SET_D_F = 12, SET_ABD_F = 15 };
};

}  // namespace ckernel

namespace tw {

TW_INLINE void aim_at_tile(uint32_t dst) {
    dst_cursor.base = dst * 64;
    dst_cursor.first_mode = 4;
}

TW_INLINE void leave_tile() {
    dst_cursor.advance({TW_SET, 0});
    dst_cursor.first_mode = 0;
}

template <class Function, class... Args>
TW_INLINE void for_each_face(uint32_t dst, int mode, Function&& function, Args&&... args) {
    aim_at_tile(dst);
#pragma nounroll
    for (int32_t face = 0; face < 4; ++face) {
        if ((faces_of(mode) >> face & 1) != 0) {
            dst_cursor.advance({TW_SET, face * 16});
            function(args...);
        }
    }
    leave_tile();
}

/// The rows that address mode 6 steps after the init of a function that uses it, or else 0.
constexpr int32_t step_for(SfpuType function) {
    using enum SfpuType;
    for (const SfpuType each : {eq,
                                ne,
                                lt,
                                le,
                                gt,
                                ge,
                                eq_int,
                                ne_int,
                                lt_int,
                                le_int,
                                gt_int,
                                ge_int,
                                equal_zero,
                                not_equal_zero,
                                less_than_zero,
                                less_than_equal_zero,
                                greater_than_zero,
                                greater_than_equal_zero,
                                SfpuType::max,
                                SfpuType::min,
                                max_int32,
                                min_int32,
                                max_uint32,
                                min_uint32,
                                unary_max,
                                unary_min,
                                unary_max_int32,
                                unary_min_int32,
                                unary_max_uint32,
                                unary_min_uint32,
                                mul_int32,
                                mul_uint16,
                                signbit,
                                typecast,
                                where}) {
        if (each == function) {
            return 2;
        }
    }
    return function == topk_local_sort ? 32 : function == reciprocal && is_blackhole() ? 2 : 0;
}

template <auto... Flags>
TW_INLINE void init_for_function() {
    dst_cursor.has_config = 0;
    dst_cursor.modes[7] = {};
    if constexpr (constexpr int32_t kStep = step_for(flag_or<Flags...>(SfpuType::unused)); kStep != 0) {
        dst_cursor.modes[6] = {TW_STEP, kStep};
    }
    dst_cursor.advance({TW_SET, 0});
}

}  // namespace tw

namespace ckernel::math {

template <auto... Flags>
inline void set_dst_write_addr(uint32_t dst) {
    tw::dst_cursor.base = dst << DstTileSizeLog2[tw::flag_or<Flags...>(Tile32x32)];
}
inline void clear_dst_reg_addr() { tw::set_dst_counter(0, 0, p_setrwc::SET_D); }
inline void reset_counters(uint32_t which) { tw::set_dst_counter(0, 0, which); }
template <uint32_t rows>
inline void inc_dst_addr() {
    tw::dst_cursor.increase(p_setrwc::CR_D, rows);
}

inline void set_addr_mod_base() { tw::dst_cursor.first_mode = 4; }
inline void clear_addr_mod_base() { tw::dst_cursor.first_mode = 0; }

}  // namespace ckernel::math

namespace ckernel {

template <DstSync Sync, DstTileShape Shape>
constexpr uint32_t get_dest_max_tiles_rt() {
    return (Sync == SyncHalf ? DEST_REGISTER_HALF_SIZE : DEST_REGISTER_FULL_SIZE) / (tw::has_wide_dst() ? 2 : 1) >>
           DstTileSizeLog2[Shape];
}

/// Rows count from the start of the section that the kernel holds.
constexpr uint32_t get_dest_buffer_base() { return 0; }

inline void _llk_math_eltwise_sfpu_start_(uint32_t dst) { tw::aim_at_tile(dst); }
inline void _llk_math_eltwise_sfpu_done_() { tw::leave_tile(); }
inline void _llk_math_eltwise_sfpu_inc_dst_face_addr_() { math::inc_dst_addr<16>(); }
inline void llk_math_sfpu_init_once() { tw::init_for_function(); }

#define TW_SFPU_WRAPPERS(arity)                                                        \
    template <auto... Flags>                                                           \
    inline void _llk_math_eltwise_##arity##_sfpu_init_() {                             \
        tw::init_for_function<Flags...>();                                             \
    }                                                                                  \
    template <auto... Flags>                                                           \
    inline void llk_math_eltwise_##arity##_sfpu_init() {                               \
        tw::init_for_function<Flags...>();                                             \
    }                                                                                  \
    template <auto... Flags, class Init, class... Args>                                \
    TW_INLINE void llk_math_eltwise_##arity##_sfpu_init(Init&& init, Args&&... args) { \
        tw::init_for_function<Flags...>();                                             \
        init(args...);                                                                 \
    }                                                                                  \
    template <auto...>                                                                 \
    inline void _llk_math_eltwise_##arity##_sfpu_start_(uint32_t dst) {                \
        tw::aim_at_tile(dst);                                                          \
    }                                                                                  \
    inline void _llk_math_eltwise_##arity##_sfpu_done_() { tw::leave_tile(); }         \
    inline void _llk_math_eltwise_##arity##_sfpu_inc_dst_face_addr_() { math::inc_dst_addr<16>(); }
TW_SFPU_WRAPPERS(unary)
TW_SFPU_WRAPPERS(binary)
TW_SFPU_WRAPPERS(ternary)
#undef TW_SFPU_WRAPPERS

template <auto..., class Function, class... Args>
TW_INLINE void _llk_math_eltwise_unary_sfpu_params_(Function&& function, uint32_t dst, int mode = RC, Args&&... args) {
    tw::for_each_face(dst, mode, function, args...);
}
template <auto..., class Function, class... Args>
TW_INLINE void llk_math_eltwise_unary_sfpu_params(Function&& function, uint32_t dst, int mode = RC, Args&&... args) {
    tw::for_each_face(dst, mode, function, args...);
}

/// dst_reg starts at tile 0, and the function is told the tiles.
template <auto..., class Function, class... Args>
    requires std::is_invocable_v<Function, uint32_t, uint32_t, uint32_t, Args&...>
TW_INLINE void _llk_math_eltwise_binary_sfpu_params_(Function&& function, uint32_t a, uint32_t b, uint32_t out,
                                                     int mode = RC, Args&&... args) {
    tw::for_each_face(0, mode, function, a, b, out, args...);
}
template <auto..., class Function, class... Args>
TW_INLINE void _llk_math_eltwise_ternary_sfpu_params_(Function&& function, uint32_t a, uint32_t b, uint32_t c,
                                                      uint32_t out, int mode = RC, Args&&... args) {
    tw::for_each_face(0, mode, function, a, b, c, out, args...);
}

/// The older form: dst_reg starts at the lower tile, and the function is told how far the other is.
template <auto..., class Function, class... Args>
TW_INLINE void llk_math_eltwise_binary_sfpu_params(Function&& function, uint32_t a, uint32_t b, int mode = RC,
                                                   Args&&... args) {
    tw::for_each_face(a < b ? a : b, mode, function, a < b ? b - a : a - b, args...);
}
template <auto..., class Function, class... Args>
    requires std::is_invocable_v<Function, uint32_t, Args&...>
TW_INLINE void _llk_math_eltwise_binary_sfpu_params_(Function&& function, uint32_t a, uint32_t b, int mode = RC,
                                                     Args&&... args) {
    llk_math_eltwise_binary_sfpu_params(function, a, b, mode, args...);
}

}  // namespace ckernel

#define SAN_HOOK(...) static_cast<void>(0)
#define TT_ALWAYS_INLINE inline __attribute__((always_inline))

// The name may be a template's, all of whose parameters have defaults. GCC takes that as a function, and clang does
// not.
#define TW_BY_NAME(function) \
    [](auto... args) -> decltype(::ckernel::sfpu::function(args...)) { return ::ckernel::sfpu::function(args...); }

#define SFPU_UNARY_CALL_NO_TEMPLATE_ARGS(sync, fp32, function, ...) \
    ::ckernel::_llk_math_eltwise_unary_sfpu_params_(TW_BY_NAME(function), __VA_ARGS__)
#define SFPU_UNARY_CALL(sync, fp32, function, flags, ...) \
    ::ckernel::_llk_math_eltwise_unary_sfpu_params_(::ckernel::sfpu::function<TW_UNPARENTHESIZED flags>, __VA_ARGS__)
#define SFPU_UNARY_INIT(op)                                                                   \
    (::ckernel::llk_math_eltwise_unary_sfpu_init<::SfpuType::op>(), TW_INIT_IF(op, square, ), \
     TW_INIT_IF(op, asin, <DST_ACCUM_MODE>), TW_INIT_IF(op, acos, <DST_ACCUM_MODE>))
#define TW_INIT_IF(op, name, flags) (::SfpuType::op == ::SfpuType::name ? ::ckernel::sfpu::name##_init flags() : void())
#define SFPU_UNARY_INIT_FN(op, init, flags) \
    ::ckernel::llk_math_eltwise_unary_sfpu_init<::SfpuType::op>(init<TW_UNPARENTHESIZED flags>)
#define SFPU_UNARY_INIT_FN_ARGS(op, init, flags, ...) \
    ::ckernel::llk_math_eltwise_unary_sfpu_init<::SfpuType::op>(init<TW_UNPARENTHESIZED flags>, __VA_ARGS__)

#define SFPU_BINARY_CALL_NO_TEMPLATE_ARGS(sync, fp32, function, ...) \
    ::ckernel::_llk_math_eltwise_binary_sfpu_params_(TW_BY_NAME(function), __VA_ARGS__)
#define SFPU_BINARY_CALL(sync, fp32, function, flags, ...) \
    ::ckernel::_llk_math_eltwise_binary_sfpu_params_(::ckernel::sfpu::function<TW_UNPARENTHESIZED flags>, __VA_ARGS__)
#define SFPU_BINARY_INIT(op) ::ckernel::llk_math_eltwise_binary_sfpu_init<::SfpuType::op>()
#define SFPU_BINARY_INIT_FN_NO_ARGS(op, init) ::ckernel::llk_math_eltwise_binary_sfpu_init<::SfpuType::op>(init)
#define SFPU_BINARY_INIT_FN(op, init, flags) \
    ::ckernel::llk_math_eltwise_binary_sfpu_init<::SfpuType::op>(init<TW_UNPARENTHESIZED flags>)
#define SFPU_BINARY_INIT_FN_ARGS(op, init, flags, ...) \
    ::ckernel::llk_math_eltwise_binary_sfpu_init<::SfpuType::op>(init<TW_UNPARENTHESIZED flags>, __VA_ARGS__)

#define SFPU_TERNARY_CALL_NO_TEMPLATE_ARGS(sync, fp32, function, ...) \
    ::ckernel::_llk_math_eltwise_ternary_sfpu_params_(TW_BY_NAME(function), __VA_ARGS__)
#define SFPU_TERNARY_CALL(sync, fp32, function, flags, ...) \
    ::ckernel::_llk_math_eltwise_ternary_sfpu_params_(::ckernel::sfpu::function<TW_UNPARENTHESIZED flags>, __VA_ARGS__)
#define SFPU_TERNARY_INIT(op) ::ckernel::llk_math_eltwise_ternary_sfpu_init<::SfpuType::op>()
#define SFPU_TERNARY_INIT_FN_NO_ARGS(op, init) ::ckernel::llk_math_eltwise_ternary_sfpu_init<::SfpuType::op>(init)
#define SFPU_TERNARY_INIT_FN(op, init, flags) \
    ::ckernel::llk_math_eltwise_ternary_sfpu_init<::SfpuType::op>(init<TW_UNPARENTHESIZED flags>)
#define SFPU_TERNARY_INIT_FN_ARGS(op, init, flags, ...) \
    ::ckernel::llk_math_eltwise_ternary_sfpu_init<::SfpuType::op>(init<TW_UNPARENTHESIZED flags>, __VA_ARGS__)
