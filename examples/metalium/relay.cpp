// Tiles pass down a row of cores, from the L1 of each into a ring of slots in the next. Two counts keep them in step:
// how many tiles have arrived, and how many slots have been freed.

#include "common.hpp"

int main() {
    constexpr uint32_t kTiles = 12;
    constexpr uint32_t kCores = 4;
    constexpr uint32_t kSlots = 3;
    const auto device = MeshDevice::create_unit_mesh(0);
    const Values values = random_values(size_t{kTiles} * kTileValues, 1);
    const BufferPtr input = to_dram(*device, values);
    const BufferPtr output = empty_dram(*device, values.size());

    Program program;
    const CoreRange cores({0, 0}, {kCores - 1, 0});
    add_cb(program, cores, CBIndex::c_0, kSlots);
    const uint32_t arrived = CreateSemaphore(program, cores, 0);
    const uint32_t freed = CreateSemaphore(program, cores, 0);
    const auto relay =
        CreateKernel(program, kernel("relay.cpp"), cores,
                     ReaderDataMovementConfig(accessor_args({input, output}, {kTiles, kSlots, arrived, freed})));
    for (uint32_t x = 0; x < kCores; ++x) {
        const CoreCoord before = device->worker_core_from_logical_core({std::max(x, 1U) - 1, 0});
        const CoreCoord after = device->worker_core_from_logical_core({std::min(x + 1, kCores - 1), 0});
        SetRuntimeArgs(program, relay, CoreCoord(x, 0),
                       {input->address(), output->address(), x == 0, x == kCores - 1, before.x, after.x, after.y});
    }
    run(*device, std::move(program));

    return check("relay", read_back(output), {values.begin(), values.end()}, 0);
}
