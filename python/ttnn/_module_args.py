"""The arguments that TT-NN's ops need for a PyTorch model's layers, found by running it once."""

import contextlib
import functools
from collections.abc import Callable
from typing import Any

import torch

import ttnn
from ttnn.dot_access import DotAccessDict


class ModuleArgs(DotAccessDict):
    """One layer's settings, and the size of its input."""


class Conv2dArgs(ModuleArgs):
    pass


class ConvTranspose2dArgs(ModuleArgs):
    pass


class MaxPool2dArgs(ModuleArgs):
    pass


class GroupNormArgs(ModuleArgs):
    pass


def _arguments_of(module: Any, shape: Any, device: Any) -> ModuleArgs | None:
    def described(kind: type[ModuleArgs], fields: str, **more: Any) -> ModuleArgs:
        sizes = {"batch_size": shape[0], "input_height": shape[-2], "input_width": shape[-1]}
        return kind({field: getattr(module, field) for field in fields.split()}, **sizes, dtype=ttnn.bfloat16, **more)

    window = "kernel_size stride padding dilation"
    if isinstance(module, torch.nn.MaxPool2d):
        return described(MaxPool2dArgs, window, input_channels=shape[1])
    if isinstance(module, torch.nn.GroupNorm):
        return described(GroupNormArgs, "num_groups num_channels eps affine")
    if not isinstance(module, torch.nn.Conv2d | torch.nn.ConvTranspose2d):
        return None
    return described(
        ConvTranspose2dArgs if module.transposed else Conv2dArgs,
        f"in_channels out_channels {window} groups padding_mode" + " output_padding" * module.transposed,
        math_fidelity=ttnn.MathFidelity.HiFi4,
        weights_dtype=ttnn.bfloat16,
        use_1d_systolic_array=True,
        enable_auto_formatting=False,
        conv_blocking_and_parallelization_config_override={},
        device=device,
    )


def infer_ttnn_module_args(*, model: Any, run_model: Callable[[Any], Any] | None, device: Any) -> Any:
    """A tree of the modules that `run_model(model)` calls, each under its caller and by the last part of its name.

    So a ModuleList, which is never called, leaves its members to its owner.
    """
    if run_model is None:
        return None
    callers = [DotAccessDict()]

    def enter(name: str, module: Any, args: Any, kwargs: Any) -> None:
        shape = next((value.shape for value in (*args, *kwargs.values()) if torch.is_tensor(value)), None)
        found = (shape and _arguments_of(module, shape, device)) or DotAccessDict()
        callers[-1][name] = found
        if name.isdigit():
            callers[-1][int(name)] = found
        callers.append(DotAccessDict() if isinstance(found, ModuleArgs) else found)

    def leave(*_: Any) -> None:
        callers.pop()

    with contextlib.ExitStack() as hooks:
        for path, module in model.named_modules():
            hooks.enter_context(
                module.register_forward_pre_hook(functools.partial(enter, path.rpartition(".")[2]), with_kwargs=True)
            )
            hooks.enter_context(module.register_forward_hook(leave, always_call=True))
        run_model(model)
    return callers[0].get("", callers[0])
