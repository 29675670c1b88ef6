#include "tilework/ops/experimental/fused_norms.hpp"

#include <cmath>

#include "tilework/ops/ccl/collectives.hpp"
#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/eltwise/binary.hpp"
#include "tilework/ops/eltwise/broadcast.hpp"
#include "tilework/ops/movement/permute.hpp"
#include "tilework/ops/movement/reshape.hpp"
#include "tilework/ops/movement/windows.hpp"
#include "tilework/ops/normalization/distributed.hpp"
#include "tilework/ops/reduction/reduction.hpp"
#include "tilework/ops/transformer/rotary.hpp"

namespace tilework {
namespace {

constexpr LayerNormDefaultProgramConfig kByWelford{.use_welford = true};

Tensor in_float32(const Tensor& input) { return ttnn::typecast(input, DataType::FLOAT32); }

/// Over the whole of each row, which lies on a line of chips if the route has an axis.
Tensor mean_of_rows(const Tensor& values, const Route& route) {
    Tensor own = ttnn::mean(values, -1, true);
    if (!route.cluster_axis) {
        return own;
    }
    return ttnn::divide(launch(AllReduce{own, route}), Lines(values, route.cluster_axis).length());
}

Tensor normalised_rows(const Tensor& input, bool subtracts_mean, float epsilon, const Route& route) {
    Tensor x = in_float32(input);
    x = subtracts_mean ? ttnn::subtract(x, mean_of_rows(x, route)) : x;
    return map_values<2>("norm", {x, mean_of_rows(ttnn::multiply(x, x), route)}, DataType::FLOAT32, std::nullopt,
                         std::nullopt,
                         [epsilon](double value, double variance) { return value / std::sqrt(variance + epsilon); });
}

/// Upstream also takes a weight as rows of 32.
Tensor as_wide_as(const Tensor& input, const Tensor& weight) {
    const uint32_t width = input.logical_shape().from_end(1);
    return weight.logical_volume() == width ? ttnn::reshape(weight, Shape{width}) : weight;
}

void require_wide_dst_for_float32(const Tensor& input, const OptionalComputeConfig& config) {
    CARD_REQUIRES(input.dtype() != DataType::FLOAT32 || has_wide_dst(config),
                  "a Float32 input requires fp32_dest_acc_en=true in the compute kernel config");
}

}  // namespace

Tensor PartialStatistics::compose() const {
    return reciprocals ? ttnn::layer_norm_pre_all_gather(input, dtype, std::nullopt, compute_kernel_config, kByWelford,
                                                         std::nullopt, reciprocals)
                       : ttnn::rms_norm_pre_all_gather(input, dtype, std::nullopt, compute_kernel_config);
}

Tensor PartialStatistics::plan(Planner& card) const {
    if (reciprocals) {
        require_interleaved_tiles("the input", input, {DataType::BFLOAT16, DataType::BFLOAT8_B, DataType::FLOAT32});
        require_wide_dst_for_float32(input, compute_kernel_config);
        CARD_REQUIRES(reciprocals->memory_config().is_l1(),
                      "Only L1 buffers can have an associated circular buffer! recip_tensor is in DRAM");
    } else {
        require_interleaved_tiles("the input", input, {DataType::BFLOAT16});
    }
    return plan_as_one(card, *this, "PreAllGatherDeviceOperation", 13 * kNarrowTileBytes, input.memory_config());
}

Tensor NormOfHeads::compose() const {
    const Shape& shape = input.logical_shape();
    const bool has_heads = heads > 1 || rotation[0];
    CARD_REQUIRES(heads != 0 && shape.from_end(1) % heads == 0 && (!has_heads || shape.rank() == 4),
                  "{} cannot be cut into {} heads", shape, heads);
    CARD_REQUIRES(std::ranges::count(rotation, true, &OptionalTensor::has_value) % 3 == 0,
                  "transformation_mat, rope_cos and rope_sin go together");
    const Shape by_heads(std::array<uint64_t, 4>{1, row_count(input), heads, shape.from_end(1) / heads});
    Tensor x;
    if (!stats) {
        x = is_per_head
                ? ttnn::reshape(normalised_rows(ttnn::reshape(input, by_heads), subtracts_mean, epsilon, {}), shape)
                : normalised_rows(input, subtracts_mean, epsilon, route);
    } else if (subtracts_mean) {
        x = ttnn::layer_norm_post_all_gather(in_float32(input), *stats, epsilon, {}, {}, {}, compute_kernel_config,
                                             kByWelford);
    } else {
        x = ttnn::rms_norm_post_all_gather(in_float32(input), *stats, epsilon, {}, {}, {}, compute_kernel_config);
    }
    x = weight ? ttnn::multiply_(x, as_wide_as(input, *weight)) : x;
    x = bias ? ttnn::add_(x, as_wide_as(input, *bias)) : x;
    x = has_heads ? ttnn::transpose(ttnn::reshape(x, by_heads), 1, 2) : x;
    if (const auto& [matrix, cos, sin] = rotation; matrix) {
        x = launch(
            LlamaRotation{x, needed(cos, "rope_cos"), needed(sin, "rope_sin"), needed(matrix, "transformation_mat")});
    }
    return ttnn::typecast(x, dtype.value_or(input.dtype()));
}

Tensor NormOfHeads::plan(Planner& card) const {
    const uint64_t across = tiles_across(input);
    const uint64_t tile = tile_bytes(input.dtype());
    uint64_t bytes = 51208 + across * (subtracts_mean ? 20480 : 18432) + (subtracts_mean ? 6144 : 0);
    if (!stats) {
        require_interleaved_tiles("the input", input, {DataType::BFLOAT16, DataType::FLOAT32});
    } else if (subtracts_mean) {
        require_interleaved_tiles("the input", input, {DataType::BFLOAT16, DataType::BFLOAT8_B, DataType::FLOAT32});
        require_wide_dst_for_float32(input, compute_kernel_config);
        CARD_REQUIRES(weight.has_value() == bias.has_value(), "a weight and a bias go together");
        bytes = 40960 + 32 * tile + (weight ? 2 * across * kNarrowTileBytes : 0);
    } else {
        require_interleaved_tiles("the input", input, {DataType::BFLOAT16});
        bytes = 65536 + (weight ? across * kNarrowTileBytes : 0) + (rotation[0] ? 26624 : 0);
    }
    Tensor result =
        plan_as_one(card, *this, "FusedNormDeviceOperation", bytes, memory_config.value_or(input.memory_config()));
    if (route.cluster_axis && !is_per_head && Lines(input, route.cluster_axis).length() > 1) {
        plan_on_fabric(card, input, route,
                       {.program = "FusedNormForwarder", .buffer_bytes = 0, .sent_bytes = 8 * row_count(input)});
    }
    return result;
}

Tensor ShardedRmsNorm::compose() const {
    CARD_REQUIRES(weight && stats, "needs a weight and a stats tensor");
    const Tensor x = residual ? ttnn::add_(*residual, input) : input;
    return ttnn::multiply(normalised_rows(x, false, epsilon, route), as_wide_as(input, needed(weight, "weight")),
                          dtype.value_or(input.dtype()));
}

Tensor ShardedRmsNorm::plan(Planner& card) const {
    const MemoryConfig memory = memory_config.value_or(input.memory_config());
    const auto* blocks = std::get_if<LayerNormShardedMultiCoreProgramConfig>(&program_config);
    require_tilized("the input", input);
    for (const MemoryConfig* place : {&input.memory_config(), &memory}) {
        CARD_REQUIRES(place->memory_layout() == TensorMemoryLayout::WIDTH_SHARDED && place->is_l1(),
                      "the input and the result must be width-sharded in L1, but one is in {}", *place);
    }
    CARD_REQUIRES(row_count(input) <= kTileSide, "takes at most 32 rows, but the input is {}", input.logical_shape());
    CARD_REQUIRES(blocks != nullptr && blocks->block_w * kTileSide == shards_of(input).shape[1],
                  "needs a sharded program config whose block is a shard of {}", input.memory_config());
    CARD_REQUIRES(!residual || residual->memory_config() == input.memory_config(),
                  "the residual must be sharded as the input is");
    require_interleaved_rows("the weight", needed(weight, "weight"), {DataType::BFLOAT16, DataType::FLOAT32});
    require_dtype_among("stats", needed(stats, "stats"),
                        {has_wide_dst(compute_kernel_config) ? DataType::FLOAT32 : DataType::BFLOAT16});
    Tensor result = fused_results(card, *this, memory.shard_spec() ? memory : input.memory_config());
    plan_on_fabric(card, input, route,
                   {.program = "RMSAllGatherDeviceOperation",
                    .buffer_bytes = 33538 + 4 * blocks->block_w * kNarrowTileBytes,
                    .sent_bytes = kNarrowTileBytes});
    return result;
}

Tensor ActivatedRmsNorm::compose() const {
    Tensor normed =
        ttnn::rms_norm(in_float32(input_tensor), epsilon, weight, bias,
                       residual_input_tensor ? OptionalTensor(in_float32(*residual_input_tensor)) : std::nullopt,
                       std::nullopt, std::nullopt, compute_kernel_config);
    if (activation) {
        normed =
            ttnn::unary_chain(normed, {std::visit([](const auto& held) { return UnaryWithParam(held); }, *activation)});
    }
    return ttnn::typecast(normed, input_tensor.dtype());
}

Tensor ActivatedRmsNorm::plan(Planner& /*card*/) const {
    return ttnn::rms_norm(input_tensor, epsilon, weight, bias, residual_input_tensor, memory_config, program_config,
                          compute_kernel_config);
}

Tensor GatedRmsNorm::compose() const {
    const Shape& shape = input.logical_shape();
    CARD_REQUIRES(shape.rank() == 3 && num_heads != 0 && shape[0] % num_heads == 0,
                  "the input must be [B * {}, T, V], but is {}", num_heads, shape);
    const Shape joined{shape[0] / num_heads, shape[1], num_heads * shape[2]};
    const Shape& gates = gate.logical_shape();
    CARD_REQUIRES(with_width(gates, joined[2]) == joined && gates[2] >= gate_column_offset + joined[2],
                  "the gate {} must hold {} from column {} on", gates, joined, gate_column_offset);
    const Tensor normed = ttnn::multiply(normalised_rows(input, false, epsilon, {}), weight);
    const Tensor heads = ttnn::transpose(ttnn::reshape(normed, Shape{joined[0], num_heads, shape[1], shape[2]}), 1, 2);
    return map_formula(kOp.name,
                       {ttnn::reshape(heads, joined), ttnn::slice(gate, {0, 0, gate_column_offset},
                                                                  with_width(joined, gate_column_offset + joined[2]))},
                       output_dtype, std::nullopt, std::nullopt, formula_routine(Formula::times_sigmoid));
}

Tensor GatedRmsNorm::plan(Planner& card) const {
    require_interleaved_tiles("the input", input, {DataType::BFLOAT16, DataType::FLOAT32});
    require_interleaved_tiles("the gate", gate, {DataType::BFLOAT16});
    require_interleaved_tiles("the weight", weight, {DataType::BFLOAT16});
    CARD_REQUIRES(input.padded_shape() == input.logical_shape() && gate_column_offset % kTileSide == 0,
                  "the input, {}, and gate_column_offset, {}, must be whole tiles", input.logical_shape(),
                  gate_column_offset);
    const uint64_t bytes =
        14336 + tiles_across(input) * (14336 + 2UL * tile_bytes(input.dtype()) + 2UL * tile_bytes(output_dtype));
    return plan_as_one(card, *this, "SigmoidGatedRmsNormOperation", bytes, memory_config.value_or(DRAM_MEMORY_CONFIG));
}

}  // namespace tilework
