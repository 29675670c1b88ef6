#pragma once

#include "configure.h"

namespace tw {

/// How many tiles one pack_tile packs. Only llk_pack_init makes it more than one.
inline uint32_t pack_width = 1;

TW_INLINE void pack_tiles(const char* call, uint32_t dst, uint32_t cb, uint32_t page) {
    if (pack_width != 1 && page == TW_AFTER_LAST_PACK) {
        tw_fail("after llk_pack_init with several tiles, Tilework emulates only packs that give their page");
    }
    for (uint32_t i = 0; i < pack_width; ++i) {
        tw_pack_tile(call, dst + i, cb, page + i);
    }
}

}  // namespace tw

namespace ckernel {

/// A threshold is the bits of a bfloat16.
class ReluConfig {
public:
    static constexpr ReluConfig none() { return {NO_RELU, 0}; }
    static constexpr ReluConfig zero() { return {ZERO_RELU, 0}; }
    static constexpr ReluConfig min_threshold(uint32_t bits) { return {MIN_THRESHOLD_RELU, bits}; }
    static constexpr ReluConfig max_threshold(uint32_t bits) { return {MAX_THRESHOLD_RELU, bits}; }
    static constexpr ReluConfig from_packed(uint32_t word) { return {static_cast<ReluType>(word & 3), word >> 16}; }

    constexpr ReluType get_mode() const { return mode_; }
    constexpr uint32_t get_threshold() const { return threshold_; }

private:
    constexpr ReluConfig(ReluType mode, uint32_t threshold) : mode_(mode), threshold_(threshold) {}

    ReluType mode_;
    uint32_t threshold_;
};

template <auto...>
TW_INLINE void pack_init(uint32_t, uint32_t = 0) {
    tw::pack_width = 1;
    tw_pack_init(__func__, tw::kPackTiles, TW_SURELY);
}

/// `page` counts only when `out_of_order_output` is set. Otherwise the tile goes after the last one packed.
template <bool out_of_order_output = false, auto...>
TW_INLINE void pack_tile(uint32_t dst, uint32_t cb, uint32_t page = 0) {
    tw::pack_tiles(__func__, dst, cb, out_of_order_output ? page : TW_AFTER_LAST_PACK);
}

#define TW_PACK_BLOCK(name)                                          \
    template <auto...>                                               \
    TW_INLINE void name(uint32_t dst, uint32_t cb, uint32_t tiles) { \
        for (uint32_t i = 0; i < tiles; ++i) {                       \
            tw_pack_tile(#name, dst + i, cb, TW_AFTER_LAST_PACK);    \
        }                                                            \
    }
TW_PACK_BLOCK(pack_block)
TW_PACK_BLOCK(pack_tile_block)
TW_PACK_BLOCK(matmul_pack_tile)
#undef TW_PACK_BLOCK

TW_INLINE void pack_reconfig_l1_acc(uint32_t enabled) { tw_pack_accumulate(enabled); }
TW_INLINE void pack_relu_config(const ReluConfig& config) {
    tw_pack_relu(static_cast<TwRelu>(config.get_mode()), tw::float_of(config.get_threshold() << 16));
}
TW_INLINE void pack_relu_config(uint32_t word) { pack_relu_config(ReluConfig::from_packed(word)); }

}  // namespace ckernel
