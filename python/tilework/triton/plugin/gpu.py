"""The driver under `--gpu`. Triton's own NVIDIA back end compiles each kernel, and so refuses what the GPU would. The
CPU then runs the IR from that compilation's first stage."""

import functools
import importlib
import re
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import triton
from triton.backends.compiler import GPUTarget
from triton.runtime.cache import get_cache_manager
from triton.runtime.errors import PTXASError

from tilework import CheckWarning, NotSupported, _gpu
from tilework.triton.plugin.arguments import Launcher
from tilework.triton.plugin.driver import Driver, Utilities

LARGEST_GRID = (2**31 - 1, 65535, 65535)
FIRST_WITH_DEPENDENT_LAUNCH = 90


def _host_tensor_in(arguments: Iterable[Any]) -> int | None:
    """A program that has put nothing on `cuda` was written for the CPU, and only asks what a GPU would refuse."""
    places = sys.modules.get("tilework._gpu.places")
    if places is None or not places.is_cuda_used:
        return None
    for index, value in enumerate(arguments):
        is_tensor = isinstance(value, sys.modules["torch"].Tensor)
        if is_tensor and places.place_of(value) is places.Place.HOST and value.data_ptr() != 0:
            return index
    return None


class GpuLauncher(Launcher):
    def __init__(self, source: Any, metadata: Any) -> None:
        super().__init__(source, metadata)
        self._metadata = metadata
        self._file_name = f"{source.name[:150]}.ttir"

    @functools.cached_property
    def _kernel(self) -> Any:
        """Not before the first launch, since most of the configurations that are loaded are never run."""
        from ttnn import _native

        metadata = self._metadata
        file = get_cache_manager(metadata.hash).get_file(self._file_name)
        if file is None:
            raise NotSupported(f"{metadata.name} has no Triton IR to run, as with Gluon or TRITON_STORE_BINARY_ONLY")
        text, has_tf32 = Path(file).read_bytes(), metadata.target.arch >= 80
        if metadata.target.arch < FIRST_WITH_DEPENDENT_LAUNCH and re.search(
            rb"griddepcontrol|tt.grid_dependency", text
        ):
            message = f"{metadata.name} uses griddepcontrol, which ptxas refuses before sm_90"
            if _native._are_kernels_checked():
                raise PTXASError(message)
            warnings.warn(message, CheckWarning, stacklevel=1)
        return _native._TritonKernel(text, "", True, self._file_name, has_tf32, metadata.num_warps)

    def kernel_for(self, _function: Any) -> Any:
        return self._kernel

    def launch(self, kernel: Any, grid: tuple[int, int, int], arguments: tuple[Any, ...]) -> None:
        if (index := _host_tensor_in(arguments)) is not None:
            raise ValueError(
                f"Pointer argument (at {index}) cannot be accessed from Triton (cpu tensor?): "
                f"{kernel.parameters[index][0]} of {kernel.name} is on the CPU"
            )
        if 0 not in grid and any(side > most for side, most in zip(grid, LARGEST_GRID, strict=True)):
            raise RuntimeError(
                f"Triton Error [CUDA]: invalid argument: {kernel.name} has the grid {grid}, "
                f"and a GPU's is at most {LARGEST_GRID}"
            )
        self._ask_for_scratch(grid)
        run = functools.partial(super().launch, kernel, grid, arguments)
        graphs = sys.modules.get("tilework._gpu.graphs")
        if graphs is not None and graphs.capture is not None:
            graphs.capture.record(run, run, filter(sys.modules["torch"].is_tensor, arguments))
        else:
            run()

    def _ask_for_scratch(self, grid: tuple[int, int, int]) -> None:
        """Nothing here needs it, but a GPU's launch raises if `triton.set_allocator` was not called."""
        metadata = self._metadata
        if size := metadata.global_scratch_size * metadata.num_ctas * grid[0] * grid[1] * grid[2]:
            allocator = importlib.import_module("triton.runtime._allocation")._allocator
            allocate = allocator.get() if hasattr(allocator, "get") else allocator  # a plain function in 3.4
            allocate(size, metadata.global_scratch_align, 0)


class GpuUtilities(Utilities):
    def get_device_properties(self, _device: object) -> dict[str, int]:
        gpu = _gpu.model()
        return {
            "multiprocessor_count": gpu.multiprocessors,
            "max_shared_mem": gpu.shared_bytes,
            "max_num_regs": 1 << 16,
            "warpSize": 32,
        }

    def load_binary(self, name: str, binary: bytes, _shared: int, _device: int) -> tuple[Any, Any, int, int, int]:
        with tempfile.NamedTemporaryFile(suffix=".cubin") as file:
            file.write(binary)
            file.flush()
            command = [triton.knobs.nvidia.cuobjdump.path, "--dump-resource-usage", file.name]
            usage = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        own = usage.partition(f"Function {name}:")[2]
        registers, stack = (int(re.findall(rf"\b{field}:(\d+)", own)[0]) for field in ("REG", "STACK"))
        return name, name, registers, stack // 4, 1024


class GpuDriver(Driver):
    launcher_cls = GpuLauncher
    utils = GpuUtilities()

    @classmethod
    def is_active(cls) -> bool:
        return _gpu.is_active()

    def get_current_target(self) -> Any:
        return GPUTarget("cuda", _gpu.model().capability, 32)

    def get_current_device(self) -> int:
        return 0

    def set_current_device(self, device: object) -> None:
        self.get_device_interface().set_device(device)

    def get_device_capability(self, _device: object = None) -> tuple[int, int]:
        return divmod(int(_gpu.model().capability), 10)

    def get_active_torch_device(self) -> Any:
        import torch

        return torch.device("cuda", 0)

    def get_device_interface(self) -> Any:
        import torch

        return torch.cuda


def _pass_over_dependent_launches(backend: Any) -> None:
    """The instruction changes no value, so a kernel that has it can be run for an older GPU. Its launcher objects."""
    assemble = backend.make_cubin

    def assemble_without(self: Any, ptx: str, metadata: Any, options: Any, capability: int) -> Any:
        if capability < FIRST_WITH_DEPENDENT_LAUNCH:
            ptx = re.sub(r"griddepcontrol\.\w+\s*;", "", ptx)
        return assemble(self, ptx, metadata, options, capability)

    backend.make_cubin = assemble_without


def install() -> None:
    """Takes the place of NVIDIA's driver, which leaves Tilework's own inactive."""
    import triton.backends

    nvidia = triton.backends.backends["nvidia"]
    _pass_over_dependent_launches(nvidia.compiler)
    triton.backends.backends["nvidia"] = type(nvidia)(nvidia.compiler, GpuDriver)
    triton.runtime.driver.set_active(GpuDriver())
