"""Padding and comparing PyTorch tensors on the host."""

import struct
from typing import Any

import torch

from ttnn.core import divup as divup
from ttnn.core import roundup as roundup

_nearest_y = roundup


def roundup32(a: int) -> int:
    return roundup(a, 32)


_nearest_32 = roundup32


def _padded_to_tiles(x: Any, shape: tuple[int, ...]) -> Any:
    if not 1 <= x.dim() <= 4:
        raise AssertionError(f"Only tensors with dimension 1-4 supported, but this is {tuple(x.shape)}")
    rows, cols = shape[-2:]
    return torch.nn.functional.pad(x.reshape(shape).float(), (0, -cols % 32, 0, -rows % 32))


def pad_activation(x: Any) -> Any:
    """As float32 in whole tiles, with four dimensions. The first of two or more is the batch."""
    batch, *rest = x.shape if x.dim() > 1 else (1, *x.shape)
    return _padded_to_tiles(x, (batch, *(1, 1, *rest)[-3:]))


def pad_weight(x: Any) -> Any:
    """As float32 in whole tiles. A vector or a matrix gets four dimensions."""
    return _padded_to_tiles(x, tuple(x.shape) if x.dim() > 2 else (1, 1, 1, *x.shape)[-4:])


def tilize(x: Any) -> Any:
    """Gives `x`, as upstream's does now that tensors take their values in row-major order."""
    return x


untilize = tilize


def tilize_to_list(x: Any) -> Any:
    return x.flatten().tolist()


def tt2torch(ttx: Any) -> Any:
    return ttx.cpu().to_torch()


tt2torch_rm = tt2torch


def float_to_bits(x: float) -> int:
    return int.from_bytes(struct.pack("<f", x), "little", signed=True)


def print_diff_argmax(a: Any, b: Any, annotation: str = "") -> float:
    """Prints where the tensors differ most, and gives that difference."""
    differences = (a - b).abs().flatten()
    worst = int(differences.argmax())
    print(
        f"{annotation} largest difference at {worst}: {a.flatten()[worst].item()} against {b.flatten()[worst].item()}"
    )
    return float(differences[worst])


def is_close(
    a: Any, b: Any, rtol: float = 8e-2, atol: float = 8e-2, max_mag: float = 4.0, max_mag_fraction: float = 0.02
) -> Any:
    """Whether each pair is near in value, or in the ratio of their sizes, as they are or with 1 added to both."""
    near = (a - b).abs() < max(atol, max_mag * max_mag_fraction)
    for added in (0, 1):
        near |= ((a.abs() + added) / (b.abs() + added) - 1).abs() < rtol
    return near.all()


def find_closest_largest_divisor(num: int, start_divisor: int) -> int:
    return next(divisor for divisor in range(start_divisor, 0, -1) if num % divisor == 0)


def find_closest_largest_divisor_with_num_padding(num: int, start_divisor: int) -> int:
    """The most parts, of equal size after padding, of which none is all padding."""
    return next(parts for parts in range(start_divisor, 0, -1) if -num % parts < divup(num, parts))
