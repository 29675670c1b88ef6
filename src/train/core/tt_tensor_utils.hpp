#pragma once

#include "tilework/ops/types.hpp"
#include "tilework/tensor/distribution.hpp"

#pragma GCC visibility push(default)

namespace tilework {

/// On every chip of `device` or, with a mapper, as that says.
Tensor tensor_of_values(std::string_view op, const void* values, size_t count, Element element, const Shape& shape,
                        DataType dtype, Layout layout, MeshDevice* device,
                        const ttnn::distributed::TensorToMesh* mapper);

/// The same memory, known to be cut over the mesh as `like` is. An op's result has lost that, and checkpoints need it.
Tensor spread_as(const Tensor& like, const Tensor& tensor);

}  // namespace tilework

// What these make is tiled and in DRAM, unless they are told otherwise.
namespace ttml::core {

inline tilework::Shape create_shape(const std::array<uint32_t, 4>& dims) { return tilework::Shape(dims); }
inline bool is_tensor_initialized(const tilework::Tensor& tensor) { return tensor.is_allocated(); }

tilework::Tensor full(const tilework::Shape& shape, float value, tilework::MeshDevice* device,
                      tilework::DataType dtype = tilework::DataType::BFLOAT16);
tilework::Tensor zeros(const tilework::Shape& shape, tilework::MeshDevice* device,
                       tilework::DataType dtype = tilework::DataType::BFLOAT16);
tilework::Tensor ones(const tilework::Shape& shape, tilework::MeshDevice* device,
                      tilework::DataType dtype = tilework::DataType::BFLOAT16);
tilework::Tensor empty(const tilework::Shape& shape, tilework::MeshDevice* device,
                       const tilework::MemoryConfig& memory_config);
tilework::Tensor zeros_like(const tilework::Tensor& tensor);
tilework::Tensor ones_like(const tilework::Tensor& tensor);

/// The memory of each chip's part.
std::vector<std::span<std::byte>> get_bytes_from_cpu_tensor(const tilework::Tensor& tensor);

template <class T = float, tilework::DataType Dtype = tilework::DataType::BFLOAT16>
tilework::Tensor from_vector(const std::vector<T>& values, const tilework::Shape& shape, tilework::MeshDevice* device,
                             tilework::Layout layout = tilework::Layout::TILE,
                             const ttnn::distributed::TensorToMesh* mesh_mapper = nullptr) {
    return tilework::tensor_of_values("from_vector", values.data(), values.size(), tilework::element_of<T>(), shape,
                                      Dtype, layout, device, mesh_mapper);
}

template <class T = float>
std::vector<T> to_vector(const tilework::Tensor& tensor) {
    return tensor.to_vector<T>();
}

}  // namespace ttml::core

#pragma GCC visibility pop
