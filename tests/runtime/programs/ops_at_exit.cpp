// Runs ops in a static destructor and in a thread's last moments, after the same ops have run before.

#include <cstdio>
#include <thread>
#include <ttnn/device.hpp>
#include <ttnn/operations/creation.hpp>

namespace {

std::shared_ptr<ttnn::MeshDevice> device;

void print_a_sum() {
    const ttnn::Tensor ones = ttnn::ones(ttnn::Shape({256, 256}), ttnn::DataType::BFLOAT16, ttnn::TILE_LAYOUT, *device);
    std::printf("%g\n", ttnn::sum(ttnn::matmul(ttnn::clone(ttnn::add(ones, ones)), ones)).to_vector<float>()[0]);
}

struct PrintsAtItsEnd {
    ~PrintsAtItsEnd() { print_a_sum(); }
} const at_exit;

}  // namespace

int main() {
    device = ttnn::open_mesh_device(0);
    std::thread([] {
        thread_local const PrintsAtItsEnd at_the_threads_end;
        print_a_sum();
    }).join();
    print_a_sum();
}
