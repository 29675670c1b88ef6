#pragma once

#include <ttnn/ttnn.hpp>

#include "support/support.hpp"

namespace tilework::test {

/// Small whole numbers, which bfloat16 holds exactly, with a period that no size here shares.
inline std::vector<float> counting(size_t count) {
    std::vector<float> values(count);
    for (size_t i = 0; i < count; ++i) {
        values[i] = static_cast<float>(i % 251) - 125;
    }
    return values;
}

class WithDevice : public testing::Test {
protected:
    void TearDown() override { device_->close(); }

    /// Its padding is NaN.
    Tensor tensor_of(const Shape& shape, const std::vector<float>& values, DataType dtype = DataType::BFLOAT16,
                     Layout layout = Layout::TILE, const MemoryConfig& memory = {}) {
        return Tensor::from_vector(values, {shape, {dtype, layout, memory}}, device_.get(), std::nullopt, NAN);
    }

    std::shared_ptr<MeshDevice> device_ = ttnn::open_mesh_device(0);
};

}  // namespace tilework::test
