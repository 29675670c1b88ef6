#include "support/device.hpp"

namespace tilework::test {
namespace {

using Tensors = WithDevice;

TEST_F(Tensors, AHostBufferIsTakenAsPhysicalBytes) {
    const Tensor host(HostBuffer(std::vector<bfloat16>{1, 2, 3, 4, 5, 6}), {2, 3}, DataType::BFLOAT16,
                      Layout::ROW_MAJOR);
    const Tensor tiled = host.to_layout(Layout::TILE).to_device(device_.get()).cpu();
    EXPECT_EQ(tiled.padded_shape(), Shape({32, 32}));
    EXPECT_EQ(tiled.storage().host_shards[0].view_as<bfloat16>()[16], 4);
    EXPECT_THAT([] { Tensor(HostBuffer(std::vector<float>(5)), {2, 3}, DataType::FLOAT32, Layout::ROW_MAJOR); },
                Refuses("20 B", "24 B"));
}

TEST_F(Tensors, VectorsMustMatchInCountAndType) {
    EXPECT_THAT([&] { tensor_of({2, 2}, {1, 2, 3}); }, Refuses("3 values", "[2, 2]"));
    EXPECT_THAT([&] { tensor_of({1}, {1}).to_vector<uint32_t>(); }, Refuses("to_vector", "BFLOAT16"));
    EXPECT_THAT([] { Tensor().dtype(); }, Refuses("not allocated"));
}

TEST_F(Tensors, DeallocationSparesAliasesUnlessForced) {
    const Tensor tensor = tensor_of({2, 32, 32}, counting(2048));
    const Tensor view = ttnn::reshape(tensor, Shape({64, 32}));
    ASSERT_EQ(view.buffer(), tensor.buffer());
    tensor.deallocate();
    EXPECT_TRUE(view.is_allocated());
    tensor.deallocate(true);
    EXPECT_THAT([&] { ttnn::relu(view); }, Refuses("relu", "not allocated", "[64, 32]"));
}

TEST_F(Tensors, OutliveTheirDevice) {
    const Tensor tensor = tensor_of({2}, {1, 2});
    const Tensor host = tensor.cpu();
    device_->close();
    device_ = ttnn::open_mesh_device(0);
    EXPECT_THAT([&] { tensor.to_vector<float>(); }, Refuses("closed"));
    EXPECT_EQ(host.to_device(device_.get()).to_vector<float>(), (std::vector<float>{1, 2}));
}

TEST_F(Tensors, UnpadAndSliceOfTenByTenGiveThe36Values) {
    const Tensor tiled = tensor_of({1, 1, 10, 10}, counting(100));
    std::vector<float> expected;
    for (size_t i = 0; i < 36; ++i) {
        expected.push_back(counting(100)[i / 6 * 10 + i % 6]);
    }
    const Tensor rows = tiled.cpu().to_layout(Layout::ROW_MAJOR);
    const Tensor unpadded = rows.unpad({0, 0, 0, 0}, {1, 1, 6, 6});
    EXPECT_EQ(unpadded.storage().host_shards[0].view_as<bfloat16>().size(), 36U);
    EXPECT_EQ(unpadded.to_vector<float>(), expected);
    EXPECT_EQ(ttnn::untilize_with_unpadding(tiled, {0, 0, 5, 5}).to_vector<float>(), expected);
    for (const Tensor& input : {tiled, tiled.cpu(), rows, rows.to_device(device_.get())}) {
        EXPECT_EQ(ttnn::slice(input, {0, 0, 0, 0}, {1, 1, 6, 6}).to_vector<float>(), expected);
    }
}

}  // namespace
}  // namespace tilework::test
