#include "tilework/tile/card_rows.hpp"

#include <algorithm>
#include <array>

#include "tilework/format/constants.hpp"
#include "tilework/tile/card_packing.hpp"
#include "tilework/tile/matrix_engine.hpp"

namespace tilework {
namespace {

constexpr auto kTileOfOnes = [] {
    std::array<Lane, constants::TILE_HW> ones;
    ones.fill(1);
    return ones;
}();

/// row = row op value, where the value has passed through DST.
void combine_with_value(BinaryOpType op, Lane* row, size_t count, Lane value, const CardMath& math) {
    const size_t whole = (count + kLaneGroup - 1) / kLaneGroup * kLaneGroup;
    const Scratch repeated(whole);
    std::fill_n(repeated.data(), whole, value);
    round_to_dst(repeated.data(), whole, math);
    combine_exactly(op, row, repeated.data(), row, count, false, math);
}

Lane function_of(UnaryOpType op, Lane value, const CardSfpu& sfpu,
                 Approximation approximation = Approximation::Unsaid) {
    std::array<Lane, kLaneGroup> group{value};
    sfpu.apply(op, group.data(), 1, approximation);
    return group[0];
}

}  // namespace

Lane sum_row(const Lane* row, size_t count, const CardMath& math) {
    std::array<Lane, kLaneGroup> sums{};
    for (size_t done = 0; done < count; done += kTileSide) {
        const auto depth = static_cast<uint32_t>(std::min<size_t>(count - done, kTileSide));
        multiply_exactly({row + done, 0, sums.data(), 0, 1, depth}, kTileOfOnes.data(), math, 1);
    }
    return sums[0];
}

Lane sum_squares_of_row(const Lane* row, size_t count, const CardMath& math) {
    const Scratch squares(count);
    combine_exactly(BinaryOpType::MUL, row, row, squares.data(), count, false, math);
    return sum_row(squares.data(), count, math);
}

void sum_columns(const Lane* panel, uint32_t rows, Lane* sums, const CardMath& math) {
    for (uint32_t done = 0; done < rows; done += kFaceSide) {
        multiply_exactly({kTileOfOnes.data(), 0, sums, 0, 1, std::min(rows - done, kFaceSide)},
                         panel + size_t{done} * kTileSide, math);
    }
}

void softmax_row(Lane* row, size_t count, const CardSfpu& sfpu, Approximation of_exp) {
    combine_with_value(BinaryOpType::SUB, row, count, *std::max_element(row, row + count), sfpu.math);
    unstable_softmax_row(row, count, sfpu, of_exp);
}

void unstable_softmax_row(Lane* row, size_t count, const CardSfpu& sfpu, Approximation of_exp) {
    sfpu.apply(UnaryOpType::EXP, row, count, of_exp);
    const Lane share = function_of(UnaryOpType::RECIP, sum_row(row, count, sfpu.math), sfpu,
                                   sfpu.math.wide_dst ? Approximation::No : Approximation::Unsaid);
    combine_with_value(BinaryOpType::MUL, row, count, share, sfpu.math);
}

void normalize_row(Lane* row, size_t count, const Normalization& how, const CardSfpu& sfpu) {
    const CardMath& math = sfpu.math;
    const auto size = static_cast<float>(count);
    if (how.subtract_mean) {
        combine_with_value(BinaryOpType::SUB, row, count, sum_row(row, count, math) / size, math);
    }
    const float variance = sum_squares_of_row(row, count, math) / size;
    combine_with_value(BinaryOpType::MUL, row, count, function_of(UnaryOpType::RSQRT, variance + how.epsilon, sfpu),
                       math);
    if (how.weight != nullptr) {
        combine_exactly(BinaryOpType::MUL, row, how.weight, row, count, false, math);
    }
    if (how.bias != nullptr) {
        combine_exactly(BinaryOpType::ADD, row, how.bias, row, count, false, math);
    }
}

}  // namespace tilework
