"""Single ops on bfloat16 tiles, beside the faster of PyTorch's float32 and bfloat16."""

import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F

import ttnn
from bench import convolutions
from bench.timing import Work, race, report
from ttnn import _native


@dataclass(frozen=True)
class Case:
    name: str
    contenders: Callable[[ttnn.MeshDevice], list[Work]]  # ours first
    flops: float = 0


def on_random(
    shapes: list[tuple[int, ...]],
    ours: Callable[..., ttnn.Tensor],
    theirs: Callable[..., Any],
    layout: ttnn.Layout = ttnn.TILE_LAYOUT,
) -> Callable[[ttnn.MeshDevice], list[Work]]:
    """PyTorch takes part in each dtype and, for products, with each layout of the second operand."""

    def contenders(device: ttnn.MeshDevice) -> list[Work]:
        inputs = [torch.randn(shape).bfloat16() for shape in shapes]
        found: list[Work] = [partial(ours, *(ttnn.from_torch(x, layout=layout, device=device) for x in inputs))]
        for dtype in (torch.float32, torch.bfloat16):
            operands = [x.to(dtype) for x in inputs]
            found.append(partial(theirs, *operands))
            if theirs is torch.matmul:
                found.append(partial(F.linear, operands[0], operands[1].T.contiguous()))
        return found

    return contenders


def lookups(count: int, rows: int, width: int, device: ttnn.MeshDevice) -> list[Work]:
    indices, table = torch.randint(rows, (1, count)), torch.randn(rows, width)
    ours = ttnn.from_torch(indices, ttnn.uint32, device=device), ttnn.from_torch(table, ttnn.bfloat16, device=device)
    return [partial(ttnn.embedding, *ours), *(partial(F.embedding, indices, one) for one in (table, table.bfloat16()))]


def torch_tilize(x: Any) -> Any:
    """The same bytes in the same order as ttnn's tiles."""
    if x.shape[0] % 32 or x.shape[1] % 32:
        x = F.pad(x, (0, -x.shape[1] % 32, 0, -x.shape[0] % 32))
    return x.view(x.shape[0] // 32, 2, 16, x.shape[1] // 32, 2, 16).permute(0, 3, 1, 4, 2, 5).contiguous()


def products() -> Iterator[Case]:
    for m, k, n in ((1024, 1024, 1024), (2048, 2048, 2048), (1000, 1030, 970)):
        yield Case(f"matmul {m}x{k}x{n}", on_random([(m, k), (k, n)], ttnn.matmul, torch.matmul), 2 * m * k * n)
    for k, n in ((4096, 4096), (4000, 4100)):
        yield Case(f"gemv {k}x{n}", on_random([(1, k), (k, n)], ttnn.matmul, torch.matmul))
    for heads, length, width, causal in ((8, 1024, 64, False), (8, 1024, 64, True), (6, 1001, 96, True)):
        ours = partial(ttnn.transformer.scaled_dot_product_attention, is_causal=causal)
        theirs = partial(F.scaled_dot_product_attention, is_causal=causal)
        yield Case(
            f"attention {heads}x{length}x{width}{' causal' * causal}",
            on_random([(1, heads, length, width)] * 3, ours, theirs),
            (2 if causal else 4) * heads * length**2 * width,
        )
    for batch, side, inputs, outputs in convolutions.CASES:
        yield Case(
            f"conv {batch}x{side}x{side}x{inputs} to {outputs}",
            partial(convolutions.contenders, batch, side, inputs, outputs),
            2 * batch * side**2 * 9 * inputs * outputs,
        )


def streams() -> Iterator[Case]:
    for shape, table in (((4096, 4096), (50257, 768)), ((4001, 3999), (32003, 1000))):
        row, halves = (shape[1],), [(shape[0], (shape[1] + odd) // 2) for odd in (0, 1)]
        for name, contenders in {
            "add": on_random([shape, shape], ttnn.add, torch.add),
            "gelu": on_random([shape], ttnn.gelu, F.gelu),
            "exp": on_random([shape], ttnn.exp, torch.exp),
            "softmax": on_random([shape], ttnn.softmax, partial(torch.softmax, dim=-1)),
            "layer_norm": on_random(
                [shape, row, row],
                lambda x, weight, bias: ttnn.layer_norm(x, epsilon=1e-5, weight=weight, bias=bias),
                lambda x, weight, bias: F.layer_norm(x, weight.shape, weight, bias),
            ),
            "rms_norm": on_random(
                [shape, row],
                lambda x, weight: ttnn.rms_norm(x, epsilon=1e-5, weight=weight),
                lambda x, weight: F.rms_norm(x, weight.shape, weight, 1e-5),
            ),
            "sum": on_random([shape], partial(ttnn.sum, dim=-1), partial(torch.sum, dim=-1)),
            "transpose": on_random([shape], lambda x: ttnn.transpose(x, 0, 1), lambda x: x.T.contiguous()),
            "tilize": on_random([shape], ttnn.tilize_with_zero_padding, torch_tilize, ttnn.ROW_MAJOR_LAYOUT),
            "concat": on_random([*halves], lambda *both: ttnn.concat(both, -1), lambda *both: torch.cat(both, -1)),
        }.items():
            yield Case(f"{name} {shape[0]}x{shape[1]}", contenders)
        yield Case(f"embedding {shape[0]} of {table[0]}x{table[1]}", partial(lookups, shape[0], *table))


CASES = sorted([*products(), *streams()], key=lambda case: case.name.split()[0])
NAMES = sorted({case.name.split()[0] for case in CASES})


def run(device: ttnn.MeshDevice, wanted: list[str]) -> None:
    print(f"{'op':32} {'ours ms':>9} {'torch ms':>9} {'ratio':>6}  share of the peak")
    ratios: dict[str, list[float]] = {}
    rounds = 500_000
    for case in CASES:
        if (op := case.name.split()[0]) not in wanted:
            continue
        *times, peak = race([*case.contenders(device), partial(_native._run_multiply_adds, rounds)])
        ours, theirs = times[0], min(times[1:])
        ratios.setdefault(op, []).append(ours / theirs)
        share = f"{case.flops / ours / (_native._run_multiply_adds(rounds) / peak):.0%}" if case.flops else ""
        print(f"{case.name:32} {ours * 1e3:9.2f} {theirs * 1e3:9.2f} {ours / theirs:6.2f}  {share}")
    print()
    mean = statistics.geometric_mean(map(statistics.geometric_mean, ratios.values()))
    report("Ops: geometric mean of our time over PyTorch's", mean, "x", 0.7)
    if "add" in wanted:
        ours, *others = race(on_random([(32, 32)] * 2, ttnn.add, torch.add)(device))
        report(f"32x32 add: {ours * 1e6:.1f} us against {min(others) * 1e6:.1f} us", ours / min(others), "x", 1.5)
