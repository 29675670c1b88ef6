"""Ops of every family, dtype and layout at models' sizes, where memory hides no overhead. Do not fit the list to the
code: its shapes were chosen before any of them was tuned."""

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

Contenders = Callable[[ttnn.MeshDevice], list[Work]]
Function = Callable[..., Any]


@dataclass(frozen=True)
class Operand:
    shape: tuple[int, ...]
    dtype: ttnn.DataType = ttnn.bfloat16
    layout: ttnn.Layout = ttnn.TILE_LAYOUT
    below: int = 0  # if it holds whole numbers
    shards: ttnn.MemoryConfig | None = None


def tiles(*shape: int, dtype: ttnn.DataType = ttnn.bfloat16) -> Operand:
    return Operand(shape, dtype)


def rows(*shape: int, dtype: ttnn.DataType = ttnn.bfloat16) -> Operand:
    return Operand(shape, dtype, ttnn.ROW_MAJOR_LAYOUT)


def indices(below: int, *shape: int, layout: ttnn.Layout = ttnn.TILE_LAYOUT) -> Operand:
    return Operand(shape, ttnn.uint32, layout, below)


def case(operands: list[Operand], ours: Function, theirs: Function | None = None) -> Contenders:
    """With no `theirs`, the one function serves both. PyTorch may use bfloat16 unless we must use float32."""
    peer: Function = theirs or ours

    def contenders(device: ttnn.MeshDevice) -> list[Work]:
        values = [torch.randint(x.below, x.shape) if x.below else torch.randn(x.shape) for x in operands]
        tensors = [
            ttnn.from_torch(value, x.dtype, layout=x.layout, device=device, memory_config=x.shards)
            for value, x in zip(values, operands, strict=True)
        ]
        values = [value.int() if x.dtype == ttnn.int32 else value for value, x in zip(values, operands, strict=True)]
        found: list[Work] = [partial(ours, *tensors)]
        for dtype in (torch.float32, torch.bfloat16)[: 1 if operands[0].dtype == ttnn.float32 else 2]:
            typed = [value.to(dtype) if value.is_floating_point() else value for value in values]
            found.append(partial(peer, *typed))
            if peer is torch.matmul:
                found.append(partial(torch.matmul, typed[0], typed[1].mT.contiguous().mT))
        return found

    return contenders


def along(dim: int, ours: Function, theirs: Function, operand: Operand) -> Contenders:
    return case([operand], partial(ours, dim=dim), partial(theirs, dim=dim))


def on_images(shape: tuple[int, int, int, int], ours: Function, theirs: Function, flat: bool = True) -> Contenders:
    """Ours takes [N, H, W, C], or its pixels in one column, and PyTorch takes either of its memory formats."""

    def contenders(device: ttnn.MeshDevice) -> list[Work]:
        pixels = torch.randn(shape)
        tensor = ttnn.from_torch(pixels.view(1, 1, -1, shape[3]) if flat else pixels, ttnn.bfloat16, device=device)
        last = [pixels.permute(0, 3, 1, 2).to(dtype) for dtype in (torch.float32, torch.bfloat16)]
        return [partial(ours, tensor), *(partial(theirs, x) for x in last + [x.contiguous() for x in last])]

    return contenders


def element_wise() -> dict[str, Contenders]:
    tokens, hidden, maps = tiles(8, 128, 768), tiles(1, 1, 512, 3072), tiles(4, 64, 56, 56)
    whole, wide = Operand((1024, 512), ttnn.int32, below=1000), tiles(1024, 512, dtype=ttnn.float32)
    by_height = ttnn.create_sharded_memory_config((4096, 256), ttnn.CoreGrid(y=8, x=8), ttnn.ShardStrategy.HEIGHT)
    return {
        "add, residual": case([tokens, tokens], ttnn.add, torch.add),
        "add, bias": case([hidden, tiles(3072)], ttnn.add, torch.add),
        "add, mask": case([tiles(2, 12, 197, 197), tiles(2, 1, 1, 197)], ttnn.add, torch.add),
        "add, row-major": case([rows(1024, 768)] * 2, ttnn.add, torch.add),
        "add, int32": case([whole, whole], ttnn.add, torch.add),
        "add, sharded": case([Operand((4096, 256), shards=by_height)] * 2, ttnn.add, torch.add),
        "multiply, channels": case([maps, tiles(1, 64, 1, 1)], ttnn.multiply, torch.mul),
        "multiply, column": case([tokens, tiles(8, 128, 1)], ttnn.multiply, torch.mul),
        "multiply, number": case([hidden], lambda x: x * 0.125),
        "multiply, bfloat8_b": case([tiles(512, 3072, dtype=ttnn.bfloat8_b)] * 2, ttnn.multiply, torch.mul),
        "divide, float32": case([wide, wide], ttnn.divide, torch.div),
        "gt": case([tokens], lambda x: x > 0.5),
        "where": case([tokens] * 3, ttnn.where, lambda c, a, b: torch.where(c != 0, a, b)),
        "addcmul": case([tokens] * 3, ttnn.addcmul, torch.addcmul),
        "bias_gelu": case([hidden, tiles(3072)], ttnn.bias_gelu, lambda x, bias: F.gelu(x + bias)),
        "pow": case([hidden], lambda x: ttnn.pow(x, 3), lambda x: x**3),
        "relu": case([maps], ttnn.relu, torch.relu),
        "silu": case([hidden], ttnn.silu, F.silu),
        "tanh, float32": case([wide], ttnn.tanh, torch.tanh),
        "swiglu": case([hidden], ttnn.swiglu, lambda x: x[..., :1536] * F.silu(x[..., 1536:])),
        "tril": case([tiles(1, 1, 1024, 1024)], ttnn.tril, torch.tril),
        "gelu_bw": case([hidden] * 2, ttnn.gelu_bw, torch.ops.aten.gelu_backward),
        "typecast, float32": case([wide], lambda x: ttnn.typecast(x, ttnn.bfloat16), lambda x: x.bfloat16()),
        "typecast, int32": case([whole], lambda x: ttnn.typecast(x, ttnn.float32), lambda x: x.float()),
        "full_like": case([hidden], lambda x: ttnn.full_like(x, 2.0), lambda x: torch.full_like(x, 2.0)),
    }


def reductions() -> dict[str, Contenders]:
    tokens, logits, maps = tiles(8, 128, 768), tiles(1, 1, 32, 32000), tiles(4, 64, 56, 56)
    return {
        "sum, rows": along(-1, ttnn.sum, torch.sum, tokens),
        "sum, columns": along(1, ttnn.sum, torch.sum, tokens),
        "sum, batch": along(0, ttnn.sum, torch.sum, tokens),
        "sum, all": case([tokens], ttnn.sum, torch.sum),
        "mean, pictures": case([maps], lambda x: ttnn.mean(x, [2, 3]), lambda x: x.mean([2, 3])),
        "max, float32": along(-1, ttnn.max, torch.amax, tiles(1024, 512, dtype=ttnn.float32)),
        "var": along(-1, ttnn.var, torch.var, tokens),
        "argmax": along(-1, ttnn.argmax, torch.argmax, rows(1, 1, 32, 32000)),
        "cumsum, rows": along(-1, ttnn.cumsum, torch.cumsum, tokens),
        "cumsum, columns": along(1, ttnn.cumsum, torch.cumsum, tokens),
        "topk": case([logits], lambda x: ttnn.topk(x, 32), lambda x: torch.topk(x, 32)),
        "sort": case([tiles(1, 1, 512, 1024)], ttnn.sort, torch.sort),
        "mse_loss": case([tokens, tokens], partial(ttnn.mse_loss, reduction=ttnn.LossReductionMode.MEAN), F.mse_loss),
    }


def norms() -> dict[str, Contenders]:
    channels = tiles(1, 64, 1, 1)
    return {
        "softmax, scores": along(-1, ttnn.softmax, torch.softmax, tiles(2, 12, 197, 197)),
        "softmax, classes": along(1, ttnn.softmax, torch.softmax, tiles(2, 21, 128, 128)),
        "softmax, vocabulary": along(-1, ttnn.softmax, torch.softmax, tiles(1, 1, 32, 32000)),
        "layer_norm": case(
            [tiles(8, 197, 768), tiles(768), tiles(768)],
            lambda x, weight, bias: ttnn.layer_norm(x, weight=weight, bias=bias),
            lambda x, weight, bias: F.layer_norm(x, [768], weight, bias),
        ),
        "rms_norm": case(
            [tiles(1, 1, 256, 4096), tiles(4096)],
            lambda x, weight: ttnn.rms_norm(x, weight=weight),
            lambda x, weight: F.rms_norm(x, [4096], weight),
        ),
        "batch_norm": case(
            [tiles(4, 64, 56, 56), channels, Operand(channels.shape, below=9)],
            lambda x, mean, variance: ttnn.batch_norm(x, running_mean=mean, running_var=variance),
            lambda x, mean, variance: F.batch_norm(x, mean.flatten(), variance.flatten().to(x.dtype)),
        ),
        "batch_norm, training": case(
            [tiles(4, 64, 56, 56)],
            partial(ttnn.batch_norm, training=True),
            lambda x: F.batch_norm(x, None, None, training=True),
        ),
        "group_norm": case(
            [tiles(1, 1, 4096, 256)],
            partial(ttnn.group_norm, num_groups=32, core_grid=ttnn.CoreGrid(y=8, x=8), inplace=False, num_out_blocks=2),
            lambda x: F.group_norm(x.view(1, 64, 64, 256).permute(0, 3, 1, 2), 32),
        ),
    }


def permuted(operand: Operand, *order: int) -> Contenders:
    return case([operand], lambda x: ttnn.permute(x, order), lambda x: x.permute(order).contiguous())


def movement() -> dict[str, Contenders]:
    tokens, heads, square = tiles(8, 128, 768), tiles(8, 12, 128, 64), tiles(1024, 1024)
    return {
        "reshape, into heads": case(
            [tokens], lambda x: ttnn.reshape(x, [8, 128, 12, 64]), lambda x: x.view(8, 128, 12, 64).clone()
        ),
        "reshape, from heads": case(
            [tiles(8, 128, 12, 64)], lambda x: ttnn.reshape(x, [8, 128, 768]), lambda x: x.view(8, 128, 768).clone()
        ),
        "permute, heads": permuted(tiles(8, 128, 12, 64), 0, 2, 1, 3),
        "permute, keys": permuted(heads, 0, 1, 3, 2),
        "permute, channels last": permuted(rows(4, 64, 56, 56), 0, 2, 3, 1),
        "permute, channels first": permuted(tiles(4, 56, 56, 64), 0, 3, 1, 2),
        "split into heads": case(
            [tiles(4, 1, 128, 2304)],
            partial(ttnn.experimental.nlp_create_qkv_heads, num_heads=12, transpose_k_heads=False),
            lambda x: x.view(4, 128, 3, 12, 64).permute(2, 0, 3, 1, 4).contiguous(),
        ),
        "concatenate_heads": case(
            [heads], ttnn.transformer.concatenate_heads, lambda x: x.transpose(1, 2).contiguous()
        ),
        "concat, channels": case(
            [rows(1, 56, 56, 128), rows(1, 56, 56, 64)], lambda *x: ttnn.concat(x, 3), lambda *x: torch.cat(x, 3)
        ),
        "concat, tokens": case(
            [tiles(8, 1, 768), tiles(8, 196, 768)], lambda *x: ttnn.concat(x, 1), lambda *x: torch.cat(x, 1)
        ),
        "slice, half": case([tiles(8, 32, 128, 64)], lambda x: x[..., 32:], lambda x: x[..., 32:].contiguous()),
        "slice, steps": case([rows(1, 112, 112, 96)], lambda x: x[:, ::2, ::2], lambda x: x[:, ::2, ::2].contiguous()),
        "pad": case(
            [rows(4, 56, 56, 64)],
            lambda x: ttnn.pad(x, [(0, 0), (1, 1), (1, 1), (0, 0)], 0.0),
            lambda x: F.pad(x, (0, 0, 1, 1, 1, 1)),
        ),
        "repeat": case([tiles(1, 1, 197, 768)], lambda x: ttnn.repeat(x, [8, 1, 1, 1]), lambda x: x.repeat(8, 1, 1, 1)),
        "repeat_interleave": case(
            [tiles(1, 8, 256, 128)], lambda x: ttnn.repeat_interleave(x, 4, 1), lambda x: x.repeat_interleave(4, 1)
        ),
        "roll": case(
            [rows(2, 56, 56, 96)], lambda x: ttnn.roll(x, [-3, -3], [1, 2]), lambda x: x.roll([-3, -3], [1, 2])
        ),
        "gather, rows": case(
            [square, indices(1024, 1024, 512)], lambda x, at: ttnn.gather(x, 1, at), lambda x, at: x.gather(1, at)
        ),
        "gather, columns": case(
            [square, indices(1024, 512, 1024)], lambda x, at: ttnn.gather(x, 0, at), lambda x, at: x.gather(0, at)
        ),
        "scatter": case(
            [rows(1024, 1024), indices(1024, 1024, 128, layout=ttnn.ROW_MAJOR_LAYOUT), rows(1024, 128)],
            lambda x, at, values: ttnn.scatter(x, 1, at, values),
            lambda x, at, values: x.scatter(1, at, values),
        ),
        "embedding": case(
            [indices(30522, 8, 128, layout=ttnn.ROW_MAJOR_LAYOUT), rows(30522, 768)],
            partial(ttnn.embedding, layout=ttnn.TILE_LAYOUT),
            F.embedding,
        ),
        "untilize": case(
            [square],
            lambda x: ttnn.to_layout(x, ttnn.ROW_MAJOR_LAYOUT),
            lambda x: x.view(32, 32, 2, 2, 16, 16).permute(0, 2, 4, 1, 3, 5).contiguous(),
        ),
        "clone": case([tokens], ttnn.clone, torch.clone),
    }


def products() -> dict[str, Contenders]:
    heads = tiles(8, 12, 128, 64)
    return {
        "matmul, tokens": case([tiles(1, 197, 768), tiles(768, 768)], ttnn.matmul, torch.matmul),
        "matmul, scores": case([heads, tiles(8, 12, 64, 128)], ttnn.matmul, torch.matmul),
        "matmul, 32 users": case([tiles(32, 1024), tiles(1024, 2048)], ttnn.matmul, torch.matmul),
        "matmul, float32": case([tiles(512, 512, dtype=ttnn.float32)] * 2, ttnn.matmul, torch.matmul),
        "matmul, bfloat8_b": case(
            [tiles(128, 1024), tiles(1024, 2048, dtype=ttnn.bfloat8_b)], ttnn.matmul, torch.matmul
        ),
        "matmul, bfloat4_b": case([tiles(1, 2048), tiles(2048, 2048, dtype=ttnn.bfloat4_b)], ttnn.matmul, torch.matmul),
        "attention": case(
            [heads] * 3,
            partial(ttnn.transformer.scaled_dot_product_attention, is_causal=False),
            F.scaled_dot_product_attention,
        ),
        "attention, decoding": case(
            [tiles(1, 1, 32, 128), *[tiles(1, 8, 1024, 128)] * 2],
            partial(ttnn.transformer.scaled_dot_product_attention_decode, cur_pos=[1023]),
            lambda query, *cache: F.scaled_dot_product_attention(query.view(1, 8, 4, 128), *cache),
        ),
        "rotary_embedding": case(
            [tiles(1, 32, 256, 128), *[tiles(1, 1, 256, 128)] * 2],
            ttnn.experimental.rotary_embedding,
            lambda x, cos, sin: x * cos + torch.cat([-x[..., 64:], x[..., :64]], -1) * sin,
        ),
    }


def pictures() -> dict[str, Contenders]:
    def pool(op: Function, *shape: int, **window: Any) -> Function:
        return lambda x: op(x, *shape, **window)

    halving = {"kernel_size": (3, 3), "stride": (2, 2), "padding": (1, 1)}
    return {
        "conv, 3 channels": partial(convolutions.contenders, 1, 224, 3, 64, size=7, stride=2),
        "conv, 1x1": partial(convolutions.contenders, 1, 56, 64, 256, size=1),
        "conv, 3x3": partial(convolutions.contenders, 1, 64, 128, 128),
        "conv, depthwise": partial(convolutions.contenders, 1, 56, 144, 144, groups=144),
        "conv, 32 groups": partial(convolutions.contenders, 1, 56, 256, 256, groups=32),
        "max_pool2d": on_images(
            (1, 112, 112, 64),
            pool(ttnn.max_pool2d, 1, 112, 112, 64, dilation=(1, 1), **halving),
            partial(F.max_pool2d, **halving),
        ),
        "avg_pool2d": on_images(
            (1, 112, 112, 64), pool(ttnn.avg_pool2d, 1, 112, 112, 64, **halving), partial(F.avg_pool2d, **halving)
        ),
        "global_avg_pool2d": on_images(
            (8, 7, 7, 2048), ttnn.global_avg_pool2d, lambda x: F.adaptive_avg_pool2d(x, 1), flat=False
        ),
        **{
            f"upsample, {mode}": on_images(
                (1, 64, 64, 64),
                partial(ttnn.upsample, scale_factor=2, mode=mode),
                partial(F.interpolate, scale_factor=2, mode=mode),
                flat=False,
            )
            for mode in ("nearest", "bilinear")
        },
    }


def cases() -> Iterator[tuple[str, Contenders]]:
    for family in (element_wise, reductions, norms, movement, products, pictures):
        yield from family().items()


def run(device: ttnn.MeshDevice) -> None:
    ratios = {}
    for name, contenders in cases():
        ours, *theirs = race(contenders(device), rounds=5, seconds_a_sample=0.01)
        ratios[name] = ours / min(theirs)
        print(f"{name:32} {ours * 1e3:9.3f} {min(theirs) * 1e3:9.3f} {ratios[name]:6.2f}")
    worst = max(ratios, key=ratios.__getitem__)
    report(f"{len(ratios)} ops at models' sizes: geometric mean", statistics.geometric_mean(ratios.values()), "x", 1)
    report(f"{len(ratios)} ops at models' sizes: the worst, {worst}", ratios[worst], "x", 3)
