#pragma once

// dst_reg, l_reg and the constant registers.

#pragma clang system_header

#include <tilework/tensix/compute/instructions_abi.h>

#include "vectors.h"

namespace tw {

inline TwDstCursor dst_cursor{.constant_bytes = sizeof(sfpi::vFloat)};

inline Bits local_registers[8];

union ConstantRegister {
    sfpi::vFloat floats{};
    sfpi::vInt integers;
};
/// Static, so that what inits load costs nothing in a kernel that never reads it.
static ConstantRegister constant_registers[3];

TW_INLINE void issue(uint32_t word) {
    tw_sfpu_issue(word, local_registers, constant_registers, &disabled_lanes, &dst_cursor);
}

/// Static, so that the test of it folds away in a kernel that never records.
static bool uses_replay = false;
TW_INLINE bool is_recording() { return uses_replay && dst_cursor.to_record != 0; }

TW_INLINE void advance_dst_counter(uint32_t flags, uint32_t rows) {
    if (is_recording()) {
        issue(TW_OP_INCRWC << 24 | flags << 18 | rows % 16 << 14);
    } else {
        dst_cursor.increase(flags, rows);
    }
}

// Gathering the lanes here instead would make SFPI kernels several times slower to compile.
struct DstPlace {
    uint32_t vector;

    TW_INLINE sfpi::vBase load() const {
        Bits bits;
        LaneOrigins origins;
        tw_dst_load(vector, &bits);
        origins.load(vector);
        return {bits, origins};
    }
    TW_INLINE void store(Bits bits, LaneOrigins origins, bool are_floats) const {
        (are_floats ? tw_dst_store_floats : tw_dst_store)(vector, &bits);
        origins.store(vector);
    }
};

struct RegisterPlace {
    uint32_t index;

    TW_INLINE sfpi::vBase load() const { return {local_registers[index % 8]}; }
    TW_INLINE void store(Bits bits, LaneOrigins /*origins*/, bool /*are_floats*/) const {
        local_registers[index % 8] = bits;
    }
};

}  // namespace tw

namespace sfpi {

using ckernel::DataLayout;

/// `Layout` is how the place holds its values, if that is not as the vector does.
template <class Place, DataLayout Layout = DataLayout::Default>
class vReference : public vUntyped {
public:
    static constexpr DataLayout kLayout = Layout;

    /// Whether a vInt is taken to lie here as a sign and a magnitude, which is Wormhole's default for DST.
    static constexpr bool has_magnitudes() {
        return Layout == DataLayout::SM32 ||
               (Layout == DataLayout::Default && __is_same(Place, tw::DstPlace) && !tw::is_blackhole());
    }

    TW_INLINE explicit vReference(Place place) : vUntyped(place.load()), place_(place) {}
    TW_INLINE vReference(Place place, const vBase& loaded) : vUntyped(loaded), place_(place) {}
    vReference(const vReference&) = default;

    /// The same place, after which dst_reg moves as an address mode says.
    template <DataLayout Other = DataLayout::Default>
    TW_INLINE auto mode(int address_mode = -1) const {
        if (address_mode >= 0) {
            tw::dst_cursor.advance(
                tw::dst_cursor
                    .modes[tw::is_blackhole() ? address_mode % 8 : address_mode % 4 + tw::dst_cursor.first_mode]);
        }
        return vReference < Place, Other == DataLayout::Default ? Layout : Other > (place_, *this);
    }
    TW_INLINE void in_use() const {}

    template <class T>
        requires(__is_base_of(vBase, T))
    TW_INLINE vReference& operator=(const T& value) {
        if constexpr (Layout == DataLayout::U16 || Layout == DataLayout::LO16) {
            return store(vBase{value.bits & 0xFFFF, value.origins}, false);
        } else if (__is_same(T, vInt) ? has_magnitudes() : Layout == DataLayout::I32 && vSignAndMagnitude<T>) {
            return store(vBase{tw::other_signed_form(value.bits), value.origins}, false);
        } else {
            return store(value, __is_same(T, vFloat));
        }
    }
    TW_INLINE vReference& operator=(const vReference& value) { return *this = static_cast<const vBase&>(value); }
    TW_INLINE vReference& operator=(double value) { return *this = vFloat(static_cast<float>(value)); }
    template <tw::Whole T>
    TW_INLINE vReference& operator=(T value) {
        return *this = vUInt(value);
    }

    TW_INLINE vReference& operator+=(const vFloat& value) { return *this = *this + value; }
    TW_INLINE vReference& operator-=(const vFloat& value) { return *this = *this - value; }
    TW_INLINE vReference& operator*=(const vFloat& value) { return *this = *this * value; }

private:
    TW_INLINE vReference& store(const vBase& value, bool are_floats) {
        assign(value.bits, value.origins);
        place_.store(bits, origins, are_floats);
        return *this;
    }

    Place place_;
};

struct DstRegisters {
    TW_INLINE vReference<tw::DstPlace> operator[](int index) const {
        return vReference(tw::DstPlace{(tw::dst_cursor.base + tw::dst_cursor.counter) / 2 + index});
    }
    TW_INLINE void operator+=(int vectors) const { tw::advance_dst_counter(0, 2 * vectors); }
    TW_INLINE void operator-=(int vectors) const { *this += -vectors; }
    TW_INLINE void operator++() const { *this += 1; }
    TW_INLINE void operator++(int) const { *this += 1; }
};
inline constexpr DstRegisters dst_reg;

enum class LRegs { LReg0, LReg1, LReg2, LReg3, LReg4, LReg5, LReg6, LReg7, LRegCount };
struct LocalRegisters {
    TW_INLINE vReference<tw::RegisterPlace> operator[](LRegs index) const {
        return vReference(tw::RegisterPlace{static_cast<uint32_t>(index)});
    }
};
inline constexpr LocalRegisters l_reg;

inline constexpr vFloat vConst0 = 0.0F;
inline constexpr vFloat vConst1 = 1.0F;
inline constexpr vFloat vConstNeg1 = -1.0F;
inline constexpr vFloat vConst0p8373 = 0.8373F;

inline constexpr vInt vConstTileId = [] {
    vInt twice_the_lane;
    twice_the_lane.bits = tw::Bits{0,  2,  4,  6,  8,  10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30,
                                   32, 34, 36, 38, 40, 42, 44, 46, 48, 50, 52, 54, 56, 58, 60, 62};
    return twice_the_lane;
}();

// Three registers, each under two names.
static constexpr vFloat& vConstFloatPrgm0 = tw::constant_registers[0].floats;
static constexpr vInt& vConstIntPrgm0 = tw::constant_registers[0].integers;
static constexpr vFloat& vConstFloatPrgm1 = tw::constant_registers[1].floats;
static constexpr vInt& vConstIntPrgm1 = tw::constant_registers[1].integers;
static constexpr vFloat& vConstFloatPrgm2 = tw::constant_registers[2].floats;
static constexpr vInt& vConstIntPrgm2 = tw::constant_registers[2].integers;

}  // namespace sfpi
