#include "tilework/ops/models/minimal_matmul.hpp"

#include "tilework/ops/card_defaults.hpp"
#include "tilework/ops/eltwise/broadcast.hpp"
#include "tilework/ops/matmul/matmul.hpp"
#include "tilework/ops/movement/parts.hpp"
#include "tilework/ops/transformer/card.hpp"

namespace tilework {

CardMath MinimalMatmul::math() const { return math_of(compute_kernel_config, {.phases = 2}); }

Tensors MinimalMatmul::compose() const {
    const Shape& shape = weight.logical_shape();
    CARD_REQUIRES(shape.rank() >= 2 && matrix_count(shape) == 1, "the weight must be one matrix, but is {}", shape);
    CARD_REQUIRES(chunks == 1 || (chunks != 0 && shape[-1] % (chunks * kTileSide) == 0),
                  "the width of {} does not divide into {} chunks of whole tiles", shape, chunks);
    const DataType asked = dtype.value_or(input.dtype());
    // The weight's leading ones do not add to the result's rank.
    const Tensor matrix = weight.reshape(Shape{shape[-2], shape[-1]});
    const OptionalTensor row =
        bias ? OptionalTensor(bias->reshape(Shape{1, bias->logical_shape().from_end(1)})) : std::nullopt;
    const ComputeKernelConfig compute = compute_kernel_config.value_or(
        ComputeKernelConfig{.math_fidelity = MathFidelity::HiFi2, .fp32_dest_acc_en = true});
    const Tensor product = ttnn::linear(input, matrix, row, false, false, std::nullopt,
                                        residual ? DataType::FLOAT32 : asked, std::nullopt, activation, compute);
    if (residual && gate) {
        return {
            map_values<3>(kOp.name, {product, *residual, *gate}, asked, std::nullopt, std::nullopt,
                          [by = scalar](double x, double added, double factor) { return added + by * x * factor; })};
    }
    return chunks == 1 ? Tensors{product} : ttnn::chunk(product, chunks, -1);
}

Tensors MinimalMatmul::plan(Planner& card) const {
    for (const Tensor& operand : {input, weight, bias.value_or(weight)}) {
        require_tilized("each operand", operand);
    }
    const bool is_wide = !compute_kernel_config || compute_kernel_config->fp32_dest_acc_en;
    const MinimalMatmulConfig blocks = config.value_or(MinimalMatmulConfig{8, 8, 8, 2, 2, card.grid()});
    const auto [rows, depth, cols, sub_rows, sub_cols, grid] = blocks;
    CARD_REQUIRES(rows != 0 && depth != 0 && cols != 0 && sub_rows != 0 && sub_cols != 0 && rows % sub_rows == 0 &&
                      cols % sub_cols == 0,
                  "the block sizes must be positive, and M_block_size ({}) and N_block_size ({}) divisible by the "
                  "subblock, {}x{}",
                  rows, cols, sub_rows, sub_cols);
    CARD_REQUIRES(sub_rows * sub_cols <= (is_wide ? 4 : 8), "a subblock of {}x{} does not fit DST", sub_rows, sub_cols);
    CARD_REQUIRES(grid.x >= 2 && grid.y >= 2, "compute_with_storage_grid_size must be at least 2x2, but is {}", grid);
    Tensors results = fused_results(card, *this, memory_config.value_or(input.memory_config()));
    const uint64_t block = uint64_t{rows} * cols;
    const uint64_t per_step =
        2 * (uint64_t{rows} * tile_bytes(input.dtype()) + uint64_t{cols} * tile_bytes(weight.dtype()));
    const uint64_t fixed =
        block * (2UL * tile_bytes(results.front().dtype()) + (is_wide ? kWideTileBytes : kNarrowTileBytes) +
                 (residual ? tile_bytes(residual->dtype()) : 0)) +
        uint64_t{cols} * ((bias ? tile_bytes(bias->dtype()) : 0) + (gate ? tile_bytes(gate->dtype()) : 0));
    const uint64_t height = tile_rows_in(input);
    const uint64_t width = tiles_across(weight);
    const auto [down, across] = height > width ? std::pair(grid.x, grid.y) : std::pair(grid.y, grid.x);
    const uint64_t own_rows = div_up(height, down);
    const uint64_t own_cols = div_up(width, across);
    const auto passed_along = [&](const Tensor& operand, uint64_t times, uint64_t side, uint64_t senders) {
        Stream stream = Stream::reading(operand, side * blocks.K_block_size);
        stream.cores = static_cast<uint32_t>(senders);
        stream.is_multicast = true;
        stream.relays = static_cast<uint32_t>(std::min(grid.x, grid.y) - 1);
        return stream.of(times * stream.bytes, times * stream.transfers);
    };
    card.program("MinimalMatmulDeviceOperation", CoreRange({0, 0}, {grid.x - 1, grid.y - 1}))
        .buffer(fixed + depth * per_step)
        .does({.matrix_tiles = own_rows * own_cols * tiles_across(input),
               .fidelity = compute_kernel_config ? compute_kernel_config->math_fidelity : MathFidelity::HiFi2,
               .write_steps = div_up(own_rows, rows) * div_up(own_cols, cols),
               .streams = {passed_along(input, div_up(own_cols, cols), std::min<uint64_t>(rows, own_rows),
                                        std::min<uint64_t>(down, height)),
                           passed_along(weight, div_up(own_rows, rows), std::min<uint64_t>(cols, own_cols),
                                        std::min<uint64_t>(across, width)),
                           Stream::writing(results.front(), cols)}})
        .shrinks_with({"K_block_size", depth,
                       [fixed, per_step](uint64_t value) { return std::optional(fixed + value * per_step); }});
    return results;
}

}  // namespace tilework
