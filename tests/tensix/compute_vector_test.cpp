#include <numbers>
#include <numeric>

#include "tensix/compute_harness.hpp"

namespace tilework::test {
namespace {

using enum DataFormat;

using VectorEngine = WithVectorCases;

double slope_of(const std::function<double(double)>& function, double x) {
    return (function(x + 1e-5) - function(x - 1e-5)) / 2e-5;
}
double exact_gelu(double x) { return x * std::erfc(-x / std::numbers::sqrt2) / 2; }
double log_gamma_above_zero(double x) { return std::log(std::tgamma(x)); }

TEST_F(VectorEngine, TheLibraryOnFloats) {
    check({{"exp_tile_init<true>(); exp_tile<true>(0)", TILEWORK_IS(std::exp(x))},
           {"exp_tile<false, true>(0, VectorMode::RC, 0x3F00)", TILEWORK_IS(std::exp(x / 2))},
           {"recip_tile(0)", TILEWORK_IS(1 / x)},
           {"sigmoid_tile<VectorMode::RC, true>(0)", TILEWORK_IS(1 / (1 + std::exp(-x)))},
           {"rsqrt_tile<true>(0)", TILEWORK_IS(1 / std::sqrt(x))},
           {"gelu_tile(0)", TILEWORK_IS(exact_gelu(x))},
           {"gelu_derivative_tile(0)", TILEWORK_IS(slope_of(exact_gelu, x))},
           {"tanh_derivative_tile(0)", TILEWORK_IS(1 - std::tanh(x) * std::tanh(x))},
           {"leaky_relu_tile(0, F(0.25))", TILEWORK_IS(x > 0 ? x : x / 4)},
           {"power_tile(0, 3)", TILEWORK_IS(x * x * x)},
           {"power_tile(0, F(2))", TILEWORK_IS(x * x)},
           {"log_with_base_tile(0, F(1 / 0.69314718))", TILEWORK_IS(std::log2(x))},
           {"rsub_tile(0, F(3))", TILEWORK_IS(3 - x)},
           {"rdiv_tile(0, F(3))", TILEWORK_IS(3 / x)},
           {"fmod_tile_init(F(0.75), F(1 / 0.75)); fmod_tile(0)", TILEWORK_IS(std::fmod(x, 0.75))},
           {"clamp_tile(0, F(-1), F(0.5))", TILEWORK_IS(std::clamp(x, -1.0, 0.5))},
           {"softplus_tile(0, F(2), F(0.5), F(20))", TILEWORK_IS(std::log1p(std::exp(2 * x)) / 2)},
           {"selu_tile(0, F(2), F(3))", TILEWORK_IS(2 * (x > 0 ? x : 3 * std::expm1(x)))},
           {"softshrink_tile(0, F(1))", TILEWORK_IS(std::copysign(std::max(std::abs(x) - 1, 0.0), x))},
           {"round_tile(0, 0)", TILEWORK_IS(std::nearbyint(x))},
           {"fill_tile(0, 2.5F)", TILEWORK_IS(2.5)},
           {"i0_tile(0)", TILEWORK_IS(std::cyl_bessel_i(0, std::abs(x)))},
           {"i1_tile(0)", TILEWORK_IS(std::copysign(std::cyl_bessel_i(1, std::abs(x)), x))},
           {"erf_tile(0); erfinv_tile(0)", TILEWORK_IS(x)},
           {"add_unary_tile(0, F(3)); digamma_tile(0)", TILEWORK_IS(slope_of(log_gamma_above_zero, x + 3))},
           {"fill_tile(0, 1); polygamma_tile(0, F(2), F(-2))", TILEWORK_IS(-2 * std::riemann_zeta(3))},
           {"sub_binary_tile(0, 1)", TILEWORK_IS(x - y)},
           {"sub_binary_tile(1, 0, 0)", TILEWORK_IS(y - x)},
           {"binary_max_tile(0, 1, 0)", TILEWORK_IS(std::max(x, y))},
           {"logaddexp_binary_tile(0, 1, 0)", TILEWORK_IS(std::log(std::exp(x) + std::exp(y)))},
           {"logaddexp2_binary_tile(0, 1, 0)", TILEWORK_IS(std::log2(std::exp2(x) + std::exp2(y)))},
           {"clamped_silu_glu_tile(0, 1, 0)", TILEWORK_IS(x / (1 + std::exp(-x)) * y)},
           {"xlogy_binary_tile(0, 1, 0)", TILEWORK_IS(x == 0 ? 0 : x * std::log(y))},
           {"mask_tile(0, 1)", TILEWORK_IS(y != 0 ? x : 0)},
           {"copy_dest_values(1, 0)", TILEWORK_IS(y)},
           {"where_tile<DataFormat::Float32>(0, 1, 2, 0)", TILEWORK_IS(x != 0 ? y : 0)},
           {"addcmul_tile<DataFormat::Float32>(0, 1, 1, 0, F(2))", TILEWORK_IS(x + 2 * y * y)},
           {"mul_unary_tile(0, F(3)); typecast_tile<0, 8>(0); typecast_tile<8, 0>(0)", TILEWORK_IS(std::trunc(3 * x))},
           {"fill_tile(1, 4); quant_tile_init(F(1)); quant_tile(0, 1, 0); dequant_tile_init(F(-1)); dequant_tile(0, 1)",
            TILEWORK_IS(4 * (std::round(4 * x + 1) - 1))}},
          a_, b_, Float32);
}

TEST_F(VectorEngine, TheLibraryOnIntegers) {
    check(
        {{"add_int_tile<DataFormat::Int32>(0, 1, 0)", TILEWORK_IS(x + y)},
         {"sub_int32_tile(0, 1)", TILEWORK_IS(x - y)},
         {"lt_int_tile<DataFormat::Int32>(0, 1, 0)", TILEWORK_IS(x < y)},
         {"abs_tile_int32(0)", TILEWORK_IS(std::abs(x))},
         {"bitwise_not_tile(0)", TILEWORK_IS(-x - 1)},
         {"left_shift_tile(0, 2)", TILEWORK_IS(4 * x)},
         {"right_shift_tile<DataFormat::Int32>(0, 1)", TILEWORK_IS(std::floor(x / 2))},
         {"clamp_tile_int32(0, -5, 7)", TILEWORK_IS(std::clamp(x, -5.0, 7.0))},
         {"gcd_tile(0, 1, 0)", TILEWORK_IS(std::gcd(static_cast<int>(x), static_cast<int>(y)))},
         {"logical_not_tile<DataFormat::Int32>(0)", TILEWORK_IS(x == 0)},
         {"add_tiles(0, 1, 0, 0, 0)", TILEWORK_IS(x + y)}},
        [&](auto r, auto c) { return a_(r, c) * 8 * 16777217; }, [&](auto r, auto c) { return b_(r, c) * 24; }, Int32);
}

TEST_F(VectorEngine, SfpiMasksVariablesAndDst) {
    const std::string functions = R"(
        #define EACH(...) _llk_math_eltwise_unary_sfpu_params_<false>([] { \
            for (int i = 0; i < 8; ++i) { vFloat x = dst_reg[0], y = dst_reg[32]; __VA_ARGS__; dst_reg++; } }, 0, (int)VectorMode::RC)
        void subtract(uint32_t a, uint32_t b, uint32_t out, float scale) {
            for (int i = 0; i < 8; ++i) dst_reg[out * 32 + i] = (dst_reg[a * 32 + i] - dst_reg[b * 32 + i]) * scale;
        }
        void by_hand() {
            math::set_dst_write_addr<DstTileLayout::Default, DstTileShape::Tile32x32>(1);
            math::set_addr_mod_base();
            TTI_STALLWAIT(p_stall::STALL_SFPU, p_stall::MATH);
            for (int i = 0; i < 32; ++i) dst_reg[i] = -dst_reg[i] + vConst1;
            math::clear_dst_reg_addr();
            math::clear_addr_mod_base();
        })";
    const auto branches = [](double x, double y) {
        if (x < 0) {
            return y > 0 && x > -1 ? 1.0 : 2.0;
        }
        return x < 1 ? x + 3 : y;
    };
    check(
        {{"EACH(v_if(x < 0) { v_if(y > 0.0F && x > -1) { x = 1; } v_else { x = 2; } v_endif; }"
          "v_elseif(x < 1) { x += 3; } v_else { x = y; } v_endif; dst_reg[0] = x)",
          branches},
         {"EACH(v_block { v_and(x > 0); v_and(y > 0); dst_reg[0] = 9.0F; } v_endblock)",
          TILEWORK_IS(x > 0 && y > 0 ? 9 : x)},
         {"EACH(vInt n = 0; for (int k = 0; k < 4; ++k) { v_if(x > 0) { n++; x -= 1; } v_endif; }"
          "dst_reg[0] = int32_to_float(n, 0))",
          TILEWORK_IS(std::max(std::ceil(x), 0.0))},
         {"EACH(x = abs(x) + 1; dst_reg[0] = setexp(x, exexp_nodebias(x) + 2) + addexp(x, -1))",
          TILEWORK_IS(4.5 * (std::abs(x) + 1))},
         {"EACH(dst_reg[0] = reinterpret<vFloat>(reinterpret<vUInt>(x) ^ 0x80000000))", TILEWORK_IS(-x)},
         {"EACH(vec_min_max(x, y); dst_reg[0] = y - x)", TILEWORK_IS(std::abs(x - y))},
         {"EACH(dst_reg[0] = sfpi::clamp(x, -1.0F, y * y) + sFloat16b(0x4000))",
          TILEWORK_IS(std::clamp(x, -1.0, y * y) + 2)},
         {"EACH(dst_reg[0] = int32_to_float(float_to_int16(x * 2, 0), 0))", TILEWORK_IS(std::round(2 * x))},
         {"EACH(dst_reg[0] = lut(x, 0x00FF, 0x1010, 0xFF00))",
          TILEWORK_IS(std::copysign(std::abs(x) == 2 ? 1 : std::min(std::abs(x), std::abs(x) / 2 + 0.5), x))},
         {"vConstIntPrgm1 = 0x40400000; l_reg[LRegs::LReg3] = vConstNeg1;"
          "EACH(dst_reg[0] = x * vConstFloatPrgm1 + l_reg[LRegs::LReg3])",
          TILEWORK_IS(3 * x - 1)},
         {"_llk_math_eltwise_binary_sfpu_params_<false>(subtract, 1, 0, 0, VectorMode::RC, 2.0F)",
          TILEWORK_IS(2 * (y - x))},
         {"EACH(dst_reg[0] = convert<vFloat>(convert<vInt>(convert<vSMag16>(x * 2))) + convert<vFloat16b>(y + 1e-20F))",
          TILEWORK_IS(std::round(2 * x) + y)},
         {"_llk_math_eltwise_binary_sfpu_params_<false>([](uint32_t apart) {"
          "for (int i = 0; i < 8; ++i) dst_reg[i] = dst_reg[i] * dst_reg[apart * 32 + i]; }, 0, 1, VectorMode::RC)",
          TILEWORK_IS(x * y)},
         {"by_hand(); copy_dest_values(1, 0)", TILEWORK_IS(1 - y)}},
        a_, b_, Float32, functions);
}

TEST_F(VectorEngine, LanesAndVectorModesLieAsOnTheCard) {
    input(0, a_);
    place(kOut, Float32, 4);
    compute(R"(
        STEP(for (int v = 0; v < 32; ++v) dst_reg[v] = int32_to_float(vConstTileId + 100 * v, 0))
        STEP(copy_tile(0, 0, 0); negative_tile(0, VectorMode::C))
        STEP(copy_tile(0, 0, 0); cumsum_tile(0))
        STEP(copy_tile(0, 0, 0); sfpu_reduce<PoolType::SUM, DataFormat::Float32>(0)))");
    run();
    EXPECT_TRUE(holds(0, [](auto r, auto c) {
        const uint32_t vector = (r / 16 * 2 + c / 16) * 8 + r % 16 / 4 * 2 + c % 2;
        return 100 * vector + 2 * (r % 4 * 8 + c % 16 / 2);
    }));
    EXPECT_TRUE(holds(1, [&](auto r, auto c) { return c < 16 ? -a_(r, c) : a_(r, c); }));
    const Matrix sums = [&](uint32_t r, uint32_t c) { return a_(r, c) + (r == 0 ? 0 : sums(r - 1, c)); };
    EXPECT_TRUE(holds(2, sums));
    EXPECT_TRUE(holds(3, [&](auto r, auto c) { return r == 0 ? sums(31, c) : a_(r, c); }));
}

TEST_F(VectorEngine, TopkFindsTheLargestOfEachColumn) {
    const Matrix distinct = [](auto r, auto c) { return (r * 37 + c * 11) % 64; };
    input(0, distinct, Float32, 2, 1);
    input(1, [](auto r, auto) { return r; }, Int32, 2, 1);
    place(kOut, Float32, 1);
    place(4, Int32, 1);
    compute(R"(
        acquire_dst();
        copy_block(0, 0, 0, 2);
        copy_block(1, 0, 2, 2);
        topk_local_sort(0, 0, 4);
        topk_merge(0, 0, 32);
        topk_rebuild(0, false, 0, 32, 5, true);
        pack_tile(0, 3);
        pack_tile(2, 4);
        release_dst();)");
    run();
    EXPECT_TRUE(holds(0, [](auto r, auto) { return 63 - r; }));
    EXPECT_TRUE(
        holds(0, [&](auto r, auto c) { return distinct(static_cast<uint32_t>(get(4, position(0, r, c))), c); }));
}

TEST_F(VectorEngine, WelfordGivesEachColumnsMeanAndVariance) {
    input(0, a_, Float16_b, 2, 1);
    place(kOut, Float32, 2);
    compute(R"(
        acquire_dst();
        copy_block(0, 0, 0, 2);
        welford_init();
        welford_update<0>(0, 0, {});
        welford_save_state(2, 5);
        welford_clear();
        welford_restore_state(2, 5);
        welford_update_rows<0>(1, 32, 0, 8, {});
        welford_finalize_to_row<0>(4, 39, {});
        pack_block(4, 3, 2);
        release_dst();)");
    run();
    const auto moment = [&](uint32_t c, int power) {
        double sum = 0;
        for (uint32_t r = 0; r < 40; ++r) {
            sum += std::pow(a_(r, c), power);
        }
        return sum / 40;
    };
    EXPECT_TRUE(holds(0, [&](auto r, auto c) { return r == 0 ? moment(c, 1) : 0; }, 1e-5));
    EXPECT_TRUE(holds(1, [&](auto r, auto c) { return r == 0 ? moment(c, 2) - std::pow(moment(c, 1), 2) : 0; }, 1e-5));
}

TEST_F(VectorEngine, RandomTilesHaveTheAskedDistribution) {
    place(kOut, Float32, 2);
    compute(R"(
        rand_tile_init(7);
        STEP(rand_tile(0, 0x40000000, 0x3F800000))
        STEP(fill_tile(0, 1); dropout_tile(0, 0x20000000, 0x40000000)))");
    run();
    double uniform = 0;
    double kept = 0;
    for (size_t i = 0; i < 1024; ++i) {
        ASSERT_THAT(get(kOut, i), testing::AllOf(testing::Ge(2), testing::Le(3)));
        uniform += get(kOut, i) / 1024;
        kept += get(kOut, 1024 + i) / 1024;
    }
    EXPECT_NEAR(uniform, 2.5, 0.04);
    EXPECT_NEAR(kept, 1.5, 0.11);
}

}  // namespace
}  // namespace tilework::test
