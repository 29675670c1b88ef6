"""The sanitizer's check of an autotuned kernel: a GPU runs it many times, and may then choose any configuration."""

import contextlib
import ctypes
import dataclasses
import inspect
import sys
from collections.abc import Callable, Iterator
from typing import Any

Launch = Callable[[], None]


@dataclasses.dataclass(frozen=True)
class Buffer:
    """All the memory that an argument is part of."""

    name: str
    address: int
    size: int
    dtype: Any

    def read(self) -> bytes:
        return bytes((ctypes.c_char * self.size).from_address(self.address))


def _buffers_of(name: str, value: Any) -> Iterator[Buffer]:
    numpy = sys.modules.get("numpy")
    if hasattr(value, "untyped_storage"):
        if value.device.type != "meta":
            storage = value.untyped_storage()
            yield Buffer(name, storage.data_ptr(), storage.nbytes(), value.dtype)
    elif numpy and isinstance(value, numpy.ndarray):
        if value.flags.writeable and value.size:
            reaches = [(side - 1) * stride for side, stride in zip(value.shape, value.strides, strict=True)]
            first = value.ctypes.data + sum(reach for reach in reaches if reach < 0)
            yield Buffer(name, first, sum(map(abs, reaches)) + value.itemsize, value.dtype)
    elif isinstance(value, tuple):
        for part in value:
            yield from _buffers_of(name, part)
    elif hasattr(value, "base"):  # a descriptor, or what `triton.reinterpret` gives
        yield from _buffers_of(name, value.base)


class Trials:
    """Runs each configuration from the same memory, puts that back, and compares what they left."""

    def __init__(self, tuner: Any, named: dict[str, Any]) -> None:
        ttnn = sys.modules["ttnn"]
        self._function = tuner.base_fn
        self._can_copy = not any(isinstance(value, ttnn.Tensor) for value in named.values())
        found = [buffer for name, value in named.items() for buffer in _buffers_of(name, value) if buffer.size]
        self._before = {buffer: buffer.read() for buffer in {(b.address, b.size): b for b in reversed(found)}.values()}
        self._first: tuple[Any, dict[Buffer, bytes]] | None = None

    def run(self, config: Any, launch: Launch, launch_to_time: Launch, reset: Launch) -> None:
        if not self._can_copy:
            return
        results = self._results_of(reset, launch)
        if self._first is None:
            self._first = config, results
            self._compare(
                self._results_of(launch_to_time, reset, launch),
                "is changed in place, and autotuning runs the kernel many times: after one run and after two,",
                "name it in `restore_value` or `reset_to_zero`",
            )
        else:
            self._compare(
                results,
                f"depends on which configuration is fastest: with ({self._first[0]}) and with ({config}),",
                "make the grid, the masks and the loops follow the tuned sizes",
            )

    def _results_of(self, *steps: Launch) -> dict[Buffer, bytes]:
        with contextlib.ExitStack() as stack:
            stack.callback(self._restore)
            for step in steps:
                step()
            return {buffer: now for buffer, before in self._before.items() if (now := buffer.read()) != before}

    def _restore(self) -> None:
        for buffer, before in self._before.items():
            if buffer.read() != before:  # an input may be mapped read-only
                ctypes.memmove(buffer.address, before, buffer.size)

    def _compare(self, results: dict[Buffer, bytes], fault: str, fix: str) -> None:
        from ttnn import _native

        assert self._first is not None
        for buffer, before in self._before.items():
            first, second = self._first[1].get(buffer, before), results.get(buffer, before)
            if first is not second and (where := _native._difference_between(first, second, before, buffer.dtype)):
                file, line = inspect.getfile(self._function), self._function.__code__.co_firstlineno
                message = f"{buffer.name} of {self._function.__name__} {fault} {where}"
                _native._report_unstable_kernel(self._function.__name__, file, line, message, fix)
                return
