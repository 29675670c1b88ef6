"""From the arguments of a `@triton.jit` function to those of its IR."""

import functools
import importlib
import itertools
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from tilework import _gpu
from tilework.triton.plugin.compiler import Backend


class StandIn:
    """What Triton needs to know of a NumPy array or a ttnn tensor, to choose the code for it."""

    __slots__ = ("dtype", "original")

    def __init__(self, original: object, dtype: object) -> None:
        self.original = original
        self.dtype = dtype

    def data_ptr(self) -> int:
        return 1  # promises no alignment


def map_tuple(function: Callable[[Any], Any], values: tuple[Any, ...]) -> tuple[Any, ...]:
    return getattr(type(values), "_make", tuple)(map(function, values))


def with_stand_ins(value: Any) -> Any:
    numpy, ttnn = sys.modules.get("numpy"), sys.modules.get("ttnn")
    if numpy and isinstance(value, numpy.ndarray):
        if value.dtype.kind in "cmMOSUT" or value.dtype.fields or not value.dtype.isnative:
            raise TypeError(f"a Triton kernel cannot point to a NumPy array of {value.dtype}")
        return StandIn(value, value.dtype)
    if ttnn and isinstance(value, ttnn.Tensor):
        name = value.dtype.name.lower()
        return StandIn(value, "bfloat16" if name.startswith("bfloat") else name)
    return map_tuple(with_stand_ins, value) if isinstance(value, tuple) else value


def without_stand_ins(value: Any) -> Any:
    if type(value) is StandIn:
        return value.original
    return map_tuple(without_stand_ins, value) if isinstance(value, tuple) else value


@functools.cache
def accept_arrays() -> None:
    """Triton takes only what has `data_ptr`, and has no hook for more, so this wraps what it binds arguments with."""
    jit: Any = importlib.import_module("triton.runtime.jit")
    make_binder = jit.create_function_from_signature

    def make_binder_for_arrays(signature: Any, parameters: Any, backend: Any) -> Any:
        bind = make_binder(signature, parameters, backend)

        def bind_arrays(*arguments: Any, **keywords: Any) -> Any:
            try:
                return bind(*arguments, **keywords)
            except TypeError:
                pass  # if it was for another reason, it comes again
            keywords = {name: with_stand_ins(value) for name, value in keywords.items()}
            bound, *rest = bind(*map(with_stand_ins, arguments), **keywords)
            return {name: without_stand_ins(value) for name, value in bound.items()}, *rest

        return bind_arrays if isinstance(backend, Backend) or _gpu.is_active() else bind

    jit.create_function_from_signature = make_binder_for_arrays


def is_compound(kind: Any) -> bool:
    return isinstance(kind, tuple) or kind.startswith("tensordesc")


def is_constant(kind: Any) -> bool:
    return all(map(is_constant, kind)) if isinstance(kind, tuple) else bool(kind == "constexpr")


def flatten(kinds: Iterable[Any], values: Iterable[Any]) -> Iterator[Any]:
    for kind, value in zip(kinds, values, strict=True):
        if isinstance(kind, tuple):
            yield from flatten(kind, value)
        elif kind.startswith("tensordesc"):
            yield from (value.base, *value.shape, *value.strides)
            # Each flag came to the IR in the same release as to the descriptor.
            if hasattr(value, "padding"):
                yield value.padding == "nan"
            if hasattr(value, "round_f32_to_tf32"):
                yield value.round_f32_to_tf32
            yield from (*value.shape, *value.strides)
        elif kind != "constexpr":
            yield value


class Launcher:
    def __init__(self, source: Any, metadata: Any) -> None:
        self._kinds = tuple(source.signature.values())
        self._is_flat = not any(map(is_compound, self._kinds))
        self._is_in_ir = [kind != "constexpr" for kind in self._kinds]
        self._least_arguments = max((i + 1 for i, kind in enumerate(self._kinds) if not is_constant(kind)), default=0)
        self._is_cooperative = metadata.launch_cooperative_grid

    def kernel_for(self, function: Any) -> Any:
        return function

    def launch(self, kernel: Any, grid: tuple[int, int, int], arguments: tuple[Any, ...]) -> None:
        kernel.launch(*grid, arguments, False)

    def __call__(
        self,
        x: int,
        y: int,
        z: int,
        _stream: object,
        function: Any,
        _packed_metadata: object,
        launch_metadata: object,
        enter_hook: Callable[[object], None] | None,
        exit_hook: Callable[[object], None] | None,
        *arguments: object,
    ) -> None:
        kernel = self.kernel_for(function)
        # As on a GPU, the constants at the end may be left out.
        least, most = self._least_arguments, len(self._kinds)
        if not least <= len(arguments) <= most:
            count = most if least == most else f"{least} to {most}"
            raise TypeError(f"{kernel.name} takes {count} arguments, but was given {len(arguments)}")
        if self._is_cooperative and x * y * z > kernel.programs_at_once:
            raise RuntimeError(
                f"{kernel.name}: a cooperative grid's programs must all run at once, "
                f"but it has {x * y * z} and only {kernel.programs_at_once} can"
            )
        if self._is_flat:
            flat: Iterator[Any] = itertools.compress(arguments, self._is_in_ir)
        else:
            flat = flatten(self._kinds[: len(arguments)], arguments)
        if enter_hook is not None:
            enter_hook(launch_metadata)
        self.launch(kernel, (x, y, z), tuple(flat))
        if exit_hook is not None:
            exit_hook(launch_metadata)
