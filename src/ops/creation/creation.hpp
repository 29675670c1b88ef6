#pragma once

#include <functional>

#include "tilework/ops/types.hpp"

#pragma GCC visibility push(default)

namespace tilework {

/// A device, given as a reference or a pointer, or none for the host.
struct OptionalDevice {
    OptionalDevice(std::nullopt_t /*none*/) {}
    OptionalDevice(MeshDevice& chosen) : device(&chosen) {}
    OptionalDevice(MeshDevice* chosen) : device(chosen) {}
    OptionalDevice(std::reference_wrapper<MeshDevice> chosen) : device(&chosen.get()) {}
    OptionalDevice(std::optional<std::reference_wrapper<MeshDevice>> chosen)
        : device(chosen ? &chosen->get() : nullptr) {}

    MeshDevice* device = nullptr;
};

/// A new tensor with upstream's defaults: bfloat16, row-major unless it is of block floats, interleaved in DRAM.
Tensor new_tensor(std::string_view op, const Shape& shape, const OptionalDataType& dtype,
                  const std::optional<Layout>& layout, MeshDevice* device, const OptionalMemoryConfig& memory_config);
TensorLayout layout_of_new_tensor(const OptionalDataType& dtype, const std::optional<Layout>& layout,
                                  const OptionalMemoryConfig& memory_config);

}  // namespace tilework

// Without a device the result is a host tensor. The `_like` forms take what is not given from `tensor`.
namespace ttnn_builtin::ops {

#define TILEWORK_CREATION_PARAMETERS                                                                 \
    const OptionalDataType &dtype = std::nullopt, const std::optional<Layout>&layout = std::nullopt, \
                           tilework::OptionalDevice device = std::nullopt,                           \
                           const OptionalMemoryConfig &memory_config = std::nullopt

Tensor full(const Shape& shape, Scalar fill_value, TILEWORK_CREATION_PARAMETERS,
            const OptionalTensor& output_tensor = std::nullopt);
Tensor zeros(const Shape& shape, TILEWORK_CREATION_PARAMETERS);
Tensor ones(const Shape& shape, TILEWORK_CREATION_PARAMETERS);
Tensor empty(const Shape& shape, TILEWORK_CREATION_PARAMETERS);

Tensor full_like(const Tensor& tensor, Scalar fill_value, TILEWORK_CREATION_PARAMETERS,
                 const OptionalTensor& output_tensor = std::nullopt);
Tensor zeros_like(const Tensor& tensor, TILEWORK_CREATION_PARAMETERS,
                  const OptionalTensor& output_tensor = std::nullopt);
Tensor ones_like(const Tensor& tensor, TILEWORK_CREATION_PARAMETERS,
                 const OptionalTensor& output_tensor = std::nullopt);
Tensor empty_like(const Tensor& tensor, TILEWORK_CREATION_PARAMETERS);

#undef TILEWORK_CREATION_PARAMETERS

Tensor arange(int64_t start, int64_t end, int64_t step = 1, DataType dtype = DataType::BFLOAT16,
              tilework::OptionalDevice device = std::nullopt, const MemoryConfig& memory_config = {},
              Layout layout = Layout::ROW_MAJOR);
Tensor arange(int64_t end, DataType dtype = DataType::BFLOAT16, tilework::OptionalDevice device = std::nullopt,
              const MemoryConfig& memory_config = {}, Layout layout = Layout::ROW_MAJOR);

/// Values in row-major order.
template <class T>
Tensor from_buffer(const std::vector<T>& values, const Shape& shape, DataType dtype, MeshDevice* device,
                   const std::optional<Layout>& layout = std::nullopt,
                   const OptionalMemoryConfig& memory_config = std::nullopt) {
    CARD_REQUIRES(values.size() == shape.volume(), "from_buffer: {} values cannot fill {}", values.size(), shape);
    Tensor tensor = tilework::new_tensor("from_buffer", shape, dtype, layout, device, memory_config);
    tilework::write_array("from_buffer", tilework::HostArray::dense(values.data(), tilework::element_of<T>(), shape),
                          tensor, 0);
    return tensor;
}

/// Row-major matrices with `high` in their top left corner and `low` elsewhere, of `like`'s dtype and on its device.
Tensor fill_rm(uint32_t batch, uint32_t channels, uint32_t height, uint32_t width, uint32_t high_rows,
               uint32_t high_cols, const Tensor& like, Scalar high, Scalar low,
               const OptionalMemoryConfig& memory_config = std::nullopt);
inline Tensor fill_ones_rm(uint32_t batch, uint32_t channels, uint32_t height, uint32_t width, uint32_t high_rows,
                           uint32_t high_cols, const Tensor& like,
                           const OptionalMemoryConfig& memory_config = std::nullopt) {
    return fill_rm(batch, channels, height, width, high_rows, high_cols, like, 1, 0, memory_config);
}

/// As `full`, but by a program, which a trace can hold.
Tensor moreh_full(const Shape& shape, Scalar fill_value, MeshDevice* device, DataType dtype = DataType::BFLOAT16,
                  Layout layout = Layout::TILE, const MemoryConfig& memory_config = {});

/// Zeros, with a part for each of the device's chips.
Tensor allocate_tensor_on_host(const TensorSpec& spec, MeshDevice* device);

}  // namespace ttnn_builtin::ops

#pragma GCC visibility pop
