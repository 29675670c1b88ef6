"""PyTorch references for the activations that are fused into other ops."""

import inspect
from collections.abc import Callable
from typing import Any

from ttnn._native import UnaryOpType, UnaryWithParam


def get_golden_function_for_activation(
    activation: str | UnaryOpType | UnaryWithParam | None,
) -> Callable[[Any], Any] | None:
    """The reference for an activation with the parameters that it was given; None for none."""
    if activation is None:
        return None
    import torch

    from ttnn.golden import golden_function_of

    kind = activation.op_type if isinstance(activation, UnaryWithParam) else activation
    name = kind.removesuffix("_approx") if isinstance(kind, str) else kind.name.lower()
    if name == "gelu_tanh":
        return lambda x: torch.nn.functional.gelu(x, approximate="tanh")
    reference = golden_function_of(name)
    if reference is None:
        raise RuntimeError(f"{name} is not supported as activation function")
    # A parameter that the reference does not take only chooses an approximation.
    taken = sum(one.kind != one.KEYWORD_ONLY for one in inspect.signature(reference).parameters.values()) - 1
    parameters = activation.params[:taken] if isinstance(activation, UnaryWithParam) else []
    return lambda x: reference(x, *parameters)
