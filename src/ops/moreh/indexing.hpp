#pragma once

#include "tilework/op/op.hpp"
#include "tilework/ops/types.hpp"

#pragma GCC visibility push(default)

namespace tilework::moreh {

struct GetItem {
    static constexpr OpInfo kOp{.name = "moreh_getitem",
                                .doc = "PyTorch's indexing of neighbouring dimensions by tensors.",
                                .required = 3,
                                .positional = 3};
    Tensor input;
    Tensors index_tensors;
    std::vector<uint32_t> index_dims;
    OptionalTensor output{};
    OptionalMemoryConfig memory_config{};
    TILEWORK_ARGUMENTS(input, index_tensors, index_dims, output, memory_config)

    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

struct Fold {
    static constexpr OpInfo kOp{.name = "moreh_fold",
                                .doc = "PyTorch's fold: sums sliding windows into an image.",
                                .required = 1,
                                .positional = 8};
    Tensor input;
    OptionalTensor output{};
    std::vector<uint32_t> output_size{};
    std::vector<uint32_t> kernel_size{};
    std::vector<uint32_t> dilation{1, 1};
    std::vector<uint32_t> padding{0, 0};
    std::vector<uint32_t> stride{1, 1};
    OptionalMemoryConfig memory_config{};
    TILEWORK_ARGUMENTS(input, output, output_size, kernel_size, dilation, padding, stride, memory_config)

    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

struct Arange {
    static constexpr OpInfo kOp{.name = "moreh_arange"};
    Tensor result;
    float start;
    float step;
    TILEWORK_ARGUMENTS(result, start, step)

    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

}  // namespace tilework::moreh

#pragma GCC visibility pop
