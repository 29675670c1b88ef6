// Each core makes a block of the product that fills DST, so every tile that it reads is used for a whole row or
// column of the block. See kernels/matmul_blocks.cpp, which add_block_product in common.cpp puts on each core.

#include "common.hpp"

int main() {
    const auto device = MeshDevice::create_unit_mesh(0);
    const Matmul matmul(*device, /*mt=*/14, /*kt=*/8, /*nt=*/16);
    const Blocks blocks{.rows = 2, .cols = 2, .depth = 2};

    Program program;
    const CoreRange cores = add_block_product(program, matmul, blocks);
    const auto reader =
        CreateKernel(program, kernel("read_blocks.cpp"), cores,
                     ReaderDataMovementConfig(accessor_args({matmul.a, matmul.b}, sizes_of(matmul, blocks))));
    for (const CoreCoord& core : cores) {
        const auto row = static_cast<uint32_t>(core.y);
        const auto col = static_cast<uint32_t>(core.x);
        SetRuntimeArgs(program, reader, core, {matmul.a->address(), matmul.b->address(), row, col});
    }
    run(*device, std::move(program));

    return matmul.check_product("matmul_multi_core");
}
