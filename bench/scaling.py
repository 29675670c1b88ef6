"""Whether time and memory grow faster than the work. As a module, it prints one case's growth in memory."""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch

import ttnn
from bench import kernels, triton_speed
from bench.footprint import status_bytes
from bench.timing import Work, race, report

# Makes the work at `scale` times its size.
Maker = Callable[[ttnn.MeshDevice, int], Work]
Shapes = Callable[[int], list[list[int]]]


def tiles(device: ttnn.MeshDevice, shape: list[int]) -> ttnn.Tensor:
    return ttnn.rand(shape, device=device, dtype=ttnn.bfloat16, layout=ttnn.TILE_LAYOUT)


def op(function: Callable[..., object], shapes: Shapes) -> Maker:
    return lambda device, scale: partial(function, *(tiles(device, shape) for shape in shapes(scale)))


def kernel(make: Callable[..., ttnn.ProgramDescriptor], shapes: Shapes) -> Maker:
    def maker(device: ttnn.MeshDevice, scale: int) -> Work:
        tensors = [tiles(device, shape) for shape in shapes(scale)]
        return partial(ttnn.generic_op, tensors, make(*tensors))

    return maker


def triton(function: Callable[..., None], shapes: Shapes) -> Maker:
    return lambda _, scale: partial(function, *(torch.ones(shape, dtype=torch.bfloat16) for shape in shapes(scale)))


def convolution(device: ttnn.MeshDevice, scale: int) -> Work:
    return partial(
        ttnn.conv2d,
        input_tensor=tiles(device, [1, 1, 112 * 112 * scale, 64]),
        weight_tensor=ttnn.ones([64, 64, 3, 3], ttnn.bfloat16),
        device=device,
        in_channels=64,
        out_channels=64,
        batch_size=1,
        input_height=112,
        input_width=112 * scale,
        kernel_size=(3, 3),
        padding=(1, 1),
        conv_config=ttnn.Conv2dConfig(config_tensors_in_dram=True),
    )


def holding_tensors(device: ttnn.MeshDevice, scale: int) -> Work:
    """Freeing every other one leaves holes that the larger ones after them do not fit."""

    def work() -> object:
        kept = [ttnn.empty([32, 32], ttnn.bfloat16, ttnn.TILE_LAYOUT, device) for _ in range(2000 * scale)][::2]
        return [ttnn.empty([32, 1024], ttnn.bfloat16, ttnn.TILE_LAYOUT, device) for _ in kept]

    return work


def save_and_load(tensor: ttnn.Tensor) -> None:
    with tempfile.TemporaryDirectory() as folder:
        ttnn.dump_tensor(Path(folder, "a.tensorbin"), tensor)
        ttnn.load_tensor(Path(folder, "a.tensorbin"), device=tensor.device())


def attend(*operands: ttnn.Tensor) -> object:
    return ttnn.transformer.scaled_dot_product_attention(*operands, is_causal=False)


CASES: dict[str, Maker] = {
    "add": op(ttnn.add, lambda n: [[2048 * n, 2048]] * 2),
    "softmax, longer rows": op(ttnn.softmax, lambda n: [[512, 8192 * n]]),
    "layer_norm, more rows": op(ttnn.layer_norm, lambda n: [[2048 * n, 2048]]),
    "sum of everything": op(ttnn.sum, lambda n: [[2048, 2048 * n]]),
    "cumsum": op(partial(ttnn.cumsum, dim=-1), lambda n: [[256, 4096 * n]]),
    "topk": op(partial(ttnn.topk, k=32), lambda n: [[1, 1, 32, 6400 * n]]),
    "transpose": op(lambda x: ttnn.transpose(x, 0, 1), lambda n: [[2048, 2048 * n]]),
    "concat, more tensors": op(lambda *parts: ttnn.concat(parts, 0), lambda n: [[32, 1024]] * 100 * n),
    "matmul, more rows": op(ttnn.matmul, lambda n: [[1024 * n, 1024], [1024, 1024]]),
    "matmul, more depth": op(ttnn.matmul, lambda n: [[1024, 1024 * n], [1024 * n, 1024]]),
    "attention, more keys": op(attend, lambda n: [[1, 8, 512, 64], *[[1, 8, 1024 * n, 64]] * 2]),
    "conv, wider": convolution,
    "saving and loading": op(save_and_load, lambda n: [[2048 * n, 1024]]),
    "holding tensors": holding_tensors,
    "a user's add": kernel(kernels.add_program, lambda n: [[2048 * n, 2048]] * 3),
    "a user's matmul": kernel(kernels.matmul_program, lambda n: [[1024, 1024 * n], [1024 * n, 1024], [1024, 1024]]),
    "Triton's softmax": triton(triton_speed.softmax, lambda n: [[1024 * n, 4096]] * 2),
    "Triton's matmul": triton(triton_speed.matmul, lambda n: [[1024 * n, 1024]] * 2 + [[1024, 1024]]),
}


def each_of(works: list[Work]) -> object:
    return [work() for work in works]


def memory_ratio(name: str) -> float:
    before = status_bytes("VmRSS")
    peaks = []
    for scale in (1, 10):
        with ttnn.manage_device(0) as device:
            CASES[name](device, scale)()
        peaks.append(status_bytes("VmHWM") - before)
    return peaks[1] / (10 * peaks[0])


def run(device: ttnn.MeshDevice) -> None:
    print(f"{'At ten times the work, over ten times':40} {'time':>6} {'memory':>7}")
    times, memories = [], []
    for name, make in CASES.items():
        # Ten sets of operands, so that both sides ask as much of the caches.
        small = [make(device, 1) for _ in range(10)]
        once, ten_times = race([make(device, 10), partial(each_of, small)])
        times.append(once / ten_times)
        memories.append(float(subprocess.check_output([sys.executable, "-m", __name__, name])))
        print(f"{name:40} {times[-1]:6.2f} {memories[-1]:7.2f}")
    # A fifth is allowed for noise, and for the huge pages that only larger tensors get.
    report("Scaling: the worst time", max(times), "x", 1.2)
    report("Scaling: the worst memory", max(memories), "x", 1.2)


if __name__ == "__main__":
    print(memory_ratio(sys.argv[1]))
