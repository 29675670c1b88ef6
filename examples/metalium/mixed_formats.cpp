// Operands in two formats, and a result in a third. The unpacker is told whenever the format that it reads changes.

#include <tt-metalium/bfloat8.hpp>

#include "common.hpp"

namespace {

BufferPtr tiles_in_dram(MeshDevice& device, uint32_t tiles, DataFormat format) {
    return MeshBuffer::create(ReplicatedBufferConfig{.size = size_t{tiles} * tile_size(format)},
                              {.page_size = tile_size(format), .buffer_type = BufferType::DRAM}, &device);
}

}  // namespace

int main() {
    constexpr uint32_t kTiles = 8;
    const auto device = MeshDevice::create_unit_mesh(0);
    const Values a = random_values(size_t{kTiles} * kTileValues, 1);
    const Values b_values = random_values(a.size(), 2);
    const std::vector<float> b(b_values.begin(), b_values.end());
    const BufferPtr a_buffer = to_dram(*device, a);
    BufferPtr b_buffer = tiles_in_dram(*device, kTiles, DataFormat::Bfp8_b);
    EnqueueWriteMeshBuffer(device->mesh_command_queue(), b_buffer, pack_as_bfp8_tiles<float>(b, false, false), true);
    BufferPtr sums = tiles_in_dram(*device, kTiles, DataFormat::Float32);

    Program program;
    const CoreRange core({0, 0}, {0, 0});
    for (const auto& [cb, format] : {std::pair(CBIndex::c_0, DataFormat::Float16_b),
                                     {CBIndex::c_1, DataFormat::Bfp8_b},
                                     {CBIndex::c_16, DataFormat::Float32}}) {
        CreateCircularBuffer(
            program, core,
            CircularBufferConfig(2 * tile_size(format), {{cb, format}}).set_page_size(cb, tile_size(format)));
    }
    const auto reader = CreateKernel(program, kernel("read_pairs.cpp"), core,
                                     ReaderDataMovementConfig(accessor_args({a_buffer, b_buffer})));
    const auto compute = CreateKernel(program, kernel("add_copies.cpp"), core, ComputeConfig{.fp32_dest_acc_en = true});
    const auto writer =
        CreateKernel(program, kernel("write_tiles.cpp"), core, WriterDataMovementConfig(accessor_args({sums})));
    SetRuntimeArgs(program, reader, core, {a_buffer->address(), b_buffer->address(), 0, kTiles});
    SetRuntimeArgs(program, compute, core, {kTiles});
    SetRuntimeArgs(program, writer, core, {sums->address(), 0, kTiles});
    run(*device, std::move(program));

    std::vector<float> actual;
    EnqueueReadMeshBuffer(device->mesh_command_queue(), actual, sums);
    std::vector<float> expected(a.size());
    std::ranges::transform(a, b, expected.begin(), [](float left, float right) { return left + right; });
    return check("mixed_formats", {actual.begin(), actual.end()}, expected, 0.02F);
}
