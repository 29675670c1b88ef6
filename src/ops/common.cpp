#include "tilework/ops/common.hpp"

#include "tilework/ops/core/shards.hpp"
#include "tilework/tensor/aliasing.hpp"

namespace tilework {
namespace {

/// Spreads a tensor over the config's cores, or else over as many of the device's as it needs.
MemoryConfig with_fitted_shards(const MemoryConfig& memory, const OutputSpec& spec, const Tensor& like) {
    const Shape padded =
        TensorSpec(spec.shape, spec.padded_shape.value_or(spec.shape), {spec.dtype, spec.layout, {}}).padded_shape();
    const ShardShape unit = spec.layout == Layout::TILE ? kTileShards : ShardShape{1, kL1Alignment};
    const CoreCoord grid = like.device()->compute_with_storage_grid_size();
    const auto& given = memory.shard_spec();
    return memory.with_shard_spec(
        given ? refitted_shards(memory.memory_layout(), *given, padded, unit)
              : spread_shards(memory.memory_layout(), grid, orientation_of(like), padded, unit));
}

}  // namespace

void require_floats(std::string_view op, const Tensor& tensor) {
    CARD_REQUIRES(is_floating_point(tensor.dtype()), "{}: does not support integer inputs, but this {} is {}", op,
                  tensor.logical_shape(), tensor.dtype());
}

void require_float_result(std::string_view op, DataType dtype) {
    CARD_REQUIRES(is_floating_point(dtype), "{}: the result must be floating point, but {} was asked for", op, dtype);
}

void require_tiled(std::string_view op, const Tensor& tensor) {
    CARD_REQUIRES(tensor.layout() == Layout::TILE, "{0}: Inputs to {0} must be tilized, but this {1} is {2}", op,
                  tensor.logical_shape(), tensor.layout());
}

void require_apart(std::string_view op, const Tensor& input, const OptionalTensor& output) {
    CARD_REQUIRES(!output || aliasing_of(input, *output) == Aliasing::None,
                  "{}: the output tensor shares its memory with the input {}", op, input.logical_shape());
}

uint32_t axis_of(std::string_view op, int64_t dim, const Shape& shape) {
    const int64_t rank = std::max<int64_t>(static_cast<int64_t>(shape.rank()), 1);
    CARD_REQUIRES(dim >= -rank && dim < rank, "{}: dimension {} is out of range for {}", op, dim, shape);
    return static_cast<uint32_t>(dim < 0 ? dim + rank : dim);
}

Tensor make_output(std::string_view op, const Tensor& like, const OutputSpec& spec, const OptionalMemoryConfig& memory,
                   const OptionalTensor& supplied) {
    if (supplied) {
        CARD_REQUIRES(supplied->logical_shape() == spec.shape,
                      "{}: Shape of Optional Output Tensor is {}, but the result is {}", op, supplied->logical_shape(),
                      spec.shape);
        CARD_REQUIRES(supplied->dtype() == spec.dtype, "{}: the output tensor is {}, but the result is {}", op,
                      supplied->dtype(), spec.dtype);
        return overwritten(*supplied);
    }
    return on_behalf_of(op, [&] {
        MemoryConfig config = memory.value_or(like.memory_config());
        if (const auto& in_op = like.storage().in_op;
            in_op ? !in_op->context->places_results() : like.device() == nullptr) {
            config = {};
        } else if (config.has_2d_shards()) {
            const bool inherits =
                !memory || (!config.shard_spec() && config.memory_layout() == like.memory_config().memory_layout());
            const bool same_pages = spec.shape == like.logical_shape() && spec.layout == like.layout() &&
                                    !spec.padded_shape && !like.tensor_spec().has_extra_padding();
            config = inherits ? config.with_shard_spec(like.shard_spec()) : config;
            if (!config.shard_spec() || (inherits && !same_pages)) {
                config = with_fitted_shards(config, spec, like);
            }
        }
        TensorLayout layout(spec.dtype, {spec.layout, spec.tile}, std::move(config));
        return allocate_beside(like, spec.padded_shape ? TensorSpec(spec.shape, *spec.padded_shape, std::move(layout))
                                                       : TensorSpec(spec.shape, std::move(layout)));
    });
}

}  // namespace tilework
