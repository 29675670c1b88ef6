#include "tilework/ops/creation/creation.hpp"

#include "tilework/base/math.hpp"
#include "tilework/memory/blocks.hpp"
#include "tilework/memory/storage_order.hpp"
#include "tilework/ops/common.hpp"
#include "tilework/ops/eltwise/unary.hpp"
#include "tilework/tensor/access.hpp"
#include "tilework/tensor/values.hpp"

namespace tilework {
namespace {

Tensor new_tensor_like(std::string_view op, const Tensor& tensor, const OptionalDataType& dtype,
                       const std::optional<Layout>& layout, MeshDevice* device,
                       const OptionalMemoryConfig& memory_config, const OptionalTensor& supplied) {
    const OutputSpec spec{tensor.logical_shape(), result_dtype(dtype, supplied, tensor.dtype()),
                          layout.value_or(tensor.layout())};
    const MemoryConfig memory = memory_config.value_or(tensor.memory_config());
    if (device == nullptr || device == tensor.device() || supplied) {
        return make_output(op, tensor, spec, memory, supplied);
    }
    return new_tensor(op, spec.shape, spec.dtype, spec.layout, device, memory);
}

void fill_pages(const Pages& pages, Lane value) {
    if ((bits_of(value) == 0 || pages.shape() == pages.layout().padded) && lie_alike({}, pages)) {
        fill_in_storage_order(pages, value);
        return;
    }
    produce_padded(pages, false, 0, [&](const Block& block, Lane* lanes, size_t stride) {
        fill_lanes(lanes, stride, block.rows, block.cols, value);
    });
}

/// As upstream's, this is a write from the host and not a program.
Tensor filled(std::string_view op, Tensor tensor, Scalar value) {
    const Lane lane = lane_of(op, value, tensor.dtype());
    access_pages(op, tensor, Access::Write, [&](const Pages& pages, uint32_t /*shard*/) { fill_pages(pages, lane); });
    return tensor;
}

struct FullLike {
    static constexpr OpInfo kOp{.name = "full_like"};
    std::string_view called;
    Tensor tensor;
    Scalar value;
    OptionalDataType dtype;
    std::optional<Layout> layout;
    OptionalMemoryConfig memory_config;
    OptionalTensor output_tensor;
    TILEWORK_ARGUMENTS(called, tensor, value, dtype, layout, memory_config, output_tensor)

    std::string_view name() const { return called; }
    DataType stored() const { return result_dtype(dtype, output_tensor, tensor.dtype()); }

    /// A card fills tiles of floats with a program, which a trace can hold, and has the host write anything else.
    bool is_program() const {
        const Layout wanted = output_tensor ? output_tensor->layout() : layout.value_or(tensor.layout());
        return tensor.device() != nullptr && tensor.layout() == Layout::TILE && wanted == Layout::TILE &&
               stored() == tensor.dtype() && is_floating_point(stored()) && stored() != DataType::BFLOAT4_B;
    }

    Tensor results() const {
        lane_of(called, value, stored());
        return new_tensor_like(called, tensor, dtype, layout, nullptr, memory_config, output_tensor);
    }
    Tensor plan(Planner& /*card*/) const {
        return is_program() ? ttnn::fill(tensor, value.value, memory_config, output_tensor) : results();
    }
    void run(const Run& run) const { fill_pages(run.result(), lane_of(called, value, stored())); }
};

Tensor filled_like(const FullLike& op, MeshDevice* device) {
    if (op.tensor.storage().in_op || (op.is_program() && (device == nullptr || device == op.tensor.device()))) {
        return launch(op);
    }
    return filled(
        op.called,
        new_tensor_like(op.called, op.tensor, op.dtype, op.layout, device, op.memory_config, op.output_tensor),
        op.value);
}

struct MorehFull {
    static constexpr OpInfo kOp{.name = "moreh_full"};
    Tensor result;
    Scalar value;
    TILEWORK_ARGUMENTS(result, value)

    Tensor results() const {
        lane_of(kOp.name, value, result.dtype());
        return overwritten(result);
    }
    Tensor plan(Planner& card) const {
        const DataType dtype = result.dtype();
        const Shape& shape = result.logical_shape();
        CARD_REQUIRES(dtype == DataType::BFLOAT16 || dtype == DataType::FLOAT32 || dtype == DataType::INT32,
                      "Unsupported data type {}; `full` takes any", dtype);
        CARD_REQUIRES(shape.rank() > 1 && shape.volume() != 0,
                      "Shape size must be greater than 1, with no dimension of 0, but got {}", shape);
        const PageGrid& pages = result.tensor_spec().page_grid();
        const CoreRangeSet cores = card.cores_for(pages.pages());
        card.program("FullDeviceOperation", cores)
            .only_moves()
            .buffer((pages.pages() > cores.num_cores() ? 2 : 1) * pages.page_bytes);
        return result;
    }
    void run(const Run& run) const { fill_pages(run.result(), lane_of(kOp.name, value, result.dtype())); }
};

struct FillRm {
    static constexpr OpInfo kOp{.name = "fill_rm"};
    Shape shape;
    uint32_t high_rows;
    uint32_t high_cols;
    Tensor like;
    Scalar high;
    Scalar low;
    OptionalMemoryConfig memory_config;
    TILEWORK_ARGUMENTS(shape, high_rows, high_cols, like, high, low, memory_config)

    Tensor results() const {
        CARD_REQUIRES(high_rows <= shape[2] && high_cols <= shape[3], "a corner of {} by {} does not fit in {} by {}",
                      high_rows, high_cols, shape[2], shape[3]);
        lane_of(kOp.name, high, like.dtype());
        lane_of(kOp.name, low, like.dtype());
        return make_output(kOp.name, like, {shape, like.dtype(), Layout::ROW_MAJOR}, memory_config);
    }

    Tensor plan(Planner& card) const {
        CARD_REQUIRES(like.dtype() == DataType::BFLOAT16, "Input tensor dtype must be BFLOAT16 but got {}",
                      like.dtype());
        CARD_REQUIRES(!like.has_2d_shards() && !(memory_config && memory_config->has_2d_shards()),
                      "FillRM does not currently support sharding");
        CARD_REQUIRES(shape.volume() != 0 && shape[3] < 16384,
                      "All dimensions must be positive, and the width less than 16384, but the result is {}", shape);
        Tensor result = results();
        card.program("FillRMDeviceOperation", card.cores_for(1)).tiles(32, like.dtype());
        return result;
    }

    void run(const Run& run) const {
        const Lane inside = lane_of(kOp.name, high, like.dtype());
        const Lane outside = lane_of(kOp.name, low, like.dtype());
        produce(run.result(), false, [&](const Block& block, Lane* lanes, size_t stride) {
            for (size_t row = 0; row < block.rows; ++row) {
                for (size_t col = 0; col < block.cols; ++col) {
                    lanes[row * stride + col] =
                        block.row + row < high_rows && block.col + col < high_cols ? inside : outside;
                }
            }
        });
    }
};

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

namespace ttnn_builtin::ops {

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
    CARD_REQUIRES(device.device != nullptr, "empty: needs a device for its {}", shape);
    return new_tensor("empty", shape, dtype, layout.value_or(Layout::ROW_MAJOR), device.device, memory_config);
}

Tensor full_like(const Tensor& tensor, Scalar fill_value, const OptionalDataType& dtype,
                 const std::optional<Layout>& layout, OptionalDevice device, const OptionalMemoryConfig& memory_config,
                 const OptionalTensor& output_tensor) {
    return filled_like({"full_like", tensor, fill_value, dtype, layout, memory_config, output_tensor}, device.device);
}

Tensor zeros_like(const Tensor& tensor, const OptionalDataType& dtype, const std::optional<Layout>& layout,
                  OptionalDevice device, const OptionalMemoryConfig& memory_config,
                  const OptionalTensor& output_tensor) {
    return filled_like({"zeros_like", tensor, 0, dtype, layout, memory_config, output_tensor}, device.device);
}

Tensor ones_like(const Tensor& tensor, const OptionalDataType& dtype, const std::optional<Layout>& layout,
                 OptionalDevice device, const OptionalMemoryConfig& memory_config,
                 const OptionalTensor& output_tensor) {
    return filled_like({"ones_like", tensor, 1, dtype, layout, memory_config, output_tensor}, device.device);
}

Tensor empty_like(const Tensor& tensor, const OptionalDataType& dtype, const std::optional<Layout>& layout,
                  OptionalDevice device, const OptionalMemoryConfig& memory_config) {
    return new_tensor_like("empty_like", tensor, dtype, layout, device.device, memory_config, std::nullopt);
}

Tensor arange(int64_t start, int64_t end, int64_t step, DataType dtype, OptionalDevice device,
              const MemoryConfig& memory_config, Layout layout) {
    constexpr int64_t kLargestExact = int64_t{1} << 53;
    CARD_REQUIRES(step != 0, "arange: the step from {} to {} must not be zero", start, end);
    for (const int64_t number : {start, end, step}) {
        CARD_REQUIRES(number > -kLargestExact && number < kLargestExact, "arange: {} is too large", number);
    }
    CARD_REQUIRES(step > 0 ? start <= end : start >= end,
                  "arange: Invalid range: Step direction does not match range bounds, {} to {} by {}", start, end,
                  step);
    CARD_REQUIRES(!is_block_float(dtype) && !is_a_byte(dtype), "arange: Unsupported dtype {}", dtype);
    const int64_t count = div_up(std::abs(end - start), std::abs(step));
    const Shape shape = on_behalf_of("arange", [&] { return Shape(std::array{count}); });
    Tensor tensor = new_tensor("arange", shape, dtype, layout, device.device, memory_config);
    access_pages("arange", tensor, Access::Write, [&](const Pages& pages, uint32_t /*shard*/) {
        produce_padded(pages, false, 0, [&](const Block& block, Lane* lanes, size_t /*stride*/) {
            for (int64_t col = 0; col < block.cols; ++col) {
                lanes[col] = lane_of("arange", start + (block.col + col) * step, dtype);
            }
        });
    });
    return tensor;
}

Tensor arange(int64_t end, DataType dtype, OptionalDevice device, const MemoryConfig& memory_config, Layout layout) {
    return arange(0, end, 1, dtype, device, memory_config, layout);
}

Tensor fill_rm(uint32_t batch, uint32_t channels, uint32_t height, uint32_t width, uint32_t high_rows,
               uint32_t high_cols, const Tensor& like, Scalar high, Scalar low,
               const OptionalMemoryConfig& memory_config) {
    return launch(FillRm{{batch, channels, height, width}, high_rows, high_cols, like, high, low, memory_config});
}

Tensor moreh_full(const Shape& shape, Scalar fill_value, MeshDevice* device, DataType dtype, Layout layout,
                  const MemoryConfig& memory_config) {
    return launch(MorehFull{new_tensor("moreh_full", shape, dtype, layout, device, memory_config), fill_value});
}

Tensor allocate_tensor_on_host(const TensorSpec& spec, MeshDevice* device) {
    CARD_REQUIRES(device != nullptr, "allocate_tensor_on_host: the device is null");
    return allocate_on(nullptr, device->chips(), spec);
}

}  // namespace ttnn_builtin::ops
