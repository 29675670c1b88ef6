// Operands that may be left out, and small ones that a body reads whole.
#pragma once

#include "tilework/ops/common.hpp"

namespace tilework {

/// A launch's inputs, some of which may be absent.
struct OperandList {
    /// Where an operand is among a body's inputs.
    struct Slot {
        std::optional<size_t> index;

        const Pages* in(std::span<const Pages> inputs) const { return index ? &inputs[*index] : nullptr; }
    };

    Slot add(std::string_view op, const OptionalTensor& tensor);

    std::vector<Tensor> tensors;
};

/// Every value, in row-major order.
std::vector<double> read_numbers(const Pages& pages);

/// The same. Throws unless each is a position along that dimension of `indexed`.
std::vector<uint32_t> checked_indices(std::string_view op, const Pages& indices, const Shape& indexed, int dim);

}  // namespace tilework
