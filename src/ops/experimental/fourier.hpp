#pragma once

#include "tilework/ops/experimental/one_program.hpp"

// Fourier transforms of rows, and the steps that upstream makes long ones of. A complex tensor is two real ones.

#pragma GCC visibility push(default)

namespace tilework {

/// Multiplies value k of row r by exp(-2 pi i * (r / stride % modulus) * k / period).
struct Twiddles {
    uint64_t modulus = 1;
    uint64_t period = 1;
    uint64_t stride = 1;
};

/// An optional transform of each row, then twiddles, then a factor.
struct Fourier {
    enum class Transform : uint8_t { None, Forward, Inverse };

    static constexpr OpInfo kOp{.name = "fft"};
    std::string_view op;
    Tensor real;
    OptionalTensor imag;
    Transform transform;
    Twiddles twiddles{};
    float scale = 1;
    std::optional<Shape> result_shape{};  // if given, each entry of its first dimension is one signal
    TILEWORK_ARGUMENTS(op, real, imag, transform, twiddles, scale, result_shape)

    std::string_view name() const { return op; }
    TwoTensors results() const;
    TwoTensors plan(Planner& card) const;
    void run(const Run& run) const;
};

struct ComplexProduct {
    static constexpr OpInfo kOp{
        .name = "complex_mul", .doc = "The real and imaginary parts of a * b.", .required = 4, .positional = 4};
    Tensor a_real;
    Tensor a_imag;
    Tensor b_real;
    Tensor b_imag;
    TILEWORK_ARGUMENTS(a_real, a_imag, b_real, b_imag)

    TwoTensors compose() const;
    TwoTensors plan(Planner& card) const;
};

struct TransposeRows {
    static constexpr OpInfo kOp{.name = "transpose_rm", .doc = "Exchanges the last two dimensions, bit for bit."};
    Tensor input;
    TILEWORK_ARGUMENTS(input)

    Tensor compose() const;
    Tensor plan(Planner& card) const;
};

}  // namespace tilework

#pragma GCC visibility pop
