"""Runs Triton kernels on the CPU. `@triton.jit` needs nothing from here unless the machine has a GPU."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

__all__ = ["Kernel", "activate"]


def activate() -> None:
    """Makes `@triton.jit` kernels run on the CPU, until `triton.runtime.driver.reset_active()`."""
    from triton.runtime import driver

    from tilework import _gpu
    from tilework.triton.plugin.driver import Driver

    if not _gpu.is_active():  # or they do already
        driver.set_active(Driver())


class Kernel:
    """A function of Triton IR, compiled for this CPU and launched as `kernel[grid](*arguments)`.

    It does not need the `triton` package. `function` chooses among several public ones. Without `fast_path`, each op
    makes a whole tile and each lane has its own address. `origin` is what messages call the text.
    """

    def __init__(self, text: str | bytes, *, function: str = "", fast_path: bool = True, origin: str = "<text>"):
        from ttnn import _native  # not above, since every `import triton` loads this package

        self._compiled = _native._TritonKernel(
            text.encode() if isinstance(text, str) else text, function, fast_path, origin
        )

    @classmethod
    def from_file(cls, path: str | os.PathLike[str], *, function: str = "", fast_path: bool = True) -> "Kernel":
        """Compiles a file of IR."""
        return cls(Path(path).read_bytes(), function=function, fast_path=fast_path, origin=os.fspath(path))

    @property
    def name(self) -> str:
        """The function's."""
        return self._compiled.name

    @property
    def parameters(self) -> list[tuple[str, str]]:
        """Each one's name and type."""
        return self._compiled.parameters

    def __getitem__(self, grid: int | Sequence[int]) -> Callable[..., None]:
        sides = tuple(grid) if isinstance(grid, Sequence) else (grid,)
        if not 1 <= len(sides) <= 3:
            raise ValueError(f"{self.name}: a grid has one to three sides, but {grid} has {len(sides)}")
        x, y, z = (*sides, 1, 1)[:3]
        return lambda *arguments: self._compiled.launch(x, y, z, arguments, True)
