#pragma once

// Raw instructions of the vector engine, which the runtime interprets, and the replay buffer. TT_OP_X gives a word, and
// TT_X and TTI_X issue it. Words have Blackhole's layout on every chip.

#include "function_names.h"
#include "modes.h"
#include "registers.h"

// Upstream's headers then choose their plain code. SFPLOADMACRO schedules instructions by the cycle.
#define DISABLE_SFPLOADMACRO 1

namespace tw {

struct Field {
    template <Whole T>
    constexpr Field(T given) : value(static_cast<uint32_t>(given)) {}
    constexpr uint32_t operator<<(int shift) const { return value << shift; }

    uint32_t value;
};

constexpr uint32_t AccessFields(Field index, Field format, Field mode, Field row) {
    return (index << 20) + (format << 16) + (mode << 13) + row.value % 1024;
}
constexpr uint32_t ConstantFields(Field index, Field format, Field half) {
    return (index << 20) + (format << 16) + half.value;
}
constexpr uint32_t TableFields(Field d, Field mode) { return (d << 4) + mode.value; }
constexpr uint32_t ShortFields(Field half, Field d, Field mode) { return (half << 8) + TableFields(d, mode); }
constexpr uint32_t PlainFields(Field immediate, Field c, Field d, Field mode) {
    return (immediate << 12) + ShortFields(c, d, mode);
}
constexpr uint32_t ProductFields(Field a, Field b, Field c, Field d, Field mode) {
    return (a << 16) + PlainFields(b, c, d, mode);
}
constexpr uint32_t RoundingFields(Field rounding, Field immediate, Field b, Field c, Field d, Field mode) {
    return (rounding << 21) + ProductFields(immediate, b, c, d, mode);
}
constexpr uint32_t ReplayFields(Field first, Field count, Field runs, Field records) {
    return (first << 14) + (count << 4) + (runs << 1) + records.value;
}

template <bool may_record>
TW_INLINE void issue_any(uint32_t word) {
    if constexpr (may_record) {
        uses_replay = true;
    }
    issue(word);
}

TW_INLINE void idle(TwOpcode opcode) {
    if (is_recording()) {
        issue(opcode << 24);
    }
}

TW_INLINE void set_dst_counter(uint32_t flags, uint32_t rows, uint32_t which) {
    is_recording() ? issue(TW_OP_SETRWC << 24 | flags << 18 | rows << 14 | which) : dst_cursor.set(flags, rows, which);
}

}  // namespace tw

#define TW_INSTRUCTION(name, opcode, layout)                            \
    template <class... Fields>                                          \
    constexpr uint32_t TT_OP_##name(Fields... fields) {                 \
        return (opcode##U << 24) + tw::layout##Fields(fields...);       \
    }                                                                   \
    template <class... Fields>                                          \
    TW_INLINE void TT_##name(Fields... fields) {                        \
        tw::issue_any<opcode == TW_OP_REPLAY>(TT_OP_##name(fields...)); \
    }                                                                   \
    template <class... Fields>                                          \
    TW_INLINE void TTI_##name(Fields... fields) {                       \
        tw::issue_any<opcode == TW_OP_REPLAY>(TT_OP_##name(fields...)); \
    }
TILEWORK_SFPU_INSTRUCTIONS(TW_INSTRUCTION)
#undef TW_INSTRUCTION

#define TT_INSN(word) ::tw::issue_any<true>(word)
#define TTI_INSN(word) ::tw::issue_any<true>(word)
#define TTI_STALLWAIT(stalled, awaited) (static_cast<void>((stalled) | (awaited)), ::tw::idle(TW_OP_STALLWAIT))
#define TTI_NOP ::tw::idle(TW_OP_NOP)
#define TTI_SFPNOP ::tw::idle(TW_OP_SFPNOP)
#define TTI_SETRWC(clear, flags, rows, src_b, src_a, which) ::tw::set_dst_counter(flags, rows, which)
#define TTI_INCRWC(flags, rows, src_b, src_a) ::tw::advance_dst_counter(flags, rows)
#define TT_SETRWC TTI_SETRWC
#define TT_INCRWC TTI_INCRWC

namespace lltt {

enum ExecBool : bool { NoExec, Exec };

template <ExecBool runs = NoExec>
TW_INLINE void record(unsigned first, unsigned count) {
    TTI_REPLAY(first, count, runs, 1);
}
TW_INLINE void replay(unsigned first, unsigned count) { TTI_REPLAY(first, count, 0, 0); }
constexpr uint32_t replay_insn(unsigned first, unsigned count) { return TT_OP_REPLAY(first, count, 0, 0); }

}  // namespace lltt

namespace ckernel {

using lltt::Exec;
using lltt::ExecBool;
using lltt::NoExec;

template <ExecBool runs = NoExec, class Instructions, class... Args>
TW_INLINE void load_replay_buf(uint32_t first, uint32_t count, Instructions&& instructions, Args&&... args) {
    lltt::record<runs>(first, count);
    instructions(args...);
}

constexpr uint32_t ADDR_MOD_SET_Base_ADDR32 = 2;

/// How an access moves the counters. Only DST's matters to the vector engine.
struct addr_mod_t {
    struct Counter {
        int16_t incr = 0;
        uint8_t clr = 0;
        uint8_t cr = 0;
        uint8_t c_to_cr = 0;
    };
    Counter srca{};
    Counter srcb{};
    Counter dest{};
    Counter fidelity{};

    TW_INLINE void set(uint8_t mode) const {
        const TwMove move = dest.c_to_cr != 0 ? TW_STEP_AND_SAVE : dest.cr != 0 ? TW_STEP_FROM_CARRIAGE : TW_STEP;
        tw::dst_cursor.modes[mode % 8] = dest.clr != 0 ? TwAddressMode{TW_SET, 0} : TwAddressMode{move, dest.incr};
    }
};

/// The numbers that follow repeat for a seed, but are not the card's.
TW_INLINE void init_prng_seed(uint32_t seed) { tw::dst_cursor.random_seed = seed != 0 ? seed : ~0U; }

TW_INLINE void apply_sign_magnitude_conversion(uint32_t from, uint32_t spare, InstrModCast mode) {
    TTI_SFPCAST(from, spare, mode);
    TTI_SFPSETSGN(0, spare, from, 0);
}

}  // namespace ckernel

// A kernel may also include upstream's definitions of these, which then hide them.
namespace tw::stand_ins {

struct Converter {
    static constexpr float as_float(uint32_t bits) { return float_of(bits); }
};

TW_INLINE void _sfpu_load_imm16_(uint32_t index, uint32_t value) {
    TT_SFPLOADI(index, sfpi::SFPLOADI_MOD0_USHORT, value & 0xFFFF);
}
TW_INLINE void _sfpu_load_imm32_(uint32_t index, uint32_t value) {
    TT_SFPLOADI(index, sfpi::SFPLOADI_MOD0_LOWER, value & 0xFFFF);
    TT_SFPLOADI(index, sfpi::SFPLOADI_MOD0_UPPER, value >> 16);
}
TW_INLINE void _sfpu_load_config32_(uint32_t target, uint32_t upper, uint32_t lower) {
    _sfpu_load_imm32_(0, upper << 16 | lower);
    TT_SFPCONFIG(0, target, 0);
}
TW_INLINE void _restore_lconst_neg1_() { TT_SFPCONFIG(0, ckernel::p_sfpu::LCONST_neg1, 1); }
inline void _init_sfpu_config_reg() { tw::dst_cursor.has_config = 0; }

/// Upstream's binop_with_scalar.h brings this with it, and attention's kernels call it.
template <bool, int Op, int Vectors, bool is_wide>
TW_INLINE void calculate_binop_with_scalar(uint32_t bits) {
    const float number = Op == ckernel::SUB_UNARY ? -float_of(bits) : float_of(bits);
    for (int i = 0; i < Vectors; ++i, sfpi::dst_reg++) {
        const sfpi::vFloat x = sfpi::dst_reg[0];
        if constexpr (Op == ckernel::RSUB_UNARY) {
            const sfpi::vUInt rest(number - x);
            sfpi::dst_reg[0] = is_wide ? rest : (rest + 0x7FFF + (rest >> 16 & 1)) & 0xFFFF0000;
        } else {
            sfpi::dst_reg[0] = Op == ckernel::MUL_UNARY || Op == ckernel::DIV_UNARY ? x * number : x + number;
        }
    }
}

}  // namespace tw::stand_ins

namespace ckernel::sfpu {
using namespace tw::stand_ins;
}
