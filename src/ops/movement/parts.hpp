#pragma once

#include "tilework/op/op.hpp"
#include "tilework/ops/movement/windows.hpp"

// Ops on a part of a tensor, beyond the plain `slice`.

#pragma GCC visibility push(default)

namespace ttnn_builtin::ops {

/// At most `chunks` pieces of one size, the last perhaps smaller.
std::vector<Tensor> chunk(const Tensor& input, uint32_t chunks, int dim);

/// With `slice_dim` and `num_devices`, the result is one of that many equal parts, and the device reads where it
/// starts, so a trace can hold the op. Without them the host reads both bounds.
Tensor slice(const Tensor& input, const Tensor& begins, const Tensor& ends, const tilework::PerDim& steps = {},
             const OptionalMemoryConfig& memory_config = std::nullopt,
             const OptionalTensor& output_tensor = std::nullopt, const std::optional<Scalar>& pad_value = std::nullopt,
             std::optional<uint32_t> slice_dim = std::nullopt, std::optional<uint32_t> num_devices = std::nullopt);

}  // namespace ttnn_builtin::ops

namespace ttnn_builtin::experimental {

/// `output[begins:ends:steps] = input`, in place.
Tensor slice_write(const Tensor& input, const Tensor& output, const tilework::PerDim& begins,
                   const tilework::PerDim& ends, const tilework::PerDim& steps = {});

}  // namespace ttnn_builtin::experimental

namespace tilework {

struct Chunk {
    static constexpr OpInfo kOp{.name = "chunk",
                                .doc = "At most `chunks` pieces of one size, the last perhaps smaller.",
                                .required = 3,
                                .positional = 3};
    Tensor input_tensor;
    uint32_t chunks;
    int dim;
    TILEWORK_ARGUMENTS(input_tensor, chunks, dim)

    Tensors compose() const;
};

struct SliceWrite {
    static constexpr OpInfo kOp{.name = "slice_write",
                                .doc = "Overwrites a slice of `output_tensor` with the input.",
                                .required = 5,
                                .positional = 5};
    Tensor input_tensor;
    Tensor output_tensor;
    std::vector<int64_t> start;
    std::vector<int64_t> end;
    std::vector<int64_t> step;
    TILEWORK_ARGUMENTS(input_tensor, output_tensor, start, end, step)

    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

}  // namespace tilework

#pragma GCC visibility pop
