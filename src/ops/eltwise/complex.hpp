#pragma once

#include "tilework/ops/types.hpp"

#pragma GCC visibility push(default)

namespace ttnn_builtin::ops {

/// Two tensors of one shape: the real parts and the imaginary parts.
class ComplexTensor {
public:
    explicit ComplexTensor(std::array<Tensor, 2> parts) : parts_(std::move(parts)) {}

    const Tensor& operator[](uint32_t index) const { return parts_.at(index); }
    const Tensor& real() const { return parts_[0]; }
    const Tensor& imag() const { return parts_[1]; }
    void deallocate() {
        parts_[0].deallocate();
        parts_[1].deallocate();
    }

private:
    std::array<Tensor, 2> parts_;
};

ComplexTensor complex_tensor(const Tensor& real, const Tensor& imag);
Tensor real(const ComplexTensor& input, const OptionalMemoryConfig& memory_config = std::nullopt);
Tensor imag(const ComplexTensor& input, const OptionalMemoryConfig& memory_config = std::nullopt);
Tensor abs(const ComplexTensor& input, const OptionalMemoryConfig& memory_config = std::nullopt);
Tensor angle(const ComplexTensor& input, const OptionalMemoryConfig& memory_config = std::nullopt);
Tensor is_real(const ComplexTensor& input, const OptionalMemoryConfig& memory_config = std::nullopt);
Tensor is_imag(const ComplexTensor& input, const OptionalMemoryConfig& memory_config = std::nullopt);
ComplexTensor conj(const ComplexTensor& input, const OptionalMemoryConfig& memory_config = std::nullopt);
ComplexTensor reciprocal(const ComplexTensor& input, const OptionalMemoryConfig& memory_config = std::nullopt);

/// Takes the real part as a radius, and the imaginary part as an angle.
ComplexTensor polar(const ComplexTensor& input, const OptionalMemoryConfig& memory_config = std::nullopt);

}  // namespace ttnn_builtin::ops

#pragma GCC visibility pop
