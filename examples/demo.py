"""A tour of the virtual device that needs only NumPy, which makes the inputs and checks the results."""

import itertools
import sys
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from gpt2_model import GPT2, Config, most_likely

import tilework
import ttnn

KERNELS = Path(__file__).parent / "metalium/kernels"


def show_matmul(device: ttnn.MeshDevice) -> None:
    random = np.random.default_rng(0)
    a, b = random.standard_normal((2, 1024, 1024), dtype=np.float32)
    exact = a.astype(np.float64) @ b
    print("\nA 1024x1024 matrix product, with the second operand in each of the card's formats:")
    for dtype, allowed in ((ttnn.bfloat16, 0.005), (ttnn.bfloat8_b, 0.02), (ttnn.bfloat4_b, 0.2)):
        left = ttnn.from_torch(a, ttnn.bfloat16, layout=ttnn.TILE_LAYOUT, device=device)
        right = ttnn.from_torch(b, dtype, layout=ttnn.TILE_LAYOUT, device=device)
        started = time.perf_counter()
        product = left @ right
        seconds = time.perf_counter() - started
        error = np.linalg.norm(np.array(product.to_list()) - exact) / np.linalg.norm(exact)
        size = right.buffer_page_size()
        print(f"  {dtype.name.lower():10} {size:5} B a tile  {seconds * 1e3:6.1f} ms  error {error:.2%}")
        if not error < allowed:
            sys.exit(f"The error should be below {allowed:.1%}")


def show_transformer(device: ttnn.MeshDevice) -> None:
    config = Config(layers=4, heads=4, width=256, positions=128)
    random = np.random.default_rng(0)
    width = config.width
    sizes = {
        "wte": (1000, width),
        "wpe": (config.positions, width),
        "attn.c_attn": (width, 3 * width),
        "attn.c_proj": (width, width),
        "mlp.c_fc": (width, 4 * width),
        "mlp.c_proj": (4 * width, width),
    }

    def random_weights(name: str) -> Any:
        layer, kind = name.rsplit(".", 1)
        shape = next((size for ending, size in sizes.items() if layer.endswith(ending)), (width,))
        if kind == "bias":
            return np.zeros(shape[-1])
        return np.ones(shape) if len(shape) == 1 else random.standard_normal(shape) * 0.05

    model = GPT2(config, random_weights, device)
    prompt = [1, 2, 3]
    started = time.perf_counter()
    tokens = list(itertools.islice(model.generate(prompt, most_likely), 100))
    rate = len(tokens) / (time.perf_counter() - started)
    cached = np.array(model.decode(tokens[-1]).to_list())
    at_once = np.array(model.prefill(prompt + tokens, last_only=True).to_list())
    print(f"\nA small GPT-2 with random weights decodes {rate:.0f} tokens a second: {tokens[:8]} ...")
    if not np.abs(cached - at_once).max() < 0.05 * np.abs(at_once).max():
        sys.exit("Decoding with the cache should agree with running the whole sequence")
    print("  Decoding with the key-value cache agrees with running the whole sequence at once.")


def smoothstep(source: ttnn.Tensor, result: ttnn.Tensor, reader: Path) -> ttnn.ProgramDescriptor:
    _, cores, busier, _, more, fewer = ttnn.split_work_to_cores(source.device().compute_with_storage_grid_size(), 1024)
    reads, computes, writes = ttnn.RuntimeArgs(), ttnn.RuntimeArgs(), ttnn.RuntimeArgs()
    first = 0
    for core in ttnn.corerange_to_cores(cores):
        share = more if busier.contains(core) else fewer
        reads[core.x][core.y] = [source.buffer_address(), first, share]
        computes[core.x][core.y] = [share]
        writes[core.x][core.y] = [result.buffer_address(), first, share]
        first += share

    pages = ttnn.TensorAccessorArgs(source).get_compile_time_args()
    kernel = partial(ttnn.KernelDescriptor, core_ranges=cores, compile_time_args=pages)
    size = source.buffer_page_size()
    return ttnn.ProgramDescriptor(
        kernels=[
            kernel(str(reader), runtime_args=reads, config=ttnn.ReaderConfigDescriptor()),
            kernel(str(KERNELS / "smoothstep.cpp"), runtime_args=computes, config=ttnn.ComputeConfigDescriptor()),
            kernel(str(KERNELS / "write_tiles.cpp"), runtime_args=writes, config=ttnn.WriterConfigDescriptor()),
        ],
        cbs=[ttnn.CBDescriptor(2 * size, cores, [ttnn.CBFormatDescriptor(cb, ttnn.float32, size)]) for cb in (0, 16)],
    )


def show_kernel(device: ttnn.MeshDevice) -> None:
    x = np.random.default_rng(0).uniform(-0.5, 1.5, (1024, 1024)).astype(np.float32)
    source = ttnn.from_torch(x, ttnn.float32, layout=ttnn.TILE_LAYOUT, device=device)
    result = ttnn.zeros_like(source)
    program = smoothstep(source, result, KERNELS / "read_tiles.cpp")
    print("\nA reader, a writer and our own vector code (examples/metalium/kernels/smoothstep.cpp) on every core:")
    for which in ("first launch, which compiles what is not cached", "second launch"):
        started = time.perf_counter()
        ttnn.generic_op([source, result], program)
        print(f"  {(time.perf_counter() - started) * 1e3:6.1f} ms for the {which}")
    t = x.clip(0, 1)
    if not np.abs(np.array(result.to_list()) - t * t * (3 - 2 * t)).max() < 0.01:
        sys.exit("The kernel should agree with NumPy")


def show_refusal(device: ttnn.MeshDevice) -> None:
    a = ttnn.ones([20, 1, 32, 256], layout=ttnn.TILE_LAYOUT, device=device)
    b = ttnn.ones([2, 1, 256, 32], layout=ttnn.TILE_LAYOUT, device=device)
    try:
        ttnn.matmul(a, b)
    except RuntimeError as error:
        print(f"\nA mistake that once read past a tensor on a card:\n  {str(error).splitlines()[-1]}")
    else:
        sys.exit("Batches of 20 and 2 should be refused")


def show_finding(device: ttnn.MeshDevice) -> None:
    source = ttnn.ones([1024, 1024], ttnn.float32, ttnn.TILE_LAYOUT, device)
    result = ttnn.zeros_like(source)
    program = smoothstep(source, result, Path(__file__).parent / "faulty/kernels/reader.cpp")
    try:
        with tilework.check():
            ttnn.generic_op([source, result], program)
    except tilework.CheckError as error:
        print(f"\nThe same kernels under the sanitizer, with the reader's barrier a line too late:\n\n{error}")
    else:
        sys.exit("The sanitizer should find the late barrier")


def main() -> None:
    with ttnn.manage_device(0) as device:
        grid = device.core_grid
        print(
            f"Opened a virtual {ttnn.get_arch_name()}: {grid.x}x{grid.y} cores, {device.dram_grid_size().x} DRAM banks."
        )
        show_matmul(device)
        show_transformer(device)
        show_kernel(device)
        show_refusal(device)
        show_finding(device)


if __name__ == "__main__":
    main()
