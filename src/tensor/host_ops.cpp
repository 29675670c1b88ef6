#include "tilework/tensor/copy.hpp"

namespace ttnn {
namespace {

void require_row_major_on_host(std::string_view op, const Tensor& tensor) {
    CARD_REQUIRES(tensor.device() == nullptr, "Tensor.{}: the tensor must be on the host, but {} is on a device", op,
                  tensor.logical_shape());
    CARD_REQUIRES(tensor.layout() == Layout::ROW_MAJOR,
                  "Tensor.{0}: Tensor layout must be ROW_MAJOR for {0}ding, but is {1}", op, tensor.layout());
}

/// A host tensor's own values through a window that sees its padding too.
Tensor cut(std::string_view op, const Tensor& tensor, const Shape& shape, const tilework::Index& start,
           std::optional<Scalar> background) {
    Tensor result = tilework::allocate_beside(tensor, {shape, {tensor.dtype(), Layout::ROW_MAJOR, {}}});
    const tilework::Window window{.start = start, .sees_padding = true};
    tilework::copy_on_host(op, {&tensor, 1}, {&window, 1}, result, background);
    return result;
}

}  // namespace

Tensor Tensor::to_layout(Layout target) const {
    CARD_REQUIRES(device() == nullptr, "Tensor.to: bring {} to the host first, or use ttnn.to_layout", logical_shape());
    if (target == layout()) {
        return *this;
    }
    // Padding that was asked for is part of the data: it is how a tensor is made ready for tiles.
    const bool keeps_padding = tensor_spec().has_extra_padding() && logical_shape().rank() == padded_shape().rank();
    const Tensor source = keeps_padding ? reshape(padded_shape(), padded_shape()) : *this;
    const DataType result_dtype = is_block_float(dtype()) ? DataType::FLOAT32 : dtype();
    const Tensor result = tilework::allocate_beside(*this, {source.logical_shape(), {result_dtype, target, {}}});
    const tilework::Window whole;
    tilework::copy_on_host("to_layout", {&source, 1}, {&whole, 1}, result, 0);
    return keeps_padding ? result.reshape(logical_shape(), result.padded_shape()) : result;
}

Tensor Tensor::pad(const Shape& padded_shape, const Shape& start, Scalar pad_value) const {
    require_row_major_on_host("pad", *this);
    const Shape& old = this->padded_shape();
    tilework::Index offset{};
    for (int axis = 0; axis < static_cast<int>(old.rank()); ++axis) {
        CARD_REQUIRES(padded_shape.rank() == old.rank() && start.rank() == old.rank() &&
                          uint64_t{start[axis]} + old[axis] <= padded_shape[axis],
                      "Tensor.pad: {} placed at {} does not fit in {}", old, start, padded_shape);
        offset[axis] = -int64_t{start[axis]};
    }
    return cut("pad", *this, padded_shape, offset, pad_value).reshape(logical_shape(), padded_shape);
}

Tensor Tensor::pad_to_tile(Scalar pad_value) const {
    if (layout() == Layout::TILE && device() == nullptr) {
        return *this;
    }
    require_row_major_on_host("pad", *this);
    const Tensor matrix =
        logical_shape().rank() >= 2 ? *this : reshape(logical_shape().to_rank(2), padded_shape().to_rank(2));
    const Shape padded = TensorSpec(matrix.padded_shape(), {dtype(), Layout::TILE, {}}).padded_shape();
    return matrix.pad(padded, Shape(std::vector<uint32_t>(padded.rank())), pad_value);
}

Tensor Tensor::unpad(const Shape& start, const Shape& end) const {
    require_row_major_on_host("unpad", *this);
    const Shape& old = padded_shape();
    Shape shape;
    tilework::Index offset{};
    for (int axis = 0; axis < static_cast<int>(old.rank()); ++axis) {
        CARD_REQUIRES(start.rank() == old.rank() && end.rank() == old.rank() && start[axis] <= end[axis] &&
                          end[axis] <= old[axis],
                      "Tensor.unpad: the range from {} to {} (exclusive) does not lie in {}", start, end, old);
        shape.push_back(end[axis] - start[axis]);
        offset[axis] = start[axis];
    }
    return cut("unpad", *this, shape, offset, std::nullopt);
}

Tensor Tensor::unpad_from_tile(const Shape& shape) const {
    return unpad(Shape(std::vector<uint32_t>(shape.rank())), shape);
}

}  // namespace ttnn
