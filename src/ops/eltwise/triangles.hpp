#pragma once

#include "tilework/op/op.hpp"
#include "tilework/ops/types.hpp"

#pragma GCC visibility push(default)

namespace tilework {

template <bool kIsUpper>
struct Triangle {
    static constexpr OpInfo kOp{.name = kIsUpper ? "triu" : "tril",
                                .doc = kIsUpper ? "The upper triangle of each matrix, and zero elsewhere."
                                                : "The lower triangle of each matrix, and zero elsewhere."};
    Tensor input_tensor;
    int32_t diagonal = 0;
    OptionalMemoryConfig memory_config{};
    TILEWORK_ARGUMENTS(input_tensor, diagonal, memory_config)

    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

}  // namespace tilework

namespace ttnn_builtin::ops {

Tensor tril(const Tensor& input, int32_t diagonal = 0, const OptionalMemoryConfig& memory_config = std::nullopt);
Tensor triu(const Tensor& input, int32_t diagonal = 0, const OptionalMemoryConfig& memory_config = std::nullopt);

}  // namespace ttnn_builtin::ops

#pragma GCC visibility pop
