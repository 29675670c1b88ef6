#pragma once

// SFPI's vectors of 32 lanes, and the conditions that mask them. Every branch of a v_if runs; assignments, to
// variables as well as to DST, change only the enabled lanes.

#pragma clang system_header  // passing a 128-byte vector draws an ABI warning, though none leaves the kernel

#include "../types.h"

#define sfpi_inline TW_INLINE
#define TW_EACH_COMPARISON(X) X(==) X(!=) X(<) X(<=) X(>) X(>=)

namespace tw {

using Floats = float __attribute__((ext_vector_type(32), aligned(4)));
using Ints = int32_t __attribute__((ext_vector_type(32), aligned(4)));
using Bits = uint32_t __attribute__((ext_vector_type(32), aligned(4)));

// sfpu/configured.h defines these for each kernel.
constexpr bool is_blackhole();
constexpr bool has_wide_dst();
constexpr bool has_approx_mode();

/// All ones in the lanes that conditions have switched off.
inline Ints disabled_lanes;

/// For the sanitizer, each lane's origin if it was never written. Only copies and float arithmetic pass it on.
struct LaneOrigins {
#ifdef TILEWORK_CHECKED
    Bits of_lanes{};

    TW_INLINE void assign(const LaneOrigins& other) { of_lanes = disabled_lanes < 0 ? of_lanes : other.of_lanes; }
    TW_INLINE LaneOrigins with(const LaneOrigins& other) const {
        return {of_lanes | (of_lanes == 0 ? other.of_lanes : Bits(0))};
    }
    /// Multiplying by an initialised zero gives an initialised result.
    TW_INLINE LaneOrigins times(const LaneOrigins& other, Floats others) const {
        return {other.of_lanes == 0 && others == 0 ? Bits(0) : of_lanes};
    }
    TW_INLINE void load(uint32_t vector) { tw_dst_load_origins(vector, &of_lanes); }
    TW_INLINE void store(uint32_t vector) const { tw_dst_store_origins(vector, &of_lanes); }
#else
    TW_INLINE void assign(LaneOrigins /*other*/) {}
    TW_INLINE LaneOrigins with(LaneOrigins /*other*/) const { return {}; }
    TW_INLINE LaneOrigins times(LaneOrigins /*other*/, Floats /*others*/) const { return {}; }
    TW_INLINE void load(uint32_t /*vector*/) {}
    TW_INLINE void store(uint32_t /*vector*/) const {}
#endif
};

/// From a sign and a magnitude to two's complement, or back.
TW_INLINE Bits other_signed_form(Bits bits) { return (Ints)bits < 0 ? 0x80000000 - bits : bits; }

template <class T>
concept Whole = __is_integral(T) || __is_enum(T);

}  // namespace tw

namespace sfpi {

struct vCond {
    tw::Ints holds;  // all ones or zero

    TW_INLINE friend vCond operator&&(vCond a, vCond b) { return {a.holds & b.holds}; }
    TW_INLINE friend vCond operator||(vCond a, vCond b) { return {a.holds | b.holds}; }
    TW_INLINE vCond operator!() const { return {~holds}; }
};
using vBool = vCond;

/// What vectors of every type have: their bits.
struct vBase {
    tw::Bits bits;
    [[no_unique_address]] tw::LaneOrigins origins{};

    TW_INLINE const vBase& get() const { return *this; }
    TW_INLINE void assign(tw::Bits other, const tw::LaneOrigins& others = {}) {
        bits = tw::disabled_lanes < 0 ? bits : other;
        origins.assign(others);
    }
};

struct vFloat : vBase {
    TW_INLINE constexpr vFloat() : vBase{} {}
    TW_INLINE constexpr vFloat(float value) : vBase{tw::Bits(tw::bits_of(value))} {}
    TW_INLINE explicit vFloat(vBase other) : vBase(other) {}
    vFloat(const vFloat&) = default;

    TW_INLINE static vFloat of(tw::Floats lanes, const tw::LaneOrigins& from = {}) {
        return vFloat(vBase{(tw::Bits)lanes, from});
    }
    TW_INLINE tw::Floats lanes() const { return (tw::Floats)bits; }

    TW_INLINE vFloat& operator=(const vFloat& other) {
        assign(other.bits, other.origins);
        return *this;
    }
    TW_INLINE vFloat operator+() const { return *this; }
    TW_INLINE vFloat operator-() const { return of(-lanes(), origins); }
    TW_INLINE vFloat& operator++() { return *this += 1.0F; }
    TW_INLINE vFloat& operator--() { return *this -= 1.0F; }
    TW_INLINE vFloat operator++(int) {
        const vFloat old = *this;
        ++*this;
        return old;
    }
    TW_INLINE vFloat operator--(int) {
        const vFloat old = *this;
        --*this;
        return old;
    }

    // As on a card, a sum takes a product unrounded. Range reductions and remainders count on that.
#define TW_ARITHMETIC(op, from)                                                     \
    TW_INLINE friend vFloat operator op(const vFloat& a, const vFloat& b) {         \
        _Pragma("clang fp contract(fast)") return of(a.lanes() op b.lanes(), from); \
    }                                                                               \
    TW_INLINE vFloat& operator op##=(const vFloat & b) { return *this = *this op b; }
#define TW_COMPARISON(op) \
    TW_INLINE friend vCond operator op(const vFloat& a, const vFloat& b) { return {a.lanes() op b.lanes()}; }
    TW_ARITHMETIC(+, a.origins.with(b.origins))
    TW_ARITHMETIC(-, a.origins.with(b.origins))
    TW_ARITHMETIC(*, a.origins.times(b.origins, b.lanes()).with(b.origins.times(a.origins, a.lanes())))
    TW_EACH_COMPARISON(TW_COMPARISON)
#undef TW_COMPARISON
#undef TW_ARITHMETIC
};

/// A place in DST or a register, whose contents have whatever type they are read as.
struct vUntyped : vFloat {
    using vFloat::vFloat;
};

template <bool Signed>
struct vInteger : vBase {
    TW_INLINE constexpr vInteger() : vBase{} {}
    template <tw::Whole T>
    TW_INLINE constexpr vInteger(T value) : vBase{tw::Bits(static_cast<uint32_t>(value))} {}
    TW_INLINE vInteger(const vInteger<!Signed>& other) : vBase(other) {}
    TW_INLINE vInteger(const vUntyped& other) : vBase(other) {}
    template <class Reference>
        requires(Signed && requires { Reference::has_magnitudes(); })
    TW_INLINE vInteger(const Reference& other)
        : vBase{Reference::has_magnitudes() ? tw::other_signed_form(other.bits) : other.bits, other.origins} {}
    TW_INLINE vInteger(vCond condition) : vBase{(tw::Bits)condition.holds & 1} {}
    TW_INLINE explicit vInteger(vBase other) : vBase(other) {}
    vInteger(const vInteger&) = default;

    TW_INLINE static vInteger of(tw::Bits lanes) { return vInteger(vBase{lanes}); }
    TW_INLINE auto lanes() const {
        if constexpr (Signed) {
            return (tw::Ints)bits;
        } else {
            return bits;
        }
    }

    TW_INLINE vInteger& operator=(const vInteger& other) {
        assign(other.bits, other.origins);
        return *this;
    }
    TW_INLINE vInteger operator-() const { return of(-bits); }
    TW_INLINE vInteger operator~() const { return of(~bits); }
    TW_INLINE vInteger& operator++() { return *this += 1; }
    TW_INLINE vInteger& operator--() { return *this -= 1; }
    TW_INLINE vInteger operator++(int) { return ++*this - 1; }
    TW_INLINE vInteger operator--(int) { return --*this + 1; }

    // The left operand decides the type, unless it is a scalar or the other is an unsigned mask.
#define TW_ARITHMETIC(op, result)                                                              \
    TW_INLINE vInteger operator op(const vInteger& b) const { return of((tw::Bits)(result)); } \
    template <tw::Whole T>                                                                     \
    TW_INLINE friend vInteger operator op(T a, const vInteger& b) {                            \
        return vInteger(a) op b;                                                               \
    }                                                                                          \
    TW_INLINE vInteger& operator op##=(const vInteger & b) { return *this = *this op b; }
#define TW_COMPARISON(op)                                                                          \
    TW_INLINE vCond operator op(const vInteger& b) const { return {lanes() op b.lanes()}; }        \
    TW_INLINE vCond operator op(const vInteger<!Signed>& b) const { return *this op vInteger(b); } \
    template <tw::Whole T>                                                                         \
    TW_INLINE vCond operator op(T b) const {                                                       \
        return *this op vInteger(b);                                                               \
    }                                                                                              \
    template <tw::Whole T>                                                                         \
    TW_INLINE friend vCond operator op(T a, const vInteger& b) {                                   \
        return vInteger(a) op b;                                                                   \
    }
#define TW_WITH_UNSIGNED(op)                                   \
    template <class T>                                         \
        requires(Signed && __is_base_of(vInteger<false>, T))   \
    TW_INLINE vInteger<false> operator op(const T & b) const { \
        return vInteger<false>::of(bits op b.bits);            \
    }
    TW_WITH_UNSIGNED(&)
    TW_WITH_UNSIGNED(|)
    TW_WITH_UNSIGNED(^)
#undef TW_WITH_UNSIGNED
    TW_ARITHMETIC(+, bits + b.bits)
    TW_ARITHMETIC(-, bits - b.bits)
    TW_ARITHMETIC(&, bits& b.bits)
    TW_ARITHMETIC(|, bits | b.bits)
    TW_ARITHMETIC(^, bits ^ b.bits)
    TW_ARITHMETIC(<<, bits << (b.bits & 31))
    TW_ARITHMETIC(>>, lanes() >> (b.lanes() & 31))
    TW_EACH_COMPARISON(TW_COMPARISON)
#undef TW_COMPARISON
#undef TW_ARITHMETIC
};
#undef TW_EACH_COMPARISON

using vInt = vInteger<true>;
using vUInt = vInteger<false>;

/// Never negative, and so fit for either kind of integer. It shifts zeros in, even if it is 2^31.
struct vMag : vInt {
    using vInt::vInt;
    TW_INLINE explicit vMag(const vInt& other) : vInt(other) {}
    template <class Reference>
        requires requires { Reference::kLayout; }
    TW_INLINE vMag(const Reference& other) : vInt(static_cast<const vBase&>(other)) {}

    TW_INLINE vUInt operator|(const vUInt& other) const { return other | *this; }
    TW_INLINE vUInt operator^(const vUInt& other) const { return other ^ *this; }
    TW_INLINE vMag operator>>(const vUInt& amount) const { return vMag(vUInt(*this) >> amount); }
    TW_INLINE vUInt operator<<(const vUInt& amount) const { return vUInt(*this) << amount; }
    TW_INLINE vMag& operator>>=(const vUInt& amount) { return *this = *this >> amount; }
};

/// A magnitude up to `Largest`, with a sign bit unless `Sign` is zero.
template <uint32_t Largest, uint32_t Sign>
struct vMagnitude : vUInt {
    static constexpr uint32_t kLargest = Largest;
    static constexpr uint32_t kSign = Sign;

    using vUInt::vUInt;
    template <uint32_t Smaller>
    TW_INLINE vMagnitude(const vMagnitude<Smaller, Sign>& other) : vUInt(other) {}
    template <class Reference>
        requires(Sign != 0 && Reference::kLayout == ckernel::DataLayout::I32)
    TW_INLINE vMagnitude(const Reference& other) : vUInt(vBase{tw::other_signed_form(other.bits)}) {}
};
using vSMag = vMagnitude<0x7FFFFFFF, 0x80000000>;
using vSMag16 = vMagnitude<32767, 0x80000000>;
using vSMag8 = vMagnitude<127, 0x80000000>;
using vUInt16 = vMagnitude<65535, 0>;
using vUInt8 = vMagnitude<255, 0>;

template <class T>
concept vSignAndMagnitude = T::kSign != 0;

/// Constants that fit one instruction: a float cut short, or an integer that holds the 16 bits.
struct sFloat16b : vFloat {
    TW_INLINE constexpr sFloat16b(double value)
        : vFloat(tw::float_of(tw::bits_of(static_cast<float>(value)) & 0xFFFF0000)) {}
    template <tw::Whole T>
    TW_INLINE constexpr sFloat16b(T bits) : vFloat(tw::float_of(static_cast<uint32_t>(bits) << 16)) {}
};
struct sFloat16a : vFloat {
    TW_INLINE constexpr sFloat16a(double value)
        : vFloat(tw::float_of(tw::bits_of(static_cast<float>(value)) & 0xFFFFE000)) {}
    template <tw::Whole T>
    TW_INLINE constexpr sFloat16a(T bits) : vFloat(tw::float_of_half(static_cast<uint32_t>(bits))) {}
};
using s2vFloat16b = sFloat16b;
using s2vFloat16a = sFloat16a;

/// Hints for a card's compiler.
TW_INLINE vCond nearby(vCond condition) { return condition; }
struct lreg_pressure {
    lreg_pressure(bool = true) {}
};

/// One v_if or v_block, from its start to its end.
class Branches {
public:
    TW_INLINE Branches() : before_(tw::disabled_lanes), outer_(before_) {}
    TW_INLINE ~Branches() { tw::disabled_lanes = before_; }

    TW_INLINE void narrow(vCond condition) { tw::disabled_lanes |= ~condition.holds; }
    TW_INLINE void narrow(const vInt& value) { narrow(value != 0); }
    TW_INLINE void otherwise() { outer_ = tw::disabled_lanes = outer_ | ~tw::disabled_lanes; }

private:
    tw::Ints before_;
    tw::Ints outer_;  // what is off apart from the latest condition
};

}  // namespace sfpi

// clang-format off
#define v_block { ::sfpi::Branches tw_branches;
#define v_and(...) tw_branches.narrow(__VA_ARGS__)
#define v_endblock }
#define v_if(...) v_block v_and(__VA_ARGS__);
#define v_else tw_branches.otherwise();
#define v_elseif(...) v_else v_and(__VA_ARGS__);
#define v_endif }
// clang-format on
