#pragma once

#include "tilework/device/blocks.hpp"
#include "tilework/ops/operands.hpp"
#include "tilework/train/autograd/graph_utils.hpp"

// What the differentiable ops share. Their results are tiled and interleaved in DRAM.

namespace tilework {

Tensor tiled_output(std::string_view op, const Tensor& like, const Shape& shape, DataType dtype = DataType::BFLOAT16);

/// Undoes a broadcast from `shape`, by summing.
Tensor sum_to_shape(const Tensor& tensor, const Shape& shape, float scale = 1);

/// Adds to the tensor's gradient the sums of what `grad()` gives, if it wants one.
void add_summed_grad(const autograd::TensorPtr& tensor, FunctionRef<Tensor()> grad);

/// Fills the first of two scratch areas of `lanes` each with a block of whole rows.
using RowSource =
    std::function<void(std::span<const Pages> inputs, const Block& block, Lane* scratch, size_t stride, size_t lanes)>;

/// One row of `shape`: the sum of what `source` makes of the first input's rows, in an order fixed by its shape.
Tensor sum_of_rows(std::string_view op, std::initializer_list<Tensor> inputs, const Shape& shape,
                   const RowSource& source);

/// Throws unless `row` is one row of `width` values.
void require_row(std::string_view op, const char* role, const Tensor& row, uint32_t width);

}  // namespace tilework
