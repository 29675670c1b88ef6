"""The traced rows of the tuned tables in tt-metal's GEMM_FLOPS.md. The others time the host."""

import collections
from pathlib import Path

import tilework
import ttnn
from tools.card_times.comparison import Row, Rows, card

BOARDS = {"(8, 8)": ("n150", 8, 8), "(13, 10)": ("p150", 13, 10)}
SUBBLOCKS = sorted(((h, w) for h in range(1, 9) for w in range(1, 8 // h + 1)), key=lambda s: (-s[0] * s[1], sum(s)))


def time_with(device: ttnn.MeshDevice, cells: list[str], step_parts: int, block_parts: int) -> int:
    m, k, n = map(int, cells[:3])
    _, columns, rows = BOARDS[cells[4]]
    is_sharded, gives_shards = (cell == "True" for cell in cells[5:7])
    dtype = getattr(ttnn.DataType, cells[10].split(".")[1])
    grid = ttnn.CoreGrid(y=rows, x=columns)
    shards = ttnn.create_sharded_memory_config((1, 1, m, k), grid, ttnn.ShardStrategy.BLOCK)
    a = ttnn.empty([m, k], dtype, ttnn.TILE_LAYOUT, device, shards if is_sharded else ttnn.DRAM_MEMORY_CONFIG)
    b = ttnn.empty([k, n], dtype, ttnn.TILE_LAYOUT, device)
    height, width = m // rows // 32, n // columns // 32
    block = height // block_parts, width // block_parts
    subblock = next((h, w) for h, w in SUBBLOCKS if block[0] % h == block[1] % w == 0 and (h == 1 or not gives_shards))
    config = ttnn.MatmulMultiCoreReuseMultiCastProgramConfig(
        compute_with_storage_grid_size=ttnn.CoreCoord(columns, rows),
        in0_block_w=k // columns // 32 // step_parts,
        out_subblock_h=subblock[0],
        out_subblock_w=subblock[1],
        out_block_h=block[0],
        out_block_w=block[1],
        per_core_M=height,
        per_core_N=width,
        transpose_mcast=False,
    )
    fidelity = getattr(ttnn.MathFidelity, cells[11].split(".")[1])
    with tilework.estimate() as run:
        ttnn.matmul(
            a,
            b,
            program_config=config,
            memory_config=ttnn.L1_BLOCK_SHARDED_MEMORY_CONFIG if gives_shards else ttnn.DRAM_MEMORY_CONFIG,
            compute_kernel_config=ttnn.WormholeComputeKernelConfig(math_fidelity=fidelity, packer_l1_acc=True),
        )
    return run.total_ns + run.gaps_with_trace_ns


def estimated(device: ttnn.MeshDevice, cells: list[str]) -> int:
    """The table leaves out the blocks. As upstream's benchmark does, this takes the largest that fit in L1."""
    for step_parts, block_parts in ((1, 1), (2, 1), (4, 1), (1, 2), (2, 2), (2, 4), (4, 4), (4, 8), (8, 8)):
        try:
            return time_with(device, cells, step_parts, block_parts)
        except tilework.CardRefusal:
            continue
    return 0


def compare(file: Path) -> dict[str, Rows]:
    by_grid = collections.defaultdict(list)
    for line in file.read_text().splitlines():
        cells = [cell.strip() for cell in line.strip("| ").split("|")]
        if len(cells) > 12 and cells[3] == "True" and cells[5] in ("True", "False"):
            by_grid[cells[4]].append(cells)
    results = {}
    for grid, table in by_grid.items():
        with card(*BOARDS[grid]) as device:
            results[BOARDS[grid][0]] = Rows(
                Row(" ".join([*cells[:3], *cells[7:12]]), float(cells[12]), estimated(device, cells)) for cells in table
            )
    return results
