"""Convolutions of bfloat16 tiles with prepared weights, beside PyTorch's best dtype and memory format."""

from functools import partial
from typing import Any

import torch
import torch.nn.functional as F

import ttnn
from bench.timing import Work

# Batch, side, input channels, output channels: three of ResNet-50's layers, and sizes that fill no tile.
CASES = [(4, 56, 64, 64), (4, 28, 128, 128), (4, 14, 256, 256), (1, 75, 100, 90)]


def contenders(
    batch: int,
    side: int,
    inputs: int,
    outputs: int,
    device: ttnn.MeshDevice,
    *,
    size: int = 3,
    stride: int = 1,
    groups: int = 1,
) -> list[Work]:
    x, bias = torch.randn(batch, inputs, side, side), torch.randn(outputs)
    weight = torch.randn(outputs, inputs // groups, size, size)
    pixels = x.permute(0, 2, 3, 1).reshape(1, 1, -1, inputs)
    convolve: Any = partial(
        ttnn.conv2d,
        input_tensor=ttnn.from_torch(pixels, ttnn.bfloat16, layout=ttnn.TILE_LAYOUT, device=device),
        device=device,
        in_channels=inputs,
        out_channels=outputs,
        batch_size=batch,
        input_height=side,
        input_width=side,
        kernel_size=(size, size),
        stride=(stride, stride),
        padding=(size // 2, size // 2),
        groups=groups,
        conv_config=ttnn.Conv2dConfig(config_tensors_in_dram=True),
    )
    _, prepared = convolve(
        weight_tensor=ttnn.from_torch(weight, ttnn.bfloat16),
        bias_tensor=ttnn.from_torch(bias.reshape(1, 1, 1, -1), ttnn.bfloat16),
        return_weights_and_bias=True,
    )
    found: list[Work] = [partial(convolve, weight_tensor=prepared[0], bias_tensor=prepared[1])]
    for dtype in (torch.float32, torch.bfloat16):
        for order in (torch.contiguous_format, torch.channels_last):
            operands = (t.to(dtype).contiguous(memory_format=order) for t in (x, weight))
            found.append(partial(F.conv2d, *operands, bias.to(dtype), stride, size // 2, groups=groups))
    return found
