"""Users' kernels, launched through generic_op. The kernels are those of the Metalium examples."""

import statistics
import uuid
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import torch

import ttnn
from bench.ops import on_random
from bench.timing import race, report, seconds_each

KERNELS = Path(__file__).parents[1] / "examples/metalium/kernels"
GRID = ttnn.CoreRangeSet([ttnn.CoreRange(ttnn.CoreCoord(0, 0), ttnn.CoreCoord(7, 7))])
CORES = ttnn.corerange_to_cores(GRID)
CONFIGS = (ttnn.ReaderConfigDescriptor(), ttnn.ComputeConfigDescriptor(), ttnn.WriterConfigDescriptor())


def accessor_args(*tensors: ttnn.Tensor) -> list[int]:
    return [word for tensor in tensors for word in ttnn.TensorAccessorArgs(tensor).get_compile_time_args()]


def program_of(kernels: Sequence[ttnn.KernelDescriptor], cb_tiles: dict[int, int]) -> ttnn.ProgramDescriptor:
    size = ttnn.tile_size(ttnn.bfloat16)
    cbs = [
        ttnn.CBDescriptor(tiles * size, GRID, [ttnn.CBFormatDescriptor(index, ttnn.bfloat16, size)])
        for index, tiles in cb_tiles.items()
    ]
    return ttnn.ProgramDescriptor(kernels, [], cbs)


def kernel(
    name: str,
    config: ttnn.DataMovementConfigDescriptor | ttnn.ComputeConfigDescriptor,
    compile_args: Sequence[int],
    args: Sequence[Sequence[int]] = (),
) -> ttnn.KernelDescriptor:
    return ttnn.KernelDescriptor(
        KERNELS / name,
        core_ranges=GRID,
        compile_time_args=compile_args,
        runtime_args=list(zip(CORES, args, strict=False)),
        config=config,
    )


def line_of_cores(device: ttnn.MeshDevice, first: tuple[int, int], last: tuple[int, int]) -> list[int]:
    ends = [device.worker_core_from_logical_core(ttnn.CoreCoord(*core)) for core in (first, last)]
    return [ends[0].x, ends[0].y, ends[1].x, ends[1].y, 7]


def matmul_program(
    a: ttnn.Tensor, b: ttnn.Tensor, out: ttnn.Tensor, multicasts: bool = False
) -> ttnn.ProgramDescriptor:
    side, depth = a.shape[0] // 32, 4
    block = side // 8
    sizes = [block, block, depth, a.shape[1] // 32, side]
    reads = [[a.buffer_address(), b.buffer_address(), core.y, core.x] for core in CORES]
    for words, core in zip(reads, CORES if multicasts else [], strict=False):
        words += line_of_cores(a.device(), (0, core.y), (7, core.y)) + line_of_cores(
            a.device(), (core.x, 0), (core.x, 7)
        )
    writes = [[out.buffer_address(), core.y, core.x] for core in CORES]
    kernels = [
        kernel("share_blocks.cpp" if multicasts else "read_blocks.cpp", CONFIGS[0], sizes + accessor_args(a, b), reads),
        kernel("matmul_blocks.cpp", ttnn.ComputeConfigDescriptor(dst_full_sync_en=True), sizes),
        kernel("write_block.cpp", CONFIGS[2], sizes + accessor_args(out), writes),
    ]
    program = program_of(kernels, {0: 2 * block * depth, 1: 2 * block * depth, 16: block * block})
    if multicasts:
        kernels[0].common_runtime_args = list(range(4))
        program.semaphores = [ttnn.SemaphoreDescriptor(id=i, core_ranges=GRID, initial_value=0) for i in range(4)]
    return program


def add_program(a: ttnn.Tensor, b: ttnn.Tensor, out: ttnn.Tensor) -> ttnn.ProgramDescriptor:
    share = a.buffer_num_pages() // len(CORES)
    spans = [[i * share, share] for i in range(len(CORES))]
    reads = [[a.buffer_address(), b.buffer_address(), *span] for span in spans]
    kernels = [
        kernel("read_pairs.cpp", CONFIGS[0], accessor_args(a, b), reads),
        kernel("add.cpp", CONFIGS[1], [], [[share]] * len(CORES)),
        kernel("write_tiles.cpp", CONFIGS[2], accessor_args(out), [[out.buffer_address(), *span] for span in spans]),
    ]
    return program_of(kernels, {0: 2, 1: 2, 16: 2})


def race_pytorch(device: ttnn.MeshDevice) -> None:
    for name, side, make, ours, theirs, at_most in (
        ("matmul 1024^3", 1024, matmul_program, ttnn.matmul, torch.matmul, 1.5),
        ("add 4096^2", 4096, add_program, ttnn.add, torch.add, 1.5),
    ):
        inputs = [torch.randn(side, side).bfloat16() for _ in range(3)]
        a, b, out = (ttnn.from_torch(x, layout=ttnn.TILE_LAYOUT, device=device) for x in inputs)
        launch = partial(ttnn.generic_op, [a, b, out], make(a, b, out))
        expected = theirs(inputs[0].float(), inputs[1].float())
        assert (ttnn.to_torch(launch()) - expected).norm() < 0.01 * expected.norm(), f"{name} is wrong"
        _, *others = on_random([(side, side)] * 2, ours, theirs)(device)
        seconds, *their_seconds = race([launch, *others])
        best = min(their_seconds)
        report(f"Kernels, {name}: {seconds * 1e3:.1f} ms against {best * 1e3:.1f} ms", seconds / best, "x", at_most)


def time_overheads(device: ttnn.MeshDevice) -> None:
    tensors = [ttnn.zeros([32, 32], layout=ttnn.TILE_LAYOUT, device=device)]
    source = ttnn.KernelDescriptor.SourceType.SOURCE_CODE
    empty = [ttnn.KernelDescriptor("void kernel_main() {}", source, GRID, config=config) for config in CONFIGS]
    (seconds,) = race([partial(ttnn.generic_op, tensors, ttnn.ProgramDescriptor(empty))])
    report("Kernels: an empty launch of three on each of 64 cores", seconds * 1e6, "us", 150)

    cold, cached = [], []
    for _ in range(5):
        # No cache has seen this define. With no tiles to add, the launch is all compiling.
        add = kernel("add.cpp", CONFIGS[1], [], [[0]] * len(CORES))
        add.defines = [("UNSEEN", f"_{uuid.uuid4().hex}")]
        launch = partial(ttnn.generic_op, tensors, program_of([add], {0: 1, 1: 1, 16: 1}))
        cold.append(seconds_each(launch, 1))
        device.clear_program_cache()
        cached.append(seconds_each(launch, 1))
    report("Kernels: a cold compile", statistics.median(cold) * 1e3, "ms", 300)
    report("Kernels: a cached compile", statistics.median(cached) * 1e3, "ms", 5)


def run(device: ttnn.MeshDevice) -> None:
    race_pytorch(device)
    time_overheads(device)
