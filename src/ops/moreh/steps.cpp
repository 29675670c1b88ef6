#include "tilework/ops/moreh/steps.hpp"

namespace tilework::moreh {

Tensor widened(const Tensor& tensor) { return ttnn::typecast(tensor, DataType::FLOAT32); }

Tensor delivered(const Tensor& value, DataType dtype, const OptionalTensor& supplied) {
    if (!supplied) {
        return ttnn::typecast(value, dtype);
    }
    CARD_REQUIRES(supplied->logical_volume() == value.logical_volume(), "an output tensor is {}, but the result is {}",
                  supplied->logical_shape(), value.logical_shape());
    return ttnn::typecast(ttnn::reshape(value, supplied->logical_shape()), supplied->dtype(), std::nullopt, supplied);
}

const Tensor& required(const OptionalTensor& supplied, std::string_view name) {
    if (!supplied) {
        CARD_REFUSES("{} must be given, since a card does not allocate it", name);
    }
    return *supplied;
}

void require_operands(const AnyOp& op, std::initializer_list<DataType> dtypes) {
    op.for_each_tensor([&](const Tensor& operand) {
        if (is_floating_point(operand.dtype())) {
            CARD_REQUIRES(operand.layout() == Layout::TILE, "only supports TILE layout, but {} is row-major",
                          operand.logical_shape());
            CARD_REQUIRES(std::ranges::count(dtypes, operand.dtype()) != 0,
                          "only supports specific data types, and not the {} of {}", operand.dtype(),
                          operand.logical_shape());
        }
    });
}

uint64_t tiles_for_line(uint64_t length, uint64_t times, uint64_t besides, uint64_t room, uint64_t otherwise) {
    const uint64_t whole = times * length + besides;
    return whole * tile_bytes(DataType::BFLOAT16) <= room ? whole : otherwise;
}

}  // namespace tilework::moreh
