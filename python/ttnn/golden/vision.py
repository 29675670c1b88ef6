"""References for convolutions, pools, resampling, and the norms and softmaxes that take masks or channels."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch.nn import functional

from ttnn.golden.elementwise import activated

Reference = Callable[..., Any]


def _channels_first(pixels: Any, *sizes: int) -> Any:
    return pixels.reshape(*sizes, -1).movedim(-1, 1)


def _flattened(images: Any) -> Any:
    return images.movedim(1, -1).reshape(1, 1, -1, images.shape[1])


def _conv2d(
    input_tensor: Any,
    weight_tensor: Any,
    batch_size: int,
    input_height: int,
    input_width: int,
    stride: Any = 1,
    padding: Any = (0, 0),
    dilation: Any = 1,
    groups: int = 1,
    bias_tensor: Any = None,
    conv_config: Any = None,
) -> Any:
    top, bottom, left, right = padding if len(padding) == 4 else (padding[0], padding[0], padding[1], padding[1])
    mode = "replicate" if conv_config and conv_config.padding_mode.name == "Replicate" else "constant"
    images = _channels_first(input_tensor, batch_size, input_height, input_width).float()
    images = functional.pad(images, (left, right, top, bottom), mode)
    bias = None if bias_tensor is None else bias_tensor.flatten().float()
    sums = _flattened(functional.conv2d(images, weight_tensor.float(), bias, stride, 0, dilation, groups or 1))
    return activated(sums, [conv_config.activation if conv_config else None])


def _max_pool2d(
    input_tensor: Any,
    batch_size: int,
    input_h: int,
    input_w: int,
    channels: int,
    kernel_size: Any,
    stride: Any,
    padding: Any,
    dilation: Any,
    ceil_mode: bool = False,
) -> Any:
    images = _channels_first(input_tensor, batch_size, input_h, input_w)[:, :channels]
    return _flattened(functional.max_pool2d(images, kernel_size, stride, padding, dilation, ceil_mode))


def _avg_pool2d(
    input_tensor: Any,
    batch_size: int,
    input_h: int,
    input_w: int,
    channels: int,
    kernel_size: Any,
    stride: Any,
    padding: Any,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> Any:
    images = _channels_first(input_tensor, batch_size, input_h, input_w)[:, :channels]
    return _flattened(
        functional.avg_pool2d(images, kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override)
    )


def _adaptive(pool: Reference) -> Reference:
    def reference(
        input_tensor: Any, batch_size: int, input_h: int, input_w: int, channels: int, output_size: Any
    ) -> Any:
        return _flattened(pool(_channels_first(input_tensor, batch_size, input_h, input_w)[:, :channels], output_size))

    return reference


def _upsample(input_tensor: Any, scale_factor: Any, mode: str = "nearest") -> Any:
    return functional.interpolate(input_tensor.movedim(-1, 1), scale_factor=scale_factor, mode=mode).movedim(1, -1)


def _grid_sample(
    input_tensor: Any,
    grid: Any,
    mode: str = "bilinear",
    padding_mode: str = "zeros",
    align_corners: bool = False,
    batch_output_channels: bool = False,
) -> Any:
    points = grid.float().reshape(*grid.shape[:2], -1, 2)
    sampled = functional.grid_sample(input_tensor.float().movedim(-1, 1), points, mode, padding_mode, align_corners)
    sampled = sampled.movedim(1, -1).to(input_tensor.dtype)
    return sampled.reshape(*grid.shape[:3], -1) if batch_output_channels else sampled


def _rotate(
    input_tensor: Any, angle: float, center: Any = None, fill: float = 0.0, interpolation_mode: str = "nearest"
) -> Any:
    batch, height, width, _ = input_tensor.shape
    middle = torch.tensor(center or (width / 2, height / 2), dtype=torch.float64)
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    centres = torch.stack(torch.meshgrid(torch.arange(width), torch.arange(height), indexing="xy"), -1) + 0.5
    sources = (centres - middle) @ middle.new_tensor([[cos, sin], [-sin, cos]]) + middle
    grid = (2 * sources / middle.new_tensor([width, height]) - 1).expand(batch, -1, -1, -1)
    return (_grid_sample(input_tensor.float() - fill, grid, interpolation_mode) + fill).to(input_tensor.dtype)


def _scale_mask_softmax(input_tensor: Any, scale: float | None = None, mask: Any = None) -> Any:
    return (input_tensor.float() * (1 if scale is None else scale) + (0 if mask is None else mask)).softmax(-1)


def _group_norm(
    input_tensor: Any, num_groups: int, epsilon: float = 1e-12, weight: Any = None, bias: Any = None
) -> Any:
    gain, shift = (None if values is None else values.flatten().float() for values in (weight, bias))
    return torch.group_norm(input_tensor.float().movedim(-1, 1), num_groups, gain, shift, epsilon).movedim(1, -1)


def _batch_norm(
    input: Any,
    running_mean: Any = None,
    running_var: Any = None,
    training: bool = False,
    eps: float = 1e-5,
    weight: Any = None,
    bias: Any = None,
) -> Any:
    if training:
        running_var, running_mean = torch.var_mean(input, (0, 2, 3), correction=0, keepdim=True)
    normalized = (input - running_mean) / (running_var + eps).sqrt()
    return normalized * (1 if weight is None else weight) + (0 if bias is None else bias)


REFERENCES: dict[str, Reference] = {
    "conv2d": _conv2d,
    "max_pool2d": _max_pool2d,
    "avg_pool2d": _avg_pool2d,
    "global_avg_pool2d": lambda input_tensor: input_tensor.mean((1, 2), keepdim=True),
    "adaptive_avg_pool2d": _adaptive(functional.adaptive_avg_pool2d),
    "adaptive_max_pool2d": _adaptive(functional.adaptive_max_pool2d),
    "upsample": _upsample,
    "grid_sample": _grid_sample,
    "rotate": _rotate,
    "softmax_in_place": lambda input_tensor, dim=-1: input_tensor.softmax(dim),
    "scale_mask_softmax": _scale_mask_softmax,
    "scale_mask_softmax_in_place": _scale_mask_softmax,
    "scale_causal_mask_hw_dims_softmax_in_place": _scale_mask_softmax,
    "group_norm": _group_norm,
    "batch_norm": _batch_norm,
}
