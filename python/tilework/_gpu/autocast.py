"""Autocast for `cuda`. The CPU's does the casting, and a mode adds the ops that only a GPU's runs in float32."""

import contextlib
from collections.abc import Callable
from typing import Any

import torch
from torch.nn import functional

_IN_FLOAT32 = {
    getattr(owner, name)
    for name in (
        *("acos", "asin", "cosh", "erfinv", "exp", "expm1", "log", "log10", "log1p", "log2", "pow", "__pow__", "rsqrt"),
        *("reciprocal", "sinh", "tan", "softplus", "layer_norm", "group_norm", "norm", "normalize", "logsumexp"),
        *("softmax", "log_softmax", "softmin", "sum", "cumsum", "cumprod", "cosine_similarity", "dist", "renorm"),
    )
    for owner in (torch, torch.Tensor, functional)
    if hasattr(owner, name)
}


def _widened(value: Any) -> Any:
    is_narrow = torch.is_tensor(value) and value.dtype in (torch.float16, torch.bfloat16) and value.is_cuda
    return value.float() if is_narrow else value


class _Widening(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    def __torch_function__(self, func: Callable[..., Any], _types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if func in _IN_FLOAT32 and torch.is_autocast_enabled("cuda"):
            return func(*map(_widened, args), **{name: _widened(value) for name, value in kwargs.items()})
        return func(*args, **kwargs)


def install() -> None:
    enter, leave = torch.autocast.__enter__, torch.autocast.__exit__

    def enter_both(self: Any) -> Any:
        entered = enter(self)
        inner = contextlib.ExitStack()
        vars(self).setdefault("_tilework_inner", []).append(inner)
        if self.device == "cuda":
            is_on = torch.is_autocast_enabled("cuda") and self.fast_dtype in (torch.float16, torch.bfloat16)
            inner.enter_context(torch.autocast("cpu", self.fast_dtype if is_on else None, is_on, self._cache_enabled))
            if is_on:
                inner.enter_context(_Widening())
        return entered

    def leave_both(self: Any, *exception: Any) -> Any:
        self._tilework_inner.pop().close()
        return leave(self, *exception)

    torch.autocast.__enter__ = enter_both
    torch.autocast.__exit__ = leave_both
