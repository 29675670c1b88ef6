"""Ops that a program defines in Python. One that is registered for `cuda` must be found for the CPU's tensors."""

import weakref
from collections.abc import Callable
from typing import Any

import torch

from tilework._gpu.places import Place, place_of, unmarked_on_cuda
from tilework._gpu.tensors import tensors_in
from tilework._torch_modes import suspended, with_modes

Function = Callable[..., Any]

# For each library and op, the functions by their dispatch keys.
_registered: weakref.WeakKeyDictionary[Any, dict[str, dict[str, Function]]] = weakref.WeakKeyDictionary()


def _by_place(name: str, functions: dict[str, Function]) -> Function:
    def call(*args: Any, **kwargs: Any) -> Any:
        places = set(map(place_of, tensors_in([*args, *kwargs.values()])))
        key = "CUDA" if Place.CUDA in places or (not places and "CUDA" in functions) else "CPU"
        if key not in functions:
            raise NotImplementedError(f"Could not run '{name}' with arguments from the '{key}' backend.")
        return functions[key](*args, **kwargs)

    return with_modes(call)


def _as_on_the_cpu(opcheck: Function) -> Function:
    """It would make fake tensors that are really on `cuda`, and those need a driver. The op still sees `cuda`."""

    def check(op: Any, args: Any, *rest: Any, **options: Any) -> Any:
        with unmarked_on_cuda(Place.CUDA in map(place_of, tensors_in(args))), suspended():
            return opcheck(op, args, *rest, **options)

    return check


def install() -> None:
    torch.library.opcheck = _as_on_the_cpu(torch.library.opcheck)
    register = torch.library.Library.impl

    def register_for_both(self: Any, op_name: Any, fn: Function, dispatch_key: str = "", **options: Any) -> None:
        key = dispatch_key or self.dispatch_key
        # PyTorch's own ops must keep their kernels for the CPU.
        is_users = self.ns not in ("aten", "prims") and fn is not torch.library.fallthrough_kernel
        if not is_users or key not in ("CPU", "CUDA", "", "CompositeExplicitAutograd", "CompositeImplicitAutograd"):
            register(self, op_name, fn, dispatch_key, **options)
        elif key in ("CPU", "CUDA"):
            name = op_name if isinstance(op_name, str) else op_name.name()
            functions = _registered.setdefault(self, {}).setdefault(name, {})
            if not functions:
                register(self, op_name, _by_place(name, functions), "CPU", **options)
            functions[key] = fn
        else:
            register(self, op_name, with_modes(fn), dispatch_key, **options)

    torch.library.Library.impl = register_for_both
