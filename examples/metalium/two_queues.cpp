// One queue brings the next batch while the other works on this one. Events keep each from overtaking the other.

#include "common.hpp"

namespace {

constexpr uint32_t kTiles = 8;

MeshWorkload copying(MeshDevice& device, const BufferPtr& from, const BufferPtr& to, const BufferPtr& scratch) {
    Program program;
    const CoreRange core({0, 0}, {0, 0});
    const auto mover = CreateKernel(program, kernel("loopback.cpp"), core,
                                    ReaderDataMovementConfig(accessor_args({from, to}, {kTileBytes})));
    SetRuntimeArgs(program, mover, core, {from->address(), to->address(), scratch->address(), kTiles});
    MeshWorkload workload;
    workload.add_program(MeshCoordinateRange(device.shape()), std::move(program));
    return workload;
}

}  // namespace

int main() {
    constexpr int kBatches = 4;
    const auto device = MeshDevice::create_unit_mesh(0, DEFAULT_L1_SMALL_SIZE, DEFAULT_TRACE_REGION_SIZE, 2);
    MeshCommandQueue& work = device->mesh_command_queue(0);
    MeshCommandQueue& transfers = device->mesh_command_queue(1);
    BufferPtr input = empty_dram(*device, size_t{kTiles} * kTileValues);
    const BufferPtr scratch =
        MeshBuffer::create(ReplicatedBufferConfig{.size = kTileBytes},
                           {.page_size = kTileBytes, .buffer_type = BufferType::L1}, device.get());

    // A write that does not block needs its source to stay as it is.
    std::vector<Values> batches;
    std::vector<BufferPtr> outputs;
    for (int batch = 0; batch < kBatches; ++batch) {
        batches.push_back(random_values(size_t{kTiles} * kTileValues, batch));
        outputs.push_back(empty_dram(*device, batches.back().size()));
    }
    MeshEvent input_is_free = work.enqueue_record_event();
    for (int batch = 0; batch < kBatches; ++batch) {
        transfers.enqueue_wait_for_event(input_is_free);
        EnqueueWriteMeshBuffer(transfers, input, batches[batch], false);
        work.enqueue_wait_for_event(transfers.enqueue_record_event());
        MeshWorkload workload = copying(*device, input, outputs[batch], scratch);
        EnqueueMeshWorkload(work, workload, false);
        input_is_free = work.enqueue_record_event();
    }

    transfers.enqueue_wait_for_event(input_is_free);
    Values actual;
    std::vector<float> expected;
    for (int batch = 0; batch < kBatches; ++batch) {
        Values output;
        EnqueueReadMeshBuffer(transfers, output, outputs[batch]);
        actual.insert(actual.end(), output.begin(), output.end());
        expected.insert(expected.end(), batches[batch].begin(), batches[batch].end());
    }
    return check("two_queues", actual, expected, 0);
}
