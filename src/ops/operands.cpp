#include "tilework/ops/operands.hpp"

#include <bit>
#include <cmath>

#include "tilework/memory/blocks.hpp"
#include "tilework/tensor/values.hpp"

namespace tilework {

std::vector<double> read_numbers(const Pages& pages) {
    std::vector<double> numbers;
    const size_t count = size_t{pages.height()} * pages.width();
    const Scratch lanes(count);
    for (uint64_t matrix = 0; matrix < matrix_count(pages.shape()) && count != 0; ++matrix) {
        pages.read({matrix, 0, 0, pages.height(), pages.width()}, lanes.data(), pages.width());
        for (const Lane lane : std::span(lanes.data(), count)) {
            numbers.push_back(value_of(lane, pages.kind()));
        }
    }
    return numbers;
}

void write_numbers(const Pages& out, FunctionRef<double(uint64_t, uint32_t, uint32_t)> value) {
    const bool of_floats = out.kind() == LaneKind::Float;
    produce(out, false, [&](const Block& block, Lane* lanes, size_t stride) {
        for (uint32_t row = 0; row < block.rows; ++row) {
            for (uint32_t col = 0; col < block.cols; ++col) {
                const double number = value(block.matrix, block.row + row, block.col + col);
                lanes[row * stride + col] =
                    of_floats ? static_cast<Lane>(number)
                              : std::bit_cast<Lane>(static_cast<uint32_t>(static_cast<int64_t>(number)));
            }
        }
    });
}

void write_numbers(const Pages& out, std::span<const double> values) {
    write_numbers(out, [&](uint64_t matrix, uint32_t row, uint32_t col) {
        return values[(matrix * out.height() + row) * out.width() + col];
    });
}

std::vector<uint32_t> checked_indices(std::string_view op, const Pages& indices, const Shape& indexed, int dim) {
    const uint32_t limit = indexed[dim];
    std::vector<uint32_t> values;
    for (const double index : read_numbers(indices)) {
        CARD_REQUIRES(index >= 0 && index < limit && index == std::trunc(index),
                      "{}: the index {} at position {} is out of range for dimension {} of {}", op, index,
                      values.size(), dim, indexed);
        values.push_back(static_cast<uint32_t>(index));
    }
    return values;
}

}  // namespace tilework
