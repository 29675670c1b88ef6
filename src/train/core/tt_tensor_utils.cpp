#include "tilework/train/core/tt_tensor_utils.hpp"

#include "tilework/ops/creation/creation.hpp"

namespace tilework {

Tensor tensor_of_values(std::string_view op, const void* values, size_t count, Element element, const Shape& shape,
                        DataType dtype, Layout layout, MeshDevice* device,
                        const ttnn::distributed::TensorToMesh* mapper) {
    TT_FATAL(count == shape.volume(), "{}: {} values cannot fill {}", op, count, shape);
    const HostArray array = HostArray::dense(values, element, shape);
    if (mapper != nullptr) {
        return mapper->distribute(op, array, {dtype, layout, {}}, device);
    }
    Tensor tensor = new_tensor(op, shape, dtype, layout, device, std::nullopt);
    write_array(op, array, tensor, 0);
    return tensor;
}

Tensor spread_as(const Tensor& like, const Tensor& tensor) {
    Storage storage = tensor.storage();
    storage.spread = like.storage().spread;
    return {tensor.tensor_spec(), std::move(storage)};
}

}  // namespace tilework

namespace ttml::core {

ttnn::Tensor full(const ttnn::Shape& shape, float value, ttnn::MeshDevice* device, ttnn::DataType dtype) {
    return ttnn::full(shape, value, dtype, ttnn::Layout::TILE, device);
}

ttnn::Tensor zeros(const ttnn::Shape& shape, ttnn::MeshDevice* device, ttnn::DataType dtype) {
    return full(shape, 0, device, dtype);
}

ttnn::Tensor ones(const ttnn::Shape& shape, ttnn::MeshDevice* device, ttnn::DataType dtype) {
    return full(shape, 1, device, dtype);
}

ttnn::Tensor empty(const ttnn::Shape& shape, ttnn::MeshDevice* device, const ttnn::MemoryConfig& memory_config) {
    return ttnn::empty(shape, ttnn::DataType::BFLOAT16, ttnn::Layout::TILE, device, memory_config);
}

ttnn::Tensor zeros_like(const ttnn::Tensor& tensor) { return ttnn::zeros_like(tensor); }

ttnn::Tensor ones_like(const ttnn::Tensor& tensor) { return ttnn::ones_like(tensor); }

std::vector<std::span<std::byte>> get_bytes_from_cpu_tensor(const ttnn::Tensor& tensor) {
    TT_FATAL(tensor.device() == nullptr, "get_bytes_from_cpu_tensor: the tensor is on a device");
    std::vector<std::span<std::byte>> parts;
    std::ranges::transform(tensor.storage().host_shards, std::back_inserter(parts), &tilework::HostBuffer::view_bytes);
    return parts;
}

}  // namespace ttml::core
