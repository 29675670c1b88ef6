"""What `tilework run --gpu` and `tilework check` need in each Python process. `tilework_startup.pth` imports it."""

import os

from tilework import _gpu
from tilework._imports import when_imported


def _mark_empty_tensors() -> None:
    from tilework import _unwritten

    _unwritten.begin()


if name := os.environ.get(_gpu.VARIABLE):
    _gpu.activate(name)
if os.environ.get("TILEWORK_CHECK", "0") not in ("", "0"):
    when_imported("triton", lambda: when_imported("torch", _mark_empty_tensors))
