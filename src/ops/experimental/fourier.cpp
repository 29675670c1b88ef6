#include "tilework/ops/experimental/fourier.hpp"

#include <bit>
#include <complex>
#include <numbers>

#include "tilework/base/workers.hpp"
#include "tilework/ops/eltwise/broadcast.hpp"
#include "tilework/ops/movement/permute.hpp"
#include "tilework/ops/operands.hpp"

namespace tilework {
namespace {

using Signal = std::vector<std::complex<double>>;

constexpr uint32_t kLongestPass = 1024;

/// exp(-2 pi i * turn / period)
std::complex<double> unit_root(uint64_t turn, uint64_t period) {
    return std::polar(1.0, -2 * std::numbers::pi * static_cast<double>(turn % period) / static_cast<double>(period));
}

/// Stockham's order, which needs no reversal of bits.
void transform_power_of_two(Signal& x) {
    Signal other(x.size());
    for (size_t half = x.size() / 2, stride = 1; half != 0; half /= 2, stride *= 2) {
        for (size_t p = 0; p < half; ++p) {
            const std::complex<double> root = unit_root(p, 2 * half);
            for (size_t q = 0; q < stride; ++q) {
                const std::complex<double> a = x[q + stride * p];
                const std::complex<double> b = x[q + stride * (p + half)];
                other[q + stride * 2 * p] = a + b;
                other[q + stride * (2 * p + 1)] = (a - b) * root;
            }
        }
        x.swap(other);
    }
}

/// Any other length is Bluestein's convolution with a chirp.
void transform_signal(Signal& x) {
    const size_t length = x.size();
    if (std::has_single_bit(length)) {
        transform_power_of_two(x);
        return;
    }
    const size_t padded = std::bit_ceil(2 * length - 1);
    Signal chirped(padded);
    Signal chirp(padded);
    for (size_t n = 0; n < length; ++n) {
        chirped[n] = x[n] * unit_root(n * n, 2 * length);
        chirp[n] = chirp[(padded - n) % padded] = std::conj(unit_root(n * n, 2 * length));
    }
    transform_power_of_two(chirped);
    transform_power_of_two(chirp);
    std::ranges::transform(chirped, chirp, chirped.begin(), [](auto a, auto b) { return std::conj(a * b); });
    transform_power_of_two(chirped);
    for (size_t k = 0; k < length; ++k) {
        x[k] = std::conj(chirped[k]) * unit_root(k * k, 2 * length) / static_cast<double>(padded);
    }
}

void require_alike(const Tensor& one, const Tensor& other) {
    CARD_REQUIRES(
        one.logical_shape() == other.logical_shape() && one.dtype() == other.dtype() && one.layout() == other.layout(),
        "the parts must have one shape, dtype and layout, but are {} and {}", one.tensor_spec(), other.tensor_spec());
}

/// bfloat16 is widened in four more tiles.
uint64_t pass_bytes(const Tensor& input, uint64_t wide_tiles) {
    require_interleaved_rows("the input", input, {DataType::BFLOAT16, DataType::FLOAT32});
    return wide_tiles * kWideTileBytes + (input.dtype() == DataType::BFLOAT16 ? 4 * kNarrowTileBytes : 0);
}

}  // namespace

TwoTensors Fourier::results() const {
    require_floats(op, real);
    require_alike(real, imag.value_or(real));
    CARD_REQUIRES(real.logical_shape().from_end(1) >= 2, "a row needs at least two values, but the input is {}",
                  real.logical_shape());
    const OutputSpec spec{result_shape.value_or(real.logical_shape()), real.dtype(), real.layout()};
    return {make_output(op, real, spec, std::nullopt), make_output(op, real, spec, std::nullopt)};
}

TwoTensors Fourier::plan(Planner& card) const {
    const uint32_t width = real.logical_shape().from_end(1);
    if (transform == Transform::None) {
        return plan_as_one(card, *this, "ApplyTwiddlesDeviceOperation", pass_bytes(real, 14));
    }
    const uint64_t bytes = pass_bytes(real, twiddles.modulus > 1 || width > kLongestPass ? 29 : 27);
    return plan_as_one(card, *this, "FFTDeviceOperation", bytes);
}

void Fourier::run(const Run& run) const {
    std::vector<double> reals = read_numbers(run[real]);
    std::vector<double> imags = imag ? read_numbers(run[*imag]) : std::vector<double>(reals.size());
    const size_t length = result_shape ? reals.size() / (*result_shape)[0] : real.logical_shape().from_end(1);
    // An inverse transform is a forward one between two conjugations.
    const double sign = transform == Transform::Inverse ? -1 : 1;
    const double factor = transform == Transform::Inverse ? scale / static_cast<double>(length) : scale;
    run_ranges(reals.size() / length, length * std::bit_width(length), [&](size_t begin, size_t end) {
        Signal x(length);
        for (size_t row = begin; row < end; ++row) {
            for (size_t k = 0; k < length; ++k) {
                x[k] = {reals[row * length + k], sign * imags[row * length + k]};
            }
            if (transform != Transform::None) {
                transform_signal(x);
            }
            const uint64_t phase = row / twiddles.stride % twiddles.modulus;
            for (size_t k = 0; k < length; ++k) {
                const std::complex<double> value =
                    factor * (phase == 0 ? x[k] : x[k] * unit_root(phase * k, twiddles.period));
                reals[row * length + k] = value.real();
                imags[row * length + k] = sign * value.imag();
            }
        }
    });
    write_numbers(run.result(0), reals);
    write_numbers(run.result(1), imags);
}

TwoTensors ComplexProduct::compose() const {
    for (const Tensor* part : {&a_imag, &b_real, &b_imag}) {
        require_alike(a_real, *part);
    }
    const auto of_parts = [&](auto formula) {
        return map_values<4>(kOp.name, {a_real, a_imag, b_real, b_imag}, a_real.dtype(), std::nullopt, std::nullopt,
                             formula);
    };
    return {of_parts([](double a, double b, double c, double d) { return a * c - b * d; }),
            of_parts([](double a, double b, double c, double d) { return a * d + b * c; })};
}

TwoTensors ComplexProduct::plan(Planner& card) const {
    CARD_REQUIRES(a_real.logical_shape().from_end(1) <= kLongestPass, "rows may have {} values, but the input is {}",
                  kLongestPass, a_real.logical_shape());
    return plan_as_one(card, *this, "ComplexMulDeviceOperation", pass_bytes(a_real, 14), a_real.memory_config());
}

Tensor TransposeRows::compose() const { return ttnn::transpose(input, -1, -2); }

Tensor TransposeRows::plan(Planner& card) const {
    require_interleaved_rows("the input", input, {DataType::BFLOAT16, DataType::FLOAT32});
    const Shape& shape = input.logical_shape();
    CARD_REQUIRES(shape.from_end(1) % kTileSide == 0 && shape.from_end(2) % kTileSide == 0,
                  "the last two dimensions must be a multiple of 32, but the input is {}", shape);
    return plan_as_one(card, *this, "TransposeRmDeviceOperation", 2UL * tile_bytes(input.dtype()),
                       input.memory_config());
}

}  // namespace tilework
