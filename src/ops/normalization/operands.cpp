#include "tilework/ops/normalization/operands.hpp"

#include "tilework/base/math.hpp"

namespace tilework {

void check_parameter(std::string_view role, const OptionalTensor& parameter, const Shape& input) {
    if (!parameter) {
        return;
    }
    CARD_REQUIRES(is_floating_point(parameter->dtype()), "the {} must be floating point, but is {}", role,
                  parameter->dtype());
    const Shape& shape = parameter->logical_shape();
    const uint64_t width = input.from_end(1);
    const bool one_row = shape.volume() == shape.from_end(1);
    const bool folded =
        parameter->layout() == Layout::ROW_MAJOR && shape.from_end(1) == kTileSide && matrix_count(shape) == 1;
    // Upstream reads the first row of a tiled parameter's padded tile row, so a taller one is accepted.
    const bool tile_row = parameter->layout() == Layout::TILE && matrix_count(shape) == 1 && shape.from_end(2) >= 1 &&
                          shape.from_end(2) <= kTileSide;
    const uint64_t values = folded ? shape.volume() : shape.from_end(1);
    CARD_REQUIRES(
        (one_row || folded || tile_row) && values >= width && values <= round_up(width, kTileSide),
        "the {} must have a value for each column of {}, in one row or as row-major rows of 32, but is {} in {}", role,
        input, shape, parameter->layout());
}

void read_parameter(const Pages* parameter, uint32_t width, Lane otherwise, Lane* lanes) {
    fill_lanes(lanes, 0, 1, round_up(size_t{width}, kTileSide), otherwise);
    if (parameter != nullptr) {
        parameter->read({0, 0, 0, parameter->tiled() ? 1 : parameter->height(), parameter->width()}, lanes,
                        parameter->width());
    }
}

void check_residual(const OptionalTensor& residual, const Shape& input) {
    if (residual) {
        CARD_REQUIRES(is_floating_point(residual->dtype()), "the residual must be floating point, but is {}",
                      residual->dtype());
        CARD_REQUIRES(residual->logical_shape() == input, "the residual is {}, but the input is {}",
                      residual->logical_shape(), input);
    }
}

void require_tiled_residual(const OptionalTensor& residual, const Tensor& input) {
    if (residual) {
        CARD_REQUIRES(residual->layout() == Layout::TILE, "Residual tensor must have TILE layout, got: {}",
                      residual->layout());
        CARD_REQUIRES(residual->padded_shape() == input.padded_shape(),
                      "Input and residual logical and padded shapes must match, but they are padded to {} and {}",
                      input.padded_shape(), residual->padded_shape());
    }
}

void require_row_dtype(std::string_view role, const Tensor& tensor) {
    CARD_REQUIRES(is_floating_point(tensor.dtype()) && tensor.dtype() != DataType::BFLOAT4_B,
                  "{} tensor must be FLOAT32, BFLOAT16, or BFLOAT8_B, got: {}", role, tensor.dtype());
}

void require_plain_floats(std::string_view role, const Tensor& tensor) {
    CARD_REQUIRES(tensor.dtype() == DataType::BFLOAT16 || tensor.dtype() == DataType::FLOAT32,
                  "{} tensor must be BFLOAT16 or FLOAT32, got: {}", role, tensor.dtype());
}

const ShardSpec& checked_shards(const Tensor& input, const CoreCoord& grid, const Planner& card) {
    const MemoryConfig& memory = input.memory_config();
    const std::optional<ShardSpec>& shard = memory.shard_spec();
    if (!shard || !memory.is_l1()) {
        CARD_REFUSES("Input tensor must be sharded in L1 when using a sharded program config, but is in {}", memory);
    }
    CARD_REQUIRES(grid.x <= card.grid().x && grid.y <= card.grid().y,
                  "program_config grid ({}x{}) must be contained within device grid ({}x{})", grid.x, grid.y,
                  card.grid().x, card.grid().y);
    const CoreCoord box = shard->grid.bounding_box().grid_size();
    CARD_REQUIRES(box.x <= grid.x && box.y <= grid.y,
                  "shard_spec.grid size {}x{} does not fit within program_config grid {}x{}", box.x, box.y, grid.x,
                  grid.y);
    CARD_REQUIRES(shard->shape[0] % kTileSide == 0, "shard height {} must be divisible by tile height 32",
                  shard->shape[0]);
    const uint64_t width = input.padded_shape().from_end(1);
    const uint64_t down = div_up(input.physical_volume() / width, shard->shape[0]);
    const uint64_t across = div_up(width, shard->shape[1]);
    CARD_REQUIRES(down * across == shard->num_cores(),
                  "Shard layout requires {}x{} = {} shards but shard grid has {} cores; none may be left empty", down,
                  across, down * across, shard->num_cores());
    return *shard;
}

Tensor result_in(std::string_view op, const Tensor& input, const OutputSpec& spec, const MemoryConfig& memory) {
    CARD_REQUIRES(!memory.has_2d_shards() || memory.shard_spec() || memory.nd_shard_spec(),
                  "a sharded memory_config needs a shard spec, but {} has none", memory);
    return make_output(op, input, spec, memory);
}

TileCount::TileCount(const Tensor& tensor)
    : rows(matrix_count(tensor.padded_shape()) * div_up(tensor.padded_shape().from_end(2), kTileSide)),
      cols(div_up(tensor.padded_shape().from_end(1), kTileSide)) {}

}  // namespace tilework
