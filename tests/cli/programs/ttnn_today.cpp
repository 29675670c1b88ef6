#include <ttnn/decorators.hpp>
#include <ttnn/operations/copy/typecast/typecast.hpp>
#include <ttnn/operations/creation/creation.hpp>
#include <ttnn/run_operation.hpp>

#include "custom_ops.inc"

int main() {
    const auto device = ttnn::open_mesh_device(0);
    try_custom_ops(device.get());

    const Tensor tile = ttnn::ones({2, 3}, ttnn::DataType::FLOAT32, ttnn::Layout::TILE, *device);
    std::vector<float> stored{5};
    metal::memcpy(device->mesh_command_queue(), tile, stored.data(), sizeof(float));
    stored.resize(tile.physical_volume());
    metal::memcpy(stored.data(), tile);
    std::cout << stored[0] << stored[2] << stored[3] << stored[16] << '\n';
}
