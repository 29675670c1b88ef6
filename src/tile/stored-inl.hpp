// Float16_b values, worked on where they lie. Compiled once per SIMD target.

#if defined(TILEWORK_TILE_STORED_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TILEWORK_TILE_STORED_INL
#undef TILEWORK_TILE_STORED_INL
#else
#define TILEWORK_TILE_STORED_INL
#endif

#include "tilework/tile/formats-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tilework::HWY_NAMESPACE {

constexpr size_t kStoredVectorBytes = hn::MaxLanes(StoreTag()) * sizeof(uint32_t);
constexpr size_t kBytesFetchedAhead = 1024;

template <class V>
HWY_INLINE V absorbing_times(V a, V b) {
    const V zero = hn::Zero(hn::DFromV<V>());
    return hn::IfThenZeroElse(hn::Or(a == zero, b == zero), a * b);
}

HWY_INLINE hn::Vec<StoreTag> load_stored(const std::byte* values) {
    return hn::LoadU(StoreTag(), reinterpret_cast<const uint32_t*>(values));
}

/// Each 32-bit lane holds two values, which are taken in turn without moving them to other lanes.
template <class Function, class... Operands>
HWY_INLINE void map_stored(Function function, std::byte* out, Operands... operands) {
    const StoreTag d;
    const hn::RebindToFloat<StoreTag> df;
    const auto upper_half = hn::Set(d, 0xFFFF0000);
    const auto upper = hn::BitCast(d, function(hn::BitCast(df, hn::And(operands, upper_half))...));
    const auto lower = hn::BitCast(d, function(hn::BitCast(df, hn::ShiftLeft<16>(operands))...));
#if HWY_TARGET == HWY_AVX3
    // Both halves round at once, as in `store_two`.
    if (HWY_LIKELY(_mm512_cmpunord_ps_mask(_mm512_castsi512_ps(upper.raw), _mm512_castsi512_ps(lower.raw)) == 0)) {
        const __m512i kept = hn::OrAnd(hn::ShiftRight<16>(lower), upper, upper_half).raw;
        const __m512i dropped = hn::OrAnd(hn::ShiftLeft<16>(upper), lower, hn::Set(d, 0xFFFF)).raw;
        const __m512i one = _mm512_set1_epi16(1);
        const __mmask32 rises = _mm512_cmpgt_epu16_mask(dropped | (kept & one), _mm512_set1_epi16(-0x8000));
        _mm512_storeu_si512(out, _mm512_mask_add_epi16(kept, rises, kept, one));
        return;
    }
#endif
    hn::StoreU(hn::OrAnd(hn::ShiftRight<16>(rounded_for_bfloat16(lower)), rounded_for_bfloat16(upper), upper_half), d,
               reinterpret_cast<uint32_t*>(out));
}

}  // namespace tilework::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
