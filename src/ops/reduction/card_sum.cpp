#include "tilework/ops/reduction/card_sum.hpp"

#include "tilework/memory/blocks.hpp"
#include "tilework/tile/card_rows.hpp"

namespace tilework {
namespace {

void sum_across(const Pages& in, const Block& result, Lane* sums, const CardMath& math) {
    const Scratch row(in.width());
    in.read({result.matrix, result.row, 0, 1, in.width()}, row.data(), in.width());
    *sums = sum_row(row.data(), in.width(), math);
}

void sum_down(const Pages& in, const Pages& out, const Block& result, Lane* sums) {
    Shape folded = in.shape();
    for (uint32_t axis = 0; axis < folded.rank(); ++axis) {
        folded[axis] = in.shape()[axis] == out.shape()[axis] ? 1 : in.shape()[axis];
    }
    const uint32_t rows = folded.from_end(2);
    CardMath math = *out.card();
    math.phases = rows == 1 ? 4 : math.phases;  // matrices are added, with no multiplier
    const Scratch panel(size_t{rows} * kTileSide);
    std::fill_n(panel.data(), size_t{rows} * kTileSide, 0);
    const Index origin = matrix_position(out.shape(), result.matrix);
    for (uint64_t matrix = 0; matrix < matrix_count(folded); ++matrix) {
        Index position = matrix_position(folded, matrix);
        std::ranges::transform(position, origin, position.begin(), std::plus());
        in.read({matrix_at(in.shape(), position), result.row, result.col, rows, result.cols}, panel.data(), kTileSide);
        sum_columns(panel.data(), rows, sums, math);
    }
}

}  // namespace

void sum_as_card(const Pages& in, const Pages& out, const Fold& fold) {
    BlockGrid(out.shape(), 1, kTileSide).for_each(1, [&](const Block& result, Lane* sums) {
        std::fill_n(sums, kTileSide, 0);
        if (in.width() != out.width()) {
            sum_across(in, result, sums, *out.card());
        } else {
            sum_down(in, out, result, sums);
        }
        std::for_each_n(sums, result.cols, [&](Lane& sum) { sum = sum * fold.factor / fold.divisor; });
        out.write(result, sums, kTileSide);
    });
}

}  // namespace tilework
