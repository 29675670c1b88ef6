// A matrix product, one output tile at a time: DST holds the tile while the products along k are added into it.

#include "common.hpp"

int main() {
    // In tiles: a is kMt by kKt, and b is kKt by kNt.
    constexpr uint32_t kMt = 3;
    constexpr uint32_t kKt = 4;
    constexpr uint32_t kNt = 5;
    const auto device = MeshDevice::create_unit_mesh(0);
    const Values a = random_values(kMt * kKt * kTileValues, 1);
    const Values b = random_values(kKt * kNt * kTileValues, 2);
    const BufferPtr a_tiles = to_dram(*device, tilize_nfaces(a, kMt * 32, kKt * 32));
    const BufferPtr b_tiles = to_dram(*device, tilize_nfaces(b, kKt * 32, kNt * 32));
    const BufferPtr product = to_dram(*device, Values(kMt * kNt * kTileValues));

    Program program;
    const CoreRange core({0, 0}, {0, 0});
    for (const CBIndex cb : {CBIndex::c_0, CBIndex::c_1, CBIndex::c_16}) {
        add_cb(program, core, cb, 2);
    }
    const auto reader = CreateKernel(program, kernel("read_matmul_tiles.cpp"), core,
                                     ReaderDataMovementConfig(accessor_args({a_tiles, b_tiles}, {kMt, kKt, kNt})));
    CreateKernel(program, kernel("matmul_tiles.cpp"), core,
                 ComputeConfig{.fp32_dest_acc_en = true, .compile_args = {kMt * kNt, kKt}});
    const auto writer =
        CreateKernel(program, kernel("write_tiles.cpp"), core, WriterDataMovementConfig(accessor_args({product})));
    SetRuntimeArgs(program, reader, core, {a_tiles->address(), b_tiles->address()});
    SetRuntimeArgs(program, writer, core, {product->address(), 0, kMt * kNt});
    run(*device, std::move(program));

    return check("matmul_single_core", untilize_nfaces(read_back(product), kMt * 32, kNt * 32),
                 product_on_host(a, b, kMt * 32, kKt * 32, kNt * 32), 0.15F);
}
