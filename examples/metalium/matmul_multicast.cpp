// The cores of a row all need the same part of a, and those of a column the same part of b. So only the first of each
// reads DRAM, and it multicasts to the others: see kernels/share_blocks.cpp.

#include "common.hpp"

int main() {
    // In tiles: a is kMt by kKt, and b is kKt by kNt. A core makes kRows by kCols of the product, in steps of kDepth.
    constexpr uint32_t kMt = 8;
    constexpr uint32_t kKt = 6;
    constexpr uint32_t kNt = 6;
    constexpr uint32_t kRows = 2;
    constexpr uint32_t kCols = 2;
    constexpr uint32_t kDepth = 2;
    const auto device = MeshDevice::create_unit_mesh(0);
    const Values a = random_values(kMt * kKt * kTileValues, 1);
    const Values b = random_values(kKt * kNt * kTileValues, 2);
    const BufferPtr a_tiles = to_dram(*device, tilize_nfaces(a, kMt * 32, kKt * 32));
    const BufferPtr b_tiles = to_dram(*device, tilize_nfaces(b, kKt * 32, kNt * 32));
    const BufferPtr product = to_dram(*device, Values(kMt * kNt * kTileValues));

    Program program;
    const CoreRange cores({0, 0}, {kNt / kCols - 1, kMt / kRows - 1});
    add_cb(program, cores, CBIndex::c_0, 2 * kRows * kDepth);
    add_cb(program, cores, CBIndex::c_1, 2 * kDepth * kCols);
    add_cb(program, cores, CBIndex::c_16, kRows * kCols);
    const std::vector<uint32_t> sizes{kRows, kCols, kDepth, kKt, kNt};
    const auto reader = CreateKernel(program, kernel("share_blocks.cpp"), cores,
                                     ReaderDataMovementConfig(accessor_args({a_tiles, b_tiles}, sizes)));
    CreateKernel(program, kernel("matmul_blocks.cpp"), cores,
                 ComputeConfig{.fp32_dest_acc_en = true, .compile_args = sizes});
    const auto writer = CreateKernel(program, kernel("write_block.cpp"), cores,
                                     WriterDataMovementConfig(accessor_args({product}, sizes)));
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
        std::vector<uint32_t> args{a_tiles->address(), b_tiles->address(), row, col};
        append_line(args, {{0, row}, {cores.end_coord.x, row}});
        append_line(args, {{col, 0}, {col, cores.end_coord.y}});
        SetRuntimeArgs(program, reader, core, args);
        SetRuntimeArgs(program, writer, core, {product->address(), row, col});
    }
    run(*device, std::move(program));

    return check("matmul_multicast", untilize_nfaces(read_back(product), kMt * 32, kNt * 32),
                 product_on_host(a, b, kMt * 32, kKt * 32, kNt * 32), 0.15F);
}
