// Each core makes a block of the product that fills DST, so every tile that it reads is used for a whole row or
// column of the block.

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
    const auto reader = CreateKernel(program, kernel("read_blocks.cpp"), cores,
                                     ReaderDataMovementConfig(accessor_args({a_tiles, b_tiles}, sizes)));
    CreateKernel(program, kernel("matmul_blocks.cpp"), cores,
                 ComputeConfig{.fp32_dest_acc_en = true, .compile_args = sizes});
    const auto writer = CreateKernel(program, kernel("write_block.cpp"), cores,
                                     WriterDataMovementConfig(accessor_args({product}, sizes)));
    for (const CoreCoord& core : cores) {
        const auto row = static_cast<uint32_t>(core.y);
        const auto col = static_cast<uint32_t>(core.x);
        SetRuntimeArgs(program, reader, core, {a_tiles->address(), b_tiles->address(), row, col});
        SetRuntimeArgs(program, writer, core, {product->address(), row, col});
    }
    run(*device, std::move(program));

    return check("matmul_multi_core", untilize_nfaces(read_back(product), kMt * 32, kNt * 32),
                 product_on_host(a, b, kMt * 32, kKt * 32, kNt * 32), 0.15F);
}
