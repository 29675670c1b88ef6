#include "tensix/compute_harness.hpp"

namespace tilework::test {
namespace {

using MatrixEngine = WithComputeKernel;
using enum DataFormat;

TEST_F(MatrixEngine, AddsSubtractsAndMultipliesWithEveryBroadcast) {
    input(0, a_);
    input(1, b_, Float32);
    place(kOut, Float32, 9);
    compute(R"(
        binary_op_init_common(0, 1, 3);
        STEP(add_tiles(0, 1, 0, 0, 0))
        STEP(sub_tiles_bcast_rows(0, 1, 0, 0, 0))
        STEP(mul_tiles_bcast<BroadcastType::COL>(0, 1, 0, 0, 0))
        STEP(add_tiles_bcast_scalar(0, 1, 0, 0, 0))
        STEP(add_tiles_bcast_rows(0, 1, 0, 0, 0, 17))
        STEP(unary_bcast<BroadcastType::ROW>(0, 0, 0))
        STEP(copy_tile(0, 0, 0); sub_reuse_dest_tiles<EltwiseBinaryReuseDestType::DEST_TO_SRCB>(1, 0, 0))
        STEP(transpose_wh_tile(0, 0, 0))
        STEP(copy_tile(1, 0, 0); transpose_dest(0)))");
    run();
    EXPECT_TRUE(holds(0, [&](auto r, auto c) { return a_(r, c) + b_(r, c); }));
    EXPECT_TRUE(holds(1, [&](auto r, auto c) { return a_(r, c) - b_(0, c); }));
    EXPECT_TRUE(holds(2, [&](auto r, auto c) { return a_(r, c) * b_(r, 0); }));
    EXPECT_TRUE(holds(3, [&](auto r, auto c) { return a_(r, c) + b_(0, 0); }));
    EXPECT_TRUE(holds(4, [&](auto r, auto c) { return a_(r, c) + b_(17, c); }));
    EXPECT_TRUE(holds(5, [&](auto, auto c) { return a_(0, c); }));
    EXPECT_TRUE(holds(6, [&](auto r, auto c) { return b_(r, c) - a_(r, c); }));
    EXPECT_TRUE(holds(7, [&](auto r, auto c) { return a_(c, r); }));
    EXPECT_TRUE(holds(8, [&](auto r, auto c) { return b_(c, r); }));
}

TEST_F(MatrixEngine, ProductsAccumulateAndSumsDoOnlyWhenAsked) {
    input(0, a_);
    input(1, b_);
    place(kOut, Float32, 3);
    compute(R"(
        STEP(copy_tile(0, 0, 0); mul_tiles_init(0, 1); mul_tiles(0, 1, 0, 0, 0))
        STEP(copy_tile(0, 0, 0); add_tiles_init(0, 1); add_tiles(0, 1, 0, 0, 0))
        STEP(copy_tile(0, 0, 0); add_init(0, 1, true); add_tiles(0, 1, 0, 0, 0)))");
    run();
    EXPECT_TRUE(holds(0, [&](auto r, auto c) { return a_(r, c) + a_(r, c) * b_(r, c); }));
    EXPECT_TRUE(holds(1, [&](auto r, auto c) { return a_(r, c) + b_(r, c); }));
    EXPECT_TRUE(holds(2, [&](auto r, auto c) { return 2 * a_(r, c) + b_(r, c); }));
}

TEST_F(MatrixEngine, MultipliesTilesAndBlocksOfEitherShape) {
    input(0, a_, Float16_b, 3, 2);
    input(1, b_, Float16_b, 2, 3);
    place(kOut, Float32, 14);
    compute(R"(
        mm_block_init(0, 1, 3);
        for (uint32_t rows : {2, 3}) {
            acquire_dst();
            for (uint32_t k = 0; k < 2; ++k) matmul_block(0, 1, k, 3 * k, 0, false, 5 - rows, rows, 2);
            matmul_pack_tile(0, 3, 6);
            release_dst();
        }
        STEP(matmul_tiles(0, 1, 0, 0, 0); matmul_tiles(0, 1, 1, 3, 0, false))
        STEP(matmul_init(0, 1, true); matmul_tiles(0, 1, 0, 0, 0)))");
    run();
    const auto product = [&](uint32_t top, uint32_t left) {
        return [=, this](uint32_t r, uint32_t c) {
            double sum = 0;
            for (uint32_t k = 0; k < 64; ++k) {
                sum += a_(top * 32 + r, k) * b_(k, left * 32 + c);
            }
            return sum;
        };
    };
    for (uint32_t tile = 0; tile < 6; ++tile) {
        EXPECT_TRUE(holds(tile, product(tile / 3, tile % 3)));
        EXPECT_TRUE(holds(6 + tile, product(tile / 2, tile % 2)));
    }
    EXPECT_TRUE(holds(12, product(0, 0)));
    EXPECT_TRUE(holds(13, [&](auto r, auto c) {
        double sum = 0;
        for (uint32_t k = 0; k < 32; ++k) {
            sum += a_(r, k) * b_(c, k);
        }
        return sum;
    }));
}

TEST_F(MatrixEngine, ProductsThatWerePutOffSeeWhatTheirCallsSaw) {
    input(0, a_, Float16_b, 1, 7);
    input(1, b_, Float16_b, 7, 1);
    input(2, b_, Float32, 7, 1);
    place(kOut, Float32, 5);
    compute(R"(
        mm_init(0, 1, 3);
        STEP(for (uint32_t k = 0; k < 7; ++k) matmul_tiles(0, 1, k, k, 0))
        STEP(for (uint32_t k = 0; k < 7; ++k) matmul_tiles(0, k < 2 ? 1 : 2, k, k, 0))
        STEP(for (uint32_t k = 0; k < 7; ++k) matmul_tiles(0, 1, k, k, k == 3 || k == 4))
        STEP(matmul_tiles(0, 1, 0, 0, 0); negative_tile(0); matmul_tiles(0, 1, 1, 1, 0))
        STEP(matmul_tiles(0, 1, 0, 0, 0); tensix_sync(); __builtin_memset((void*)0x40000, 0, 2048)))");
    run();
    const auto sum_of = [&](const std::vector<int>& weights) {
        return [=, this](uint32_t r, uint32_t c) {
            double sum = 0;
            for (uint32_t k = 0; k < 32 * weights.size(); ++k) {
                sum += weights[k / 32] * a_(r, k) * b_(k, c);
            }
            return sum;
        };
    };
    EXPECT_TRUE(holds(0, sum_of({1, 1, 1, 1, 1, 1, 1})));
    EXPECT_TRUE(holds(1, sum_of({1, 1, 1, 1, 1, 1, 1})));
    EXPECT_TRUE(holds(2, sum_of({1, 1, 1, 0, 0, 1, 1})));
    EXPECT_TRUE(holds(3, sum_of({-1, 1})));
    EXPECT_TRUE(holds(4, sum_of({1})));
    EXPECT_EQ(get(0, 5), 0);
}

TEST_F(MatrixEngine, ReducesWithTheScalerAndMasksThePack) {
    const Matrix negative = [&](auto r, auto c) { return a_(r, c) - 4 + r % 2 + c % 3 / 4.0; };
    input(0, negative, Float16_b, 1, 2);
    input(1, [](auto r, auto) { return r % 16 == 0 ? 0.5 : 0; });
    place(kOut, Float32, 4);
    compute(R"(
        reduce_init<true>(0, 1, 3);
        STEP(reduce_tile(0, 1, 0, 0, 0); reduce_tile(0, 1, 1, 0, 0); add_unary_tile(0, 0x3F800000))
        reduce_init<PoolType::MAX, ReduceDim::REDUCE_COL>(0, 1, 3);
        STEP(reduce_tile<PoolType::MAX, ReduceDim::REDUCE_COL>(0, 1, 0, 0, 0))
        reduce_init_delta<false, SUM, REDUCE_SCALAR>(0, 1, 3);
        STEP(reduce_tile<SUM, REDUCE_SCALAR>(0, 1, 0, 0, 0))
        reduce_uninit();
        STEP(copy_tile(0, 0, 0)))",
            "#define REDUCE_OP PoolType::SUM\n#define REDUCE_DIM ReduceDim::REDUCE_ROW\n"
            "#include \"compute_kernel_api/reduce.h\"");
    run();
    std::array<double, 32> rows{};
    std::array<double, 32> largest{};
    largest.fill(-100);
    double total = 0;
    for (uint32_t r = 0; r < 32; ++r) {
        for (uint32_t c = 0; c < 32; ++c) {
            rows.at(r) += negative(r, c) + negative(r, c + 32);
            largest.at(c) = std::max(largest.at(c), negative(r, c));
            total += negative(r, c);
        }
    }
    EXPECT_TRUE(holds(0, [&](auto r, auto c) { return c == 0 ? rows.at(r) / 2 + 1 : 0; }));
    EXPECT_TRUE(holds(1, [&](auto r, auto c) { return r == 0 ? largest.at(c) / 2 : 0; }));
    EXPECT_TRUE(holds(2, [&](auto r, auto c) { return r + c == 0 ? total / 4 : 0; }));
    EXPECT_TRUE(holds(3, negative));
}

TEST_F(MatrixEngine, TilizesAndUntilizesEveryWay) {
    place(0, Float16_b, 4);
    for (uint32_t i = 0; i < 4096; ++i) {
        set(0, i, a_(i / 128, i % 128));
    }
    place(kOut, Float32, 4);
    for (const uint8_t cb : {4, 5, 6}) {
        place(cb, Float16_b, 4);
    }
    compute(R"(
        tilize_init(0, 4, 3);
        tilize_block(0, 4, 3);
        cb_push_back(3, 4);
        untilize_block(3, 4, 4);
        tile_regs_acquire();
        copy_block(3, 0, 0, 4);
        tile_regs_commit();
        tile_regs_wait();
        pack_untilize_dest<4>(5);
        tile_regs_release();
        for (uint32_t block = 0; block < 2; ++block) {
            pack_untilize_block<2, 4>(3, 1, 6, block);
            cb_pop_front(3, 2);
        })");
    run();
    for (uint32_t tile = 0; tile < 4; ++tile) {
        EXPECT_TRUE(holds(tile, [&](auto r, auto c) { return a_(r, tile * 32 + c); }));
    }
    for (const uint32_t cb : {4, 5, 6}) {
        EXPECT_TRUE(std::equal(l1(address_of(0)), l1(address_of(0)) + 2048, l1(address_of(cb)))) << cb;
    }
}

TEST_F(MatrixEngine, MovesWholeTilesThroughPagesOfOneRow) {
    input(0, a_);
    place(kOut, Float32, 1);
    program_.cbs.push_back({CoreRange(CoreCoord(0, 0)), 2048, {{1, Float16_b, 64}}, address_of(1)});
    compute(R"(
        cb_reserve_back(1, 32);
        pack_untilize_block<1>(0, 1, 1);
        cb_push_back(1, 32);
        cb_wait_front(1, 32);
        tilize_block(1, 1, 3);)");
    run();
    EXPECT_TRUE(holds(0, a_));
}

TEST_F(MatrixEngine, MultipliesSignedBytesExactly) {
    const Matrix whole = [&](auto r, auto c) { return a_(r, c) * 56; };
    input(0, whole, Int32);
    place(1, Int8, 1);
    place(kOut, Int32, 1);
    compute(R"(
        acquire_dst(); copy_tile(0, 0, 0); pack_tile(0, 1); release_dst();
        STEP(matmul_tiles(1, 1, 0, 0, 0)))");
    run();
    EXPECT_EQ(*l1<uint8_t>(address_of(1)), std::abs(whole(0, 0)) + (whole(0, 0) < 0 ? 128 : 0));
    EXPECT_TRUE(holds(0, [&](auto r, auto c) {
        double sum = 0;
        for (uint32_t k = 0; k < 32; ++k) {
            sum += whole(r, k) * whole(k, c);
        }
        return sum;
    }));
}

TEST_F(MatrixEngine, PoolsRowMajorWindows) {
    place(0, Float16_b, 2);
    for (uint32_t i = 0; i < 2048; ++i) {
        set(0, i, a_(i / 64, i % 64) - 4);
    }
    input(1, [](auto r, auto c) { return r == 0 && c < 16; });
    place(kOut, Float32, 1);
    compute(R"(
        acquire_dst();
        unpack_tilizeA_B_block(0, 1, 2, 0, 2, 9);
        for (uint32_t i = 0; i < 2; ++i) reduce_tile_math<MAX, REDUCE_COL>(i, 2);
        pack_untilize_dst<2>(3, 1, 0, 1, 2);
        release_dst();)",
            "#include \"api/compute/reduce.h\"");
    run();
    for (uint32_t c = 0; c < 64; ++c) {
        double largest = -100;
        for (uint32_t r = 0; r < 9; ++r) {
            largest = std::max(largest, a_(r, c) - 4);
        }
        EXPECT_EQ(get(kOut, c), largest) << c;
    }
}

TEST_F(MatrixEngine, PacksOutOfOrderWithAccumulationAndRelu) {
    input(0, a_);
    input(kOut, b_, Float32, 1, 4);
    compute(R"(
        acquire_dst();
        copy_tile(0, 0, 0);
        pack_reconfig_l1_acc(1);
        pack_tile<true>(0, 3, 3);
        PACK((llk_pack_reconfig_l1_acc(0)));
        PACK((llk_pack_relu_config(ReluType::ZERO_RELU)));
        pack_tile(0, 3, 2);
        pack_relu_config(ReluConfig::max_threshold(0x3F80));
        pack_tile(0, 3);
        pack_relu_config(ReluConfig::min_threshold(0x3F80));
        pack_tile(0, 3);
        release_dst();)");
    run();
    EXPECT_TRUE(holds(0, [&](auto r, auto c) { return std::max(a_(r, c), 0.0); }));
    EXPECT_TRUE(holds(1, [&](auto r, auto c) { return std::clamp(a_(r, c), 0.0, 1.0); }));
    EXPECT_TRUE(holds(2, [&](auto r, auto c) { return a_(r, c) > 1 ? a_(r, c) : 0; }));
    EXPECT_TRUE(holds(3, [&](auto r, auto c) { return a_(r, c) + b_(r, 96 + c); }));
}

TEST_F(MatrixEngine, KeepsValuesThroughOtherFormatsAndSmallTiles) {
    input(0, a_);
    place(1, Bfp8_b, 1);
    place(2, Float16, 1);
    place(kOut, Float32, 4);
    program_.cbs.push_back({CoreRange(CoreCoord(0, 0)), 512, {{4, Float16_b, 512, 8, 32}}, address_of(4)});
    program_.cbs.push_back({CoreRange(CoreCoord(0, 0)), 544, {{5, Bfp8_b, 544, 32, 16}}, address_of(5)});
    *l1(address_of(4) + 512) = 12345;
    compute(R"(
        for (uint32_t cb : {1, 2, 4, 5}) {
            acquire_dst(); copy_tile(0, 0, 0); pack_tile(0, cb); release_dst();
            STEP(copy_tile(cb, 0, 0))
        })");
    run();
    EXPECT_TRUE(holds(0, a_));
    EXPECT_TRUE(holds(1, a_));
    EXPECT_TRUE(holds(2, [&](auto r, auto c) { return r < 8 ? a_(r, c) : 0; }));
    EXPECT_TRUE(holds(3, [&](auto r, auto c) { return c < 16 ? a_(r, c) : 0; }));
    EXPECT_EQ(l1<uint16_t>(address_of(4))[128], l1<uint16_t>(address_of(0))[256]);
    EXPECT_EQ(*l1(address_of(4) + 512), 12345);
}

}  // namespace
}  // namespace tilework::test
