#include <cmath>

#include "support/support.hpp"
#include "tilework/format/bfloat16.hpp"
#include "tilework/format/data_format.hpp"
#include "tilework/format/float16.hpp"
#include "tilework/format/shape.hpp"

namespace tilework::test {
namespace {

TEST(Bfloat16, RoundsToNearestWithTiesToEven) {
    EXPECT_EQ(bfloat16(1.00390625F).to_uint16(), 0x3F80);
    EXPECT_EQ(bfloat16(1.01171875F).to_uint16(), 0x3F82);
    EXPECT_EQ(bfloat16(3).to_float(), 3);
    EXPECT_EQ(bfloat16(-NAN).to_uint16(), 0x7FC0);
    EXPECT_EQ(bfloat16::truncate(1.007F).to_uint16(), 0x3F80);
}

TEST(Float16, RoundsToNearestWithTiesToEven) {
    EXPECT_EQ(float16(1 + 0x1p-11F).bits, 0x3C00);
    EXPECT_EQ(float16(1 + 0x3p-11F).bits, 0x3C02);
    EXPECT_EQ(float16(-0x1p-24F).bits, 0x8001);
    EXPECT_EQ(float16(65520.0F).bits, 0x7C00);
    for (uint16_t bits = 0; bits <= 0x7C00; ++bits) {
        ASSERT_EQ(float16(static_cast<float>(float16(bits))).bits, bits);
    }
}

TEST(DataFormats, HaveTheCardsTileSizes) {
    EXPECT_EQ(tile_size(DataFormat::Float16_b), 2048U);
    EXPECT_EQ(tile_size(DataFormat::Bfp8_b), 1088U);
    EXPECT_EQ(tile_size(DataFormat::Bfp4_b), 576U);
    EXPECT_THAT([] { datum_size(DataFormat::Bfp8_b); }, Refuses("Bfp8_b"));
}

TEST(Shapes, IndexFromEitherEndAndPrint) {
    const Shape shape{2, 3, 4};
    EXPECT_EQ(shape[-1], 4U);
    EXPECT_EQ(shape.volume(), 24U);
    EXPECT_EQ(Shape().volume(), 1U);
    EXPECT_EQ(fmt::format("{}", shape.to_rank(4)), "Shape([1, 2, 3, 4])");
    EXPECT_THAT([&] { return shape[3]; }, Refuses("index 3", "[2, 3, 4]"));
}

TEST(Shapes, RefuseWhatTheyCannotHold) {
    EXPECT_THAT([] { Shape({1U << 31, 1U << 31, 1U << 31}).volume(); }, Refuses("overflows"));
    EXPECT_THAT([] { Shape({0, 1U << 31, 1U << 31, 1U << 31}).volume(); }, Refuses("overflows"));
    EXPECT_THAT([] { return Shape(std::vector<int>(13, 1)); }, Refuses("at most 12"));
    EXPECT_THAT([] { return Shape(std::vector<int>(1, -2)); }, Refuses("-2"));
}

}  // namespace
}  // namespace tilework::test
