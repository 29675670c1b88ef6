#include "tilework/ops/core/conversion.hpp"

#include "tilework/device/mesh_state.hpp"
#include "tilework/ops/common.hpp"
#include "tilework/tensor/copy.hpp"

namespace tilework {
namespace {

Tensor converted(std::string_view op, const Tensor& input, const OutputSpec& spec, const OptionalMemoryConfig& memory,
                 std::optional<Scalar> pad_value, const OptionalTensor& supplied = std::nullopt) {
    require_allocated(op, input);
    Tensor output = make_output(op, input, spec, memory, supplied);
    convert_into(op, input, output, pad_value);
    return output;
}

void require_layout(std::string_view op, const Tensor& input, Layout layout) {
    require_on_device(op, input);
    TT_FATAL(input.layout() == layout, "{}: Can only {} major data, but this {} is {}", op,
             layout == Layout::TILE ? "untilize tile" : "tilize row", input.logical_shape(), input.layout());
}

}  // namespace
}  // namespace tilework

namespace ttnn::TILEWORK_CURRENT {

using namespace tilework;

Tensor to_device(const Tensor& tensor, MeshDevice* device, const OptionalMemoryConfig& memory_config) {
    const Tensor moved = tensor.to_device(device, memory_config);
    return memory_config ? to_memory_config(moved, *memory_config) : moved;
}

Tensor reallocate(const Tensor& tensor, const OptionalMemoryConfig& memory_config) {
    constexpr std::string_view op = "reallocate";
    require_on_device(op, tensor);
    const OutputSpec spec{tensor.logical_shape(), tensor.dtype(), tensor.layout()};
    // A config that cannot hold the tensor is refused while the tensor is still whole.
    const MemoryConfig memory = on_behalf_of(op, [&] {
        const MemoryConfig asked = memory_config.value_or(tensor.memory_config());
        const TensorSpec moved = tensor.tensor_spec().with_memory_config(
            asked.shard_spec() || !asked.is_sharded() ? asked : asked.with_shard_spec(tensor.shard_spec()));
        if (asked.buffer_type() == tensor.buffer()->buffer_type()) {
            tensor.device()->state().require_room_in_place_of(
                *tensor.buffer(),
                Placement(moved.page_grid(), tensor.device()->chip_spec(), asked.buffer_type(), moved.sharding()));
        }
        return moved.memory_config();
    });
    // Freeing it first makes room only in its own kind of memory. Then the values wait in DRAM meanwhile.
    const bool may_overlap = memory.buffer_type() == tensor.buffer()->buffer_type();
    const Tensor copied = converted(op, tensor, spec, may_overlap ? DRAM_MEMORY_CONFIG : memory, 0);
    const bool is_placed =
        !may_overlap || (memory == DRAM_MEMORY_CONFIG && copied.buffer()->address() < tensor.buffer()->address());
    tensor.deallocate(true);
    return is_placed ? copied : converted(op, copied, spec, memory, 0);
}

Tensor to_layout(const Tensor& tensor, Layout layout, const OptionalDataType& dtype,
                 const OptionalMemoryConfig& memory_config, const std::optional<CoreRangeSet>& /*sub_core_grids*/,
                 Scalar pad_value) {
    require_allocated("to_layout", tensor);
    if (layout == tensor.layout() && dtype.value_or(tensor.dtype()) == tensor.dtype()) {
        return memory_config && tensor.device() != nullptr ? to_memory_config(tensor, *memory_config) : tensor;
    }
    if (tensor.device() == nullptr && !dtype && pad_value.value == 0) {
        return tensor.to_layout(layout);
    }
    const DataType kept = layout == Layout::TILE ? tensor.dtype() : regrouping_dtype(tensor.dtype());
    return converted("to_layout", tensor, {tensor.logical_shape(), dtype.value_or(kept), layout}, memory_config,
                     pad_value);
}

Tensor to_memory_config(const Tensor& tensor, const MemoryConfig& memory_config, const OptionalDataType& dtype,
                        const OptionalTensor& output_tensor) {
    require_on_device("to_memory_config", tensor);
    const DataType wanted = result_dtype(dtype, output_tensor, tensor.dtype());
    if (memory_config == tensor.memory_config() && wanted == tensor.dtype() && !output_tensor) {
        return tensor;
    }
    return converted("to_memory_config", tensor, {tensor.logical_shape(), wanted, tensor.layout()}, memory_config,
                     std::nullopt, output_tensor);
}

Tensor to_dtype(const Tensor& tensor, DataType dtype) {
    TT_FATAL(tensor.device() == nullptr, "to_dtype: only host tensors are supported; use typecast for this {}",
             tensor.logical_shape());
    const Layout layout = is_block_float(dtype) ? Layout::TILE : tensor.layout();
    return dtype == tensor.dtype()
               ? tensor
               : converted("to_dtype", tensor, {tensor.logical_shape(), dtype, layout}, std::nullopt, 0);
}

Tensor typecast(const Tensor& input, DataType dtype, const OptionalMemoryConfig& memory_config,
                const OptionalTensor& output_tensor) {
    return converted("typecast", input, {input.logical_shape(), dtype, input.layout()}, memory_config, std::nullopt,
                     output_tensor);
}

Tensor clone(const Tensor& input, const OptionalDataType& dtype, const OptionalMemoryConfig& memory_config,
             const OptionalComputeConfig& /*compute_kernel_config*/) {
    require_on_device("clone", input);
    return converted("clone", input, {input.logical_shape(), dtype.value_or(input.dtype()), input.layout()},
                     memory_config, std::nullopt);
}

Tensor copy(const Tensor& source, const Tensor& destination) {
    require_on_device("copy", source);
    return converted("copy", source, {source.logical_shape(), destination.dtype(), destination.layout()}, std::nullopt,
                     std::nullopt, destination);
}

Tensor assign(const Tensor& input, const MemoryConfig& memory_config, const OptionalDataType& dtype,
              const OptionalTensor& output_tensor) {
    require_on_device("assign", input);
    const OutputSpec spec{input.logical_shape(), result_dtype(dtype, output_tensor, input.dtype()), input.layout()};
    return converted("assign", input, spec, memory_config, std::nullopt, output_tensor);
}

Tensor fill_implicit_tile_padding(const Tensor& input, Scalar fill_value, const OptionalMemoryConfig& memory_config) {
    require_on_device("fill_implicit_tile_padding", input);
    Tensor output = memory_config ? to_memory_config(input, *memory_config) : input;
    convert_into("fill_implicit_tile_padding", output, output, fill_value);
    return output;
}

Tensor tilize(const Tensor& input, const OptionalMemoryConfig& memory_config, const OptionalDataType& dtype,
              bool /*use_multicore*/) {
    require_layout("tilize", input, Layout::ROW_MAJOR);
    const Shape& padded = input.padded_shape();
    TT_FATAL(padded.from_end(1) % TILE_SIZE == 0 && padded.from_end(2) % TILE_SIZE == 0,
             "tilize: the height and width of {} must be divisible by the tile's 32; use tilize_with_zero_padding",
             padded);
    // Padding that is already there is data to this op.
    const Tensor output = converted("tilize", input.reshape(padded, padded),
                                    {padded, dtype.value_or(input.dtype()), Layout::TILE}, memory_config, std::nullopt);
    return output.reshape(input.logical_shape(), padded);
}

Tensor tilize_with_val_padding(const Tensor& input, const Shape& padded_shape, Scalar pad_value,
                               const OptionalMemoryConfig& memory_config, const OptionalDataType& dtype,
                               bool /*use_multicore*/) {
    constexpr std::string_view op = "tilize_with_val_padding";
    require_layout(op, input, Layout::ROW_MAJOR);
    TT_FATAL(padded_shape.from_end(1) % TILE_SIZE == 0 && padded_shape.from_end(2) % TILE_SIZE == 0,
             "{}: the height and width of the output {} must be divisible by the tile's 32", op, padded_shape);
    return converted(op, input, {input.logical_shape(), dtype.value_or(input.dtype()), Layout::TILE, padded_shape},
                     memory_config, pad_value);
}

Tensor tilize_with_zero_padding(const Tensor& input, const OptionalMemoryConfig& memory_config,
                                const OptionalDataType& dtype, bool /*use_multicore*/) {
    constexpr std::string_view op = "tilize_with_zero_padding";
    require_layout(op, input, Layout::ROW_MAJOR);
    return converted(op, input, {input.logical_shape(), dtype.value_or(input.dtype()), Layout::TILE}, memory_config, 0);
}

Tensor untilize(const Tensor& input, const OptionalMemoryConfig& memory_config, bool /*use_multicore*/,
                bool /*use_pack_untilize*/) {
    require_layout("untilize", input, Layout::TILE);
    return converted("untilize", input, {input.logical_shape(), regrouping_dtype(input.dtype()), Layout::ROW_MAJOR},
                     memory_config, 0);
}

Tensor untilize_with_unpadding(const Tensor& input, const Shape& end, const OptionalMemoryConfig& memory_config,
                               bool /*use_multicore*/, bool /*use_pack_untilize*/) {
    constexpr std::string_view op = "untilize_with_unpadding";
    require_layout(op, input, Layout::TILE);
    const Shape& padded = input.padded_shape();
    TT_FATAL(end.rank() == input.logical_shape().rank(), "{}: the end {} must have the rank of {}", op, end,
             input.logical_shape());
    Shape shape;
    for (auto n = static_cast<uint32_t>(end.rank()); n > 0; --n) {
        TT_FATAL(end.from_end(n) < padded.from_end(n), "{}: the inclusive end {} lies outside the padded {}", op, end,
                 padded);
        shape.push_back(end.from_end(n) + 1);
    }
    Tensor output = make_output(op, input, {shape, regrouping_dtype(input.dtype()), Layout::ROW_MAJOR}, memory_config);
    copy_windows(op, {&input, 1}, {{.sees_padding = true}}, output, std::nullopt);
    return output;
}

}  // namespace ttnn::TILEWORK_CURRENT
