"""The CPU as Triton's device."""

import os
import platform
import time
from types import SimpleNamespace
from typing import Any

from triton.backends.compiler import GPUTarget
from triton.backends.driver import DriverBase

from tilework._imports import when_imported
from tilework.triton.plugin.arguments import Launcher, accept_arrays
from tilework.triton.plugin.compiler import NAME, cache_by_file, load, target_name

# Triton keeps a kernel's code by device number, so this must be no GPU's.
DEVICE = -1

C_TYPES = {
    **{f"i{bits}": f"int{bits}_t" for bits in (8, 16, 32, 64)},
    **{f"u{bits}": f"uint{bits}_t" for bits in (8, 16, 32, 64)},
    **dict.fromkeys(("fp16", "bf16", "fp32", "f32", "fp64"), "double"),
    "i1": "int8_t",
    "u1": "uint8_t",
}


class Event:
    """A launch has ended when it returns, so the host's clock times it."""

    def __init__(self, enable_timing: bool = True) -> None:
        self._seconds = 0.0

    def record(self, stream: object = None) -> None:
        self._seconds = time.perf_counter()

    def synchronize(self) -> None:
        """There is nothing to wait for."""

    def elapsed_time(self, end: "Event") -> float:
        return (end._seconds - self._seconds) * 1000


class Utilities:
    def get_device_properties(self, _device: object) -> dict[str, int]:
        """A worker is a multiprocessor. The rest are a GPU's, for programs that size their grid by them."""
        from ttnn import _native

        workers = _native._worker_count()
        return {"multiprocessor_count": workers, "max_shared_mem": 1 << 16, "max_num_regs": 1 << 16, "warpSize": 32}

    def load_binary(self, _name: str, binary: bytes, _shared: int, _device: int) -> tuple[Any, Any, int, int, int]:
        """The module, the function, its registers, its spills and the most threads."""
        kernel = load(binary)
        return kernel, kernel, 64, 0, 1024

    def unload_module(self, _module: object) -> None:
        """Its code goes with the last reference to it."""

    def set_printf_fifo_size(self, _size: int) -> None:
        """Printing has no limit."""


def is_chosen(name: str) -> bool:
    import triton

    # Earlier releases do not read the variable, and refuse two active drivers.
    can_choose = tuple(map(int, triton.__version__.split(".")[:2])) >= (3, 7)
    return can_choose and os.environ.get("TRITON_DEFAULT_BACKEND") == name


class Driver(DriverBase):
    launcher_cls = Launcher
    utils = Utilities()

    def __init__(self) -> None:
        accept_arrays()
        cache_by_file()

    @classmethod
    def is_active(cls) -> bool:
        from triton.backends import backends

        return is_chosen(NAME) or not any(
            other.driver.is_active() for other in backends.values() if other.driver is not cls
        )

    def get_current_target(self) -> Any:
        return GPUTarget(target_name(), platform.machine(), 32)

    def get_current_device(self) -> int:
        return DEVICE

    def get_current_stream(self, _device: object = None) -> int:
        return 0

    def get_active_torch_device(self) -> Any:
        import torch

        return torch.device("cpu")

    def map_python_to_cpp_type(self, name: str) -> str:
        return "void*" if name.startswith("*") else C_TYPES[name]

    def get_benchmarker(self) -> Any:
        from triton.testing import do_bench

        return do_bench

    def get_device_interface(self) -> SimpleNamespace:
        return SimpleNamespace(Event=Event, synchronize=lambda _device=None: None, current_device=lambda: DEVICE)

    def get_empty_cache_for_benchmark(self) -> None:
        """Kernels are timed with warm caches."""

    def clear_cache(self, _cache: None) -> None:
        """Kernels are timed with warm caches."""


# Otherwise a release with one more abstract method would fail to import.
Driver.__abstractmethods__ = frozenset()


def _tune_cheaply() -> None:
    from tilework.triton.plugin.autotuning import tune_cheaply

    tune_cheaply(Driver)


# Triton loads this after its autotuner, which is running already by the time that it asks for a driver.
when_imported("triton.testing", _tune_cheaply)
