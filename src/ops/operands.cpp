#include "tilework/ops/operands.hpp"

#include <cmath>

#include "tilework/tensor/values.hpp"

namespace tilework {

OperandList::Slot OperandList::add(std::string_view op, const OptionalTensor& tensor) {
    if (!tensor) {
        return {};
    }
    require_on_device(op, *tensor);
    tensors.push_back(*tensor);
    return {tensors.size() - 1};
}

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

std::vector<uint32_t> checked_indices(std::string_view op, const Pages& indices, const Shape& indexed, int dim) {
    const uint32_t limit = indexed[dim];
    std::vector<uint32_t> values;
    for (const double index : read_numbers(indices)) {
        TT_FATAL(index >= 0 && index < limit && index == std::trunc(index),
                 "{}: the index {} at position {} is out of range for dimension {} of {}", op, index, values.size(),
                 dim, indexed);
        values.push_back(static_cast<uint32_t>(index));
    }
    return values;
}

}  // namespace tilework
