#include "tilework/ops/eltwise/triangles.hpp"

#include "tilework/memory/blocks.hpp"
#include "tilework/ops/common.hpp"
#include "tilework/ops/eltwise/card.hpp"

namespace tilework {

template <bool kIsUpper>
Tensor Triangle<kIsUpper>::results() const {
    const Shape& shape = input_tensor.logical_shape();
    return make_output(kOp.name, input_tensor, {shape, input_tensor.dtype(), input_tensor.layout()}, memory_config);
}

/// A card multiplies by a mask that the host makes.
template <bool kIsUpper>
Tensor Triangle<kIsUpper>::plan(Planner& card) const {
    const Shape& shape = input_tensor.logical_shape();
    const DataType dtype = input_tensor.dtype();
    CARD_REQUIRES(is_floating_point(dtype) || is_32_bit_integer(dtype), "is not supported for {}; use typecast", dtype);
    CARD_REQUIRES(input_tensor.layout() == Layout::TILE ||
                      (shape.from_end(1) % kTileSide == 0 && shape.from_end(2) % kTileSide == 0),
                  "a row-major input must be of whole tiles, but this is {}; use to_layout", shape);
    const Tensor mask = card.upload({shape,
                                     {is_floating_point(dtype) ? DataType::BFLOAT16 : dtype, Layout::TILE,
                                      memory_config.value_or(input_tensor.memory_config())}});
    return ttnn::multiply(input_tensor, mask, std::nullopt, memory_config);
}

template <bool kIsUpper>
void Triangle<kIsUpper>::run(const Run& run) const {
    const Pages& in = run[input_tensor];
    produce(run.result(), false, [&](const Block& block, Lane* lanes, size_t stride) {
        in.read(block, lanes, stride);
        for (int64_t row = 0; row < block.rows; ++row, lanes += stride) {
            const int64_t edge =
                std::clamp<int64_t>(block.row + row + diagonal + (kIsUpper ? 0 : 1) - block.col, 0, block.cols);
            std::fill(kIsUpper ? lanes : lanes + edge, kIsUpper ? lanes + edge : lanes + block.cols, Lane{0});
        }
    });
}

template struct Triangle<false>;
template struct Triangle<true>;

}  // namespace tilework

namespace ttnn_builtin::ops {

Tensor tril(const Tensor& input, int32_t diagonal, const OptionalMemoryConfig& memory_config) {
    return launch(tilework::Triangle<false>{input, diagonal, memory_config});
}

Tensor triu(const Tensor& input, int32_t diagonal, const OptionalMemoryConfig& memory_config) {
    return launch(tilework::Triangle<true>{input, diagonal, memory_config});
}

}  // namespace ttnn_builtin::ops
