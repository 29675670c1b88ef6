// A linear layer and a softmax through TT-NN's C++ API.

#include <ttnn/device.hpp>
#include <ttnn/operations/creation.hpp>
#include <ttnn/operations/eltwise/binary/binary.hpp>
#include <ttnn/operations/matmul/matmul.hpp>
#include <ttnn/operations/normalization/softmax/softmax.hpp>

int main() {
    const auto device = ttnn::open_mesh_device(0);

    const ttnn::TensorSpec spec({2, 3}, {ttnn::DataType::FLOAT32, ttnn::TILE_LAYOUT, ttnn::DRAM_MEMORY_CONFIG});
    const auto weight = ttnn::Tensor::from_vector(std::vector<float>{0, 0, 1, 0, 1, 1}, spec, device.get());
    const auto input = ttnn::ones({1, 2}, ttnn::DataType::FLOAT32, ttnn::TILE_LAYOUT, *device);

    // exp(log(2) * [0, 1, 2]) is [1, 2, 4].
    const auto shares = ttnn::softmax(ttnn::matmul(input, weight) * std::log(2.0F), -1).to_vector<float>();
    fmt::print("sevenths: {:.3f} {:.3f} {:.3f}\n", 7 * shares[0], 7 * shares[1], 7 * shares[2]);

    ttnn::close_device(*device);
    return std::abs(7 * shares[2] - 4) < 1e-5F ? 0 : 1;
}
