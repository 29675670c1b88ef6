#pragma once

#include <array>
#include <vector>

#include "tilework/tensix/compute/instructions_abi.h"

namespace tilework::compute {

struct Engine;

/// Interprets the vector engine's raw instructions, one at a time. Each has finished before the next begins, so
/// their latencies, and the mistakes that those allow, are not modelled.
class VectorUnit {
public:
    /// What the kernel owns.
    struct Shared {
        void* locals;
        void* constants;
        void* disabled;
        TwDstCursor* cursor;
    };

    explicit VectorUnit(Engine& engine);

    void issue(uint32_t word, const Shared& shared);
    bool is_recording() const { return shared_.cursor->to_record != 0; }

private:
    static constexpr uint32_t kLanes = 32;
    using Register = std::array<uint32_t, kLanes>;
    using LaneMask = uint32_t;

    /// The fields that most instructions have.
    struct Instruction {
        uint32_t word;

        uint32_t field(uint32_t lowest, uint32_t bits) const { return word >> lowest & ((1U << bits) - 1); }
        uint32_t opcode() const { return word >> 24; }
        uint32_t mode() const { return field(0, 4); }
        bool has(uint32_t mode_bits) const { return (mode() & mode_bits) != 0; }
        uint32_t d() const { return field(4, 4); }
        uint32_t c() const { return field(8, 4); }
        uint32_t b() const { return field(12, 4); }
        uint32_t a() const { return field(16, 4); }
        uint32_t immediate() const { return field(12, 12); }
        uint32_t signed_immediate() const { return (immediate() ^ 0x800) - 0x800; }
    };

    // vector_unit.cpp: state, conditions, DST and replay.
    void run(Instruction now);
    void replay(Instruction now);
    void load(Instruction now);
    void store(Instruction now);
    void after_access(Instruction now) const;
    void change_conditions(Instruction now);
    void configure(Instruction now);
    [[noreturn]] void refuse(Instruction now, const char* what, uint32_t value) const;

    Register& at(uint32_t index);
    uint32_t config_of(uint32_t lane) const { return shared_.cursor->has_config != 0 ? config_[lane % 8] : 0; }
    LaneMask flags() const;
    void set_flags(LaneMask flags) const;
    LaneMask enabled() const;
    /// In the enabled lanes, and only to a local register.
    void write(uint32_t index, const Register& value);

    template <class Formula>
    static Register each(Formula formula) {
        Register result;
        for (uint32_t lane = 0; lane < kLanes; ++lane) {
            result[lane] = formula(lane);
        }
        return result;
    }
    /// Switches off the enabled lanes in which `holds` does not.
    template <class Test>
    void narrow(Test holds) {
        LaneMask failed = 0;
        for (uint32_t lane = 0; lane < kLanes; ++lane) {
            failed |= holds(lane) ? 0 : 1U << lane;
        }
        set_flags(flags() & ~(failed & enabled()));
    }

    // vector_arithmetic.cpp: the instructions that compute.
    void compute(Instruction now);
    uint32_t compute_lane(Instruction now, uint32_t lane);
    void multiply(Instruction now);
    void compare(Instruction now);
    void swap(Instruction now);
    void transpose();
    void shift_lanes(Instruction now);
    void load_constant(Instruction now);
    void look_up(Instruction now);
    uint32_t draw();

    Engine& engine_;
    bool is_wormhole_;
    Shared shared_{};
    std::array<Register, 5> fixed_;  // 0.8373, 0, 1, -1 and twice the lane
    std::array<uint32_t, 8> config_{};
    uint32_t hold_floats_ = 0;  // a bit for each local register that took floats in by a 16-bit load
    bool uses_flags_ = true;
    std::vector<std::pair<bool, LaneMask>> saved_flags_;
    std::array<uint32_t, 32> recorded_{};
    uint32_t next_recorded_ = 0;
    bool runs_while_recording_ = false;
    uint64_t random_ = 0;
};

}  // namespace tilework::compute
