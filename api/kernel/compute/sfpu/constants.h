#pragma once

// The constants and tables that SFPU inits load on a card. Our routines need none, but a checked run follows them.
// A row says only what is true of every release: functions that have none need nothing, and their inits spoil nothing.

#include "loaded.h"

namespace tw {

// The tables share one set of registers, and the constants another. A function's own bit is the lowest that it accepts.
constexpr uint32_t kGeluTable = 1 << 0;
constexpr uint32_t kSigmoidTable = 1 << 1;
constexpr uint32_t kTanhTable = 1 << 2;
constexpr uint32_t kFastExpConstants = 1 << 3;
constexpr uint32_t kLogConstants = 1 << 4;
constexpr uint32_t kRootConstants = 1 << 5;
constexpr uint32_t kReciprocalConstants = 1 << 6;  // the precise exponential uses them too
constexpr uint32_t kCumsumProgram = 1 << 7;
constexpr uint32_t kTopkSettings = 1 << 8;

constexpr uint32_t kTables = kGeluTable | kSigmoidTable | kTanhTable;
constexpr uint32_t kConstants = kFastExpConstants | kLogConstants | kRootConstants | kReciprocalConstants;

struct SfpuConstants {
    const char* init;
    uint32_t needed;  // any one of them
    uint32_t loaded;
    uint32_t spoiled;
};

inline constexpr SfpuConstants kSfpuConstants[] = {
    {"cumsum_tile_init", kCumsumProgram, kCumsumProgram, 0},
    {"div_binary_tile_init", kReciprocalConstants, kReciprocalConstants, kConstants},
    {"erfinv_tile_init", kLogConstants, kLogConstants, kConstants},
    {"exp_tile_init", kReciprocalConstants, kReciprocalConstants | kFastExpConstants, kConstants},
    {"exp2_tile_init", kReciprocalConstants, kReciprocalConstants, kConstants},
    {"expm1_tile_init", kReciprocalConstants, kReciprocalConstants, kConstants},
    {"gelu_tile_init", kGeluTable, kGeluTable, kTables},
    {"log_tile_init", kLogConstants, kLogConstants, kConstants},
    {"log1p_tile_init", kLogConstants, kLogConstants, kConstants},
    {"log_with_base_tile_init", kLogConstants, kLogConstants, kConstants},
    {"recip_tile_init", kReciprocalConstants, kReciprocalConstants, kConstants},
    {"rsqrt_tile_init", kRootConstants | kReciprocalConstants, kRootConstants | kReciprocalConstants, kConstants},
    {"sigmoid_tile_init", kSigmoidTable | kReciprocalConstants, kSigmoidTable, kTables},
    {"sqrt_tile_init", kRootConstants, kRootConstants, kConstants},
    {"tanh_tile_init", kTanhTable, kTanhTable, kTables},
    {"topk_tile_init", kTopkSettings, kTopkSettings, 0},
    // In some releases these load what other functions can use.
    {"atan_tile_init", 0, kReciprocalConstants, 0},
    {"elu_tile_init", 0, kReciprocalConstants, 0},
    {"erf_tile_init", 0, kReciprocalConstants, 0},
    {"erfc_tile_init", 0, kReciprocalConstants, 0},
    {"power_binary_tile_init", 0, kReciprocalConstants, 0},
    {"silu_tile_init", 0, kReciprocalConstants | kSigmoidTable, 0},
};

/// An init for the pack thread finds the row of its twin.
constexpr SfpuConstants constants_of(const char* init) {
    for (const SfpuConstants& row : kSfpuConstants) {
        if (__builtin_strncmp(init, row.init, __builtin_strlen(row.init)) == 0) {
            return row;
        }
    }
    return {init, 0, 0, 0};
}

/// For exp and gelu, a first flag chooses the approximation, which has other needs.
template <auto... Flags>
constexpr uint32_t needed_with(const SfpuConstants& row) {
    if (row.needed == kGeluTable) {
        return flag_at<0, Flags...>(true) ? kGeluTable : 0;
    }
    return (row.loaded & kFastExpConstants) != 0 && flag_at<0, Flags...>(false) ? kFastExpConstants : row.needed;
}

}  // namespace tw

/// In a function that has `init` as its init, with the template flags that it was given.
#define TW_NEEDS_INIT(init, ...)                                                                                      \
    if constexpr (constexpr uint32_t kNeeded = tw::needed_with<__VA_ARGS__>(tw::constants_of(#init)); kNeeded != 0) { \
        tw_sfpu_needs(__func__, kNeeded == tw::kFastExpConstants ? #init "<true>" : #init, kNeeded);                  \
    }

#define TW_SFPU_INIT(name)                                                                            \
    template <auto... Flags>                                                                          \
    TW_INLINE void name() {                                                                           \
        if constexpr (constexpr tw::SfpuConstants kRow = tw::constants_of(#name); kRow.loaded != 0) { \
            tw_sfpu_init(#name, kRow.loaded, kRow.spoiled);                                           \
            tw::load<tw::loaded_by(#name), Flags...>();                                               \
        }                                                                                             \
    }
