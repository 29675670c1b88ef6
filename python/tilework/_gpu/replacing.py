"""Puts functions in the place of PyTorch's, where it has no extension point."""

from collections.abc import Callable
from typing import Any


def _renamed(function: Callable[..., Any], module: Any, name: str) -> Callable[..., Any]:
    def call(*arguments: Any, **keywords: Any) -> Any:
        return function(*arguments, **keywords)

    call.__module__, call.__name__, call.__qualname__ = module.__name__, name, name
    return call


def replace(module: Any, replacements: dict[str, Any]) -> None:
    """Each name gets a function of its own, since Dynamo refuses to load if two that it knows are one object."""
    for name, value in replacements.items():
        setattr(module, name, value if isinstance(value, type) else _renamed(value, module, name))
