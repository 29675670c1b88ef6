// A sharded buffer keeps each core's part in that core's own L1. Circular buffers can lie right on the shards, so the
// compute kernel works in place and nothing crosses the NoC.

#include "common.hpp"

int main() {
    constexpr uint32_t kTilesPerCore = 8;
    const CoreRange cores({0, 0}, {3, 1});
    const auto tiles = static_cast<uint32_t>(cores.size() * kTilesPerCore);
    const auto device = MeshDevice::create_unit_mesh(0);
    const Values a = random_values(size_t{tiles} * kTileValues, 1);
    const Values b = random_values(size_t{tiles} * kTileValues, 2);

    Program program;
    const auto shard_under = [&](CBIndex cb, const Values& values) {
        const ShardSpecBuffer shards(cores, {kTilesPerCore * 32, 32}, ShardOrientation::ROW_MAJOR, {32, 32},
                                     {tiles, 1});
        BufferPtr buffer = MeshBuffer::create(ReplicatedBufferConfig{.size = values.size() * sizeof(bfloat16)},
                                              {.page_size = kTileBytes,
                                               .buffer_type = BufferType::L1,
                                               .sharding_args = {shards, TensorMemoryLayout::HEIGHT_SHARDED}},
                                              device.get());
        EnqueueWriteMeshBuffer(device->mesh_command_queue(), buffer, values, true);
        CreateCircularBuffer(program, cores,
                             CircularBufferConfig(kTilesPerCore * kTileBytes, {{cb, DataFormat::Float16_b}})
                                 .set_page_size(cb, kTileBytes)
                                 .set_globally_allocated_address(*buffer->get_backing_buffer()));
        return buffer;
    };
    const BufferPtr a_shards = shard_under(CBIndex::c_0, a);
    const BufferPtr b_shards = shard_under(CBIndex::c_1, b);
    const BufferPtr sums = shard_under(CBIndex::c_16, Values(a.size()));

    const auto reader = CreateKernel(program, kernel("announce_shards.cpp"), cores, ReaderDataMovementConfig());
    const auto compute = CreateKernel(program, kernel("add.cpp"), cores, ComputeConfig{});
    SetRuntimeArgs(program, reader, cores, {kTilesPerCore});
    SetRuntimeArgs(program, compute, cores, {kTilesPerCore});
    run(*device, std::move(program));

    std::vector<float> expected(a.size());
    std::ranges::transform(a, b, expected.begin(), std::plus<>());
    return check("sharded_add", read_back(sums), expected, 0.008F);
}
