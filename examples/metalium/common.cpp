#include "common.hpp"

#include <filesystem>

std::string kernel(const std::string& name) { return std::filesystem::path(__FILE__).parent_path() / "kernels" / name; }

Values random_values(size_t count, int seed) {
    return create_random_vector_of_bfloat16_native(count * sizeof(bfloat16), 2, seed, -1);
}

BufferPtr to_dram(MeshDevice& device, const Values& values, uint32_t page_bytes) {
    BufferPtr buffer = MeshBuffer::create(ReplicatedBufferConfig{.size = values.size() * sizeof(bfloat16)},
                                          {.page_size = page_bytes, .buffer_type = BufferType::DRAM}, &device);
    EnqueueWriteMeshBuffer(device.mesh_command_queue(), buffer, values, true);
    return buffer;
}

Values read_back(const BufferPtr& buffer) {
    Values values;
    EnqueueReadMeshBuffer(buffer->device()->mesh_command_queue(), values, buffer);
    return values;
}

std::vector<uint32_t> accessor_args(std::initializer_list<BufferPtr> buffers, std::vector<uint32_t> args) {
    for (const BufferPtr& buffer : buffers) {
        TensorAccessorArgs(*buffer).append_to(args);
    }
    return args;
}

void add_cb(Program& program, const CoreRangeSet& cores, CBIndex index, uint32_t tiles) {
    CreateCircularBuffer(
        program, cores,
        CircularBufferConfig(tiles * kTileBytes, {{index, DataFormat::Float16_b}}).set_page_size(index, kTileBytes));
}

void run(MeshDevice& device, Program program) {
    MeshWorkload workload;
    workload.add_program(MeshCoordinateRange(device.shape()), std::move(program));
    EnqueueMeshWorkload(device.mesh_command_queue(), workload, false);
    Finish(device.mesh_command_queue());
}

std::vector<float> product_on_host(const Values& a, const Values& b, size_t m, size_t k, size_t n) {
    const std::vector<float> right(b.begin(), b.end());
    std::vector<float> product(m * n);
    for (size_t row = 0; row < m; ++row) {
        for (size_t inner = 0; inner < k; ++inner) {
            const float left = a[row * k + inner];
            for (size_t col = 0; col < n; ++col) {
                product[row * n + col] += left * right[inner * n + col];
            }
        }
    }
    return product;
}

int check(const std::string& what, const Values& actual, const std::vector<float>& expected, float tolerance) {
    for (size_t i = 0; i < expected.size(); ++i) {
        if (!(std::abs(actual.at(i) - expected[i]) <= tolerance)) {
            fmt::println("{}: WRONG: value {} is {}, but should be {}", what, i, static_cast<float>(actual[i]),
                         expected[i]);
            return 1;
        }
    }
    fmt::println("{}: all {} values are right", what, expected.size());
    return 0;
}
