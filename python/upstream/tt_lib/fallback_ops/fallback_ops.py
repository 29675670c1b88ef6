"""PyTorch's own functions and modules, made to take and give TT-NN tensors. With a card, too, they run on the host.

A result has four dimensions, floats as bfloat16, tiles if it fills them, and the device of the first operand that has
one. `output_layout` and `output_on_device` say otherwise.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch.nn import functional

import ttnn

Function = Callable[..., Any]


def _to_host(value: Any, devices: list[Any]) -> Any:
    if isinstance(value, list | tuple):
        return [_to_host(item, devices) for item in value]
    if not isinstance(value, ttnn.Tensor):
        return value
    devices.append(value.device())
    values = ttnn.to_torch(value)
    signed = {torch.bfloat16: torch.float32, torch.uint16: torch.int16, torch.uint32: torch.int32}
    return values.to(signed.get(values.dtype, values.dtype))


def _from_host(value: Any, layout: ttnn.Layout, device: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_from_host(item, layout, device) for item in value]
    values = value.detach().reshape((1,) * (4 - value.dim()) + tuple(value.shape))
    fills_tiles = values.shape[-1] % 32 == values.shape[-2] % 32 == 0
    return ttnn.from_torch(
        values,
        ttnn.bfloat16 if values.is_floating_point() else None,
        layout=layout if fills_tiles else ttnn.ROW_MAJOR_LAYOUT,
        device=device if values.shape[-1] % 2 == 0 else None,
    )


def _on_host(function: Function) -> Function:
    def call(
        *args: Any, output_layout: ttnn.Layout = ttnn.TILE_LAYOUT, output_on_device: bool = True, **kwargs: Any
    ) -> Any:
        devices: list[Any] = []
        result = function(*_to_host(args, devices), **{key: _to_host(value, devices) for key, value in kwargs.items()})
        device = next(filter(None, devices), None) or ttnn.GetDefaultDevice()
        return _from_host(result, output_layout, device if output_on_device else None)

    return call


def reshape(
    input: Any,
    N: int,
    C: int,
    H: int,
    W: int,
    output_layout: ttnn.Layout = ttnn.TILE_LAYOUT,
    output_on_device: bool = True,
) -> Any:
    return _on_host(torch.reshape)(input, (N, C, H, W), output_layout=output_layout, output_on_device=output_on_device)


def _flat(parameter: Any, shape: Any = -1) -> Any:
    return None if parameter is None else parameter.reshape(shape)


full = _on_host(lambda size, fill_value: torch.full(size, float(fill_value)))
tensor_slice = _on_host(lambda input, slices: input[tuple(slices)])
permute = _on_host(torch.permute)
chunk = _on_host(torch.chunk)
concat = _on_host(torch.concat)
pad = _on_host(functional.pad)
interpolate = _on_host(functional.interpolate)
repeat = _on_host(lambda input, sizes: input.repeat(sizes))
repeat_interleave = _on_host(torch.repeat_interleave)
silu = _on_host(functional.silu)
softmax = _on_host(functional.softmax)
conv2d = _on_host(
    lambda input, weight, bias=None, *args, **kwargs: functional.conv2d(input, weight, _flat(bias), *args, **kwargs)
)
group_norm = _on_host(
    lambda input, num_groups, weight=None, bias=None, eps=1e-5: functional.group_norm(
        input, num_groups, _flat(weight), _flat(bias), eps
    )
)
layer_norm = _on_host(
    lambda input, normalized_shape, weight=None, bias=None, eps=1e-5: functional.layer_norm(
        input, normalized_shape, _flat(weight, normalized_shape), _flat(bias, normalized_shape), eps
    )
)
ceil = _on_host(torch.ceil)
floor = _on_host(torch.floor)
trunc = _on_host(torch.trunc)
unary_fmod = binary_fmod = _on_host(torch.fmod)
bitwise_not = _on_host(torch.bitwise_not)
unary_bitwise_or = binary_bitwise_or = _on_host(torch.bitwise_or)
unary_bitwise_and = binary_bitwise_and = _on_host(torch.bitwise_and)
unary_bitwise_xor = binary_bitwise_xor = _on_host(torch.bitwise_xor)
unary_bitwise_right_shift = binary_bitwise_right_shift = _on_host(torch.bitwise_right_shift)
unary_bitwise_left_shift = binary_bitwise_left_shift = _on_host(torch.bitwise_left_shift)
torch_argmax = _on_host(torch.argmax)
torch_argmin = _on_host(torch.argmin)


class _OnHost(torch.nn.Module):  # type: ignore[misc]
    """PyTorch's module, whose parameters and buffers take the values of TT-NN tensors."""

    def __init__(self, module: Any, **state: Any) -> None:
        super().__init__()
        self.pt_fallback = module
        for name, value in state.items():
            if (held := getattr(module, name)) is not None and value is not None:
                held.data = _to_host(value, []).reshape(held.shape).to(held.dtype)

    def forward(self, input: Any) -> Any:
        return _on_host(self.compute)(input)

    def compute(self, input: Any) -> Any:
        return self.pt_fallback(input)


class Conv2d(_OnHost):
    def __init__(self, weights: Any, biases: Any, *args: Any, **kwargs: Any) -> None:
        module = torch.nn.Conv2d(*args, **kwargs)
        module.bias = None if biases is None else module.bias
        super().__init__(module, weight=weights, bias=biases)


class BatchNorm2d(_OnHost):
    def __init__(
        self,
        weights: Any,
        biases: Any,
        running_mean: Any,
        running_var: Any,
        num_batches_tracked: Any,
        *args: Any,
        **kwargs: Any,
    ) -> None:
        state = {"running_mean": running_mean, "running_var": running_var, "num_batches_tracked": num_batches_tracked}
        super().__init__(torch.nn.BatchNorm2d(*args, **kwargs), weight=weights, bias=biases, **state)


class GroupNorm(_OnHost):
    def __init__(self, weights: Any, biases: Any, *args: Any, **kwargs: Any) -> None:
        super().__init__(torch.nn.GroupNorm(*args, **kwargs), weight=weights, bias=biases)


class LayerNorm(_OnHost):
    def __init__(self, weights: Any, biases: Any, *args: Any, **kwargs: Any) -> None:
        super().__init__(torch.nn.LayerNorm(*args, **kwargs), weight=weights, bias=biases)


class _Pool(_OnHost):
    def __init__(self, module: Any, channels_last: bool, reshape_2d: bool = False) -> None:
        super().__init__(module)
        self.channels_last, self.reshape_2d = channels_last, reshape_2d

    def compute(self, input: Any) -> Any:
        if not self.channels_last:
            return self.pt_fallback(input)
        pooled = self.pt_fallback(input.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        return pooled.flatten(0, 2) if self.reshape_2d else pooled


class MaxPool2d(_Pool):
    def __init__(self, *args: Any, channels_last: bool = False, reshape_2d: bool = False, **kwargs: Any) -> None:
        super().__init__(torch.nn.MaxPool2d(*args, **kwargs), channels_last, reshape_2d)


class AdaptiveAvgPool2d(_Pool):
    def __init__(self, output_size: Any, channels_last: bool = False) -> None:
        super().__init__(torch.nn.AdaptiveAvgPool2d(output_size), channels_last)
