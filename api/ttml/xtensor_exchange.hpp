#pragma once

#include "tilework/api/ttml/xtensor.hpp"
#include "tilework/train/core/tt_tensor_utils.hpp"

namespace tilework {

template <class T>
xt::xarray<T> xarray_of(std::span<const T> values, const Shape& shape) {
    auto array = xt::xarray<T>::from_shape(shape.view());
    std::ranges::copy(values, array.data());
    return array;
}

}  // namespace tilework

namespace tt::tt_metal::experimental::xtensor {
template <class Array>
Shape get_shape_from_xarray(const Array& array) {
    return Shape(array.shape());
}
}  // namespace tt::tt_metal::experimental::xtensor

namespace ttml::core {

template <class T>
std::span<const T> xtensor_to_span(const xt::xarray<T>& array) {
    return {array.data(), array.size()};
}

template <class T>
xt::xarray<std::remove_const_t<T>> span_to_xtensor_view(std::span<T> values, const tilework::Shape& shape) {
    TT_FATAL(values.size() == shape.volume(), "span_to_xtensor_view: {} values cannot fill {}", values.size(), shape);
    return tilework::xarray_of<std::remove_const_t<T>>(values, shape);
}

template <class T>
xt::xarray<T> concat(const std::vector<xt::xarray<T>>& arrays, size_t axis = 0) {
    TT_FATAL(!arrays.empty() && axis < arrays.front().dimension(), "concat: {} arrays cannot be joined along axis {}",
             arrays.size(), axis);
    const auto with_length = [axis](const xt::xarray<T>& array, size_t length) {
        tilework::Shape shape(array.shape());
        shape[static_cast<int64_t>(axis)] = length;
        return shape;
    };
    size_t length = 0;
    for (const xt::xarray<T>& array : arrays) {
        TT_FATAL(axis < array.dimension() && with_length(array, 1) == with_length(arrays.front(), 1),
                 "concat: {} and {} differ beside axis {}", tilework::Shape(arrays.front().shape()),
                 tilework::Shape(array.shape()), axis);
        length += array.shape(axis);
    }
    const tilework::Shape shape = with_length(arrays.front(), length);
    const size_t runs = tilework::Shape(shape.view().first(axis)).volume();
    auto whole = xt::xarray<T>::from_shape(shape.view());
    T* next = whole.data();
    for (size_t run = 0; run < runs; ++run) {
        for (const xt::xarray<T>& array : arrays) {
            next = std::copy_n(array.data() + array.size() / runs * run, array.size() / runs, next);
        }
    }
    return whole;
}

template <class T = float, tilework::DataType Dtype = tilework::DataType::BFLOAT16>
tilework::Tensor from_xtensor(const xt::xarray<T>& array, tilework::MeshDevice* device,
                              tilework::Layout layout = tilework::Layout::TILE,
                              const ttnn::distributed::TensorToMesh* mesh_mapper = nullptr) {
    return tilework::tensor_of_values("from_xtensor", array.data(), array.size(), tilework::element_of<T>(),
                                      tilework::Shape(array.shape()), Dtype, layout, device, mesh_mapper);
}

template <class T = float>
xt::xarray<T> to_xtensor(const tilework::Tensor& tensor) {
    auto array = xt::xarray<T>::from_shape(tensor.logical_shape().view());
    tilework::read_array("to_xtensor", tensor, array.data(), tilework::element_of<T>());
    return array;
}

template <class T = float>
xt::xarray<T> to_xtensor(const tilework::Tensor& tensor, const ttnn::distributed::MeshToTensor& composer) {
    return core::to_xtensor<T>(composer.compose_exactly(tensor));
}

/// Asks for each chip's array.
struct IdentityComposer {};

template <class T = float>
std::vector<xt::xarray<T>> to_xtensor(const tilework::Tensor& tensor, IdentityComposer /*composer*/) {
    std::vector<xt::xarray<T>> arrays;
    for (const tilework::Tensor& on_chip : tt::tt_metal::distributed::get_device_tensors(tensor)) {
        arrays.push_back(core::to_xtensor<T>(on_chip));
    }
    return arrays;
}

}  // namespace ttml::core
