"""Ops as objects: their names, golden functions, and the hooks that run around them."""

import contextlib
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from types import ModuleType
from typing import Any

from ttnn import _native
from ttnn._names import refusing_lacking_keywords
from ttnn.core import from_torch, to_torch

__all__ = [
    "attach_golden_function",
    "get_fallback_function",
    "get_golden_function",
    "query_registered_operations",
    "register_post_operation_hook",
    "register_pre_operation_hook",
    "register_python_operation",
]

Function = Callable[..., Any]

_registry: dict[str, "Operation"] = {}


class Operation(_native._Operation):
    """A function that hooks and graph capture see, and that takes `cq_id` or `queue_id` besides its own arguments."""

    def __init__(
        self, name: str, function: Function, golden_function: Function | None = None, is_listed: bool = True
    ) -> None:
        super().__init__(name, refusing_lacking_keywords(name, function))
        self.function = self.__wrapped__ = function
        self.__module__, _, self.__name__ = name.rpartition(".")
        self.__doc__ = function.__doc__
        self._golden_function = golden_function
        if is_listed:
            _registry[name] = self

    def __reduce__(self) -> str:
        return self.__name__

    def __repr__(self) -> str:
        return self.python_fully_qualified_name

    @property
    def golden_function(self) -> Function | None:
        from ttnn.golden import golden_function_of  # needs PyTorch

        return self._golden_function or golden_function_of(self.python_fully_qualified_name.removeprefix("ttnn."))

    @golden_function.setter
    def golden_function(self, function: Function | None) -> None:
        self._golden_function = function


def register_operations_of(module: ModuleType) -> None:
    """Makes an Operation of each of a module's functions that gives or takes a tensor. Aliases share theirs."""
    made = {id(operation.function): operation for operation in _registry.values()}
    items = [(name, item) for name, item in vars(module).items() if not name.startswith("_") and callable(item)]
    for name, item in sorted(items, key=lambda entry: entry[0] != getattr(entry[1], "__name__", None)):
        written = [signature[0] for signature in getattr(item, "__nb_signature__", ())]
        written += map(str, getattr(item, "__annotations__", {}).values())
        if not isinstance(item, type | Operation) and any(re.search(r"\bTensor\b", text) for text in written):
            if id(item) not in made:
                made[id(item)] = Operation(f"{module.__name__}.{name}", item)
            setattr(module, name, made[id(item)])


def register_python_operation(
    *, name: str, golden_function: Function | None = None, **_: Any
) -> Callable[[Function], Operation]:
    """A decorator that makes a function an op."""
    return lambda function: Operation(name, function, golden_function)


def query_registered_operations(include_experimental: bool = False) -> list[Operation]:
    """Every op, once, in the order of their names."""
    return [_registry[name] for name in sorted(_registry) if include_experimental or ".experimental." not in name]


def attach_golden_function(operation: Operation, golden_function: Function, **_: Any) -> None:
    """Sets what `get_golden_function` gives for an op."""
    operation.golden_function = golden_function


def get_golden_function(operation: Function) -> Function:
    """A reference for an op, which takes and gives PyTorch tensors."""
    golden: Function | None = getattr(operation, "golden_function", None)
    if golden is None:
        raise RuntimeError(f"{operation} does not have a golden function in Tilework")
    return golden


def get_fallback_function(operation: Function) -> Function:
    """The op's golden function, made to take and give TT-NN tensors like the first that it gets."""
    golden = get_golden_function(operation)

    def fallback(*args: Any, **kwargs: Any) -> Any:
        like = next(value for value in (*args, *kwargs.values()) if isinstance(value, _native.Tensor))

        def there(value: Any) -> Any:
            return to_torch(value) if isinstance(value, _native.Tensor) else value

        def back(value: Any) -> Any:
            if isinstance(value, list | tuple):
                return type(value)(map(back, value))
            return from_torch(value, like.dtype, layout=like.layout, device=like.device())

        return back(golden(*map(there, args), **{name: there(value) for name, value in kwargs.items()}))

    return fallback


@contextlib.contextmanager
def _hooked(hook: Function, after: bool) -> Iterator[None]:
    _native._hooks(after).append(hook)
    try:
        yield
    finally:
        _native._hooks(after).remove(hook)


def register_pre_operation_hook(hook: Callable[..., None]) -> AbstractContextManager[None]:
    """Inside the block, calls `hook(operation, args, kwargs)` before each op."""
    return _hooked(hook, after=False)


def register_post_operation_hook(hook: Callable[..., None]) -> AbstractContextManager[None]:
    """Inside the block, calls `hook(operation, args, kwargs, output)` after each op."""
    return _hooked(hook, after=True)
