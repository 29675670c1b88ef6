#include "tilework/tile/codec.hpp"

#include <cmath>
#include <cstring>
#include <fstream>
#include <numeric>

#include "support/support.hpp"

namespace tilework::test {
namespace {

TILEWORK_ON_EACH_TARGET(Codecs);

size_t stored_position(size_t row, size_t col) { return (row / 16 * 2 + col / 16) * 256 + row % 16 * 16 + col % 16; }

/// The scalar twins: what a lane is stored as, and what stored bits are as a lane.
uint32_t stored_bits(DataFormat format, uint32_t bits) {
    if (format != DataFormat::Float16_b) {
        return static_cast<uint32_t>(bits & ((uint64_t{1} << 8 * datum_size(format)) - 1));
    }
    const uint32_t dropped = bits & 0xFFFF;
    const bool up = dropped > 0x8000 || (dropped == 0x8000 && (bits >> 16) % 2 == 1);
    return std::isnan(lane_from_bits(bits)) ? 0x7FC0 : (bits >> 16) + (up ? 1 : 0);
}
uint32_t loaded_bits(DataFormat format, uint32_t stored) {
    return format == DataFormat::Float16_b ? stored << 16 : stored;
}

uint32_t stored_at(const std::vector<std::byte>& memory, DataFormat format, size_t position) {
    uint32_t bits = 0;
    std::memcpy(&bits, memory.data() + position * datum_size(format), datum_size(format));
    return bits;
}

std::vector<Lane> hostile_lanes(size_t count) {
    std::mt19937 random(3);
    std::vector<Lane> lanes(count);
    const std::array<uint32_t, 7> edges{0x3F808000, 0x3F818000, 0x7F7FFFFF, 0x7F800001, 0xFFFFFFFF, 0x80000000, 0x8000};
    for (size_t i = 0; i < count; ++i) {
        lanes[i] = lane_from_bits(i < edges.size() ? edges[i] : static_cast<uint32_t>(random()));
    }
    return lanes;
}

constexpr std::array kPlainFormats{DataFormat::Float32, DataFormat::Float16_b, DataFormat::Int32,
                                   DataFormat::UInt32,  DataFormat::UInt16,    DataFormat::UInt8};

TEST_P(Codecs, RunsOfEveryLengthMatchTheScalarTwinAndStayInBounds) {
    for (const DataFormat format : kPlainFormats) {
        for (size_t count = 1; count <= 50; ++count) {
            const std::vector<Lane> lanes = hostile_lanes(count);
            std::vector<std::byte> memory((count + 1) * datum_size(format), std::byte{0});
            std::vector<Lane> back(count + 1, 7);
            codec_of(format).pack_run(memory.data(), count, lanes.data(), nullptr);
            codec_of(format).unpack_run(memory.data(), count, back.data(), nullptr);
            for (size_t i = 0; i < count; ++i) {
                const uint32_t expected = stored_bits(format, bits_of(lanes[i]));
                ASSERT_EQ(stored_at(memory, format, i), expected) << format << " at " << i;
                ASSERT_EQ(bits_of(back[i]), loaded_bits(format, expected)) << format << " at " << i;
            }
            EXPECT_EQ(stored_at(memory, format, count), 0U);
            EXPECT_EQ(back[count], 7);
        }
    }
}

TEST_P(Codecs, SomeRowsOfATileLandInTheirFacesAndNowhereElse) {
    constexpr size_t kStride = 37;
    const std::vector<Lane> lanes = hostile_lanes(32 * kStride);
    for (const DataFormat format : kPlainFormats) {
        for (const auto& [first, rows] : {std::pair{0U, 32U}, {0U, 1U}, {15U, 2U}, {3U, 20U}, {31U, 1U}}) {
            std::vector<std::byte> tile(tile_size(format), std::byte{0});
            std::vector<Lane> back(lanes.size());
            codec_of(format).pack_tile(tile.data(), first, rows, lanes.data(), kStride, nullptr);
            codec_of(format).unpack_tile(tile.data(), 0, 32, back.data(), kStride, nullptr);
            for (size_t i = 0; i < 1024; ++i) {
                const size_t row = i / 32;
                const bool written = row >= first && row < first + rows;
                const uint32_t expected =
                    written ? stored_bits(format, bits_of(lanes[(row - first) * kStride + i % 32])) : 0;
                ASSERT_EQ(stored_at(tile, format, stored_position(row, i % 32)), expected) << format << " at " << i;
                ASSERT_EQ(bits_of(back[row * kStride + i % 32]), loaded_bits(format, expected))
                    << format << " at " << i;
            }
        }
    }
}

TEST_P(Codecs, CopyingKeepsEveryBfloat16BitPattern) {
    std::vector<uint16_t> all(65536);
    std::iota(all.begin(), all.end(), 0);
    std::vector<Lane> lanes(all.size());
    std::vector<uint16_t> back(all.size());
    const Codec& codec = copying_codec_of(DataFormat::Float16_b);
    codec.unpack_run(reinterpret_cast<const std::byte*>(all.data()), all.size(), lanes.data(), nullptr);
    codec.pack_run(reinterpret_cast<std::byte*>(back.data()), all.size(), lanes.data(), nullptr);
    EXPECT_TRUE(back == all);
}

TEST_P(Codecs, BlockFloatsMatchUpstreamsHostLibraryBitForBit) {
    std::ifstream table(TILEWORK_TEST_DATA "/blockfloat_rows.tsv");
    std::string name;
    std::getline(table, name);
    const auto next = [&] {
        uint32_t value = 0;
        table >> std::hex >> value;
        return value;
    };
    uint32_t count = 0;
    for (; table >> name; ++count) {
        const DataFormat format = name == "bfp8_b" ? DataFormat::Bfp8_b : DataFormat::Bfp4_b;
        const uint32_t row = count % 32;
        const size_t col = size_t{count} / 32 % 2 * 16;
        std::array<Lane, 32> lanes{};
        std::generate_n(&lanes[col], 16, [&] { return lane_from_bits(next()); });
        std::vector<std::byte> tile(tile_size(format));
        codec_of(format).pack_tile(tile.data(), row, 1, lanes.data(), 32, nullptr);
        codec_of(format).unpack_tile(tile.data(), row, 1, lanes.data(), 32, nullptr);

        const size_t first = stored_position(row, col);
        ASSERT_EQ(static_cast<uint32_t>(tile[first / 16]), next()) << "exponent of row " << count;
        for (size_t i = first; i < first + 16; ++i) {
            const std::byte code =
                format == DataFormat::Bfp8_b ? tile[64 + i] : tile[64 + i / 2] >> i % 2 * 4 & std::byte{15};
            ASSERT_EQ(static_cast<uint32_t>(code), next()) << "code in row " << count;
        }
        for (size_t i = 0; i < 16; ++i) {
            ASSERT_EQ(bits_of(lanes[col + i]), next()) << "value in row " << count;
        }
    }
    EXPECT_EQ(count, 252U);
}

}  // namespace
}  // namespace tilework::test
