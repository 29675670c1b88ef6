"""PyTorch function modes that see all of a program.

PyTorch keeps modes for each thread, and turns one off for as long as it handles a call. So a mode alone misses other
threads, and the user's code that PyTorch calls back: backward passes and custom ops. Those enter it again here.
"""

import contextlib
import functools
import threading
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch.overrides import _get_current_function_mode_stack, _pop_mode, _push_mode
from torch.utils._device import DeviceContext

_installed: list[Any] = []


def _set_stack(modes: list[Any]) -> None:
    for _ in _get_current_function_mode_stack():
        _pop_mode()
    for mode in modes:
        _push_mode(mode)


def install(mode: Any) -> None:
    """Puts it beneath the program's own modes, which may then end in any order, but above the default device's."""
    _reach_everywhere()
    _installed.append(mode)
    stack = _get_current_function_mode_stack()
    lowest = sum(isinstance(other, DeviceContext) for other in stack)
    _set_stack([*stack[:lowest], mode, *stack[lowest:]])


def is_installed(mode: Any) -> bool:
    return mode in _installed


def remove(mode: Any) -> None:
    _installed.remove(mode)
    _set_stack([other for other in _get_current_function_mode_stack() if other is not mode])


@contextlib.contextmanager
def _entered() -> Iterator[None]:
    present = _get_current_function_mode_stack()
    with contextlib.ExitStack() as stack:
        for mode in reversed(_installed):
            if mode not in present:
                stack.enter_context(mode)
        yield


@contextlib.contextmanager
def suspended() -> Iterator[None]:
    stack = _get_current_function_mode_stack()
    _set_stack([mode for mode in stack if mode not in _installed])
    try:
        yield
    finally:
        _set_stack(stack)


def with_modes(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        with _entered():
            return function(*arguments, **keywords)

    return call


@functools.cache
def _reach_everywhere() -> None:
    thread: Any = threading.Thread
    thread._bootstrap_inner = with_modes(thread._bootstrap_inner)
    torch.autograd._engine_run_backward = with_modes(torch.autograd._engine_run_backward)
