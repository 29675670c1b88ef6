#include "tilework/tile/stored_arithmetic.hpp"

#include <random>

#include "support/support.hpp"
#include "tilework/tile/absorbing_product.hpp"
#include "tilework/tile/codec.hpp"
#include "tilework/tile/depthwise.hpp"

namespace tilework::test {
namespace {

TILEWORK_ON_EACH_TARGET(InPlace);

TEST_P(InPlace, ArithmeticGivesTheBitsOfLanes) {
    const Codec& codec = codec_of(DataFormat::Float16_b);
    std::mt19937 random(1);  // NOLINT(cert-msc32-c, cert-msc51-cpp)
    for (const BinaryOpType op : {BinaryOpType::ADD, BinaryOpType::SUB, BinaryOpType::MUL}) {
        for (const Repeats repeats : {Repeats{false, false}, {true, false}, {false, true}, {true, true}}) {
            std::array<std::array<std::byte, 2048>, 4> tiles;
            std::array<std::array<Lane, 1024>, 2> lanes;
            for (size_t i = 0; i < lanes.size(); ++i) {
                std::ranges::generate(tiles[i], [&] { return static_cast<std::byte>(random()); });
                codec.unpack_tile(tiles[i].data(), 0, 32, lanes[i].data(), 32, nullptr);
            }
            copy_lanes(lanes[1].data(), 0, &lanes[1][32], 32, repeats.row ? 31 : 0, 32);
            for (size_t row = 0; repeats.col && row < 32; ++row) {
                std::fill_n(&lanes[1][row * 32], 32, lanes[1][row * 32]);
            }
            const BinaryRoutine routine =
                op == BinaryOpType::MUL ? absorbing_product : binary_routine(op, LaneKind::Float);
            routine(lanes[0].data(), lanes[1].data(), lanes[0].data(), 1024);
            codec.pack_tile(tiles[3].data(), 0, 32, lanes[0].data(), 32, nullptr);
            const auto list = [&](size_t i) { return std::vector(1 + kUpcomingTiles, tiles[i].data()); };
            stored_arithmetic_for(op)(list(0).data(), list(1).data(), list(2).data(), 1, repeats);
            EXPECT_TRUE(tiles[2] == tiles[3]) << name_of(op) << ", " << repeats.row << repeats.col;
        }
    }
}

TEST_P(InPlace, DepthwiseProductsMatchTheirTwin) {
    const std::vector<Lane> values = uniform_values(600, -1, 1, 1);
    const std::vector<Lane> weights = uniform_values(96, -1, 1, 2);
    const std::vector<Lane> start = uniform_values(400, -1, 1, 3);
    for (const uint32_t pixels : {1, 4, 7}) {
        std::vector<Lane> sums = start;
        multiply_depthwise({values.data(), 42, 21, weights.data(), 32, sums.data(), 40, pixels, 3, 21});
        for (size_t pixel = 0; pixel < 10; ++pixel) {
            for (size_t channel = 0; channel < 21; ++channel) {
                double exact = start[pixel * 40 + channel];
                for (size_t tap = 0; tap < 3 && pixel < pixels; ++tap) {
                    exact += double{values[pixel * 42 + tap * 21 + channel]} * weights[tap * 32 + channel];
                }
                ASSERT_NEAR(sums[pixel * 40 + channel], exact, 1e-6) << pixel << " of " << pixels;
            }
        }
    }
}

}  // namespace
}  // namespace tilework::test
