"""References for the `_bw` ops: PyTorch's autograd, through the references of the forward ops."""

import inspect
from collections.abc import Callable
from typing import Any

import torch
from torch.nn import functional

Reference = Callable[..., Any]


def _gelu(x: Any, variant: Any = None, approximate: str = "none") -> Any:
    return functional.gelu(x, approximate="tanh" if "Tanh" in str(variant) else approximate)


# Where the forward op has another name or other arguments.
FORWARD: dict[str, Reference] = {
    "add": lambda a, b: a + b,
    "addalpha": lambda a, b, alpha=1.0: a + alpha * b,
    "addcdiv": lambda a, b, c, alpha: a + alpha * b / c,
    "addcmul": lambda a, b, c, alpha: a + alpha * b * c,
    "assign": lambda a, b=0: a + b,
    "bias_gelu": lambda a, b, variant=None, approximate="none": _gelu(a + b, variant, approximate),
    "concat": lambda a, b, dim=0: torch.cat([a, b], dim),
    "div": lambda a, b, rounding_mode=None: torch.div(a, b, rounding_mode=rounding_mode),
    "div_no_nan": lambda a, scalar: a / scalar if scalar else a * 0,
    "fill": lambda a: a * 0,
    "fill_zero": lambda a: a * 0,
    "gelu": _gelu,
    "hardtanh": lambda a, min=-1.0, max=1.0: functional.hardtanh(a, min, max),
    "ldexp": lambda a, b: a * 2**b,
    "leaky_relu": lambda a, negative_slope=0.01: functional.leaky_relu(a, negative_slope),
    "logiteps": lambda a, eps=0.0: torch.logit(a, None if eps < 0 else eps),
    "max": torch.maximum,
    "min": torch.minimum,
    "mul": lambda a, b: a * b,
    "prod": lambda a, dim=None: a.prod() if dim is None else a.prod(dim, keepdim=True),
    "sub": lambda a, b: a - b,
    "subalpha": lambda a, b, alpha=1.0: a - alpha * b,
    "threshold": lambda a, min, max: functional.threshold(a, min, max),
    "where": lambda condition, a, b: torch.where(condition != 0, a, b),
}


def through_autograd(name: str, forward: Reference) -> Reference:
    """A function of the result's gradient and the forward op's arguments, which gives the tensors' gradients."""
    known = () if inspect.isbuiltin(forward) else inspect.signature(forward).parameters

    def reference(grad_tensor: Any, *args: Any, **kwargs: Any) -> list[Any]:
        leaves = [
            value.detach().requires_grad_(value.is_floating_point() or value.is_complex())
            if torch.is_tensor(value)
            else value
            for value in args
        ]
        result = forward(*leaves, **{key: value for key, value in kwargs.items() if key in known})
        operands = [leaf for leaf in leaves[name == "where" :] if torch.is_tensor(leaf)][
            : 1 if name in ("clamp", "clip") else None
        ]
        grad = grad_tensor.flatten()[0] if result.dim() == 0 else grad_tensor
        gradients = torch.autograd.grad(result, operands, grad, materialize_grads=True)
        # Upstream's tests expect a complex one's parts side by side.
        return [torch.cat((each.real, each.imag), -1) if each.is_complex() else each for each in gradients]

    return reference
