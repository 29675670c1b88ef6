// The cores of a row all need the same part of a, and those of a column the same part of b. So only the first of each
// reads DRAM, and it multicasts to the others: see kernels/share_blocks.cpp.

#include "common.hpp"

int main() {
    const auto device = MeshDevice::create_unit_mesh(0);
    const Matmul matmul(*device, /*mt=*/14, /*kt=*/8, /*nt=*/16);
    const Blocks blocks{.rows = 2, .cols = 2, .depth = 2};

    Program program;
    const CoreRange cores = add_block_product(program, matmul, blocks);
    const auto reader =
        CreateKernel(program, kernel("share_blocks.cpp"), cores,
                     ReaderDataMovementConfig(accessor_args({matmul.a, matmul.b}, sizes_of(matmul, blocks))));
    const auto new_semaphore = [&] { return CreateSemaphore(program, cores, 0); };
    SetCommonRuntimeArgs(program, reader, {new_semaphore(), new_semaphore(), new_semaphore(), new_semaphore()});

    // Kernels name cores by their NoC coordinates, which differ from the logical ones and from chip to chip.
    const auto append_line = [&](std::vector<uint32_t>& args, const CoreRange& line) {
        const CoreCoord sender = device->worker_core_from_logical_core(line.start_coord);
        const CoreCoord last = device->worker_core_from_logical_core(line.end_coord);
        for (const size_t value : {sender.x, sender.y, last.x, last.y, line.size() - 1}) {
            args.push_back(static_cast<uint32_t>(value));
        }
    };
    for (const CoreCoord& core : cores) {
        const auto row = static_cast<uint32_t>(core.y);
        const auto col = static_cast<uint32_t>(core.x);
        std::vector<uint32_t> args{matmul.a->address(), matmul.b->address(), row, col};
        append_line(args, {{0, row}, {cores.end_coord.x, row}});
        append_line(args, {{col, 0}, {col, cores.end_coord.y}});
        SetRuntimeArgs(program, reader, core, args);
    }
    run(*device, std::move(program));

    return matmul.check_product("matmul_multicast");
}
