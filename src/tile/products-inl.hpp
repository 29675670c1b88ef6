// The step that every product routine repeats. Compiled once per SIMD target.

#if defined(TILEWORK_TILE_PRODUCTS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TILEWORK_TILE_PRODUCTS_INL
#undef TILEWORK_TILE_PRODUCTS_INL
#else
#define TILEWORK_TILE_PRODUCTS_INL
#endif

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tilework::HWY_NAMESPACE {

/// Lanes may be paired only where `multiplies_pairs`.
template <bool Paired, class Vector>
HWY_INLINE Vector add_products(Vector left, Vector right, Vector sum) {
#if HWY_TARGET == HWY_AVX3
    if constexpr (Paired) {  // Highway 1.0 has no target with this instruction
        asm("vdpbf16ps %2, %1, %0" : "+v"(sum.raw) : "v"(left.raw), "v"(right.raw));
        return sum;
    }
#endif
    return hwy::HWY_NAMESPACE::MulAdd(left, right, sum);
}

}  // namespace tilework::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
