"""Where a tensor is said to be. All are in the host's memory, and a mark on the storage tells them apart.

Views, parameters and saved tensors share their storage, so they share its mark.
"""

import contextlib
import enum
import threading
from collections.abc import Iterator
from typing import Any

import torch

_storage_of = torch._C.TensorBase.untyped_storage


class Place(enum.Enum):
    HOST = enum.auto()
    PINNED = enum.auto()
    CUDA = enum.auto()


class _State(threading.local):
    # That of a tensor which PyTorch made where no mode sees it. During a backward pass those are gradients.
    unmarked = Place.HOST


state = _State()
is_cuda_used = False


@contextlib.contextmanager
def unmarked_on_cuda(is_so: bool) -> Iterator[None]:
    outer = state.unmarked
    state.unmarked = Place.CUDA if is_so else outer
    try:
        yield
    finally:
        state.unmarked = outer


def storage_of(tensor: Any) -> Any:
    """None for a tensor that has none, as a sparse one."""
    with torch._C.DisableTorchFunction():
        try:
            return _storage_of(tensor)
        except RuntimeError:
            return None


def mark_of(storage: Any) -> Place | None:
    return getattr(storage, "_tilework_place", None)


def place_of(tensor: Any) -> Place:
    storage = storage_of(tensor)
    return mark_of(tensor if storage is None else storage) or state.unmarked


def mark(storage: Any, place: Place) -> None:
    global is_cuda_used
    is_cuda_used = is_cuda_used or place is Place.CUDA
    storage._tilework_place = place


def put(tensor: Any, place: Place) -> Any:
    storage = storage_of(tensor)
    if storage is None or storage.device.type == "cpu":
        mark(tensor if storage is None else storage, place)
    return tensor


def is_cuda_device(device: Any) -> bool:
    """Of anything that PyTorch takes for a device. Raises for a GPU other than the one there is."""
    named = torch.device("cuda", device) if isinstance(device, int) else torch.device(device)
    if named.type == "cuda" and named.index:
        raise RuntimeError(
            f"CUDA error: invalid device ordinal. Tilework stands in for one GPU, so there is no {named}"
        )
    return bool(named.type == "cuda")
