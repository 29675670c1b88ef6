#include "tilework/tensix/compute/vector_unit.hpp"

#include <algorithm>

#include "tilework/tensix/compute/dst_vectors.hpp"
#include "tilework/tensix/compute/engine.hpp"
#include "tilework/tensix/core.hpp"

namespace tilework::compute {
namespace {

/// How a load or a store takes DST's contents.
enum DstView : uint8_t {
    LastFloatView = 3,
    Word = 4,
    Half = 6,
    HalfForPacker = 9,
    SignAndMagnitude = 12,
    LowHalfOnly = 14,
    HighHalfOnly = 15,
};

constexpr uint32_t kLocalRegisters = 8;
constexpr uint32_t kDstRows = 1024;

/// From a sign and a magnitude to two's complement, or back.
uint32_t other_signed_form(uint32_t word) { return word >> 31 != 0 ? 0x80000000 - word : word; }

/// Rows wrap around DST. The base's higher bits say whose section it is.
uint32_t vector_at(const TwDstCursor& cursor, uint32_t rows) {
    return (cursor.base / kDstRows * kDstRows + (cursor.base + cursor.counter + rows) % kDstRows) / 2;
}

const char* instruction_name(uint32_t opcode) {
#define TILEWORK_CASE(name, code, layout) \
    case code: return #name;
    switch (opcode) {
        TILEWORK_SFPU_INSTRUCTIONS(TILEWORK_CASE)
        default: return "an instruction";
    }
#undef TILEWORK_CASE
}

}  // namespace

VectorUnit::VectorUnit(Engine& engine)
    : engine_(engine), is_wormhole_(engine.processor.core().chip().spec().arch != tt::ARCH::BLACKHOLE) {
    size_t index = 0;
    for (const float value : {0.8373F, 0.0F, 1.0F, -1.0F}) {
        fixed_[index++].fill(bits_of(value));
    }
    fixed_.back() = each([](uint32_t lane) { return 2 * lane; });
}

void VectorUnit::refuse(Instruction now, const char* what, uint32_t value) const {
    engine_.processor.fail("{} with {} {:#x} is not emulated", instruction_name(now.opcode()), what, value);
}

VectorUnit::Register& VectorUnit::at(uint32_t index) {
    if (index < kLocalRegisters) {
        return static_cast<Register*>(shared_.locals)[index];
    }
    if (index < 12 || index == 15) {
        return fixed_[std::min(index, 12U) - kLocalRegisters];
    }
    return *reinterpret_cast<Register*>(static_cast<std::byte*>(shared_.constants) +
                                        size_t{index - 12} * shared_.cursor->constant_bytes);
}

VectorUnit::LaneMask VectorUnit::flags() const {
    LaneMask mask = 0;
    for (uint32_t lane = 0; lane < kLanes; ++lane) {
        mask |= (~static_cast<const uint32_t*>(shared_.disabled)[lane] & 1) << lane;
    }
    return mask;
}

void VectorUnit::set_flags(LaneMask flags) const {
    *static_cast<Register*>(shared_.disabled) =
        each([&](uint32_t lane) { return uses_flags_ && (flags >> lane & 1) == 0 ? ~0U : 0; });
}

VectorUnit::LaneMask VectorUnit::enabled() const {
    LaneMask mask = flags();
    for (uint32_t lane = 0; shared_.cursor->has_config != 0 && lane < kLanes; ++lane) {
        mask &= ~((config_of(lane) >> (12 + lane / 8) & 1) << lane);  // a column may have rows masked
    }
    return mask;
}

void VectorUnit::write(uint32_t index, const Register& value) {
    if (index < kLocalRegisters) {
        const LaneMask mask = enabled();
        Register& held = at(index);
        held = each([&](uint32_t lane) { return (mask >> lane & 1) != 0 ? value[lane] : held[lane]; });
        hold_floats_ &= mask == ~0U ? ~(1U << index) : ~0U;
    }
}

void VectorUnit::issue(uint32_t word, const Shared& shared) {
    shared_ = shared;
    if (is_recording()) {
        --shared.cursor->to_record;
        recorded_[next_recorded_++ % recorded_.size()] = word;
        if (!runs_while_recording_) {
            return;
        }
    }
    word >> 24 == TW_OP_REPLAY ? replay({word}) : run({word});
}

void VectorUnit::replay(Instruction now) {
    const uint32_t first = now.field(14, 5);
    const uint32_t count = now.field(4, 6) == 0 ? 64 : now.field(4, 6);
    if (now.has(1)) {
        shared_.cursor->to_record = count;
        next_recorded_ = first;
        runs_while_recording_ = now.has(2);
        return;
    }
    for (uint32_t i = first; i < first + count; ++i) {
        const uint32_t word = recorded_[i % recorded_.size()];
        if (word == 0) {
            engine_.processor.fail(
                "it replays entry {} of the replay buffer, which this kernel has not recorded. What the library's "
                "inits record on a card is not emulated",
                i % recorded_.size());
        }
        run({word});
    }
}

void VectorUnit::run(Instruction now) {
    if (is_wormhole_ && now.opcode() >= TW_OP_SFPLE && now.opcode() <= TW_OP_SFPARECIP) {
        engine_.processor.fail("only Blackhole has {}", instruction_name(now.opcode()));
    }
    switch (now.opcode()) {
        case TW_OP_NOP:
        case TW_OP_SFPNOP:
        case TW_OP_STALLWAIT: break;
        case TW_OP_SETRWC: shared_.cursor->set(now.field(18, 4), now.field(14, 4), now.mode()); break;
        case TW_OP_INCRWC: shared_.cursor->increase(now.field(18, 4), now.field(14, 4)); break;
        case TW_OP_SFPLOAD: load(now); break;
        case TW_OP_SFPSTORE: store(now); break;
        case TW_OP_SFPCONFIG: configure(now); break;
        case TW_OP_SFPENCC:
        case TW_OP_SFPCOMPC:
        case TW_OP_SFPPUSHC:
        case TW_OP_SFPPOPC: change_conditions(now); break;
        case TW_OP_SFPLOADMACRO:
            engine_.processor.fail("TTI_SFPLOADMACRO is not emulated; write the instructions that it stands for");
        default: compute(now);
    }
}

void VectorUnit::after_access(Instruction now) const {
    TwDstCursor& cursor = *shared_.cursor;
    cursor.advance(cursor.modes[is_wormhole_ ? now.field(13, 2) + cursor.first_mode : now.field(13, 3)]);
}

// A lane of our DST holds a 16-bit integer in its low half and a bfloat16 in its high half. On a card both are the same
// 16 bits, and kernels copy either as a Half, so such a load and store keep the whole lane of a float.
void VectorUnit::load(Instruction now) {
    const uint32_t index = now.field(20, 4);
    const uint32_t view = now.field(16, 4);
    Register lanes;
    load_vector(engine_, vector_at(*shared_.cursor, now.field(0, 10)), &lanes);
    const Register& old = at(index);
    bool has_floats = false;
    if (view == Half) {
        has_floats = std::ranges::any_of(lanes, [](uint32_t lane) { return lane >> 16 != 0; });
    } else if (view == SignAndMagnitude) {
        lanes = each([&](uint32_t i) { return is_wormhole_ ? other_signed_form(lanes[i]) : lanes[i]; });
    } else if (view == LowHalfOnly || view == HighHalfOnly) {
        lanes = each([&](uint32_t i) {
            const uint32_t half = lanes[i] >> 16 != 0 ? lanes[i] >> 16 : lanes[i];
            return view == LowHalfOnly ? (old[i] & 0xFFFF0000) | half : half << 16 | (old[i] & 0xFFFF);
        });
    } else if (view > Word) {
        refuse(now, "format", view);
    }
    write(index, lanes);
    hold_floats_ |= has_floats ? 1U << index : 0;
    after_access(now);
}

void VectorUnit::store(Instruction now) {
    const uint32_t index = now.field(20, 4);
    const uint32_t view = now.field(16, 4);
    const uint32_t vector = vector_at(*shared_.cursor, now.field(0, 10));
    const auto stored = [&](uint32_t word) {
        switch (view) {
            case Half: return (hold_floats_ >> index & 1) != 0 ? word : word & 0xFFFF;
            case HalfForPacker:
            case LowHalfOnly: return word & 0xFFFF;
            case HighHalfOnly: return word >> 16;
            case SignAndMagnitude: return is_wormhole_ ? other_signed_form(word) : word;
            default: return view <= Word ? word : (refuse(now, "format", view), 0U);
        }
    };
    const LaneMask mask = enabled();
    const Register& value = at(index);
    Register lanes{};
    if (mask != ~0U) {
        load_vector(engine_, vector, &lanes);
    }
    lanes = each([&](uint32_t i) { return (mask >> i & 1) != 0 ? stored(value[i]) : lanes[i]; });
    store_vector(engine_, vector, &lanes, view <= LastFloatView);
    after_access(now);
}

void VectorUnit::change_conditions(Instruction now) {
    constexpr size_t kDeepest = 8;
    if (now.opcode() == TW_OP_SFPENCC) {
        uses_flags_ = now.has(2) ? (now.immediate() & 1) != 0 : uses_flags_ != now.has(1);
        set_flags(!now.has(8) || (now.immediate() & 2) != 0 ? ~0U : 0);
    } else if (now.mode() != 0) {
        refuse(now, "mode", now.mode());
    } else if (now.opcode() == TW_OP_SFPCOMPC) {
        set_flags((saved_flags_.empty() ? ~0U : saved_flags_.back().second) & ~flags());
    } else if (now.opcode() == TW_OP_SFPPUSHC) {
        if (saved_flags_.size() == kDeepest) {
            engine_.processor.fail("SFPPUSHC overflows the stack of {} conditions", kDeepest);
        }
        saved_flags_.emplace_back(uses_flags_, flags());
    } else {
        if (saved_flags_.empty()) {
            engine_.processor.fail("SFPPOPC has no SFPPUSHC before it");
        }
        uses_flags_ = saved_flags_.back().first;
        set_flags(saved_flags_.back().second);
        saved_flags_.pop_back();
    }
}

/// Each column takes its value from the first row of register 0. Targets below 11 are for SFPLOADMACRO alone.
void VectorUnit::configure(Instruction now) {
    constexpr uint32_t kKnownSettings = 0xF104;  // masked rows, reversed swaps, and swaps that move indices
    constexpr std::array kPresets{-1.0F, 0x1p-16F, -0.67487759F, -0.34484843F};
    const uint32_t target = now.d();
    const uint32_t immediate = now.field(8, 16);
    if (target == 15 && std::exchange(shared_.cursor->has_config, 1) == 0) {
        config_ = {};
    }
    for (uint32_t col = 0; target >= 11 && col < 8; ++col) {
        if ((flags() >> col & 1) == 0 || (now.has(8) && (immediate >> 2 * col & 1) == 0)) {
            continue;
        }
        if (target < 15) {
            for (uint32_t lane = col; lane < kLanes; lane += 8) {
                at(target)[lane] = now.has(1) ? bits_of(kPresets[target - 11]) : at(0)[col];
            }
            continue;
        }
        const uint32_t value = now.has(1) ? immediate : at(0)[col] & 0x3FFFF;
        config_[col] =
            std::array{value, config_[col] | value, config_[col] & value, config_[col] ^ value}[now.field(1, 2)];
        if ((config_[col] & ~kKnownSettings) != 0) {
            refuse(now, "the lane settings", config_[col] & ~kKnownSettings);
        }
    }
}

TW_CALL void tw_sfpu_issue(uint32_t word, void* locals, void* constants, void* disabled, TwDstCursor* cursor) {
    Engine& engine = TILEWORK_ENGINE;
    if (!engine.vector_unit) {
        engine.vector_unit = std::make_unique<VectorUnit>(engine);
    }
    engine.vector_unit->issue(word, {locals, constants, disabled, cursor});
}

}  // namespace tilework::compute
