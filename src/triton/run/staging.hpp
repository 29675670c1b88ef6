#pragma once

#include "tilework/memory/pages.hpp"
#include "tilework/tensor/tensor.hpp"
#include "tilework/triton/ir/type.hpp"

// Where tensors' values lie in host memory while a kernel runs.

namespace tilework::triton {

/// What a kernel sees for each value.
Type staged_type(DataType dtype);

/// Whether they are the same values in the same memory.
bool are_one_tensor(const Tensor& a, const Tensor& b);

struct TensorUse {
    Tensor tensor;
    std::string_view name;
    bool is_written;
};

/// A tensor's logical values in row-major order, in one of the launch's areas.
struct Stage {
    PageLayout layout;
    uint64_t bytes;
    size_t area = 0;
    uint64_t offset = 0;
};

struct Staging {
    std::vector<Stage> stages;  // one for each use
    std::vector<uint64_t> area_bytes;
};

/// Tensors that overlap in memory overlap in the same way in one area, so that a store through one shows through the
/// others. Throws if one is written and no such placement exists.
Staging plan_staging(std::string_view kernel, std::span<const TensorUse> uses);

}  // namespace tilework::triton
