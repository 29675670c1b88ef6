#pragma once

#include "tilework/memory/blocks.hpp"
#include "tilework/train/modules/module_base.hpp"

// Working in place on the tensors of `AutocastTensor::forms`.

namespace tilework {

/// How many of a grid's scratch areas `read_forms` needs.
inline constexpr size_t kFormAreas = 3;

/// Puts a block's precise values, with the edits of the rounded form, in the first area of `scratch`.
/// Returns whether the forms differed by more than rounding.
bool read_forms(std::span<const Pages> forms, const BlockGrid& grid, const Block& block, Lane* scratch);
void write_forms(std::span<const Pages> forms, const BlockGrid& grid, const Block& block, const Lane* values);

/// Writes the first form's values to the others, rounded as an optimizer's step rounds them.
void spread_first(const std::vector<Tensor>& forms);
/// Takes the edits of the rounded form into the others.
void settle_forms(const std::vector<Tensor>& forms);

/// The same values and spec, in new memory.
Tensor copy_of(const Tensor& tensor);

/// Where distinct tensors were made of the same memory, all but the first get a copy, so that each can be written in
/// place. So does a gradient that lies in a value's memory.
void separate_memory(std::span<const autograd::TensorPtr> tensors);

}  // namespace tilework
