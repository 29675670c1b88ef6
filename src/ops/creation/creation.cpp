#include "tilework/ops/creation/creation.hpp"

#include "tilework/base/math.hpp"
#include "tilework/device/blocks.hpp"
#include "tilework/ops/common.hpp"
#include "tilework/tensor/values.hpp"

namespace tilework {
namespace {

Tensor new_tensor_like(std::string_view op, const Tensor& tensor, const OptionalDataType& dtype,
                       const std::optional<Layout>& layout, MeshDevice* device,
                       const OptionalMemoryConfig& memory_config, const OptionalTensor& supplied) {
    const OutputSpec spec{tensor.logical_shape(), result_dtype(dtype, supplied, tensor.dtype()),
                          layout.value_or(tensor.layout())};
    if (device == nullptr || device == tensor.device() || supplied) {
        return make_output(op, tensor, spec, memory_config, supplied);
    }
    return new_tensor(op, spec.shape, spec.dtype, spec.layout, device, memory_config.value_or(tensor.memory_config()));
}

/// As upstream's, these are writes from the host and not programs.
Tensor written(std::string_view op, Tensor tensor, FunctionRef<void(const Block&, Lane*, size_t)> fill) {
    access_pages(op, tensor, Access::Write,
                 [&](const Pages& pages, uint32_t /*shard*/) { produce_padded(pages, false, 0, fill); });
    return tensor;
}

Tensor filled(std::string_view op, const Tensor& tensor, Scalar value) {
    const Lane lane = lane_of(op, value, tensor.dtype());
    return written(op, tensor, [&](const Block& block, Lane* lanes, size_t stride) {
        fill_lanes(lanes, stride, block.rows, block.cols, lane);
    });
}

}  // namespace

TensorLayout layout_of_new_tensor(const OptionalDataType& dtype, const std::optional<Layout>& layout,
                                  const OptionalMemoryConfig& memory_config) {
    const DataType type = dtype.value_or(DataType::BFLOAT16);
    return {type, layout.value_or(is_block_float(type) ? Layout::TILE : Layout::ROW_MAJOR),
            memory_config.value_or(MemoryConfig())};
}

Tensor new_tensor(std::string_view op, const Shape& shape, const OptionalDataType& dtype,
                  const std::optional<Layout>& layout, MeshDevice* device, const OptionalMemoryConfig& memory_config) {
    return on_behalf_of(
        op, [&] { return allocate_tensor({shape, layout_of_new_tensor(dtype, layout, memory_config)}, device); });
}

}  // namespace tilework

namespace ttnn::TILEWORK_CURRENT {

using namespace tilework;

Tensor full(const Shape& shape, Scalar fill_value, const OptionalDataType& dtype, const std::optional<Layout>& layout,
            OptionalDevice device, const OptionalMemoryConfig& memory_config, const OptionalTensor& output_tensor) {
    if (output_tensor) {
        const OutputSpec spec{shape, dtype.value_or(output_tensor->dtype()), output_tensor->layout()};
        return filled("full", make_output("full", *output_tensor, spec, memory_config, output_tensor), fill_value);
    }
    return filled("full", new_tensor("full", shape, dtype, layout, device.device, memory_config), fill_value);
}

Tensor zeros(const Shape& shape, const OptionalDataType& dtype, const std::optional<Layout>& layout,
             OptionalDevice device, const OptionalMemoryConfig& memory_config) {
    return filled("zeros", new_tensor("zeros", shape, dtype, layout, device.device, memory_config), 0);
}

Tensor ones(const Shape& shape, const OptionalDataType& dtype, const std::optional<Layout>& layout,
            OptionalDevice device, const OptionalMemoryConfig& memory_config) {
    return filled("ones", new_tensor("ones", shape, dtype, layout, device.device, memory_config), 1);
}

Tensor empty(const Shape& shape, const OptionalDataType& dtype, const std::optional<Layout>& layout,
             OptionalDevice device, const OptionalMemoryConfig& memory_config) {
    TT_FATAL(device.device != nullptr, "empty: needs a device for its {}", shape);
    return new_tensor("empty", shape, dtype, layout, device.device, memory_config);
}

Tensor full_like(const Tensor& tensor, Scalar fill_value, const OptionalDataType& dtype,
                 const std::optional<Layout>& layout, OptionalDevice device, const OptionalMemoryConfig& memory_config,
                 const OptionalTensor& output_tensor) {
    constexpr std::string_view op = "full_like";
    return filled(op, new_tensor_like(op, tensor, dtype, layout, device.device, memory_config, output_tensor),
                  fill_value);
}

Tensor zeros_like(const Tensor& tensor, const OptionalDataType& dtype, const std::optional<Layout>& layout,
                  OptionalDevice device, const OptionalMemoryConfig& memory_config,
                  const OptionalTensor& output_tensor) {
    constexpr std::string_view op = "zeros_like";
    return filled(op, new_tensor_like(op, tensor, dtype, layout, device.device, memory_config, output_tensor), 0);
}

Tensor ones_like(const Tensor& tensor, const OptionalDataType& dtype, const std::optional<Layout>& layout,
                 OptionalDevice device, const OptionalMemoryConfig& memory_config,
                 const OptionalTensor& output_tensor) {
    constexpr std::string_view op = "ones_like";
    return filled(op, new_tensor_like(op, tensor, dtype, layout, device.device, memory_config, output_tensor), 1);
}

Tensor empty_like(const Tensor& tensor, const OptionalDataType& dtype, const std::optional<Layout>& layout,
                  OptionalDevice device, const OptionalMemoryConfig& memory_config) {
    return new_tensor_like("empty_like", tensor, dtype, layout, device.device, memory_config, std::nullopt);
}

Tensor arange(int64_t start, int64_t end, int64_t step, DataType dtype, OptionalDevice device,
              const MemoryConfig& memory_config, Layout layout) {
    constexpr int64_t kLargestExact = int64_t{1} << 53;
    TT_FATAL(step != 0, "arange: the step from {} to {} must not be zero", start, end);
    for (const int64_t number : {start, end, step}) {
        TT_FATAL(number > -kLargestExact && number < kLargestExact, "arange: {} is too large", number);
    }
    const int64_t count = div_up(std::max<int64_t>(step > 0 ? end - start : start - end, 0), std::abs(step));
    const Shape shape = on_behalf_of("arange", [&] { return Shape(std::array{count}); });
    const Tensor tensor = new_tensor("arange", shape, dtype, layout, device.device, memory_config);
    return written("arange", tensor, [&](const Block& block, Lane* lanes, size_t /*stride*/) {
        for (int64_t col = 0; col < block.cols; ++col) {
            lanes[col] = lane_of("arange", start + (block.col + col) * step, dtype);
        }
    });
}

Tensor arange(int64_t end, DataType dtype, OptionalDevice device, const MemoryConfig& memory_config, Layout layout) {
    return arange(0, end, 1, dtype, device, memory_config, layout);
}

Tensor fill_rm(uint32_t batch, uint32_t channels, uint32_t height, uint32_t width, uint32_t high_rows,
               uint32_t high_cols, const Tensor& like, Scalar high, Scalar low,
               const OptionalMemoryConfig& memory_config) {
    constexpr std::string_view op = "fill_rm";
    require_on_device(op, like);
    TT_FATAL(high_rows <= height && high_cols <= width, "{}: a corner of {} by {} does not fit in {} by {}", op,
             high_rows, high_cols, height, width);
    const Lane inside = lane_of(op, high, like.dtype());
    const Lane outside = lane_of(op, low, like.dtype());
    Tensor output =
        make_output(op, like, {{batch, channels, height, width}, like.dtype(), Layout::ROW_MAJOR}, memory_config);
    launch(op, {}, output, [=](std::span<const Pages> /*inputs*/, const Pages& out) {
        produce(out, false, [&](const Block& block, Lane* lanes, size_t stride) {
            for (size_t row = 0; row < block.rows; ++row) {
                for (size_t col = 0; col < block.cols; ++col) {
                    lanes[row * stride + col] =
                        block.row + row < high_rows && block.col + col < high_cols ? inside : outside;
                }
            }
        });
    });
    return output;
}

Tensor allocate_tensor_on_host(const TensorSpec& spec, MeshDevice* device) {
    TT_FATAL(device != nullptr, "allocate_tensor_on_host: the device is null");
    return allocate_on(nullptr, device->chips(), spec);
}

}  // namespace ttnn::TILEWORK_CURRENT
