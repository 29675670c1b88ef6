#include "tilework/ops/common.hpp"

#include "tilework/base/math.hpp"
#include "tilework/tensor/aliasing.hpp"

namespace tilework {
namespace {

/// Spreads a tensor as evenly as whole pages allow, over the config's cores or else as many of the device's as it
/// needs.
MemoryConfig with_fitted_shards(const MemoryConfig& memory, const OutputSpec& spec, const CoreCoord& device_grid) {
    const Shape padded =
        TensorSpec(spec.shape, spec.padded_shape.value_or(spec.shape), {spec.dtype, spec.layout, {}}).padded_shape();
    const uint64_t unit = spec.layout == Layout::TILE ? kTileSide : 1;
    const uint64_t height = std::max(matrix_count(padded) * padded.from_end(2), unit);
    const uint64_t width = std::max<uint64_t>(padded.from_end(1), unit);
    const auto& given = memory.shard_spec();
    const ShardOrientation orientation = given ? given->orientation : ShardOrientation::ROW_MAJOR;
    const CoreCoord box = given ? given->grid.bounding_box().grid_size() : device_grid;
    const uint64_t cores = given ? given->num_cores() : box.x * box.y;

    uint64_t down = memory.memory_layout() == TensorMemoryLayout::HEIGHT_SHARDED ? cores : 1;
    uint64_t across = memory.memory_layout() == TensorMemoryLayout::WIDTH_SHARDED ? cores : 1;
    const bool in_blocks = memory.memory_layout() == TensorMemoryLayout::BLOCK_SHARDED;
    if (in_blocks) {
        down = orientation == ShardOrientation::ROW_MAJOR ? box.y : box.x;
        across = orientation == ShardOrientation::ROW_MAJOR ? box.x : box.y;
    }
    const uint64_t rows = round_up(div_up(height, down), unit);
    const uint64_t cols = across == 1 ? width : round_up(div_up(width, across), std::max<uint64_t>(unit, kL1Alignment));
    TT_FATAL(std::in_range<uint32_t>(rows), "the size of a shard of {} overflows", spec.shape);

    down = div_up(height, rows);
    across = div_up(width, cols);
    const CoreRangeSet needed =
        in_blocks ? CoreRange({0, 0}, {across - 1, down - 1})
                  : num_cores_to_corerangeset(static_cast<uint32_t>(down * across), device_grid, true);
    return memory.with_shard_spec(ShardSpec(given ? given->grid : needed,
                                            {static_cast<uint32_t>(rows), static_cast<uint32_t>(cols)}, orientation));
}

}  // namespace

void require_on_device(std::string_view op, const Tensor& tensor) {
    TT_FATAL(tensor.device() != nullptr,
             "{}: operands must be on device, but this {} of {} is on the host; use to_device", op,
             tensor.logical_shape(), tensor.dtype());
    require_allocated(op, tensor);
}

void require_floats(std::string_view op, const Tensor& tensor) {
    TT_FATAL(is_floating_point(tensor.dtype()), "{}: does not support integer inputs, but this {} is {}", op,
             tensor.logical_shape(), tensor.dtype());
}

void require_float_result(std::string_view op, DataType dtype) {
    TT_FATAL(is_floating_point(dtype), "{}: the result must be floating point, but {} was asked for", op, dtype);
}

void require_tiled(std::string_view op, const Tensor& tensor) {
    TT_FATAL(tensor.layout() == Layout::TILE, "{0}: Inputs to {0} must be tilized, but this {1} is {2}", op,
             tensor.logical_shape(), tensor.layout());
}

void require_apart(std::string_view op, const Tensor& input, const OptionalTensor& output) {
    TT_FATAL(!output || aliasing_of(input, *output) == Aliasing::None,
             "{}: the output tensor shares its memory with the input {}", op, input.logical_shape());
}

uint32_t axis_of(std::string_view op, int64_t dim, const Shape& shape) {
    const int64_t rank = std::max<int64_t>(static_cast<int64_t>(shape.rank()), 1);
    TT_FATAL(dim >= -rank && dim < rank, "{}: dimension {} is out of range for {}", op, dim, shape);
    return static_cast<uint32_t>(dim < 0 ? dim + rank : dim);
}

Tensor make_output(std::string_view op, const Tensor& like, const OutputSpec& spec, const OptionalMemoryConfig& memory,
                   const OptionalTensor& supplied) {
    if (supplied) {
        TT_FATAL(supplied->logical_shape() == spec.shape,
                 "{}: Shape of Optional Output Tensor is {}, but the result is {}", op, supplied->logical_shape(),
                 spec.shape);
        TT_FATAL(supplied->dtype() == spec.dtype, "{}: the output tensor is {}, but the result is {}", op,
                 supplied->dtype(), spec.dtype);
        return *supplied;
    }
    return on_behalf_of(op, [&] {
        MemoryConfig config = memory.value_or(like.memory_config());
        if (like.device() == nullptr) {
            config = {};
        } else if (config.is_sharded()) {
            const bool inherits =
                !memory || (!config.shard_spec() && config.memory_layout() == like.memory_config().memory_layout());
            const bool same_pages = spec.shape == like.logical_shape() && spec.layout == like.layout() &&
                                    !spec.padded_shape && !like.tensor_spec().has_extra_padding();
            config = inherits ? config.with_shard_spec(like.shard_spec()) : config;
            if (!config.shard_spec() || (inherits && !same_pages)) {
                config = with_fitted_shards(config, spec, like.device()->compute_with_storage_grid_size());
            }
        }
        TensorLayout layout(spec.dtype, spec.layout, std::move(config));
        return allocate_beside(like, spec.padded_shape ? TensorSpec(spec.shape, *spec.padded_shape, std::move(layout))
                                                       : TensorSpec(spec.shape, std::move(layout)));
    });
}

}  // namespace tilework
