// Buffers, transfers and the helpers for host data.

#include <bmm_op.hpp>
#include <numeric>
#include <tt-metalium/distributed.hpp>

#include "support/support.hpp"

namespace tilework::test {
namespace {

namespace mesh = tt::tt_metal::distributed;
using testing::Each;
using testing::ElementsAre;

std::vector<uint32_t> ascending(size_t count) {
    std::vector<uint32_t> words(count);
    std::iota(words.begin(), words.end(), 0);
    return words;
}

class HostBuffers : public testing::Test {
protected:
    void TearDown() override { CloseDevice(device_); }

    uint32_t l1_word(const CoreCoord& core, uint32_t address) {
        std::vector<uint32_t> words;
        tt::tt_metal::detail::ReadFromDeviceL1(device_, core, address, 4, words);
        return words.at(0);
    }

    IDevice* device_ = CreateDevice(0, 2);
    CommandQueue& queue_ = device_->command_queue();
};

TEST_F(HostBuffers, ARegionIsWholePagesOfABuffer) {
    const auto buffer = CreateBuffer(InterleavedBufferConfig{.device = device_, .size = 1200, .page_size = 40});
    std::vector<uint32_t> expected = ascending(300);
    EnqueueWriteBuffer(queue_, buffer, expected, false);
    EnqueueWriteSubBuffer(queue_, buffer, std::vector<uint32_t>(130, 7), BufferRegion(440, 520), false);
    std::fill_n(&expected[110], 130, 7);
    std::vector<uint32_t> words;
    EnqueueReadBuffer(queue_, buffer, words, true);
    EXPECT_EQ(words, expected);
    EnqueueReadSubBuffer(queue_, buffer, words, BufferRegion(920, 80), true);
    EXPECT_EQ(words, std::vector(&expected[230], &expected[250]));
    EXPECT_THROW(EnqueueReadSubBuffer(queue_, buffer, words, BufferRegion(20, 40), true), CardRefusal);
    EXPECT_THROW(EnqueueReadSubBuffer(queue_, buffer, words, BufferRegion(1160, 80), true), CardRefusal);
}

TEST_F(HostBuffers, InterleavedPagesTakeTurnsAmongTheBanksAtAnAlignedStride) {
    const auto buffer = CreateBuffer(InterleavedBufferConfig{.device = device_, .size = 1200, .page_size = 40});
    EnqueueWriteBuffer(queue_, buffer, ascending(300), false);
    std::vector<uint32_t> words;
    for (uint32_t page = 0; page < 30; ++page) {
        tt::tt_metal::detail::ReadFromDeviceDRAMChannel(device_, static_cast<int>(page % 12),
                                                        buffer->address() + page / 12 * 64, 4, words);
        EXPECT_THAT(words, ElementsAre(page * 10));
    }
    EnqueueReadBuffer(device_->command_queue(1), *buffer, words, true);
    EXPECT_EQ(words, ascending(300));

    EnqueueWriteBuffer(queue_, buffer, std::vector<uint32_t>(11, 7), false);
    EnqueueReadBuffer(queue_, buffer, words, true);
    EXPECT_THAT(std::vector(&words[9], &words[12]), ElementsAre(7, 7, 11));
    EXPECT_THAT(TensorAccessorArgs(buffer).get_compile_time_args(), ElementsAre(2, 64));
}

TEST_F(HostBuffers, BlockShardsLieOnTheirCores) {
    // 4x6 pages of 16 bytes, in shards of 2x3 on a 2x2 grid that is filled column by column.
    const ShardSpecBuffer shards(CoreRange({1, 2}, {2, 3}), {2, 12}, ShardOrientation::COL_MAJOR, {1, 4}, {4, 6});
    const auto buffer =
        CreateBuffer(ShardedBufferConfig{device_, 384, 16, BufferType::L1, TensorMemoryLayout::BLOCK_SHARDED, shards});
    tt::tt_metal::detail::WriteToBuffer(buffer, ascending(96));
    EXPECT_EQ(l1_word({1, 3}, buffer->address()), 3 * 4);
    EXPECT_EQ(l1_word({2, 2}, buffer->address() + 4 * 16), (3 * 6 + 1) * 4);
    EXPECT_THAT(TensorAccessorArgs(*buffer).get_compile_time_args(),
                ElementsAre(1, 16, 2, 4, 4, 6, 2, 3, 0x1315'1314, 0x1415'1414));
}

TEST_F(HostBuffers, MemoryComesBackAndAViewTakesNone) {
    const auto used = [&] { return device_->allocator()->get_statistics(BufferType::L1).total_allocated_bytes; };
    const BufferConfig config{device_, 4096, 4096, BufferType::L1};
    const auto buffer = CreateBuffer(config);
    EXPECT_EQ(buffer->address(), device_->l1_size_per_core() - 4096);
    EnqueueWriteBuffer(queue_, CreateBuffer(config, buffer->address()), ascending(1024), false);
    EXPECT_EQ(used(), 4096);
    EXPECT_EQ(l1_word({0, 0}, buffer->address() + 8), 2);
    DeallocateBuffer(*buffer);
    EXPECT_EQ(used(), 0);
    EXPECT_THAT([&] { EnqueueWriteBuffer(queue_, buffer, ascending(1024), false); }, Refuses("not allocated"));
}

TEST_F(HostBuffers, MistakesAreRefusedWithTheirValues) {
    const auto buffer = CreateBuffer(BufferConfig{device_, 64, 32});
    EXPECT_THAT([&] { CreateBuffer(BufferConfig{device_, 100, 32}); }, Refuses("CreateBuffer", "100 B", "32 B"));
    EXPECT_THAT([&] { CreateBuffer(BufferConfig{nullptr, 32, 32}); }, Refuses("null"));
    EXPECT_THAT([&] { tt::tt_metal::detail::WriteToBuffer(buffer, ascending(17)); }, Refuses("68 B", "64 B"));
    EXPECT_THAT([&] { l1_word({0, 0}, device_->l1_size_per_core() - 2); }, Refuses("outside"));
    EXPECT_THAT([&] { l1_word({8, 0}, 0); }, Refuses("8x8"));
    EXPECT_THAT([&] { device_->command_queue(2); }, Refuses("opened with 2"));
    EXPECT_THAT([&] { EnqueueWaitForEvent(queue_, std::make_shared<Event>()); }, Refuses("never recorded"));
    CloseDevice(device_);
    EXPECT_THAT([&] { EnqueueWriteBuffer(queue_, buffer, ascending(16), false); }, Refuses("closed"));
}

TEST(HostMesh, ShardsGoToChipsInOrderOrAreRepeatedAlongALine) {
    const auto device = MeshDevice::create(mesh::MeshDeviceConfig(MeshShape(2, 2)));
    auto& queue = device->mesh_command_queue();
    const auto on_chip_0_1 = [&](Shape2D shard, ShardOrientation orientation) {
        const auto buffer = MeshBuffer::create(mesh::ShardedBufferConfig{64, {4, 4}, shard, orientation},
                                               {.page_size = 16}, device.get());
        std::vector<uint32_t> words;
        EXPECT_THAT([&] { EnqueueWriteMeshBuffer(queue, buffer, ascending(15)); }, Refuses("60 B", "64 B"));
        EnqueueWriteMeshBuffer(queue, buffer, ascending(16));
        EnqueueReadMeshBuffer(queue, words, buffer);
        EXPECT_EQ(words, ascending(16));
        ReadShard(queue, words, buffer, {0, 1});
        return words;
    };
    EXPECT_THAT(on_chip_0_1({2, 2}, ShardOrientation::ROW_MAJOR), ElementsAre(2, 3, 6, 7));
    EXPECT_THAT(on_chip_0_1({2, 2}, ShardOrientation::COL_MAJOR), ElementsAre(8, 9, 12, 13));
    EXPECT_THAT(on_chip_0_1({0, 2}, ShardOrientation::ROW_MAJOR), ElementsAre(2, 3, 6, 7, 10, 11, 14, 15));
    EXPECT_EQ(on_chip_0_1({2, 0}, ShardOrientation::COL_MAJOR), ascending(8));
    EXPECT_THAT([&] { on_chip_0_1({1, 2}, ShardOrientation::ROW_MAJOR); }, Refuses("8 shards", "room for 4"));

    const auto replicated =
        MeshBuffer::create(mesh::ReplicatedBufferConfig{16}, {.page_size = 16, .bottom_up = false}, device.get());
    std::vector<uint32_t> words;
    EXPECT_EQ(replicated->address(), (1U << 30) - 32);
    EXPECT_THAT([&] { EnqueueReadMeshBuffer(queue, words, replicated); }, Refuses("4 chips", "ReadShard"));
    EnqueueWriteMeshBuffer(queue, replicated, std::vector<uint32_t>{7});
    ReadShard(queue, words, replicated, {1, 1});
    EXPECT_THAT(words, ElementsAre(7, 0, 0, 0));
    EXPECT_THAT([&] { ReadShard(queue, words, replicated, {2, 0}); }, Refuses("[2, 0]", "outside"));
    device->close();
}

TEST(HostMesh, TheGridCanBeOverriddenUpToTheDie) {
    const auto grid = [](const char* last) {
        const ScopedVariable variable("TT_METAL_CORE_GRID_OVERRIDE_TODEPRECATE", last);
        return MeshDevice::create_unit_mesh(0)->compute_with_storage_grid_size();
    };
    EXPECT_EQ(grid("7, 9"), CoreCoord(8, 10));
    for (const char* wrong : {"8,9", "3", "3,3,3", "-1,2", "a,b"}) {
        EXPECT_THAT([&] { grid(wrong); }, Refuses(wrong, "at most 7,9"));
    }
}

TEST(HostHelpers, WorkIsSplitOverTheFirstCoresWithTheBusierOnesFirst) {
    for (const bool row_wise : {false, true}) {
        for (uint32_t units = 1; units < 40; ++units) {
            const auto [count, all, busier, others, more, fewer] =
                split_work_to_cores(CoreCoord(4, 3), units, row_wise);
            ASSERT_EQ(count, std::min(units, 12U));
            ASSERT_EQ(busier.num_cores() * more + others.num_cores() * fewer, units);
            const std::vector<CoreCoord> cores = corerange_to_cores(all, std::nullopt, row_wise);
            for (uint32_t i = 0; i < count; ++i) {
                ASSERT_EQ(cores.at(i), row_wise ? CoreCoord(i % 4, i / 4) : CoreCoord(i / 3, i % 3));
                ASSERT_EQ(others.contains(cores[i]), units % count != 0 && i >= units % count);
            }
        }
    }
}

TEST(HostHelpers, CoreSetsCombine) {
    const CoreRangeSet square = CoreRange({0, 0}, {2, 2});
    const CoreRangeSet ring = square.subtract(CoreRange({1, 1}, {1, 1}));
    EXPECT_EQ(ring.num_cores(), 8);
    EXPECT_FALSE(ring.contains(square));
    EXPECT_EQ(ring.merge(CoreRange({1, 0}, {1, 1})), square);
    EXPECT_EQ(ring.intersection(CoreRange({1, 1}, {5, 1})), CoreRangeSet(CoreCoord(2, 1)));
}

TEST(HostHelpers, TilizingFollowsTheFaceOrder) {
    const std::vector<uint32_t> matrices = ascending(size_t{2} * 64 * 96);
    const std::vector<uint32_t> tiles = tilize_nfaces(matrices, 64, 96);
    for (uint32_t r = 0; r < 128; ++r) {
        for (uint32_t c = 0; c < 96; ++c) {
            const uint32_t face = r % 32 / 16 * 2 + c % 32 / 16;
            ASSERT_EQ(tiles[(r / 32 * 3 + c / 32) * 1024 + face * 256 + r % 16 * 16 + c % 16], r * 96 + c);
        }
    }
    EXPECT_EQ(untilize_nfaces(tiles, 64, 96), matrices);
    EXPECT_EQ(tilize_swizzled(matrices, 64, 96)[1024 + 32 + 17], 96 + 32 + 17);
    EXPECT_THAT([&] { tilize_nfaces(matrices, 48, 96); }, Refuses("48x96"));
}

TEST(HostHelpers, BlockFloatTilesHaveExponentsFirst) {
    std::vector<float> values(1024, 1.0F);
    values[16] = -4.0F;  // row 0 of the second face
    const std::vector<uint32_t> words = pack_fp32_vec_as_bfp8_tiles(values, true, false);
    ASSERT_EQ(words.size(), 1088 / 4);
    EXPECT_EQ(words[4], 0x7F7F'7F81);
    EXPECT_EQ(words[16 + 64], 0x1010'10C0);
    EXPECT_EQ(unpack_bfp8_tiles_into_float_vec(words, true, false), values);
    EXPECT_EQ(unpack_bfp8_tiles_into_float_vec(words, false, false)[256], -4.0F);
    EXPECT_THAT(unpack_bfp4_tiles_into_float_vec(create_constant_vector_of_bfp4(576, 1.5F, false), true, false),
                Each(1.5F));
    EXPECT_EQ(Tile({16, 32}).get_tile_size(DataFormat::Bfp8_b), 512 + 32);
}

TEST(HostHelpers, HalvesPackLowFirstAndMatmulBlocksFitTheGrid) {
    EXPECT_THAT(pack_bfloat16_vec_into_uint32_vec({1.0F, -2.0F}), ElementsAre(0xC000'3F80));
    EXPECT_EQ(fmt::format("{:.1f} {}", unpack_uint32_vec_into_bfloat16_vec({0xC000'3F80})[1], tt::CBIndex::c_16),
              "-2.0 16");
    EXPECT_FLOAT_EQ(check_bfloat16_vector_pcc({1, 2, 3}, {1, 3, 2}), 0.5F);
    EXPECT_EQ(bmm_op_utils::get_large_matmul_params(20, 24, 8, 8, 2), std::tuple(4U, 3U, 2U, 3U));
    EXPECT_EQ(bmm_op_utils::get_large_matmul_params(101, 24, 8, 8, 2), std::tuple(0U, 0U, 0U, 0U));
}

}  // namespace
}  // namespace tilework::test
