// The C++ API, at awkward sizes, for the sanitizers to watch. The Python tests hold the property tests of values.

#include <numeric>

#include "support/device.hpp"

namespace tilework::test {
namespace {

using Floats = std::vector<float>;
using Ops = WithDevice;

Floats product_with_transposed(const Floats& a, const Floats& b, size_t rows, size_t depth, size_t cols) {
    Floats out(a.size() / depth * cols);
    for (size_t i = 0; i < out.size(); ++i) {
        const float* row = &a[i / cols * depth];
        out[i] = std::inner_product(row, row + depth, &b[(i / cols / rows * cols + i % cols) * depth], 0.0F);
    }
    return out;
}

TEST(Untilize, IsExactOnEveryBoard) {
    for (const Shape& shape : {Shape{1, 1, 261 * 32, 32}, Shape{5, 2, 4 * 32, 7 * 32}}) {
        const Floats values = counting(shape.volume());
        for (const Board& board : known_boards()) {
            const ScopedVariable chosen("TILEWORK_BOARD", std::string(board.name));
            const auto device = ttnn::open_mesh_device(0);
            const Tensor tiled =
                Tensor::from_vector(values, {shape, {DataType::BFLOAT16, Layout::TILE, {}}}, device.get());
            for (const int flags : {0, 1, 2, 3}) {
                const Tensor rows = ttnn::untilize(tiled, std::nullopt, flags % 2 == 0, flags / 2 == 0);
                EXPECT_EQ(rows.layout(), Layout::ROW_MAJOR);
                EXPECT_TRUE(rows.to_vector<float>() == values) << shape << " on " << board.name;
            }
        }
    }
}

TEST_F(Ops, BatchedMatmulAssignedOverALiveTensorIsRightWithTheCacheOn) {
    ttnn::enable_program_cache(*device_);
    Tensor result;
    for (const float shift : {0.0F, 1.0F, 2.0F}) {
        Floats a = counting(size_t{3} * 33 * 70);
        std::ranges::for_each(a, [&](float& value) { value += shift; });
        const Floats b = counting(size_t{3} * 35 * 70);
        const Tensor right = tensor_of({3, 1, 35, 70}, b);
        result = tensor_of({3, 1, 33, 70}, a, DataType::FLOAT32);
        const Tensor fused = ttnn::matmul(result, right, false, true);
        result = ttnn::matmul(result, ttnn::transpose(right, -2, -1));
        EXPECT_TRUE(result.to_vector<float>() == product_with_transposed(a, b, 33, 70, 35));
        EXPECT_TRUE(fused.to_vector<float>() == result.to_vector<float>());
    }
    EXPECT_EQ(device_->num_program_cache_entries(), 3U);
}

TEST_F(Ops, MatmulIsRightAcrossEveryBlockBoundary) {
    for (const auto& [rows, depth, cols] :
         {std::array{1U, 1100U, 70U}, {4U, 33U, 1100U}, {270U, 130U, 33U}, {5U, 3U, 600U}}) {
        Floats a = counting(size_t{rows} * depth);
        std::ranges::for_each(a, [](float& value) { value = std::fmod(value, 7.0F); });
        const Floats b = counting(size_t{cols} * depth);
        const Tensor right = ttnn::fill_implicit_tile_padding(ttnn::transpose(tensor_of({cols, depth}, b), 0, 1), NAN);
        const Tensor product = ttnn::matmul(tensor_of({rows, depth}, a, DataType::FLOAT32), right);
        EXPECT_TRUE(product.to_vector<float>() == product_with_transposed(a, b, rows, depth, cols))
            << rows << "x" << cols;
    }
}

TEST_F(Ops, MatmulRefusesUnequalBatches) {
    const Tensor a = ttnn::ones({20, 1, 32, 256}, DataType::BFLOAT16, Layout::TILE, *device_);
    const Tensor b = ttnn::ones({2, 1, 256, 32}, DataType::BFLOAT16, Layout::TILE, *device_);
    EXPECT_THAT([&] { ttnn::matmul(a, b); }, Refuses("matmul", "[20, 1, 32, 256]", "[2, 1, 256, 32]"));
}

TEST_F(Ops, OperatorsBroadcastTensorsAndNumbers) {
    const Tensor column = tensor_of({2, 1}, {1, 2});
    const Tensor row = tensor_of({3}, {10, 20, 30});
    EXPECT_EQ((column + row * 2 - 1.0F).to_vector<float>(), (Floats{20, 40, 60, 21, 41, 61}));
    EXPECT_EQ(ttnn::where(row > 15, column, -1).to_vector<float>(), (Floats{-1, 1, 1, -1, 2, 2}));
    EXPECT_EQ(ttnn::leaky_relu(20 - row, 0.5F).to_vector<float>(), (Floats{10, 0, -5}));
    EXPECT_EQ(ttnn::clamp(row, 15, 25).to_vector<float>(), (Floats{15, 20, 25}));
}

TEST_F(Ops, MovementsUndoEachOtherInEveryLayoutAndMemory) {
    const Floats values = counting(size_t{3} * 35 * 2 * 67);
    for (const Layout layout : {Layout::TILE, Layout::ROW_MAJOR}) {
        for (const MemoryConfig& memory : {DRAM_MEMORY_CONFIG, L1_MEMORY_CONFIG}) {
            Tensor x = ttnn::to_memory_config(tensor_of({3, 35, 2, 67}, values, DataType::BFLOAT16, layout), memory);
            x = ttnn::permute(ttnn::permute(x, {3, 0, 2, 1}), {1, 3, 2, 0});
            x = ttnn::reshape(ttnn::reshape(x, Shape({67, 210})), Shape({3, 35, 2, 67}));
            x = ttnn::slice(ttnn::pad(x, {{0, 2}, {0, 40}}, 9), {0, 0, 0, 0}, {3, 35, 2, 67});
            x = ttnn::concat(ttnn::split(x, 30, 3), 3);
            x = ttnn::slice(ttnn::repeat(x, {1, 1, 2, 2}), {0, 0, 2, 67}, {3, 35, 4, 134});
            EXPECT_TRUE(x.to_vector<float>() == values) << layout << " in " << memory;
        }
    }
}

TEST_F(Ops, ReductionsAndNormsSeeNoPadding) {
    const Tensor ones = tensor_of({3, 35, 67}, Floats(size_t{3} * 35 * 67, 1), DataType::FLOAT32);
    EXPECT_EQ(ttnn::sum(ones).to_vector<float>(), Floats{3 * 35 * 67});
    EXPECT_EQ(ttnn::sum(ones, 1).to_vector<float>(), Floats(size_t{3} * 67, 35));
    EXPECT_EQ(ttnn::mean(ones, SmallVector<int>{0, 2}).to_vector<float>(), Floats(35, 1));
    EXPECT_EQ(ttnn::argmax(ones, 0).to_vector<uint32_t>(), std::vector<uint32_t>(size_t{35} * 67, 0));
    EXPECT_THAT(ttnn::softmax(ones, 1).to_vector<float>(), testing::Each(testing::FloatEq(1.0F / 35)));
    EXPECT_THAT(ttnn::layer_norm(ones, 1e-5F, std::nullopt, tensor_of({67}, Floats(67, 2))).to_vector<float>(),
                testing::Each(2));
    EXPECT_THAT(ttnn::rms_norm(ones, 0, std::nullopt, std::nullopt, ones).to_vector<float>(), testing::Each(1));
}

TEST_F(Ops, EmbeddingAndTheCacheMoveRows) {
    const Tensor table = tensor_of({3, 2}, {1, 2, 3, 4, 5, 6});
    const auto rows = [&](uint32_t index) {
        return ttnn::embedding(ttnn::full({1, 1}, index, DataType::UINT32, Layout::ROW_MAJOR, *device_), table);
    };
    const Tensor cache = ttnn::zeros({1, 1, 3, 2}, DataType::BFLOAT16, Layout::TILE, *device_);
    ttnn::fill_cache(cache, ttnn::unsqueeze_to_4D(rows(2)), 0);
    ttnn::update_cache(cache, ttnn::unsqueeze_to_4D(rows(0)), 2);
    EXPECT_EQ(cache.to_vector<float>(), (Floats{5, 6, 0, 0, 1, 2}));
    EXPECT_THAT([&] { rows(3); }, Refuses("embedding", "index 3", "[3, 2]"));
}

}  // namespace
}  // namespace tilework::test
