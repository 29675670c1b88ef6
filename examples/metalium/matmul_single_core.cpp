// A matrix product, one output tile at a time: DST holds the tile while the products along k are added into it.

#include "common.hpp"

int main() {
    const auto device = MeshDevice::create_unit_mesh(0);
    const Matmul matmul(*device, /*mt=*/14, /*kt=*/8, /*nt=*/16);
    const uint32_t output_tiles = matmul.mt * matmul.nt;

    Program program;
    const CoreRange core({0, 0}, {0, 0});
    for (const CBIndex cb : {CBIndex::c_0, CBIndex::c_1, CBIndex::c_16}) {
        add_cb(program, core, cb, 2);
    }
    const auto reader =
        CreateKernel(program, kernel("read_matmul_tiles.cpp"), core,
                     ReaderDataMovementConfig(accessor_args({matmul.a, matmul.b}, {matmul.mt, matmul.kt, matmul.nt})));
    CreateKernel(program, kernel("matmul_tiles.cpp"), core,
                 ComputeConfig{.fp32_dest_acc_en = true, .compile_args = {output_tiles, matmul.kt}});
    const auto writer = CreateKernel(program, kernel("write_tiles.cpp"), core,
                                     WriterDataMovementConfig(accessor_args({matmul.product})));
    SetRuntimeArgs(program, reader, core, {matmul.a->address(), matmul.b->address()});
    SetRuntimeArgs(program, writer, core, {matmul.product->address(), 0, output_tiles});
    run(*device, std::move(program));

    return matmul.check_product("matmul_single_core");
}
