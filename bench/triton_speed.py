"""Triton kernels beside PyTorch and beside Triton's interpreter. As a module, it prints one measurement as JSON."""

import json
import os
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch.nn import functional

import tilework
from bench import triton_kernels as kernels
from bench.timing import race, report, seconds_each


def blocks(count: int, size: int) -> int:
    return -(-count // size)


def add(out: Any, x: Any, y: Any) -> None:
    kernels.add[(blocks(x.numel(), 1024),)](x, y, out, x.numel(), 1024)


def softmax(out: Any, x: Any) -> None:
    kernels.softmax[(len(x),)](x, out, x.shape[1], 4096)


def layer_norm(out: Any, x: Any, weight: Any, bias: Any) -> None:
    kernels.layer_norm[(len(x),)](x, weight, bias, out, x.shape[1], 4096)


def matmul(out: Any, a: Any, b: Any) -> None:
    rows, columns = out.shape
    kernels.matmul[blocks(columns, 128), blocks(rows, 128)](a, b, out, rows, columns, len(b), 128, 128, 32)


def attention(out: Any, q: Any, k: Any, v: Any) -> None:
    _, heads, length, size = q.shape
    kernels.attention[blocks(length, 128), heads](q, k, v, out, length, size**-0.5, size, 128, 64)


def their_layer_norm(x: Any, weight: Any, bias: Any) -> Any:
    return functional.layer_norm(x, weight.shape, weight, bias)


@dataclass(frozen=True)
class Case:
    ours: Callable[..., None]
    theirs: Callable[..., Any]
    shapes: list[tuple[int, ...]]
    at_most: float

    def operands(self, dtype: Any) -> list[Any]:
        generator = torch.Generator().manual_seed(0)
        return [torch.randn(shape, generator=generator).bfloat16().to(dtype) for shape in self.shapes]

    def launch(self, dtype: Any) -> tuple[Callable[[], None], Any]:
        operands = self.operands(dtype)
        out = torch.empty(*self.shapes[0][:-1], self.shapes[-1][-1], dtype=dtype)
        return partial(self.ours, out, *operands), out


CASES = {
    "add 4096^2": Case(add, torch.add, [(4096, 4096)] * 2, 1.1),
    "softmax 4096^2": Case(softmax, partial(torch.softmax, dim=-1), [(4096, 4096)], 1.1),
    "softmax 4001x3999": Case(softmax, partial(torch.softmax, dim=-1), [(4001, 3999)], 1.1),
    "layer norm 4096^2": Case(layer_norm, their_layer_norm, [(4096, 4096), (4096,), (4096,)], 1.1),
    "layer norm 4001x3999": Case(layer_norm, their_layer_norm, [(4001, 3999), (3999,), (3999,)], 1.1),
    "matmul 1024^3": Case(matmul, torch.matmul, [(1024, 1024)] * 2, 1.15),
    "matmul 1000x1030x970": Case(matmul, torch.matmul, [(1000, 1030), (1030, 970)], 1.15),
    "attention 8x1024x64": Case(attention, functional.scaled_dot_product_attention, [(1, 8, 1024, 64)] * 3, 1.4),
}
DTYPES = (torch.float32, torch.bfloat16)


def in_fresh_process(name: str, **variables: str) -> float:
    return float(
        json.loads(subprocess.check_output([sys.executable, "-m", __name__, name], env=os.environ | variables))
    )


def checked_over_plain(launch: Callable[[], None]) -> float:
    def checked() -> None:
        with tilework.check():
            launch()

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", tilework.CheckWarning)
        slow, fast = race([checked, launch])
    return slow / fast


def run() -> None:
    for name, case in CASES.items():
        exact = case.theirs(*case.operands(torch.float32))
        ours = []
        for dtype in DTYPES:
            launch, out = case.launch(dtype)
            launch()
            assert (out - exact).norm() < 0.01 * exact.norm(), f"{name} is wrong in {dtype}"
            ours.append(launch)
        wide, narrow, *theirs = race([*ours, *(partial(case.theirs, *case.operands(dtype)) for dtype in DTYPES)])
        times = f"{wide * 1e3:.1f}, {narrow * 1e3:.1f} ms against {theirs[0] * 1e3:.1f}, {theirs[1] * 1e3:.1f}"
        report(f"Triton, {name}: {times}", min(wide, narrow) / min(theirs), "x", case.at_most)
        for dtype, launch in zip(DTYPES, ours, strict=True):
            report(f"Triton, {name}: checked over unchecked, in {dtype}", checked_over_plain(launch), "x", 5)
        if case.shapes[0][-1] % 64 == 0:
            slow = in_fresh_process(name, TRITON_INTERPRET="1")
            report(f"Triton, {name}: float32 over the interpreter's {slow:.1f} s", 100 * wide / slow, "%", 1)
    with tempfile.TemporaryDirectory() as empty:
        cold = in_fresh_process("matmul 1024^3", TRITON_CACHE_DIR=empty, TILEWORK_CACHE=empty)
    report("Triton: the matmul's first launch, with empty caches", cold, "s", 2)


if __name__ == "__main__":
    first_launch, _ = CASES[sys.argv[1]].launch(torch.float32)
    print(json.dumps(seconds_each(first_launch, 1)))
