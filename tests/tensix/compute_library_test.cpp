// The SFPU's and SFPI's functions against their definitions in float64. Each test compiles one kernel.

#include <numbers>
#include <numeric>

#include "tensix/compute_harness.hpp"

namespace tilework::test {
namespace {

using enum DataFormat;
using std::numbers::pi;

class Library : public WithVectorCases {
protected:
    static Matrix whole(const Matrix& eighths, double scale, double offset = 0) {
        return [=](uint32_t r, uint32_t c) { return eighths(r, c) * 8 * scale + offset; };
    }
};

double sigmoid_of(double x) { return 1 / (1 + std::exp(-x)); }
double floored_remainder(double x, double y) { return x - y * std::floor(x / y); }
double log_gamma_of(double x) { return std::log(std::abs(std::tgamma(x))); }
double digamma_of(double x) { return (log_gamma_of(x + 1e-6) - log_gamma_of(x - 1e-6)) / 2e-6; }
double trigamma_of(double x) {
    constexpr int kTerms = 1000;
    double sum = 1 / (x + kTerms - 0.5);
    for (int k = 0; k < kTerms; ++k) {
        sum += 1 / ((x + k) * (x + k));
    }
    return sum;
}
int32_t int_of(double x) { return static_cast<int32_t>(x); }
uint32_t word_of(double x) { return static_cast<uint32_t>(int_of(x)); }
double signed_of(uint32_t word) { return static_cast<int32_t>(word); }

TEST_F(Library, FunctionsOfOneFloat) {
    const auto gelu_by_tanh = [](double x, double) {
        return x / 2 * (1 + std::tanh(std::sqrt(2 / pi) * (x + 0.044715 * x * x * x)));
    };
    check({{"abs_tile(0)", TILEWORK_IS(std::abs(x))},
           {"acos_tile(0)", TILEWORK_IS(std::acos(x))},
           {"acosh_tile(0)", TILEWORK_IS(std::acosh(x))},
           {"asin_tile(0)", TILEWORK_IS(std::asin(x))},
           {"asinh_tile(0)", TILEWORK_IS(std::asinh(x))},
           {"atan_tile(0)", TILEWORK_IS(std::atan(x))},
           {"atanh_tile(0)", TILEWORK_IS(std::atanh(x))},
           {"cbrt_tile(0)", TILEWORK_IS(std::cbrt(x))},
           {"ceil_tile_float32(0)", TILEWORK_IS(std::ceil(x))},
           {"floor_tile_float32(0)", TILEWORK_IS(std::floor(x))},
           {"trunc_tile(0)", TILEWORK_IS(std::trunc(x))},
           {"frac_tile(0)", TILEWORK_IS(x - std::trunc(x))},
           {"round_tile(0, 1)", TILEWORK_IS(std::nearbyint(x * 10) / 10)},
           {"sin_tile(0)", TILEWORK_IS(std::sin(x))},
           {"cos_tile(0)", TILEWORK_IS(std::cos(x))},
           {"tan_tile(0)", TILEWORK_IS(std::tan(x))},
           {"sinh_tile(0)", TILEWORK_IS(std::sinh(x))},
           {"cosh_tile(0)", TILEWORK_IS(std::cosh(x))},
           {"tanh_tile<true>(0)", TILEWORK_IS(std::tanh(x))},
           {"erfc_tile(0)", TILEWORK_IS(std::erfc(x))},
           {"exp2_tile(0)", TILEWORK_IS(std::exp2(x))},
           {"expm1_tile(0)", TILEWORK_IS(std::expm1(x))},
           {"log_tile(0)", TILEWORK_IS(std::log(x))},
           {"log1p_tile(0)", TILEWORK_IS(std::log1p(x))},
           {"log_with_base_tile(0, 0x3800)", TILEWORK_IS(std::log(x) / 2)},
           {"sqrt_tile(0)", TILEWORK_IS(std::sqrt(x))},
           {"square_tile(0)", TILEWORK_IS(x * x)},
           {"sign_tile(0)", TILEWORK_IS((x > 0) - (x < 0))},
           {"signbit_tile(0)", TILEWORK_IS(x < 0)},
           {"identity_tile(0)", TILEWORK_IS(x)},
           {"eqz_tile(0)", TILEWORK_IS(x == 0)},
           {"nez_tile(0)", TILEWORK_IS(x != 0)},
           {"ltz_tile(0)", TILEWORK_IS(x < 0)},
           {"lez_tile(0)", TILEWORK_IS(x <= 0)},
           {"gtz_tile(0)", TILEWORK_IS(x > 0)},
           {"gez_tile(0)", TILEWORK_IS(x >= 0)},
           {"logical_not_unary_tile(0)", TILEWORK_IS(x == 0)},
           {"log_tile(0); isnan_tile(0)", TILEWORK_IS(x < 0)},
           {"log_tile(0); isfinite_tile(0)", TILEWORK_IS(x > 0)},
           {"log_tile(0); isinf_tile(0)", TILEWORK_IS(x == 0)},
           {"atanh_tile(0); isneginf_tile(0)", TILEWORK_IS(x == -1)},
           {"atanh_tile(0); isposinf_tile(0)", TILEWORK_IS(x == 1)},
           {"relu_tile(0)", TILEWORK_IS(std::max(x, 0.0))},
           {"relu_max_tile(0, F(1))", TILEWORK_IS(std::clamp(x, 0.0, 1.0))},
           {"relu_min_tile(0, F(0.5))", TILEWORK_IS(std::max(x, 0.5))},
           {"prelu_tile(0, F(3))", TILEWORK_IS(x > 0 ? x : 3 * x)},
           {"elu_tile(0, F(2))", TILEWORK_IS(x > 0 ? x : 2 * std::expm1(x))},
           {"celu_tile(0, F(2), F(0.5))", TILEWORK_IS(x > 0 ? x : 2 * std::expm1(x / 2))},
           {"heaviside_tile(0, F(7))", TILEWORK_IS(x == 0 ? 7 : x > 0)},
           {"gelu_tanh_tile(0)", gelu_by_tanh},
           {"silu_tile(0)", TILEWORK_IS(x * sigmoid_of(x))},
           {"mish_tile(0)", TILEWORK_IS(x * std::tanh(std::log1p(std::exp(x))))},
           {"softsign_tile(0)", TILEWORK_IS(x / (1 + std::abs(x)))},
           {"mul_unary_tile(0, F(2)); hardsigmoid_tile(0)", TILEWORK_IS(std::clamp(x / 3 + 0.5, 0.0, 1.0))},
           {"mul_unary_tile(0, F(2)); hardmish_tile(0)", TILEWORK_IS(x <= -1  ? 0
                                                                     : x >= 0 ? 2 * x
                                                                              : 2 * x * (x + 1))},
           {"hardtanh_tile(0, F(-0.5), F(1))", TILEWORK_IS(std::clamp(x, -0.5, 1.0))},
           {"hardshrink_tile(0, F(1))", TILEWORK_IS(std::abs(x) > 1 ? x : 0)},
           {"threshold_tile(0, F(0.5), F(9))", TILEWORK_IS(x > 0.5 ? x : 9)},
           {"softcap_tile(0, F(4), F(0.25))", TILEWORK_IS(4 * std::tanh(x / 4))},
           {"tanhshrink_tile(0)", TILEWORK_IS(x - std::tanh(x))},
           {"xielu_tile(0, F(2), F(3))", TILEWORK_IS(x / 2 + (x > 0 ? 2 * x * x : 3 * (std::expm1(x) - x)))},
           {"power_iterative_tile(0, 5)", TILEWORK_IS(std::pow(x, 5))},
           {"power_tile(0, F(0.5))", TILEWORK_IS(std::sqrt(x))},
           {"rpow_tile(0, F(3))", TILEWORK_IS(std::pow(3, x))},
           {"rdiv_tile<RoundingMode::Floor>(0, F(3))", TILEWORK_IS(std::floor(3 / x))},
           {"rdiv_tile<RoundingMode::Trunc>(0, F(3))", TILEWORK_IS(std::trunc(3 / x))},
           {"remainder_tile(0, F(0.75), F(1 / 0.75))", TILEWORK_IS(floored_remainder(x, 0.75))},
           {"remainder_tile_init(F(-0.5), F(-2)); remainder_tile(0)", TILEWORK_IS(floored_remainder(x, -0.5))},
           {"sub_unary_tile(0, F(3))", TILEWORK_IS(x - 3)},
           {"rsub_unary_tile(0, F(3))", TILEWORK_IS(3 - x)},
           {"div_unary_tile(0, F(0.25))", TILEWORK_IS(x / 4)},
           {"unary_eq_tile(0, F(1))", TILEWORK_IS(x == 1)},
           {"unary_ne_tile(0, F(1))", TILEWORK_IS(x != 1)},
           {"unary_gt_tile(0, F(1))", TILEWORK_IS(x > 1)},
           {"unary_ge_tile(0, F(1))", TILEWORK_IS(x >= 1)},
           {"unary_lt_tile(0, F(1))", TILEWORK_IS(x < 1)},
           {"unary_le_tile(0, F(1))", TILEWORK_IS(x <= 1)},
           {"unary_max_tile(0, F(1))", TILEWORK_IS(std::max(x, 1.0))},
           {"unary_min_tile(0, F(1))", TILEWORK_IS(std::min(x, 1.0))},
           {"lgamma_stirling_tile(0)", TILEWORK_IS(log_gamma_of(x < 0.5 ? 1 - x : x))},
           {"sub_unary_tile(0, F(0.0625)); digamma_tile(0)", TILEWORK_IS(digamma_of(x - 0.0625))},
           {"sub_unary_tile(0, F(0.0625)); polygamma_tile(0, F(1), F(1))", TILEWORK_IS(trigamma_of(x - 0.0625))},
           {"mul_unary_tile(0, F(30)); i0_tile(0)", TILEWORK_IS(std::cyl_bessel_i(0, std::abs(30 * x)))},
           {"mul_unary_tile(0, F(100)); typecast_tile<0, 9>(0); typecast_tile<9, 0>(0)",
            TILEWORK_IS(std::max(std::round(100 * x), 0.0))},
           {"add_unary_tile(0, F(96)); typecast_tile<0, 5>(0)", TILEWORK_IS(96 + std::nearbyint(2 * x) / 2)}},
          a_, b_, Float32);
}

TEST_F(Library, FunctionsOfSeveralFloats) {
    const auto steps = [](double x, double y) { return x == y ? 0 : x < y ? 1 : -1; };
    check({{"add_binary_tile(0, 1, 0)", TILEWORK_IS(x + y)},
           {"mul_binary_tile(0, 1, 0)", TILEWORK_IS(x * y)},
           {"div_binary_tile(0, 1, 0)", TILEWORK_IS(x / y)},
           {"rsub_binary_tile(0, 1, 0)", TILEWORK_IS(y - x)},
           {"power_binary_tile(0, 1, 0)", TILEWORK_IS(std::pow(x, y))},
           {"eq_binary_tile(0, 1, 0)", TILEWORK_IS(x == y)},
           {"ne_binary_tile(0, 1, 0)", TILEWORK_IS(x != y)},
           {"lt_binary_tile(0, 1, 0)", TILEWORK_IS(x < y)},
           {"le_binary_tile(0, 1, 0)", TILEWORK_IS(x <= y)},
           {"gt_binary_tile(0, 1, 0)", TILEWORK_IS(x > y)},
           {"ge_binary_tile(0, 1, 0)", TILEWORK_IS(x >= y)},
           {"atan2_binary_tile(0, 1, 0)", TILEWORK_IS(std::atan2(x, y))},
           {"fmod_binary_tile(0, 1, 0)", TILEWORK_IS(std::fmod(x, y))},
           {"remainder_binary_tile(0, 1, 0)", TILEWORK_IS(floored_remainder(x, y))},
           {"binary_min_tile(0, 1, 0, VectorMode::RC)", TILEWORK_IS(std::min(x, y))},
           {"max_tile(0, 1)", TILEWORK_IS(std::max(x, y))},
           {"logsigmoid_tile(0, 1, 0)", TILEWORK_IS(std::log(sigmoid_of(x)))},
           {"situ_glu_tile(0, 1, 0)", TILEWORK_IS(4 * std::tanh(x / 4) * sigmoid_of(x) * 25 * std::tanh(y / 25))},
           {"isclose_binary_tile(0, 1, 0, F(0.5), F(0.25))", TILEWORK_IS(std::abs(x - y) <= 0.25 + std::abs(y) / 2)},
           {"mask_posinf_tile(0, 1)", TILEWORK_IS(y != 0 ? x : INFINITY)},
           // From 4 to 8, a float's last place is 2^-21 and a bfloat16's 2^-5.
           {"for (int i : {0, 1}) { mul_unary_tile(i, F(0.5)); add_unary_tile(i, F(6)); }"
            "nextafter_binary_tile(0, 1, 2); sub_binary_tile(2, 0, 0); mul_unary_tile(0, F(1 << 21))",
            steps},
           {"for (int i : {0, 1}) { mul_unary_tile(i, F(0.5)); add_unary_tile(i, F(6)); }"
            "nextafter_bf16_binary_tile(0, 1, 2); sub_binary_tile(2, 0, 0); mul_unary_tile(0, F(32))",
            steps},
           {"fill_tile(2, 4); addcdiv_tile<DataFormat::Float32>(0, 1, 2, 0, F(3))", TILEWORK_IS(x + 3 * y / 4)},
           {"fill_tile(2, 0.25); lerp_tile<DataFormat::Float32>(0, 1, 2, 0)", TILEWORK_IS(0.75 * x + 0.25 * y)},
           {"fill_tile(2, 3); mac_tile<DataFormat::Float32>(0, 1, 2, 0)", TILEWORK_IS(x * y + 3)},
           {"fill_tile(2, 2); snake_beta_tile<DataFormat::Float32>(0, 1, 2, 0)",
            TILEWORK_IS(x + std::pow(std::sin(x * y), 2) / 2)},
           {"sub_unary_tile(0, F(0.0625)); lgamma_stirling_float_tile(0, 1, 2); copy_dest_values(0, 1);"
            "mul_unary_tile(1, F(3.14159265)); sin_tile(1); abs_tile(1); log_tile(1); lgamma_adjusted_tile(2, 1, 0, 0)",
            TILEWORK_IS(log_gamma_of(x - 0.0625))},
           {"fill_tile(1, 100); quant_uint8_tile_init(F(10)); quant_tile(0, 1, 0); typecast_tile<8, 0>(0)",
            TILEWORK_IS(std::clamp(std::round(100 * x + 10), 0.0, 255.0))},
           {"mul_unary_tile(0, F(8)); typecast_tile<0, 8>(0); fill_tile(1, 9); requant_tile_init(F(-3));"
            "requant_tile(0, 1, 0); typecast_tile<8, 0>(0)",
            TILEWORK_IS(std::clamp(72 * x - 3, -127.0, 127.0))},
           {"typecast_tile<0, 8>(0); fill_tile_int(1, 8); div_int32_tile(0, 1, 0)", TILEWORK_IS(std::trunc(x) / 8)},
           {"stochastic_round_tile(0)", TILEWORK_IS(x)}},
          a_, b_, Float32);
}

TEST_F(Library, FunctionsOfIntegers) {
    // y is odd, so never zero.
    check({{"negative_tile_int32(0)", TILEWORK_IS(-x)},
           {"relu_tile_int32(0)", TILEWORK_IS(std::max(x, 0.0))},
           {"signbit_tile_int32(0)", TILEWORK_IS(x < 0)},
           {"eqz_tile_int32(0)", TILEWORK_IS(x == 0)},
           {"nez_tile_int32(0)", TILEWORK_IS(x != 0)},
           {"ltz_tile_int32(0)", TILEWORK_IS(x < 0)},
           {"lez_tile_int32(0)", TILEWORK_IS(x <= 0)},
           {"gtz_tile_int32(0)", TILEWORK_IS(x > 0)},
           {"gez_tile_int32(0)", TILEWORK_IS(x >= 0)},
           {"logical_not_unary_tile_int32(0)", TILEWORK_IS(x == 0)},
           {"eqz_tile_uint32(0)", TILEWORK_IS(x == 0)},
           {"nez_tile_uint32(0)", TILEWORK_IS(x != 0)},
           {"identity_tile_uint32(0)", TILEWORK_IS(x)},
           {"add_unary_tile_int32(0, -4)", TILEWORK_IS(x - 4)},
           {"sub_unary_tile_int32(0, -4)", TILEWORK_IS(x + 4)},
           {"rsub_unary_int32_tile(0, 4)", TILEWORK_IS(4 - x)},
           {"unary_eq_tile_int32(0, -3)", TILEWORK_IS(x == -3)},
           {"unary_ne_tile_int32(0, -3)", TILEWORK_IS(x != -3)},
           {"unary_gt_tile_int32(0, -3)", TILEWORK_IS(x > -3)},
           {"unary_ge_tile_int32(0, -3)", TILEWORK_IS(x >= -3)},
           {"unary_lt_tile_int32(0, -3)", TILEWORK_IS(x < -3)},
           {"unary_le_tile_int32(0, -3)", TILEWORK_IS(x <= -3)},
           {"unary_max_uint32_tile(0, 9)", TILEWORK_IS(signed_of(std::max(word_of(x), 9U)))},
           {"unary_min_uint32_tile(0, 9)", TILEWORK_IS(std::min(word_of(x), 9U))},
           {"relu_min_tile_int32(0, -5)", TILEWORK_IS(std::max(x, -5.0))},
           {"relu_max_tile_int32(0, 5)", TILEWORK_IS(std::clamp(x, 0.0, 5.0))},
           {"relu_min_tile_uint32(0, 9)", TILEWORK_IS(signed_of(std::max(word_of(x), 9U)))},
           {"relu_max_tile_uint32(0, 9)", TILEWORK_IS(std::min(word_of(x), 9U))},
           {"remainder_tile_uint32(0, 7)", TILEWORK_IS(word_of(x) % 7)},
           {"bitwise_and_tile(0, 21)", TILEWORK_IS(int_of(x) & 21)},
           {"bitwise_or_tile(0, 21)", TILEWORK_IS(int_of(x) | 21)},
           {"bitwise_xor_tile(0, 21)", TILEWORK_IS(int_of(x) ^ 21)},
           {"right_shift_tile<DataFormat::UInt32>(0, 3)", TILEWORK_IS(word_of(x) >> 3)},
           {"sub_int_tile(0, 1)", TILEWORK_IS(x - y)},
           {"rsub_int_tile(0, 1, 0)", TILEWORK_IS(y - x)},
           {"mul_int_tile(0, 1, 0)", TILEWORK_IS(x * y)},
           {"eq_int_tile(0, 1, 0)", TILEWORK_IS(x == y)},
           {"ne_int_tile(0, 1, 0)", TILEWORK_IS(x != y)},
           {"le_int_tile(0, 1, 0)", TILEWORK_IS(x <= y)},
           {"gt_int_tile(0, 1, 0)", TILEWORK_IS(x > y)},
           {"ge_int_tile<DataFormat::UInt32>(0, 1, 0)", TILEWORK_IS(word_of(x) >= word_of(y))},
           {"bitwise_and_binary_tile(0, 1, 0)", TILEWORK_IS(int_of(x) & int_of(y))},
           {"bitwise_or_binary_tile(0, 1, 0)", TILEWORK_IS(int_of(x) | int_of(y))},
           {"bitwise_xor_binary_tile(0, 1, 0)", TILEWORK_IS(int_of(x) ^ int_of(y))},
           {"bitwise_and_tile(1, 15); binary_left_shift_tile(0, 1, 0)", TILEWORK_IS(std::ldexp(x, int_of(y) & 15))},
           {"bitwise_and_tile(1, 3); binary_right_shift_tile(0, 1, 0)", TILEWORK_IS(int_of(x) >> (int_of(y) & 3))},
           {"bitwise_and_tile(1, 3); binary_logical_right_shift_tile(0, 1, 0)",
            TILEWORK_IS(word_of(x) >> (int_of(y) & 3))},
           {"add_int32_tile(0, 1, 0)", TILEWORK_IS(x + y)},
           {"add_uint32_tile(0, 1, 0)", TILEWORK_IS(x + y)},
           {"sub_uint32_tile(0, 1, 0)", TILEWORK_IS(x - y)},
           {"mul_int32_tile(0, 1, 0)", TILEWORK_IS(x * y)},
           {"binary_max_int32_tile(0, 1, 0)", TILEWORK_IS(std::max(x, y))},
           {"binary_min_int32_tile(0, 1, 0)", TILEWORK_IS(std::min(x, y))},
           {"binary_max_uint32_tile(0, 1, 0)", TILEWORK_IS(signed_of(std::max(word_of(x), word_of(y))))},
           {"binary_min_uint32_tile(0, 1, 0)", TILEWORK_IS(signed_of(std::min(word_of(x), word_of(y))))},
           {"div_int32_floor_tile(0, 1, 0)", TILEWORK_IS(std::floor(x / y))},
           {"div_int32_trunc_tile(0, 1, 0)", TILEWORK_IS(std::trunc(x / y))},
           {"fmod_int32_tile(0, 1, 0)", TILEWORK_IS(std::fmod(x, y))},
           {"remainder_int32_tile(0, 1, 0)", TILEWORK_IS(floored_remainder(x, y))},
           {"remainder_uint32_tile(0, 1, 0)", TILEWORK_IS(signed_of(word_of(x) % word_of(y)))},
           {"lcm_tile(0, 1, 0)", TILEWORK_IS(std::lcm(int_of(x), int_of(y)))},
           {"sfpu_add_int(0)", TILEWORK_IS(x + y)},
           {"fill_tile_int(1, 1U << 31); mask_tile(0, 1, DataFormat::Int32)", TILEWORK_IS(x)},
           {"fill_tile_int(2, 5); where_tile<DataFormat::Int32>(0, 1, 2, 0)", TILEWORK_IS(x != 0 ? y : 5)}},
          whole(a_, 3), whole(b_, 2, 1), Int32);
}

TEST_F(Library, FunctionsAcrossRowsAndColumns) {
    input(0, a_, Float32);
    input(1, b_, Float32);
    input(2, whole(a_, 3), Int32);
    place(kOut, Float32, 12);
    for (uint8_t row = 0; row < 32; ++row) {
        l1<uint8_t>()[16 + row] = row < 30 ? row / 2 : 255;
    }
    compute(R"(
        #define BOTH(...) STEP(copy_tile(0, 0, 0); copy_tile(1, 0, 1); __VA_ARGS__)
        BOTH(sfpu_sub_bcast_col(0, 1))
        BOTH(sfpu_mul_bcast_row(0, 1))
        BOTH(sfpu_add_bcast_row(0, 0))
        BOTH(alt_complex_rotate90_tile(0))
        BOTH(ema_init(0x3E800000, 0x3F400000); ema_clear_previous_output(); ema_tile(0); copy_dest_values(1, 0))
        BOTH(cumsum_tile(1); cumsum_tile(0, false))
        BOTH(sfpu_reduce<PoolType::MAX, DataFormat::Float32, REDUCE_ROW>(0, 2))
        BOTH(sfpu_reduce<PoolType::AVG, DataFormat::Float32>(0))
        BOTH(reshuffle_rows_tile(0, SCRATCH); copy_dest_values(1, 0))
        STEP(copy_tile(2, 0, 0); sfpu_reduce<PoolType::MIN, DataFormat::Int32>(0); typecast_tile<8, 0>(0))
        STEP(copy_tile(2, 0, 0); sfpu_sum_int_col(0); typecast_tile<8, 0>(0))
        STEP(copy_tile(2, 0, 0); sfpu_sum_int_row(0); typecast_tile<8, 0>(0)))");
    run();
    const auto fold = [](uint32_t count, auto combine, auto at) {
        double result = at(0);
        for (uint32_t i = 1; i < count; ++i) {
            result = combine(result, at(i));
        }
        return result;
    };
    const auto sum = [&](uint32_t count, auto at) { return fold(count, std::plus(), at); };
    const std::vector<Matrix> expected{
        [&](auto r, auto c) { return a_(r, c) - b_(r, 0); },
        [&](auto r, auto c) { return a_(r, c) * b_(0, c); },
        [&](auto r, auto c) { return a_(r, c) + a_(0, c); },
        [&](auto r, auto c) { return c % 2 == 0 ? -a_(r, c + 1) : a_(r, c - 1); },
        [&](auto r, auto c) { return sum(r + 1, [&](auto i) { return 0.75 * std::pow(0.25, r - i) * a_(i, c); }); },
        [&](auto r, auto c) { return sum(33 + r, [&](auto i) { return i < 32 ? b_(i, c) : a_(i - 32, c); }); },
        [&](auto r, auto c) {
            return c != 0 ? a_(r, c) : fold(32, std::ranges::max, [&](auto i) { return std::max(a_(r, i), b_(r, i)); });
        },
        [&](auto r, auto c) { return r != 0 ? a_(r, c) : sum(32, [&](auto i) { return a_(i, c) / 32; }); },
        [&](auto r, auto c) { return b_(r, c) + (r < 15 ? a_(2 * r, c) + a_(2 * r + 1, c) : 0); },
        [&](auto r, auto c) {
            return 24 * (r != 0 ? a_(r, c) : fold(32, std::ranges::min, [&](auto i) { return a_(i, c); }));
        },
        [&](auto r, auto c) { return 24 * sum(r < 4 ? 8 : 1, [&](auto i) { return a_(r + 4 * i, c); }); },
        [&](auto r, auto c) {
            return 24 * sum(c < 16 && c % 2 == 0 ? 4 : 1, [&](auto i) { return a_(r, c + i % 2 + i / 2 * 16); });
        }};
    for (uint32_t tile = 0; tile < expected.size(); ++tile) {
        EXPECT_TRUE(holds(tile, expected[tile], 1e-6));
    }
}

TEST_F(Library, SfpiFunctions) {
    const std::string each = R"(
        #define EACH(...) _Pragma("nounroll") for (int i = 0; i < 32; ++i) { \
            vFloat x = dst_reg[i], y = dst_reg[32 + i]; dst_reg[i] = __VA_ARGS__; }
        #define WHOLE(...) EACH(int32_to_float(vInt(__VA_ARGS__), 0)))";
    const auto fraction_of = [](double x) { return std::scalbn(std::abs(x), -std::ilogb(x)); };
    const auto six_pieces = [](double x, double) {
        const double size = std::abs(x);
        return size < 0.5 ? size : size < 1 ? 2 * size : size < 1.5 ? 1 : size < 2 ? 2 : size + 1;
    };
    // x is an odd number of sixteenths, so never zero.
    check(
        {{"WHOLE(exexp(x) + 8)", TILEWORK_IS(std::ilogb(x) + 8)},
         {"WHOLE(exman8(x))", [&](double x, double) { return std::ldexp(fraction_of(x), 23); }},
         {"EACH(setman(2.0F, exman9(x)))", [&](double x, double) { return 2 * fraction_of(x); }},
         {"EACH(copyman(-1.0F, x))", [&](double x, double) { return -fraction_of(x); }},
         {"EACH(copyexp(1.5F, x))", TILEWORK_IS(std::scalbn(1.5, std::ilogb(x)))},
         {"EACH(setsgn(y, x))", TILEWORK_IS(std::copysign(y, x))},
         {"EACH(setsgn(y, 1))", TILEWORK_IS(-std::abs(y))},
         {"EACH(sfpi::min(x, y) - 3.0F * sfpi::max(x, y))", TILEWORK_IS(std::min(x, y) - 3 * std::max(x, y))},
         {"EACH(approx_recip(x))", TILEWORK_IS(1 / x)},
         {"WHOLE(lz(float_to_uint16(x * 16)))", TILEWORK_IS(31 - std::ilogb(16 * x))},
         {"WHOLE(lz_nosgn(float_to_int16(x * 16)))", TILEWORK_IS(31 - std::ilogb(16 * x))},
         {"WHOLE(shft(48, exexp(x)))", TILEWORK_IS(std::scalbn(48, std::ilogb(x)))},
         {"WHOLE(float_to_uint8(x * 200))", TILEWORK_IS(std::min(std::round(std::abs(200 * x)), 255.0))},
         {"WHOLE(float_to_int8(x * 200))", TILEWORK_IS(std::clamp(std::round(200 * x), -127.0, 127.0))},
         {"WHOLE(int32_to_int8(float_to_int16(x * 64), 3))", TILEWORK_IS(std::round(8 * x))},
         {"EACH(reinterpret<vFloat>(float_to_fp16b(x + 20.0F)))", TILEWORK_IS(std::round(8 * (x + 20)) / 8)},
         {"EACH(reinterpret<vFloat>(float_to_fp16a(x + 200.0F)))", TILEWORK_IS(std::round(8 * (x + 200)) / 8)},
         {"EACH((vec_swap(x, y), x - 2.0F * y))", TILEWORK_IS(y - 2 * x)},
         {"EACH(lut2(x, vUInt(0x3C007C00), vUInt(0x7C004000), vUInt(0x38003C00)))",
          TILEWORK_IS(std::copysign(std::abs(x) < 1   ? std::abs(x)
                                    : std::abs(x) < 2 ? 2
                                                      : std::abs(x) / 2 + 1,
                                    x))},
         {"EACH(lut2_sign(x, vUInt(0x40003C00), vUInt(0x7C007C00), vUInt(0x3C003C00),"
          "vUInt(0x7C007C00), vUInt(0x40003C00), vUInt(0x3C003C00)))",
          six_pieces}},
        [&](auto r, auto c) { return a_(r, c) + 0.0625; }, b_, Float32, each);
}

}  // namespace
}  // namespace tilework::test
