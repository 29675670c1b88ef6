#pragma once

// The names for the fields of raw instructions.

#include "../types.h"

namespace sfpi {

constexpr unsigned SFP_LREG_COUNT = 8, SFP_DESTREG_STRIDE = 2, SFP_DESTREG_COUNT = 512;

#define TW_FORMATS(prefix)                                                                                   \
    constexpr unsigned prefix##_SRCB = 0, prefix##_FP16A = 1, prefix##_FP16B = 2, prefix##_FP32 = 3,         \
                       prefix##_INT32 = 4, prefix##_INT8 = 5, prefix##_UINT16 = 6, prefix##_HI16 = 7,        \
                       prefix##_INT16 = 8, prefix##_LO16 = 9, prefix##_SM32 = 12, prefix##_INT32_TO_SM = 12, \
                       prefix##_LO16_ONLY = 14, prefix##_HI16_ONLY = 15;
TW_FORMATS(SFPLOAD_MOD0_FMT)
TW_FORMATS(SFPSTORE_MOD0_FMT)
#undef TW_FORMATS

// Wormhole reads only two bits of an address mode, so 7 is its 3.
constexpr unsigned SFPLOAD_ADDR_MODE_NOINC = 7, SFPSTORE_ADDR_MODE_NOINC = 7;

constexpr unsigned SFPLOADI_MOD0_FLOATB = 0, SFPLOADI_MOD0_FLOATA = 1, SFPLOADI_MOD0_USHORT = 2,
                   SFPLOADI_MOD0_SHORT = 4, SFPLOADI_MOD0_UPPER = 8, SFPLOADI_MOD0_LOWER = 10;
constexpr unsigned SFPABS_MOD1_INT = 0, SFPABS_MOD1_FLOAT = 1;
constexpr unsigned SFPARECIP_MOD1_RECIP = 0, SFPARECIP_MOD1_COND_RECIP = 1, SFPARECIP_MOD1_EXP = 2;
constexpr unsigned SFPCAST_MOD1_SM32_TO_FP32_RNE = 0, SFPCAST_MOD1_SM32_TO_FP32_RNS = 1,
                   SFPCAST_MOD1_INT32_TO_FP32_RNE = 0, SFPCAST_MOD1_INT32_TO_FP32_RNS = 1, SFPCAST_MOD1_INT32_ABS = 2,
                   SFPCAST_MOD1_INT32_TO_SM32 = 3;
constexpr unsigned SFPCONFIG_MOD1_ARG_IMM = 1, SFPCONFIG_SRC_RAND = 9, SFPCONFIG_DEST_LREG11 = 11,
                   SFPCONFIG_DEST_LREG12 = 12, SFPCONFIG_DEST_LREG13 = 13, SFPCONFIG_DEST_LREG14 = 14,
                   SFPCONFIG_DEST_SFPU_CTRL = 15;
constexpr unsigned SFPENCC_IMM12_NEITHER = 0, SFPENCC_IMM12_BOTH = 3, SFPENCC_MOD1_EU_R1 = 0, SFPENCC_MOD1_EC_R1 = 1,
                   SFPENCC_MOD1_EI_R1 = 2, SFPENCC_MOD1_EU_RI = 8, SFPENCC_MOD1_EC_RI = 9, SFPENCC_MOD1_EI_RI = 10;
constexpr unsigned SFPEXEXP_MOD1_DEBIAS = 0, SFPEXEXP_MOD1_NODEBIAS = 1, SFPEXEXP_MOD1_SET_CC_SGN_EXP = 2,
                   SFPEXEXP_MOD1_SET_CC_COMP_EXP = 8, SFPEXEXP_MOD1_SET_CC_SGN_COMP_EXP = 10;
constexpr unsigned SFPEXMAN_MOD1_PAD8 = 0, SFPEXMAN_MOD1_PAD9 = 1;
constexpr unsigned SFPIADD_MOD1_ARG_LREG_DST = 0, SFPIADD_MOD1_ARG_IMM = 1, SFPIADD_MOD1_ARG_2SCOMP_LREG_DST = 2,
                   SFPIADD_MOD1_CC_LT0 = 0, SFPIADD_MOD1_CC_NONE = 4, SFPIADD_MOD1_CC_GTE0 = 8;
constexpr unsigned SFPLUT_MOD0_SGN_UPDATE = 0, SFPLUT_MOD0_SGN_RETAIN = 4;
constexpr unsigned SFPLUTFP32_MOD0_FP32_3ENTRY_TABLE = 0, SFPLUTFP32_MOD0_FP16_6ENTRY_TABLE1 = 2,
                   SFPLUTFP32_MOD0_FP16_6ENTRY_TABLE2 = 3, SFPLUTFP32_MOD0_FP16_3ENTRY_TABLE = 10,
                   SFPLUTFP32_MOD0_SGN_UPDATE = 0, SFPLUTFP32_MOD0_SGN_RETAIN = 4;
constexpr unsigned SFPLZ_MOD1_CC_NONE = 0, SFPLZ_MOD1_CC_NE0 = 2, SFPLZ_MOD1_CC_COMP = 8, SFPLZ_MOD1_CC_EQ0 = 10,
                   SFPLZ_MOD1_NOSGN_MASK = 4, SFPLZ_MOD1_NOSGN_CC_NONE = 4, SFPLZ_MOD1_NOSGN_CC_NE0 = 6,
                   SFPLZ_MOD1_NOSGN_CC_COMP = 12, SFPLZ_MOD1_NOSGN_CC_EQ0 = 14;
constexpr unsigned SFPMAD_MOD1_OFFSET_NONE = 0, SFPMAD_MOD1_SRCA_LREG7 = 4, SFPMAD_MOD1_DST_LREG7 = 8;
constexpr unsigned SFPMOV_MOD1_COMPSIGN = 1, SFPMOV_MOD1_CONFIG = 8;
constexpr unsigned SFPMUL24_MOD1_NONE = 0, SFPMUL24_MOD1_LOWER = 0, SFPMUL24_MOD1_UPPER = 1,
                   SFPMUL24_MOD1_SRCA_LREG7 = 4, SFPMUL24_MOD1_DST_LREG7 = 8;
constexpr unsigned SFPPOPC_MOD1_POP = 0, SFPPUSHC_MOD1_PUSH = 0, SFPSDIVP2_MOD1_ADD = 1, SFPSETEXP_MOD1_CPY = 2;
constexpr unsigned SFPSETCC_MOD1_LREG_LT0 = 0, SFPSETCC_MOD1_IMM_BIT0 = 1, SFPSETCC_MOD1_LREG_NE0 = 2,
                   SFPSETCC_MOD1_LREG_GTE0 = 4, SFPSETCC_MOD1_LREG_EQ0 = 6, SFPSETCC_MOD1_COMP = 8;
constexpr unsigned SFPSHFT_MOD1_LOGICAL = 0, SFPSHFT_MOD1_SHIFT_IMM = 0, SFPSHFT_MOD1_SHIFT_LREGC = 1,
                   SFPSHFT_MOD1_ARITHMETIC = 2, SFPSHFT_MOD1_SRC_LREGC = 4;
constexpr unsigned SFPSHFT2_MOD1_COPY4 = 0, SFPSHFT2_MOD1_SUBVEC_CHAINED_COPY4 = 1,
                   SFPSHFT2_MOD1_SUBVEC_SHFLROR1_AND_COPY4 = 2, SFPSHFT2_MOD1_SUBVEC_SHFLROR1 = 3,
                   SFPSHFT2_MOD1_SUBVEC_SHFLSHR1 = 4, SFPSHFT2_MOD1_SHFT_LREG = 5, SFPSHFT2_MOD1_SHFT_IMM = 6;
constexpr unsigned SFPSTOCHRND_RND_NEAREST = 0, SFPSTOCHRND_RND_EVEN = 0, SFPSTOCHRND_RND_STOCH = 1,
                   SFPSTOCHRND_RND_ZERO = 2;
constexpr unsigned SFPSTOCHRND_MOD1_FP32_TO_FP16A = 0, SFPSTOCHRND_MOD1_FP32_TO_FP16B = 1,
                   SFPSTOCHRND_MOD1_FP32_TO_UINT8 = 2, SFPSTOCHRND_MOD1_FP32_TO_SMAG8 = 3,
                   SFPSTOCHRND_MOD1_FP32_TO_INT8 = 3, SFPSTOCHRND_MOD1_SMAG32_TO_UINT8 = 4,
                   SFPSTOCHRND_MOD1_INT32_TO_UINT8 = 4, SFPSTOCHRND_MOD1_SMAG32_TO_SMAG8 = 5,
                   SFPSTOCHRND_MOD1_INT32_TO_INT8 = 5, SFPSTOCHRND_MOD1_FP32_TO_UINT16 = 6,
                   SFPSTOCHRND_MOD1_FP32_TO_SMAG16 = 7, SFPSTOCHRND_MOD1_FP32_TO_INT16 = 7,
                   SFPSTOCHRND_MOD1_CONV_MASK = 7, SFPSTOCHRND_MOD1_IMM8 = 8;
constexpr unsigned SFPSWAP_MOD1_SWAP = 0, SFPSWAP_MOD1_VEC_MIN_MAX = 1, SFPSWAP_MOD1_SUBVEC_MIN01_MAX23 = 2,
                   SFPSWAP_MOD1_SUBVEC_MIN02_MAX13 = 3, SFPSWAP_MOD1_SUBVEC_MIN03_MAX12 = 4,
                   SFPSWAP_MOD1_SUBVEC_MIN0_MAX123 = 5, SFPSWAP_MOD1_SUBVEC_MIN1_MAX023 = 6,
                   SFPSWAP_MOD1_SUBVEC_MIN2_MAX013 = 7, SFPSWAP_MOD1_SUBVEC_MIN3_MAX012 = 8,
                   SFPSWAP_MOD1_VEC_MAX_MIN = 9;
constexpr unsigned CREG_IDX_0P837300003 = 8, CREG_IDX_0 = 9, CREG_IDX_1 = 10, CREG_IDX_NEG_1 = 11, CREG_IDX_PRGM0 = 11,
                   CREG_IDX_PRGM1 = 12, CREG_IDX_PRGM2 = 13, CREG_IDX_PRGM3 = 14, CREG_IDX_TILEID = 15;

}  // namespace sfpi

namespace ckernel {

struct p_sfpu {
    static constexpr uint32_t LREG0 = 0, LREG1 = 1, LREG2 = 2, LREG3 = 3, LREG4 = 4, LREG5 = 5, LREG6 = 6, LREG7 = 7,
                              LREG11 = 11, LREG12 = 12, LREG13 = 13, LREG14 = 14;
    static constexpr uint32_t LCONST_0_8373 = 8, LCONST_0 = 9, LCONST_1 = 10, LCONST_neg1 = 11, LTILEID = 15;
    static constexpr uint32_t kCONST_0 = 0, kCONST_1_FP16A = 0x3C00, kCONST_1_FP16B = 0x3F80;
};

struct p_sfpswap {
    static constexpr uint32_t UNCONDITIONALLY = 0, ALL_ROWS_MAX = 1, ROWS_01_MAX = 2, ROWS_02_MAX = 3, ROWS_03_MAX = 4,
                              ROW_0_MAX = 5, ROW_1_MAX = 6, ROW_2_MAX = 7, ROW_3_MAX = 8;
};

constexpr uint8_t ADDR_MOD_0 = 0, ADDR_MOD_1 = 1, ADDR_MOD_2 = 2, ADDR_MOD_3 = 3, ADDR_MOD_4 = 4, ADDR_MOD_5 = 5,
                  ADDR_MOD_6 = 6, ADDR_MOD_7 = 7;

enum class InstrModLoadStore {
    DEFAULT = 0,
    FP16A = 1,
    FP16B = 2,
    FP32 = 3,
    INT32 = 4,
    INT8 = 5,
    LO16 = 6,
    HI16 = 7,
    INT32_2S_COMP = 12,
    INT8_2S_COMP = 13,
    LO16_ONLY = 14,
    HI16_ONLY = 15
};

enum class InstrModCast {
    INT32_TO_FP32_NEAREST_EVEN,
    INT32_TO_FP32_STOCHASTIC,
    INT32_2S_COMP_TO_INT_SIGN_MAGN,
    INT_SIGN_MAGN_TO_INT32_2S_COMP
};

constexpr bool is_valid_instruction_mode(InstrModLoadStore mode) {
    return mode == InstrModLoadStore::INT32 || mode == InstrModLoadStore::INT32_2S_COMP ||
           mode == InstrModLoadStore::LO16;
}

template <DataFormat Format, bool is_wide = false>
constexpr InstrModLoadStore GetSfpLoadStoreInstrMod() {
    using enum InstrModLoadStore;
    switch (Format) {
        case DataFormat::Float32:
        case DataFormat::Tf32: return FP32;
        case DataFormat::Float16: return is_wide ? FP32 : FP16A;
        case DataFormat::Float16_b: return is_wide ? FP32 : FP16B;
        case DataFormat::Int32:
        case DataFormat::UInt32: return INT32;
        case DataFormat::UInt16: return is_wide ? INT32 : LO16;
        case DataFormat::Int8:
        case DataFormat::UInt8: return INT8;
        default: return DEFAULT;
    }
}

}  // namespace ckernel
