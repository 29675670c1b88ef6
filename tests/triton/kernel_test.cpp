#include "tilework/triton/run/kernel.hpp"

#include <algorithm>

#include "support/support.hpp"
#include "tilework/tile/target.hpp"

namespace tilework::test {
namespace {

using triton::Kernel;
using triton::Pointer;

// As Triton wrote IR in September 2023.
constexpr std::string_view kRowMaxima = R"(
module {
  tt.func public @row_maxima(%in: !tt.ptr<f16, 1>, %out: !tt.ptr<f16, 1>, %pitch: i32 {tt.max_divisibility = 8 : i32}) {
    %row = tt.make_range {end = 128 : i32, start = 0 : i32} : tensor<128xi32>
    %pitches = tt.splat %pitch : (i32) -> tensor<128xi32>
    %start = arith.muli %row, %pitches : tensor<128xi32>
    %starts = tt.expand_dims %start {axis = 1 : i32} : (tensor<128xi32>) -> tensor<128x1xi32>
    %down = tt.broadcast %starts : (tensor<128x1xi32>) -> tensor<128x64xi32>
    %col = tt.make_range {end = 64 : i32, start = 0 : i32} : tensor<64xi32>
    %cols = tt.expand_dims %col {axis = 0 : i32} : (tensor<64xi32>) -> tensor<1x64xi32>
    %across = tt.broadcast %cols : (tensor<1x64xi32>) -> tensor<128x64xi32>
    %offsets = arith.addi %down, %across : tensor<128x64xi32>
    %ins = tt.splat %in : (!tt.ptr<f16, 1>) -> tensor<128x64x!tt.ptr<f16, 1>>
    %from = tt.addptr %ins, %offsets : tensor<128x64x!tt.ptr<f16, 1>>, tensor<128x64xi32>
    %values = tt.load %from {cache = 1 : i32, evict = 1 : i32, isVolatile = false} : tensor<128x64xf16>
    %largest = "tt.reduce"(%values) <{axis = 1 : i32}> ({
    ^bb0(%a: f16, %b: f16):
      %larger = arith.maxf %a, %b : f16
      tt.reduce.return %larger : f16
    }) : (tensor<128x64xf16>) -> tensor<128xf16>
    %outs = tt.splat %out : (!tt.ptr<f16, 1>) -> tensor<128x!tt.ptr<f16, 1>>
    %to = tt.addptr %outs, %row : tensor<128x!tt.ptr<f16, 1>>, tensor<128xi32>
    tt.store %to, %largest {cache = 1 : i32, evict = 1 : i32} : tensor<128xf16>
    tt.return
  }
})";

TEST(TritonKernel, FindsTheRowMaximaOfHalvesOnEitherPathAndEveryTarget) {
    constexpr int64_t kPitch = 72;
    std::mt19937 random(1);
    std::vector<uint16_t> halves(128 * kPitch);
    std::ranges::generate(halves, [&] { return random() % 0x7C00 | (random() % 2) << 15; });
    // Finite halves are in the order of their magnitudes' bits.
    const auto rank = [](uint16_t half) { return half < 0x8000 ? half : 0x7FFF - half; };
    std::vector<uint16_t> expected;
    for (auto row = halves.begin(); row != halves.end(); row += kPitch) {
        expected.push_back(*std::ranges::max_element(row, row + 64, {}, rank));
    }

    // The best is last, and stays in use.
    std::vector<std::string> targets = simd_targets();
    std::ranges::reverse(targets);
    for (const std::string& target : targets) {
        use_simd_target(target);
        for (const bool fast_path : {true, false}) {
            std::vector<uint16_t> maxima(128);
            Kernel::from_text(kRowMaxima, {.fast_path = fast_path})
                .launch({}, {Pointer::to(std::as_const(halves)), Pointer::to(maxima), kPitch});
            EXPECT_EQ(maxima, expected) << target;
        }
    }
}

TEST(TritonKernel, RefusesWrongArgumentsAndOutlivesABadAddress) {
    const Kernel kernel = Kernel::from_text(kRowMaxima);
    std::vector<uint16_t> halves(size_t{128} * 64);
    std::vector<float> floats(128);
    const Pointer good = Pointer::to(halves);
    const auto launching = [&](const std::vector<triton::Argument>& arguments) {
        return [&kernel, arguments] { kernel.launch({.x = 3}, arguments); };
    };
    EXPECT_THAT(launching({good}), Refuses("row_maxima(", "takes 3 arguments, but was given 1"));
    EXPECT_THAT(launching({good, Pointer::to(floats), 64}), Refuses("!tt.ptr<f16>", "values of f32"));
    EXPECT_THAT(launching({good, Pointer::to(std::as_const(halves)), 64}), Refuses("read-only"));
    EXPECT_THAT(launching({Pointer{}, good, 64}), Refuses("illegal memory access"));
    EXPECT_THAT([] { Kernel::from_file("absent.ttir"); }, Refuses("cannot read absent.ttir"));
}

}  // namespace
}  // namespace tilework::test
