#pragma once

#include "tilework/memory/blocks.hpp"
#include "tilework/ops/operands.hpp"
#include "tilework/train/autograd/graph_utils.hpp"

// What the differentiable ops share. Their results are tiled and interleaved in DRAM.

namespace tilework {

Tensor tiled_output(std::string_view op, const Tensor& like, const Shape& shape, DataType dtype = DataType::BFLOAT16);

/// From there, a card has a program for every op.
Tensor in_dram_tiles(const Tensor& tensor);

/// Undoes a broadcast from `shape`, by summing.
Tensor sum_to_shape(const Tensor& tensor, const Shape& shape, float scale = 1);

/// Adds to the tensor's gradient the sums of what `grad()` gives, if it wants one.
void add_summed_grad(const autograd::TensorPtr& tensor, FunctionRef<Tensor()> grad);

/// The program of a pass that streams `operands` tensors like `streamed` through all the cores, its result among them.
CardProgram& add_pass(Planner& card, std::string program, const Tensor& streamed, size_t operands);

/// The plan of an op that is one such pass.
template <class Op>
auto plan_pass(Planner& card, const Op& op, std::string program, const Tensor& streamed, size_t operands) {
    auto results = results_of(op);
    add_pass(card, std::move(program), streamed, operands);
    return results;
}

/// Fills the first of two scratch areas of `lanes` each with a block of whole rows.
using RowSource = FunctionRef<void(const Block& block, Lane* scratch, size_t stride, size_t lanes)>;

/// Writes one row: the sum of what `source` makes of the rows of `shape`, in an order fixed by that.
void sum_rows(const Shape& shape, RowSource source, const Pages& out);

/// Throws unless `row` is one row of `width` values.
void require_row(std::string_view op, const char* role, const Tensor& row, uint32_t width);

}  // namespace tilework
