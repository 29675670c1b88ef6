#pragma once

#include "tilework/base/math.hpp"
#include "tilework/ops/common.hpp"
#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/eltwise/binary.hpp"
#include "tilework/ops/movement/reshape.hpp"
#include "tilework/ops/reduction/reduction.hpp"

// The `moreh_*` ops are composed of TT-NN's own in float32, and round once. On a card each is about one program.

namespace tilework::moreh {

Tensor widened(const Tensor& tensor);
inline Tensor widened(const Tensor& tensor, const Shape& shape) { return ttnn::reshape(widened(tensor), shape); }

/// Writes `supplied`, which may have any shape of the same volume, or else a new tensor of `dtype`.
Tensor delivered(const Tensor& value, DataType dtype, const OptionalTensor& supplied);

/// An output that upstream's op does not allocate.
const Tensor& required(const OptionalTensor& supplied, std::string_view name);

/// Throws unless every operand of floats is tiled, and of one of these dtypes.
void require_operands(const AnyOp& op, std::initializer_list<DataType> dtypes);

inline constexpr std::initializer_list<DataType> kOnlyBfloat16{DataType::BFLOAT16};
inline constexpr std::initializer_list<DataType> kNarrowFloats{DataType::BFLOAT16, DataType::BFLOAT8_B};

/// A plan of one program that holds `tiles` of the dtype of `like`. Results go where that is, unless `memory` is given.
template <class Op>
auto planned(Planner& card, const Op& op, const Tensor& like, const OptionalMemoryConfig& memory, uint64_t tiles,
             std::initializer_list<DataType> dtypes = kOnlyBfloat16) {
    const OpOf<Op> any(op);
    require_operands(any, dtypes);
    auto results = fused_results(card, op, memory.value_or(like.memory_config()));
    const uint64_t pages = like.tensor_spec().page_grid().pages();
    const CoreRangeSet cores = card.cores_for(pages);
    card.program(std::string(any.name()), cores)
        .tiles(tiles, like.dtype())
        .does({.vector_tiles = div_up(pages, cores.num_cores())});
    return results;
}

/// Where a whole line of `length` tiles fits in `room` bytes, a card holds it `times` over.
uint64_t tiles_for_line(uint64_t length, uint64_t times, uint64_t besides, uint64_t room, uint64_t otherwise);

}  // namespace tilework::moreh
