#pragma once

// The vector engine's raw instructions. A kernel owns the state that its SFPI code shares with them.

#include "tilework/tensix/compute/abi.h"

// NOLINTBEGIN(performance-enum-size)

/// X(name, opcode, the layout of its fields)
#define TILEWORK_SFPU_INSTRUCTIONS(X) \
    X(SFPLOAD, 0x70, Access)          \
    X(SFPLOADI, 0x71, Constant)       \
    X(SFPSTORE, 0x72, Access)         \
    X(SFPLUT, 0x73, Constant)         \
    X(SFPMULI, 0x74, Short)           \
    X(SFPADDI, 0x75, Short)           \
    X(SFPDIVP2, 0x76, Plain)          \
    X(SFPEXEXP, 0x77, Plain)          \
    X(SFPEXMAN, 0x78, Plain)          \
    X(SFPIADD, 0x79, Plain)           \
    X(SFPSHFT, 0x7A, Plain)           \
    X(SFPSETCC, 0x7B, Plain)          \
    X(SFPMOV, 0x7C, Plain)            \
    X(SFPABS, 0x7D, Plain)            \
    X(SFPAND, 0x7E, Plain)            \
    X(SFPOR, 0x7F, Plain)             \
    X(SFPNOT, 0x80, Plain)            \
    X(SFPLZ, 0x81, Plain)             \
    X(SFPSETEXP, 0x82, Plain)         \
    X(SFPSETMAN, 0x83, Plain)         \
    X(SFPMAD, 0x84, Product)          \
    X(SFPADD, 0x85, Product)          \
    X(SFPMUL, 0x86, Product)          \
    X(SFPPUSHC, 0x87, Plain)          \
    X(SFPPOPC, 0x88, Plain)           \
    X(SFPSETSGN, 0x89, Plain)         \
    X(SFPENCC, 0x8A, Plain)           \
    X(SFPCOMPC, 0x8B, Plain)          \
    X(SFPTRANSP, 0x8C, Plain)         \
    X(SFPXOR, 0x8D, Plain)            \
    X(SFP_STOCH_RND, 0x8E, Rounding)  \
    X(SFPCAST, 0x90, Short)           \
    X(SFPCONFIG, 0x91, Short)         \
    X(SFPSWAP, 0x92, Plain)           \
    X(SFPLOADMACRO, 0x93, Access)     \
    X(SFPSHFT2, 0x94, Plain)          \
    X(SFPLUTFP32, 0x95, Table)        \
    X(SFPLE, 0x96, Plain)             \
    X(SFPGT, 0x97, Plain)             \
    X(SFPMUL24, 0x98, Product)        \
    X(SFPARECIP, 0x99, Plain)         \
    X(REPLAY, 0x04, Replay)

#define TW_OPCODE(name, opcode, layout) TW_OP_##name = (opcode),
enum TwOpcode : uint32_t {
    TILEWORK_SFPU_INSTRUCTIONS(TW_OPCODE) TW_OP_NOP = 0x02,
    TW_OP_SETRWC = 0x37,
    TW_OP_INCRWC = 0x38,
    TW_OP_SFPNOP = 0x8F,
    TW_OP_STALLWAIT = 0xA2,
};
#undef TW_OPCODE

/// How a move changes the counter and the carriage.
enum TwMove : uint32_t { TW_STEP, TW_STEP_FROM_CARRIAGE, TW_STEP_AND_SAVE, TW_SET };

// NOLINTEND(performance-enum-size)

struct TwAddressMode {
    TwMove move;
    int32_t rows;
};

/// Where dst_reg[0] is, and the engine's other settings. The card counts DST in rows of one face: 64 to a tile, and 2
/// from a vector to the next.
struct TwDstCursor {
    uint32_t base;
    uint32_t counter;
    uint32_t carriage;        // a saved counter that the step to the next face starts from
    uint32_t first_mode;      // Wormhole's instructions name one of four address modes from here
    uint32_t to_record;       // instructions still wanted by the replay buffer
    uint32_t has_config;      // cleared to undo what SFPCONFIG set for the lanes
    uint32_t random_seed;     // taken and cleared by the next instruction that draws
    uint32_t constant_bytes;  // from one programmable constant to the next
    TwAddressMode modes[8];   // NOLINT(modernize-avoid-c-arrays)

    constexpr void advance(TwAddressMode how) {
        const uint32_t from = how.move == TW_SET ? 0 : how.move == TW_STEP_FROM_CARRIAGE ? carriage : counter;
        counter = from + static_cast<uint32_t>(how.rows);
        carriage = how.move == TW_STEP ? carriage : counter;
    }
    /// SETRWC
    constexpr void set(uint32_t flags, uint32_t rows, uint32_t which) {
        if ((which & 4) != 0 || (flags & 8) != 0) {
            advance({(flags & 8) != 0   ? TW_STEP_AND_SAVE
                     : (flags & 4) != 0 ? TW_STEP_FROM_CARRIAGE
                                        : TW_SET,
                     static_cast<int32_t>(rows)});
        }
    }
    /// INCRWC
    constexpr void increase(uint32_t flags, uint32_t rows) {
        advance({(flags & 4) != 0 ? TW_STEP_FROM_CARRIAGE : TW_STEP, static_cast<int32_t>(rows)});
    }
};

/// Runs or records one instruction. A register is 32 words: there are 8 `locals` and 3 `constants`. `disabled` has all
/// ones for each lane that conditions have switched off.
TW_CALL void tw_sfpu_issue(uint32_t word, void* locals, void* constants, void* disabled, TwDstCursor* cursor);
