#include "common.hpp"

#include <filesystem>

namespace {

/// Of row-major matrices, m by k and k by n.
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

}  // namespace

std::string kernel(const std::string& name) { return std::filesystem::path(__FILE__).parent_path() / "kernels" / name; }

Values random_values(size_t count, int seed) {
    return create_random_vector_of_bfloat16_native(count * sizeof(bfloat16), 2, seed, -1);
}

BufferPtr empty_dram(MeshDevice& device, size_t values, uint32_t page_bytes) {
    return MeshBuffer::create(ReplicatedBufferConfig{.size = values * sizeof(bfloat16)},
                              {.page_size = page_bytes, .buffer_type = BufferType::DRAM}, &device);
}

BufferPtr to_dram(MeshDevice& device, const Values& values) {
    BufferPtr buffer = empty_dram(device, values.size());
    EnqueueWriteMeshBuffer(device.mesh_command_queue(), buffer, values, true);
    return buffer;
}

Values read_back(BufferPtr buffer) {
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

int check(const std::string& what, const Values& actual, const std::vector<float>& expected, float tolerance) {
    if (actual.size() != expected.size()) {
        fmt::println("{}: WRONG: there are {} values, but should be {}", what, actual.size(), expected.size());
        return 1;
    }
    for (size_t i = 0; i < expected.size(); ++i) {
        if (!(std::abs(static_cast<float>(actual[i]) - expected[i]) <= tolerance)) {
            fmt::println("{}: WRONG: value {} is {}, but should be {}", what, i, static_cast<float>(actual[i]),
                         expected[i]);
            return 1;
        }
    }
    fmt::println("{}: all {} values are right", what, expected.size());
    return 0;
}

Matmul::Matmul(MeshDevice& device, uint32_t mt, uint32_t kt, uint32_t nt)
    : mt(mt),
      kt(kt),
      nt(nt),
      a_values(random_values(size_t{mt} * kt * kTileValues, 1)),
      b_values(random_values(size_t{kt} * nt * kTileValues, 2)),
      a(to_dram(device, tilize_nfaces(a_values, mt * 32, kt * 32))),
      b(to_dram(device, tilize_nfaces(b_values, kt * 32, nt * 32))),
      product(empty_dram(device, size_t{mt} * nt * kTileValues)) {}

int Matmul::check_product(const std::string& what) const {
    return check(what, untilize_nfaces(read_back(product), mt * 32, nt * 32),
                 product_on_host(a_values, b_values, size_t{mt} * 32, size_t{kt} * 32, size_t{nt} * 32), 0.15F);
}

std::vector<uint32_t> sizes_of(const Matmul& matmul, const Blocks& blocks) {
    return {blocks.rows, blocks.cols, blocks.depth, matmul.kt, matmul.nt};
}

CoreRange add_block_product(Program& program, const Matmul& matmul, const Blocks& blocks) {
    const CoreRange cores({0, 0}, {matmul.nt / blocks.cols - 1, matmul.mt / blocks.rows - 1});
    // The inputs hold two steps, so that one is read while the other is multiplied.
    add_cb(program, cores, CBIndex::c_0, 2 * blocks.rows * blocks.depth);
    add_cb(program, cores, CBIndex::c_1, 2 * blocks.depth * blocks.cols);
    add_cb(program, cores, CBIndex::c_16, blocks.rows * blocks.cols);
    const std::vector<uint32_t> sizes = sizes_of(matmul, blocks);
    CreateKernel(program, kernel("matmul_blocks.cpp"), cores,
                 ComputeConfig{.fp32_dest_acc_en = true, .compile_args = sizes});
    const auto writer = CreateKernel(program, kernel("write_block.cpp"), cores,
                                     WriterDataMovementConfig(accessor_args({matmul.product}, sizes)));
    for (const CoreCoord& core : cores) {
        SetRuntimeArgs(program, writer, core,
                       {matmul.product->address(), static_cast<uint32_t>(core.y), static_cast<uint32_t>(core.x)});
    }
    return cores;
}
