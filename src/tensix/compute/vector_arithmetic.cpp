// The raw instructions that compute. `d` and `c` are the values of the registers that those fields name.

#include <bit>
#include <cmath>

#include "tilework/tensix/compute/engine.hpp"
#include "tilework/tensix/compute/vector_unit.hpp"
#include "tilework/tile/card_functions.hpp"

namespace tilework::compute {
namespace {

constexpr uint32_t kSignField = 0x80000000;
constexpr uint32_t kExponentField = 0x7F800000;
constexpr uint32_t kMantissaField = 0x007FFFFF;

uint32_t with_field(uint32_t word, uint32_t field, uint32_t value) { return (word & ~field) | (value & field); }
uint32_t without_denormal(uint32_t word) { return (word & kExponentField) == 0 ? word & kSignField : word; }
bool has_sign(uint32_t word) { return word >> 31 != 0; }

/// Orders signs and magnitudes, and so floats, with -0 below 0 and NaN beyond infinity.
int32_t rank_of(uint32_t word) { return static_cast<int32_t>(has_sign(word) ? word ^ ~kSignField : word); }

uint32_t multiply_add(uint32_t a, uint32_t b, uint32_t c) {
    const auto value = [](uint32_t word) { return lane_from_bits(without_denormal(word)); };
    const float sum = std::fma(value(a), value(b), value(c));
    return std::isnan(sum) ? 0x7FC00000 : without_denormal(bits_of(sum));
}

/// Left by a positive amount, right by a negative one.
uint32_t shifted_by(uint32_t word, uint32_t amount, bool keeps_sign = false) {
    if (!has_sign(amount)) {
        return word << amount % 32;
    }
    return keeps_sign ? static_cast<uint32_t>(static_cast<int32_t>(word) >> -amount % 32) : word >> -amount % 32;
}

/// SFP_STOCH_RND. Ties go away from zero, and so does what should be stochastic.
uint32_t narrowed(uint32_t word, uint32_t form, uint32_t descale, bool toward_zero) {
    if (form < 2) {
        const uint32_t unit = form == 0 ? 1 << 13 : 1 << 16;
        if ((word & kExponentField) == 0 || (word & kExponentField) == kExponentField) {
            return (word & kExponentField) == 0 ? 0 : word & ~kMantissaField;
        }
        return (word + (toward_zero ? 0 : unit / 2)) & -unit;
    }
    const double largest = std::array{255, 127, 255, 127, 65535, 32767}[form - 2];
    const double size = form == 4 || form == 5 ? std::ldexp(word & ~kSignField, -static_cast<int>(descale % 32))
                                               : lane_from_bits(word & ~kSignField);
    const auto whole = static_cast<uint32_t>(std::fmin(size + (toward_zero ? 0 : 0.5), largest));
    return form % 2 == 1 && whole != 0 ? whole | (word & kSignField) : whole;
}

uint32_t cast_word(uint32_t word, uint32_t mode) {
    if (mode < 2) {
        return bits_of(static_cast<float>(word & ~kSignField)) | (word & kSignField);
    }
    return has_sign(word) ? -word | (mode == 3 ? kSignField : 0) : word;
}

/// SFPARECIP. Its exponential is accurate here.
uint32_t estimate(uint32_t word, uint32_t mode, uint32_t condition) {
    const float size = lane_from_bits(word & ~kSignField);
    const uint32_t result =
        bits_of(mode == 2 ? std::exp(size) : card_functions::reciprocal(size, {true, true, false, false}));
    return mode != 1 ? result | (word & kSignField) : has_sign(condition) ? result : word;
}

uint32_t byte_entry(uint32_t code) {
    return (code & 0xFF) == 0xFF ? 0 : (code & 0x80) << 24 | (127 - (code >> 4 & 7)) << 23 | (code & 15) << 19;
}
uint32_t widened_half(uint32_t code) { return (code & 0x8000) << 16 | (((code & 0x7FFF) << 13) + (112 << 23)); }
uint32_t half_entry(uint32_t code) { return (code & 0x7C00) == 0x7C00 ? 0 : widened_half(code); }

}  // namespace

uint32_t VectorUnit::draw() {
    if (const uint32_t seed = std::exchange(shared_.cursor->random_seed, 0); seed != 0) {
        random_ = seed;
    }
    random_ = random_ * 6364136223846793005U + 1442695040888963407U;
    return static_cast<uint32_t>(random_ >> 32);
}

uint32_t VectorUnit::compute_lane(Instruction now, uint32_t lane) {
    const uint32_t c = at(now.c())[lane];
    const uint32_t d = at(now.d())[lane];
    const uint32_t exponent = c >> 23 & 0xFF;
    const bool is_immediate = now.has(1);
    const auto choose = [=](uint32_t immediate, uint32_t otherwise) { return is_immediate ? immediate : otherwise; };
    switch (now.opcode()) {
        case TW_OP_SFPABS: return choose(c <= 0xFF800000 ? c & ~kSignField : c, cast_word(c, 2));
        case TW_OP_SFPAND: return c & choose(at(now.b())[lane], d);
        case TW_OP_SFPOR: return c | choose(at(now.b())[lane], d);
        case TW_OP_SFPXOR: return c ^ d;
        case TW_OP_SFPNOT: return ~c;
        case TW_OP_SFPARECIP: return estimate(c, now.mode(), at(now.b())[lane]);
        case TW_OP_SFPCAST: return cast_word(c, now.mode() % 4);
        case TW_OP_SFPDIVP2:
            return with_field(c, kExponentField,
                              choose(exponent == 255 ? 255 : exponent + now.immediate(), now.immediate()) << 23);
        case TW_OP_SFPEXEXP: return choose(exponent, exponent - 127);
        case TW_OP_SFPEXMAN: return (c & kMantissaField) | choose(0, 1 << 23);
        case TW_OP_SFPIADD: return c + choose(now.signed_immediate(), now.has(2) ? -d : d);
        case TW_OP_SFPLZ: return static_cast<uint32_t>(std::countl_zero(now.has(4) ? c & ~kSignField : c));
        case TW_OP_SFPMOV: return now.has(8) ? draw() : choose(c ^ kSignField, c);
        case TW_OP_SFPSETEXP:
            return with_field(c, kExponentField, choose(now.immediate() << 23, now.has(2) ? d : d << 23));
        case TW_OP_SFPSETMAN: return with_field(c, kMantissaField, choose(now.immediate() << 11, d));
        case TW_OP_SFPSETSGN: return with_field(c, kSignField, choose(now.immediate() << 31, d));
        case TW_OP_SFPSHFT:
            return shifted_by(!is_wormhole_ && is_immediate && now.has(4) ? c : d, choose(now.signed_immediate(), c),
                              !is_wormhole_ && now.has(2));
        case TW_OP_SFP_STOCH_RND:
            return narrowed(c, now.mode() % 8, now.has(8) ? now.field(16, 5) : at(now.b())[lane],
                            now.field(21, 2) == 2);
        default: refuse(now, "opcode", now.opcode());
    }
}

void VectorUnit::compute(Instruction now) {
    const uint32_t opcode = now.opcode();
    switch (opcode) {
        case TW_OP_SFPADD:
        case TW_OP_SFPADDI:
        case TW_OP_SFPMAD:
        case TW_OP_SFPMUL:
        case TW_OP_SFPMUL24:
        case TW_OP_SFPMULI: multiply(now); return;
        case TW_OP_SFPGT:
        case TW_OP_SFPLE:
        case TW_OP_SFPSETCC: compare(now); return;
        case TW_OP_SFPLOADI: load_constant(now); return;
        case TW_OP_SFPLUT:
        case TW_OP_SFPLUTFP32: look_up(now); return;
        case TW_OP_SFPSHFT2: shift_lanes(now); return;
        case TW_OP_SFPSWAP: swap(now); return;
        case TW_OP_SFPTRANSP: transpose(); return;
        default: break;
    }
    if (opcode == TW_OP_SFPMOV && now.has(8) && now.c() != 9) {
        refuse(now, "the special source", now.c());
    }
    const Register result = each([&](uint32_t lane) { return compute_lane(now, lane); });
    if (opcode == TW_OP_SFPMOV && now.mode() == 2 && now.d() < 8) {
        at(now.d()) = result;  // whatever the conditions
    }
    write(now.d(), result);

    // These three can also test their result. Bit 8 inverts the outcome.
    if (now.d() < 8 && (opcode == TW_OP_SFPIADD || opcode == TW_OP_SFPEXEXP || opcode == TW_OP_SFPLZ)) {
        const bool tests = opcode == TW_OP_SFPIADD ? !now.has(4) : now.has(2);
        narrow([&](uint32_t lane) {
            return (!tests || (opcode == TW_OP_SFPLZ ? result[lane] != 32 : has_sign(result[lane]))) != now.has(8);
        });
    }
}

/// Bit 4 takes the first factor, and bit 8 the target, from the register that each lane of register 7 names.
void VectorUnit::multiply(Instruction now) {
    const uint32_t opcode = now.opcode();
    const auto negated = [&](uint32_t word, uint32_t bit) {
        return !is_wormhole_ && now.has(bit) ? word ^ kSignField : word;
    };
    const Register result = each([&](uint32_t lane) {
        if (opcode == TW_OP_SFPADDI || opcode == TW_OP_SFPMULI) {
            const uint32_t d = negated(at(now.d())[lane], 2);
            const uint32_t number = now.field(8, 16) << 16;
            return opcode == TW_OP_SFPADDI ? multiply_add(number, bits_of(1), d) : multiply_add(number, d, 0);
        }
        const uint32_t a = at(now.has(4) ? at(7)[lane] % 16 : now.a())[lane];
        const uint32_t b = at(now.b())[lane];
        if (opcode == TW_OP_SFPMUL24) {
            return static_cast<uint32_t>(uint64_t{a & kMantissaField} * (b & kMantissaField) >> (now.has(1) ? 23 : 0)) &
                   kMantissaField;
        }
        return multiply_add(negated(a, 1), b, negated(at(now.c())[lane], 2));
    });
    if (!now.has(8)) {
        write(now.d(), result);
        return;
    }
    const Register targets = at(7);
    for (uint32_t index = 0; index < 8; ++index) {
        write(index, each([&](uint32_t lane) { return targets[lane] % 16 == index ? result[lane] : at(index)[lane]; }));
    }
}

void VectorUnit::compare(Instruction now) {
    const Register& c = at(now.c());
    if (now.opcode() == TW_OP_SFPSETCC) {
        narrow([&](uint32_t lane) {
            if (now.has(9)) {
                return !now.has(8) && (now.immediate() & 1) != 0;
            }
            return (now.has(2) ? c[lane] != 0 : has_sign(c[lane])) != now.has(4);
        });
        return;
    }
    if (now.has(6)) {
        refuse(now, "mode", now.mode());
    }
    const Register outcome = each([&](uint32_t lane) {
        return (rank_of(at(now.d())[lane]) > rank_of(c[lane])) == (now.opcode() == TW_OP_SFPGT) ? ~0U : 0;
    });
    if (now.has(8)) {
        write(now.d(), outcome);
    }
    if (now.has(1)) {
        narrow([&](uint32_t lane) { return outcome[lane] != 0; });
    }
}

void VectorUnit::swap(Instruction now) {
    // By mode, a bit for each row of lanes in which `d` gets the smaller.
    constexpr std::array<uint32_t, 10> kRowsForSmaller{0,      0b1111, 0b0011, 0b0101, 0b1001,
                                                       0b0001, 0b0010, 0b0100, 0b1000, 0};
    if (now.mode() >= kRowsForSmaller.size()) {
        refuse(now, "mode", now.mode());
    }
    const Register swaps = each([&](uint32_t lane) {
        const bool is_smaller = rank_of(at(now.c())[lane]) < rank_of(at(now.d())[lane]);
        const bool wants_smaller = (kRowsForSmaller[now.mode()] >> lane / 8 & 1) != (config_of(lane) >> 8 & 1);
        return now.mode() == 0 || is_smaller == wants_smaller ? 1U : 0;
    });
    const auto exchange = [&](uint32_t one, uint32_t other, bool are_indices) {
        const auto mixed = [&](uint32_t own, uint32_t taken) {
            return each([&](uint32_t lane) {
                return at(swaps[lane] != 0 && (!are_indices || (config_of(lane) & 4) != 0) ? taken : own)[lane];
            });
        };
        const Register first = mixed(one, other);
        write(other, mixed(other, one));
        write(one, first);
    };
    exchange(now.c(), now.d(), false);
    if (now.c() < 4 && now.d() < 4) {
        exchange(now.c() + 4, now.d() + 4, true);
    }
}

/// A register is four rows of eight lanes. Each four registers' rows are a 4x4 matrix.
void VectorUnit::transpose() {
    std::array<Register, 8> after;
    for (uint32_t index = 0; index < after.size(); ++index) {
        after[index] = each([&](uint32_t lane) { return at(index / 4 * 4 + lane / 8)[index % 4 * 8 + lane % 8]; });
    }
    for (uint32_t index = 0; index < after.size(); ++index) {
        write(index, after[index]);
    }
}

void VectorUnit::shift_lanes(Instruction now) {
    const Register& c = at(now.c());
    const uint32_t mode = now.mode();
    const Register result = each([&](uint32_t lane) {
        const uint32_t rotated = c[lane / 8 * 8 + (lane + 7) % 8];
        switch (mode) {
            case 0: return 0U;
            case 1: return lane < 24 ? at(0)[lane + 8] : 0;
            case 2:
            case 3: return rotated;
            case 4: return lane % 8 == 0 ? 0 : rotated;
            case 5: return shifted_by(at(now.b())[lane], c[lane]);
            case 6: return shifted_by(at(now.b())[lane], now.signed_immediate());
            default: refuse(now, "mode", mode);
        }
    });
    for (uint32_t index = 0; mode < 3 && index < 3; ++index) {
        write(index, at(index + 1));
    }
    write(mode < 3 ? 3 : now.d(), result);
}

void VectorUnit::load_constant(Instruction now) {
    const uint32_t index = now.field(20, 4);
    const uint32_t half = now.field(0, 16);
    write(index, each([&](uint32_t lane) {
              switch (now.a()) {
                  case 0: return half << 16;
                  case 1: return widened_half(half);
                  case 2: return half;
                  case 4: return (half ^ 0x8000) - 0x8000;
                  case 8: return with_field(at(index)[lane], 0xFFFF0000, half << 16);
                  case 10: return with_field(at(index)[lane], 0xFFFF, half);
                  default: refuse(now, "format", now.a());
              }
          }));
}

/// A straight line in |register 3|, from registers 0 to 2, and 4 to 6 if its intercept is apart.
void VectorUnit::look_up(Instruction now) {
    const bool has_bytes = now.opcode() == TW_OP_SFPLUT;
    const uint32_t mode = has_bytes ? now.a() : now.mode();
    if ((mode & 8) != 0) {
        refuse(now, "mode", mode);
    }
    write(has_bytes ? now.field(20, 4) : now.d(), each([&](uint32_t lane) {
              const uint32_t x = at(3)[lane];
              const float size = lane_from_bits(x & ~kSignField);
              const uint32_t piece = size < 1 ? 0 : size < 2 ? 1 : 2;
              uint32_t slope = at(piece)[lane];
              uint32_t intercept = has_bytes ? byte_entry(slope) : at(piece + 4)[lane];
              if (has_bytes) {
                  slope = byte_entry(slope >> 8);
              } else if ((mode & 2) != 0) {
                  const uint32_t shift =
                      size < std::array{0.5F, 1.5F, 3 + static_cast<float>(mode % 2)}[piece] ? 0 : 16;
                  slope = half_entry(slope >> shift);
                  intercept = half_entry(intercept >> shift);
              }
              return with_field(multiply_add(slope, bits_of(size), intercept), (mode & 4) << 29, x);
          }));
}

}  // namespace tilework::compute
