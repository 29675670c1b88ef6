#pragma once

// What the library's inits leave behind. Our functions need only the exponential's scale, but kernels call upstream's
// own routines after these inits, and those read the programmable constants.

#include "../configure.h"
#include "../sfpi/registers.h"

namespace tw {

/// A flag by its position, whatever its type: hosts write `1u` for `true`.
template <size_t Position, auto... Flags, class T>
constexpr T flag_at(T otherwise) {
    const T flags[] = {static_cast<T>(Flags)..., otherwise};
    return flags[Position < sizeof...(Flags) ? Position : sizeof...(Flags)];
}

/// What the approximate exponential multiplies its input by.
static float rough_exp_scale = 1;

/// Among the flags of exp_tile_init, only a float's bits are so large.
template <auto... Flags>
constexpr float scale_in() {
    uint32_t bits = bits_of(1.0F);
    ((bits = static_cast<uint32_t>(Flags) > 0xFFFF ? static_cast<uint32_t>(Flags) : bits), ...);
    return float_of(bits);
}

template <class... Words>
TW_INLINE void load_constants(Words... words) {
    uint32_t index = 0;
    ((constant_registers[index++].floats.bits = Bits(__builtin_bit_cast(uint32_t, words))), ...);
}

TW_INLINE void load_for_reciprocal(bool rounds_to_bfloat16 = false) {
    if (is_blackhole()) {
        load_constants(2.0F);
        dst_cursor.modes[6] = {TW_STEP, 2};
    } else if (rounds_to_bfloat16) {
        load_constants(0.321334F, 1.4514148F, 2.1200883F);
    } else {
        load_constants(0.3232325F, 1.454546F, 2.1212125F);
    }
}

enum class Loaded { Nothing, ForExp, ForLog, ForReciprocal, ForQuotient, ForRoot, ForTanh };

constexpr Loaded loaded_by(const char* init) {
    const auto is_one_of = [=](auto... names) {
        return ((__builtin_strncmp(init, names, __builtin_strlen(names)) == 0) || ...);
    };
    return is_one_of("exp_tile")                                                   ? Loaded::ForExp
           : is_one_of("log_tile", "log_with_base_tile")                           ? Loaded::ForLog
           : is_one_of("recip_tile")                                               ? Loaded::ForReciprocal
           : is_one_of("sigmoid_tile", "silu_tile", "div_binary_tile", "erf_tile") ? Loaded::ForQuotient
           : is_one_of("sqrt_tile", "rsqrt_tile")                                  ? Loaded::ForRoot
           : is_one_of("tanh_tile")                                                ? Loaded::ForTanh
                                                                                   : Loaded::Nothing;
}

template <Loaded What, auto... Flags>
TW_INLINE void load() {
    constexpr bool kIsFlagged = flag_at<0, Flags...>(false);
    if constexpr (What == Loaded::ForExp) {
        constexpr float kScale = scale_in<Flags...>();
        rough_exp_scale = kScale;
        if (kIsFlagged) {
            const bool clamps =
                flag_or<Flags...>(ckernel::InputClamping::ClampToNegative) != ckernel::InputClamping::None;
            load_constants(369.32993F * kScale, 32500.818F, clamps ? bits_of(-88.5F / kScale) : 15);
        } else if (has_wide_dst()) {
            load_for_reciprocal();
        } else {
            load_constants(1.442695F, 4.79175e-15F);
            dst_cursor.modes[6] = is_blackhole() ? TwAddressMode{TW_STEP, 2} : dst_cursor.modes[6];
        }
    } else if constexpr (What == Loaded::ForLog) {
        load_constants(0.6931472F * 0x1p-23F, has_wide_dst() ? -0x1.00001ap-2F : 0x1.744p-2F,
                       has_wide_dst() ? 0x1.555572p-2F : -0x1.008p-1F);
    } else if constexpr (What == Loaded::ForReciprocal) {
        load_for_reciprocal(!has_approx_mode() && !has_wide_dst());
    } else if constexpr (What == Loaded::ForQuotient) {
        load_for_reciprocal();
    } else if constexpr (What == Loaded::ForRoot) {
        has_approx_mode() ? load_constants(0x5F0B3892, 1.8909901F) : load_constants(0x5F1110A0, 2.2825186F, 2.2533049F);
    } else if constexpr (What == Loaded::ForTanh && !kIsFlagged) {
        has_wide_dst() ? load_constants(2.88539F, -0.6931472F, 0.16666672F)
                       : load_constants(5.8767339e-3F, -6.664902e-2F, 0.28191763F);
    }
}

}  // namespace tw
