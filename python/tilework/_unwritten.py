"""Fills what `torch.empty` gives with a pattern, by which the sanitizer knows memory that nothing has written."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import torch

from tilework import _torch_modes

_EMPTY = {
    getattr(owner, name)
    for owner, names in (
        (torch._C._VariableFunctions, ("empty", "empty_like", "empty_strided", "empty_permuted")),
        (torch._C.TensorBase, ("new_empty", "new_empty_strided")),
    )
    for name in names
}


def _fill(tensor: Any) -> None:
    from ttnn import _native

    # A bool with other bits than 0 and 1 would upset PyTorch itself.
    if tensor.is_cpu and tensor.layout == torch.strided and tensor.dtype != torch.bool:
        storage = tensor.untyped_storage()
        is_wide_float = tensor.is_floating_point() and tensor.element_size() > 1
        _native._mark_unwritten(storage.data_ptr(), storage.nbytes(), is_wide_float)
        storage._tilework_began_empty = True


class _Filling(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    def __torch_function__(self, func: Callable[..., Any], _types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        if not torch.compiler.is_compiling() and func in _EMPTY and type(result) is torch.Tensor:
            with torch._C.DisableTorchFunction():
                if torch._C._has_storage(result) and "out" not in (kwargs or {}):
                    _fill(result)
        return result


_mode = _Filling()


def begin() -> None:
    _torch_modes.install(_mode)


@contextlib.contextmanager
def marking() -> Iterator[None]:
    if _torch_modes.is_installed(_mode):
        yield
        return
    begin()
    try:
        yield
    finally:
        _torch_modes.remove(_mode)
