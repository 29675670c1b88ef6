"""Stands in for an NVIDIA GPU: `cuda` tensors are in the host's memory, and Triton compiles for that GPU as well."""

import ctypes
import functools
import os
from pathlib import Path
from typing import Any

import tilework
from tilework._imports import when_imported

VARIABLE = "TILEWORK_GPU"

_chosen = ""


def is_active() -> bool:
    return bool(_chosen)


@functools.cache
def model() -> Any:
    """The GPU's name and limits."""
    from ttnn import _native

    known = _native._gpus()
    if _chosen not in known:
        raise ValueError(f"there is no GPU called {_chosen!r}: choose from {', '.join(known)}")
    return known[_chosen]


def _load_driver_stubs() -> None:
    """A library that is loaded answers later requests for its name, so programs find these with no search path."""
    for folder in tilework.__path__:
        for library in sorted(Path(folder, "lib", "gpu").glob("*.so.1")):
            ctypes.CDLL(str(library))


def _stand_in_for_torch() -> None:
    from tilework._gpu import autocast, cuda, custom_ops, distributed, generators, tensors

    for part in (tensors, cuda, generators, autocast, custom_ops, distributed):
        part.install()


def _stand_in_for_triton() -> None:
    from tilework.triton.plugin import gpu

    gpu.install()


def activate(name: str) -> None:
    """For the rest of this process, and for its children. `name` is such as `sm_86`."""
    global _chosen
    if _chosen:
        if name != _chosen:
            raise ValueError(f"this process already stands in for {_chosen}, so it cannot for {name}")
        return
    _chosen = os.environ[VARIABLE] = name
    # What it would generate for `cuda` calls PyTorch's CUDA allocator and kernels.
    os.environ["TORCHDYNAMO_DISABLE"] = "1"
    _load_driver_stubs()
    when_imported("torch", _stand_in_for_torch)
    when_imported("triton", _stand_in_for_triton)
