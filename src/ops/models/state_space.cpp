#include "tilework/ops/models/state_space.hpp"

#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/eltwise/binary.hpp"
#include "tilework/ops/movement/parts.hpp"
#include "tilework/ops/movement/rearrange.hpp"
#include "tilework/ops/movement/reshape.hpp"
#include "tilework/ops/reduction/reduction.hpp"
#include "tilework/ops/transformer/card.hpp"

namespace tilework {
namespace {

constexpr uint32_t kLatents = 32;
constexpr uint32_t kMambaWidth = 5120;

void require_one_matrix(const Tensor& tensor) {
    const Shape& shape = tensor.logical_shape();
    CARD_REQUIRES(shape.rank() == 4 && matrix_count(shape) == 1,
                  "each operand must be [1, 1, rows, columns], but one is {}", shape);
}

void require_narrow_tiles(const Tensor& tensor) {
    require_tilized("each operand", tensor);
    require_dtype_among("each operand", tensor, {DataType::BFLOAT16, DataType::BFLOAT8_B});
}

}  // namespace

Tensor SumOfLatents::compose() const {
    require_one_matrix(input);
    const auto [rows, cols] = std::pair(input.logical_shape()[2], input.logical_shape()[3]);
    CARD_REQUIRES(cols % (kLatents * kTileSide) == 0, "the width must be a multiple of 1024, but the input is {}",
                  input.logical_shape());
    const Tensor sums =
        ttnn::sum(ttnn::reshape(ttnn::typecast(input, DataType::FLOAT32), Shape{rows, cols / kLatents, kLatents}), 2);
    return ttnn::typecast(ttnn::reshape(sums, Shape{1, 1, rows, cols / kLatents}), dtype.value_or(input.dtype()));
}

Tensor SumOfLatents::plan(Planner& card) const {
    require_narrow_tiles(input);
    require_not_sharded("the input", input);
    Tensor output = fused_results(card, *this, memory_config.value_or(input.memory_config()));
    card.program("HCSumReduceDeviceOperation", card.cores_for(tiles_across(output)))
        .tiles(2, input.dtype())
        .tiles(2, output.dtype())
        .tiles(8, DataType::BFLOAT16);
    return output;
}

Tensor ProductOfLatents::compose() const {
    require_one_matrix(a);
    require_one_matrix(b);
    const uint32_t left = a.logical_shape()[3];
    const uint32_t right = b.logical_shape()[3];
    constexpr uint32_t kWhole = kLatents * kMambaWidth;
    CARD_REQUIRES(left != right && (left == kLatents || left == kWhole) && (right == kMambaWidth || right == kWhole),
                  "a must be {} or {} wide and b {} or {}, but they are {} and {}", kLatents, kWhole, kMambaWidth,
                  kWhole, left, right);
    const Tensor wide = ttnn::typecast(b, DataType::FLOAT32);
    return ttnn::multiply(ttnn::repeat(a, {1, 1, 1, kWhole / left}), ttnn::repeat_interleave(wide, kWhole / right, 3),
                          dtype.value_or(a.dtype()));
}

Tensor ProductOfLatents::plan(Planner& card) const {
    for (const Tensor* operand : {&a, &b}) {
        require_narrow_tiles(*operand);
        require_not_sharded("each operand", *operand);
    }
    Tensor output = fused_results(card, *this, memory_config.value_or(a.memory_config()));
    card.program("RepeatAndInterleaveEltwiseMulDeviceOperation", card.all_cores())
        .tiles(2, a.dtype())
        .tiles(2, b.dtype())
        .tiles(2, output.dtype())
        .tiles(8, DataType::BFLOAT16);
    return output;
}

Tensor PrefixScan::results() const {
    require_one_matrix(a);
    require_floats(kOp.name, a);
    CARD_REQUIRES(a.logical_shape() == bx.logical_shape() && a.dtype() == bx.dtype() &&
                      h_prev.logical_volume() == a.logical_shape()[3],
                  "a and bx must be alike and h_prev one row of them, but they are {}, {} and {}", a.tensor_spec(),
                  bx.tensor_spec(), h_prev.logical_shape());
    return make_output(kOp.name, a, {a.logical_shape(), dtype.value_or(a.dtype()), Layout::TILE}, memory_config);
}

Tensor PrefixScan::plan(Planner& card) const {
    require_tilized("a", a);
    require_tilized("bx", bx);
    CARD_REQUIRES(h_prev.dtype() == DataType::BFLOAT16 && h_prev.layout() == Layout::ROW_MAJOR,
                  "h_prev must be row-major bfloat16");
    CARD_REQUIRES(a.has_2d_shards() && bx.has_2d_shards() && h_prev.has_2d_shards(),
                  "Expected input tensors to be sharded");
    Tensor output = results();
    card.program("PrefixScanDeviceOperation", shards_of(a).grid).tiles(64, a.dtype()).tiles(103, DataType::BFLOAT16);
    return output;
}

void PrefixScan::run(const Run& run) const {
    const uint32_t width = a.logical_shape()[3];
    const Scratch lanes(size_t{3} * width);
    Lane* state = lanes.data();
    Lane* factors = state + width;
    Lane* terms = factors + width;
    run[h_prev].read({0, 0, 0, 1, width}, state, width);
    for (uint32_t row = 0; row < a.logical_shape()[2]; ++row) {
        run[a].read({0, row, 0, 1, width}, factors, width);
        run[bx].read({0, row, 0, 1, width}, terms, width);
        for (uint32_t col = 0; col < width; ++col) {
            state[col] = factors[col] * state[col] + terms[col];
        }
        run.result().write({0, row, 0, 1, width}, state, width);
    }
    run[h_prev].write({0, 0, 0, 1, width}, state, width);
}

}  // namespace tilework
