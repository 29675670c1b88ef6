"""Runs snippets of compute code on tiles in DST."""

import torch

import ttnn
from support.kernels import CONFIGS, program_of, row_of

READER = """
for (uint32_t i = 0; i < 3 * COUNT; ++i) {
    cb_reserve_back(0, 1);
    noc_async_read_page(i, InterleavedAddrGen<true>{in_address, get_tile_size(0)}, get_write_ptr(0));
    noc_async_read_barrier();
    cb_push_back(0, 1);
}"""
WRITER = """
for (uint32_t i = 0; i < COUNT; ++i) {
    cb_wait_front(16, 1);
    noc_async_write_page(i, InterleavedAddrGen<true>{out_address, get_tile_size(16)}, get_read_ptr(16));
    noc_async_write_barrier();
    cb_pop_front(16, 1);
}"""
COMPUTE = """
init_sfpu(0, 16);
const auto run = [](void (*snippet)()) __attribute__((noinline)) {
    cb_wait_front(0, 3); cb_reserve_back(16, 1); tile_regs_acquire();
    for (uint32_t i = 0; i < 3; ++i) copy_tile(0, i, i);
    snippet();
    tile_regs_commit(); tile_regs_wait(); pack_tile(0, 16); tile_regs_release();
    cb_push_back(16, 1); cb_pop_front(0, 3);
};
#define FACES(...) _llk_math_eltwise_unary_sfpu_params_([] { __VA_ARGS__; }, 0)
#define VECTORS(...) FACES(for (int i = 0; i < 8; ++i) { __VA_ARGS__; dst_reg++; })
"""


def run_snippets(device, folder, snippets, tiles, dtype=ttnn.bfloat16, approx=False):
    """Each snippet finds the three `tiles` in DST, and gives the first. DST is as wide as `dtype`."""
    config = ttnn.ComputeConfigDescriptor()
    config.math_approx_mode = approx
    config.fp32_dest_acc_en = dtype != ttnn.bfloat16
    page = 2048 if dtype == ttnn.bfloat16 else 4096
    tensors = [
        ttnn.from_torch(torch.cat(list(tiles) * len(snippets)), dtype, layout=ttnn.TILE_LAYOUT, device=device),
        ttnn.empty([32 * len(snippets), 32], dtype, ttnn.TILE_LAYOUT, device),
    ]
    program = program_of(
        folder,
        tensors,
        cbs={cb: ttnn.CBDescriptor(3 * page, row_of(1), [ttnn.CBFormatDescriptor(cb, dtype, page)]) for cb in (0, 16)},
        configs=CONFIGS | {"compute": config},
        reader=READER.replace("COUNT", str(len(snippets))),
        writer=WRITER.replace("COUNT", str(len(snippets))),
        compute=COMPUTE + "".join(f"run([] {{ {snippet}; }});\n" for snippet in snippets),
    )
    ttnn.generic_op(tensors, program)
    return dict(zip(snippets, ttnn.to_torch(tensors[1]).reshape(-1, 32, 32), strict=True))
