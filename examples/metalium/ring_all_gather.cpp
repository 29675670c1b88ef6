// Each chip of a mesh starts with one block and ends with all of them. The chips form a ring, and in each step every
// chip passes the block that it got last to the next one, over the fabric.
// Usage: ring_all_gather [ROWS COLS], with one row of two chips, or two rows.

#include <tt-metalium/experimental/fabric/fabric.hpp>
#include <tt-metalium/global_semaphore.hpp>

#include "common.hpp"

namespace {

constexpr uint32_t kBlockTiles = 20;

/// Along the first row and back along the second, so that each chip is beside the next.
std::vector<MeshCoordinate> ring_of(const MeshDevice& mesh) {
    std::vector<MeshCoordinate> ring;
    for (uint32_t row = 0; row < mesh.num_rows(); ++row) {
        for (uint32_t col = 0; col < mesh.num_cols(); ++col) {
            ring.emplace_back(row, row == 0 ? col : mesh.num_cols() - 1 - col);
        }
    }
    return ring;
}

}  // namespace

int main(int argc, char** argv) {
    tt_fabric::SetFabricConfig(tt_fabric::FabricConfig::FABRIC_1D);
    const MeshShape shape = argc == 3 ? MeshShape(std::stoi(argv[1]), std::stoi(argv[2])) : MeshShape(2, 4);
    const auto mesh = MeshDevice::create(MeshDeviceConfig(shape));
    const std::vector<MeshCoordinate> ring = ring_of(*mesh);
    const auto chips = static_cast<uint32_t>(ring.size());
    constexpr size_t kBlockValues = size_t{kBlockTiles} * kTileValues;
    const Values all = random_values(chips * kBlockValues, 1);
    const BufferPtr block = empty_dram(*mesh, kBlockValues);
    const BufferPtr gathered = empty_dram(*mesh, all.size());

    // A program's own semaphores would be set as it starts on each chip, and a signal may come before that.
    const CoreCoord core(0, 0);
    const GlobalSemaphore ready = CreateGlobalSemaphore(*mesh, CoreRange(core), 0);
    const GlobalSemaphore arrived = CreateGlobalSemaphore(*mesh, CoreRange(core), 0);

    MeshWorkload workload;
    for (uint32_t rank = 0; rank < chips; ++rank) {
        const auto own = all.begin() + static_cast<ptrdiff_t>(rank * kBlockValues);
        Values values(own, own + kBlockValues);
        WriteShard(mesh->mesh_command_queue(), block, values, ring[rank], true);

        Program program;
        add_cb(program, CoreRange(core), CBIndex::c_0, 2);
        const std::vector<uint32_t> sizes{chips, kBlockTiles};
        const auto reader = CreateKernel(program, kernel("ring_reader.cpp"), core,
                                         ReaderDataMovementConfig(accessor_args({block, gathered}, sizes)));
        const auto writer = CreateKernel(program, kernel("ring_writer.cpp"), core,
                                         WriterDataMovementConfig(accessor_args({gathered}, sizes)));
        std::vector<uint32_t> args{rank, gathered->address(), arrived.address()};
        SetRuntimeArgs(program, reader, core, {args[0], args[1], args[2], block->address()});
        args.push_back(ready.address());
        // In a ring of two both connections go to one chip, so each has a link of its own.
        const auto here = mesh->get_fabric_node_id(ring[rank]);
        const auto next = mesh->get_fabric_node_id(ring[(rank + 1) % chips]);
        const auto previous = mesh->get_fabric_node_id(ring[(rank + chips - 1) % chips]);
        tt_fabric::append_fabric_connection_rt_args(here, next, 0, program, core, args);
        tt_fabric::append_fabric_connection_rt_args(here, previous, 1, program, core, args);
        SetRuntimeArgs(program, writer, core, args);
        workload.add_program(MeshCoordinateRange(ring[rank]), std::move(program));
    }
    // The second time needs the semaphores to be as the first found them.
    EnqueueMeshWorkload(mesh->mesh_command_queue(), workload, false);
    EnqueueMeshWorkload(mesh->mesh_command_queue(), workload, false);

    Values actual;
    std::vector<float> expected;
    for (const MeshCoordinate& chip : ring) {
        Values copy;
        ReadShard(mesh->mesh_command_queue(), copy, gathered, chip);
        actual.insert(actual.end(), copy.begin(), copy.end());
        expected.insert(expected.end(), all.begin(), all.end());
    }
    return check("ring_all_gather", actual, expected, 0);
}
