#include <cmath>
#include <numeric>

#include "support/support.hpp"
#include "tilework/tile/codec.hpp"
#include "tilework/tile/product.hpp"
#include "tilework/tile/rows.hpp"

namespace tilework::test {
namespace {

TILEWORK_ON_EACH_TARGET(Blocks);

constexpr std::array<size_t, 12> kLengths{1, 3, 7, 8, 9, 16, 17, 31, 32, 33, 100, 5000};

/// A row followed by NaN, which must not reach a result.
std::vector<Lane> with_hostile_tail(std::vector<Lane> row) {
    row.resize(row.size() + kLaneGroup, NAN);
    return row;
}

TEST_P(Blocks, TransposeAndFillTouchOnlyTheirBlock) {
    constexpr size_t kStride = 41;
    const std::vector<Lane> from = uniform_values(kStride * kStride, 1, 2);
    for (const size_t rows : {1, 4, 8, 13, 32}) {
        for (const size_t cols : {1, 5, 8, 24, 35}) {
            std::vector<Lane> transposed(from.size());
            std::vector<Lane> filled(from.size());
            transpose_lanes(from.data(), kStride, transposed.data(), kStride, rows, cols);
            fill_lanes(filled.data(), kStride, cols, rows, 3);
            for (size_t i = 0; i < from.size(); ++i) {
                const bool inside = i / kStride < cols && i % kStride < rows;
                ASSERT_EQ(transposed[i], inside ? from[i % kStride * kStride + i / kStride] : 0) << rows << "x" << cols;
                ASSERT_EQ(filled[i], inside ? 3 : 0);
            }
        }
    }
}

TEST_P(Blocks, ConversionTruncatesAndSaturates) {
    const auto converted = [](Lane lane, LaneKind from, LaneKind to) {
        convert_lanes(&lane, 1, from, to);
        return lane;
    };
    using enum LaneKind;
    EXPECT_EQ(std::bit_cast<int32_t>(converted(-2.9F, Float, Signed)), -2);
    EXPECT_EQ(std::bit_cast<int32_t>(converted(3e9F, Float, Signed)), INT32_MAX);
    EXPECT_EQ(bits_of(converted(NAN, Float, Signed)), 0U);
    EXPECT_EQ(bits_of(converted(3e9F, Float, Unsigned)), 3'000'000'000U);
    EXPECT_EQ(bits_of(converted(-5, Float, Unsigned)), 0U);
    EXPECT_EQ(converted(lane_from_bits(~0U), Signed, Float), -1);
    EXPECT_EQ(converted(lane_from_bits(~0U), Unsigned, Float), 0x1p32F);
}

TEST_P(Blocks, SoftmaxMatchesItsTwin) {
    for (const size_t count : kLengths) {
        const std::vector<float> x = uniform_values(count, 500, 510);
        std::vector<Lane> row = with_hostile_tail(x);
        softmax_row(row.data(), count);
        const double total =
            std::accumulate(x.begin(), x.end(), 0.0, [](double sum, double v) { return sum + std::exp(v - 500); });
        for (size_t i = 0; i < count; ++i) {
            const double exact = std::exp(x[i] - 500.0) / total;
            ASSERT_NEAR(row[i], exact, 1e-6 * exact) << i << " of " << count;
        }
    }
}

TEST_P(Blocks, NormalizationMatchesItsTwin) {
    for (const size_t count : kLengths) {
        for (const bool centres : {true, false}) {
            const std::vector<float> x = uniform_values(count, 2, 6);
            const std::vector<Lane> weight = with_hostile_tail(uniform_values(count, -2, 2, 2));
            const std::vector<Lane> bias = with_hostile_tail(uniform_values(count, -2, 2, 3));
            std::vector<Lane> row = with_hostile_tail(x);
            normalize_row(row.data(), count, {centres, 0.25F, weight.data(), bias.data()});
            const auto size = static_cast<double>(count);
            const double mean = centres ? std::accumulate(x.begin(), x.end(), 0.0) / size : 0;
            const double squares = std::accumulate(x.begin(), x.end(), 0.0,
                                                   [&](double sum, double v) { return sum + (v - mean) * (v - mean); });
            for (size_t i = 0; i < count; ++i) {
                ASSERT_NEAR(row[i], (x[i] - mean) / std::sqrt(squares / size + 0.25) * weight[i] + bias[i], 3e-6)
                    << count;
            }
        }
    }
}

TEST_P(Blocks, ArgmaxFindsTheFirstLargestOrTheFirstNan) {
    for (const size_t count : kLengths) {
        std::vector<float> x = uniform_values(count, -9, -1);
        x.back() = *std::ranges::max_element(x);
        EXPECT_EQ(argmax_row(with_hostile_tail(x).data(), count),
                  static_cast<size_t>(std::ranges::max_element(x) - x.begin()));
        x[count / 2] = NAN;
        EXPECT_EQ(argmax_row(with_hostile_tail(x).data(), count), count / 2);
        EXPECT_EQ(argmax_row(with_hostile_tail(std::vector<float>(count, -INFINITY)).data(), count), 0U);
    }
}

TEST_P(Blocks, SumsAndProductsMatchTheirTwinAndEachOther) {
    constexpr size_t kStride = 35;
    const std::vector<Lane> left = uniform_values(33 * kStride, -1, 1, 1);
    const std::vector<Lane> start = uniform_values(33 * kStride, -1, 1, 2);
    for (const DataFormat format :
         {DataFormat::Float32, DataFormat::Float16_b, DataFormat::Bfp8_b, DataFormat::Bfp4_b}) {
        std::vector<Lane> right = uniform_values(1024, -1, 1, 3);
        std::vector<std::byte> tile(tile_size(format));
        codec_of(format).pack_tile(tile.data(), 0, 32, right.data(), 32, nullptr);
        codec_of(format).unpack_tile(tile.data(), 0, 32, right.data(), 32, nullptr);
        const std::vector<const std::byte*> tiles(1 + kUpcomingTiles, tile.data());
        for (const uint32_t rows : {1, 2, 3, 4, 5, 6, 7, 8, 9, 19, 32}) {
            std::vector<Lane> added = start;
            tile_sum_for(format)(tiles.data(), rows, added.data(), kStride);
            for (size_t i = 0; i < start.size(); ++i) {
                const bool is_inside = i / kStride < rows && i % kStride < 32;
                ASSERT_EQ(added[i], start[i] + (is_inside ? right[i / kStride * 32 + i % kStride] : 0)) << format;
            }
            for (const uint32_t depth : {1, 17, 32}) {
                std::vector<Lane> by_panel = start;
                std::vector<Lane> by_tile = start;
                multiply_by_panel({left.data(), kStride, by_panel.data(), kStride, rows, depth}, right.data());
                tile_product_for(format)({left.data(), kStride, by_tile.data(), kStride, rows, depth}, tiles.data(), 1);
                ASSERT_TRUE(by_tile == by_panel) << format << ", " << rows << " rows, depth " << depth;
                for (size_t i = 0; i < start.size(); ++i) {
                    double exact = start[i];
                    for (size_t k = 0; k < depth && i / kStride < rows && i % kStride < 32; ++k) {
                        exact += double{left[i / kStride * kStride + k]} * right[k * 32 + i % kStride];
                    }
                    ASSERT_NEAR(by_panel[i], exact, 4e-6) << format << ", " << rows << " rows, depth " << depth;
                }
            }
        }
    }
}

}  // namespace
}  // namespace tilework::test
