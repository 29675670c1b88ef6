"""`enable_comparison_mode`: each op's result on each chip is compared with its golden function's."""

import contextlib
import inspect
import threading
import warnings
from pathlib import Path
from typing import Any

import ttnn
from tilework import ComparisonWarning

# Their references would draw other numbers.
_RANDOM = ("rand", "randn", "uniform", "bernoulli", "sampling", "dropout")


class _Pending(threading.local):
    """The references' results for the calls that have begun, by the id of their arguments."""

    def __init__(self) -> None:
        self.expected: dict[int, list[Any]] = {}


_pending = _Pending()
_hooks = contextlib.ExitStack()


def _tensors_in(value: Any, kind: Any = None) -> list[Any]:
    if isinstance(value, list | tuple):
        return [tensor for item in value for tensor in _tensors_in(item, kind)]
    return [value] if isinstance(value, kind or ttnn.Tensor) else []


def _on_chip(value: Any, chip: int) -> Any:
    if isinstance(value, list | tuple):
        return type(value)(_on_chip(item, chip) for item in value)
    if not isinstance(value, ttnn.Tensor):
        return value
    parts = ttnn.get_device_tensors(value)
    values = parts[chip % len(parts)].to_torch()
    return values.float() if values.is_floating_point() else values.long()


def _before(operation: Any, args: Any, kwargs: dict[str, Any]) -> None:
    """The reference runs first, since the op may overwrite or free its operands."""
    operands = [tensor for tensor in _tensors_in([args, list(kwargs.values())]) if tensor.device() is not None]
    golden = operation.golden_function
    _pending.expected.pop(id(args), None)
    if (
        golden is None
        or operation.__name__ in _RANDOM
        or not operands
        or not all(map(ttnn.Tensor.is_allocated, operands))
    ):
        return
    if ttnn.is_trace_capture_active(operands[0].device()):
        return
    try:
        _pending.expected[id(args)] = [
            golden(*_on_chip(args, chip), **{name: _on_chip(value, chip) for name, value in kwargs.items()})
            for chip in range(len(ttnn.get_device_tensors(operands[0])))
        ]
    except (RuntimeError, TypeError, ValueError, IndexError) as error:
        _warn(f"{operation} was not compared, since its golden function failed: {error}")


def _after(operation: Any, args: Any, kwargs: dict[str, Any], result: Any) -> None:
    import torch

    for chip, expected in enumerate(_pending.expected.pop(id(args), [])):
        for wanted, given in zip(_tensors_in(expected, torch.Tensor), _tensors_in(result), strict=False):
            values = _on_chip(given, chip)
            if values.numel() != wanted.numel():
                shapes = f"{list(wanted.shape)} for {given.shape}"
                _warn(f"{operation} was not compared, since its golden function gives {shapes}")
                continue
            pcc = _agreement(wanted.detach().double().flatten(), values.double().flatten())
            if pcc < (least := ttnn.CONFIG.comparison_mode_pcc):
                figures = f"the correlation is {pcc:.6f}, and {least} is required"
                message = f"{operation} departs from its golden function on chip {chip}: {figures}"
                if ttnn.CONFIG.comparison_mode_should_raise_exception:
                    raise RuntimeError(message)
                _warn(message)
                return


def _agreement(wanted: Any, given: Any) -> float:
    """A constant has no correlation, so it only has to be near."""
    if wanted.numel() == 0 or wanted.min() == wanted.max():
        return float(given.allclose(wanted, rtol=2**-7, atol=1e-4, equal_nan=True))
    return ttnn.pearson_correlation_coefficient(wanted, given)


def _warn(message: str) -> None:
    """At the program's own line."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and Path(frame.f_code.co_filename).is_relative_to(Path(__file__).parent):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, ComparisonWarning, stacklevel=level)


def follow(is_enabled: bool) -> None:
    """The hooks are there only while the mode is on, so that ops are otherwise as quick as ever."""
    _hooks.close()
    if is_enabled:
        _hooks.enter_context(ttnn.register_pre_operation_hook(_before))
        _hooks.enter_context(ttnn.register_post_operation_hook(_after))
