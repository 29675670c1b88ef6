#pragma once

#include <variant>

#include "tilework/memory/pages.hpp"
#include "tilework/tensor/tensor.hpp"

#pragma GCC visibility push(default)

namespace tilework {

/// What an op's `run` works with, on one chip: the pages of its operands and results, and scratch tensors that take
/// none of the card's memory. What it gives stays valid until `run` returns. Only the thread that calls `run` may ask
/// it for anything, but workers may use the answers.
class Run {
public:
    virtual ~Run() = default;

    /// Of one of the op's own tensors, or of one that `tensor` or `scratch` gave, or that an op made of those.
    virtual const Pages& operator[](const Tensor& tensor) const = 0;
    const Pages* operator[](const std::optional<Tensor>& tensor) const { return tensor ? &(*this)[*tensor] : nullptr; }
    /// Under card numerics its writes round as the packer does, and its `card()` says how to compute.
    virtual const Pages& result(size_t place = 0) const = 0;

    /// These can be given to other ops, which then run at once and with no card's rules.
    virtual Tensor tensor(const Tensor& operand) const = 0;
    virtual Tensor result_tensor(size_t place = 0) const = 0;
    virtual Tensor scratch(const Shape& shape, DataType dtype, Layout layout) const = 0;

    /// Chips run in order, so a collective may also read the results of those before.
    virtual uint32_t chip() const = 0;
    virtual Pages operand_on(uint32_t chip, const Tensor& operand) const = 0;
    virtual Pages result_on(uint32_t chip, size_t place = 0) const = 0;

    /// Whether the sanitizer is on. If so, an op that a card would get wrong for these values says so with `diverges`.
    virtual bool is_checked() const = 0;
    virtual void diverges(const std::string& how, const std::string& fix) const = 0;
};

/// As they are stored, so that what is written to them is not rounded as a card's packer would.
std::vector<Pages> pages_of(const Run& run, const std::vector<Tensor>& tensors);

}  // namespace tilework

#pragma GCC visibility pop
