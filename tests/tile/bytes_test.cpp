#include "tilework/tile/bytes.hpp"

#include <cstring>

#include "support/support.hpp"

namespace tilework::test {
namespace {

TILEWORK_ON_EACH_TARGET(Bytes);

TEST_P(Bytes, MoveAsMemmoveDoes) {
    for (const size_t count : {0, 1, 63, 64, 65, 128, 1088}) {
        for (const size_t to : {0, 1470, 1500, 1533, 2700}) {
            std::vector<std::byte> bytes(4000);
            for (size_t i = 0; i < bytes.size(); ++i) {
                bytes[i] = static_cast<std::byte>(i % 251);
            }
            std::vector<std::byte> expected = bytes;
            std::memmove(&expected[to], &expected[1500], count);
            move_bytes(&bytes[to], &bytes[1500], count, bytes.data(), bytes.data());
            EXPECT_TRUE(bytes == expected) << count << " bytes to " << to;
        }
    }
}

TEST_P(Bytes, CopyTilesAndNothingAroundThem) {
    for (const size_t bytes : {576, 1088, 2048, 4096}) {
        for (const size_t start : {16, 32, 64}) {
            for (const bool past_caches : {false, true}) {
                alignas(64) std::array<std::byte, 20000> memory;
                for (size_t i = 0; i < memory.size(); ++i) {
                    memory[i] = static_cast<std::byte>(i % 251);
                }
                std::vector<std::byte*> to(2 + kUpcomingTiles, &memory[start]);
                std::vector<std::byte*> from(2 + kUpcomingTiles, &memory[10000]);
                to[0] += 4224;
                from[1] += 5000;
                auto expected = memory;
                for (size_t tile = 0; tile < 2; ++tile) {
                    std::memcpy(&expected[to[tile] - memory.data()], from[tile], bytes);
                }
                copy_tiles(to.data(), from.data(), 2, bytes, past_caches);
                EXPECT_TRUE(memory == expected) << bytes << " bytes to " << start << ", " << past_caches;
            }
        }
    }
}

}  // namespace
}  // namespace tilework::test
