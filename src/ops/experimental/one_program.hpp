#pragma once

#include "tilework/ops/transformer/card.hpp"

#pragma GCC visibility push(default)

namespace tilework {

/// The plan of an op that is one program on the whole grid. `memory` is where a composed one's new results go.
template <class Op>
auto plan_as_one(Planner& card, const Op& op, const char* program, uint64_t buffer_bytes,
                 const MemoryConfig& memory = {}) {
    auto results = [&] {
        if constexpr (ComposedOp<Op>) {
            return fused_results(card, op, memory);
        } else {
            return op.results();
        }
    }();
    card.program(program, card.all_cores()).buffer(buffer_bytes);
    return results;
}

inline void require_blackhole(const Planner& card) {
    CARD_REQUIRES(card.is_blackhole(), "is only supported on Blackhole, got {}", card.chip().arch);
}

inline void require_interleaved_tiles(std::string_view name, const Tensor& tensor,
                                      std::initializer_list<DataType> dtypes) {
    require_tilized(name, tensor);
    require_not_sharded(name, tensor);
    require_dtype_among(name, tensor, dtypes);
}

inline void require_interleaved_rows(std::string_view name, const Tensor& tensor,
                                     std::initializer_list<DataType> dtypes) {
    CARD_REQUIRES(tensor.layout() == Layout::ROW_MAJOR, "only ROW_MAJOR layout is supported, but {} is tiled", name);
    require_not_sharded(name, tensor);
    require_dtype_among(name, tensor, dtypes);
}

inline uint64_t row_count(const Tensor& tensor) {
    return matrix_count(tensor.logical_shape()) * tensor.logical_shape().from_end(2);
}

inline Shape with_width(Shape shape, uint32_t width) {
    CARD_REQUIRES(!shape.empty(), "needs a tensor with at least one dimension");
    shape[-1] = width;
    return shape;
}

using TwoTensors = std::tuple<Tensor, Tensor>;

}  // namespace tilework

#pragma GCC visibility pop
