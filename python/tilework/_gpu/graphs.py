"""CUDA graphs. A capture runs its work to learn the results' shapes, and then undoes it, since a GPU runs none."""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import torch

from tilework import NotSupported
from tilework._gpu.places import Place, mark_of, storage_of


def _results_of(result: Any) -> list[Any]:
    return [part for part in (result if isinstance(result, (tuple, list)) else [result]) if torch.is_tensor(part)]


class Capture:
    def __init__(self) -> None:
        self.steps: list[tuple[Callable[[], Any], list[Any]]] = []
        self._before: dict[Any, Any] = {}

    def record(self, step: Callable[[], Any], again: Callable[[], Any], tensors: Iterable[Any]) -> Any:
        """Runs a step that may change those tensors. If it has to do with the GPU, a replay calls `again`."""
        global capture
        storages = [storage for storage in map(storage_of, tensors) if mark_of(storage) is Place.CUDA]
        capture = None  # what the step calls is part of it
        try:
            with torch._C.DisableTorchFunction():
                self._before.update({kept: kept.clone() for kept in storages if kept not in self._before})
            result = step()
        finally:
            capture = self
        made = [tensor for tensor in _results_of(result) if storage_of(tensor) not in storages]
        if storages or any(mark_of(storage_of(tensor)) is Place.CUDA for tensor in made):
            self.steps.append((again, _results_of(result)))
        return result

    def undo(self) -> None:
        with torch._C.DisableTorchFunction():
            for storage, before in self._before.items():
                storage.copy_(before)
        self._before.clear()


capture: Capture | None = None


def refuse_in_capture(what: str) -> None:
    if capture is not None:
        raise NotSupported(f"capturing {what} in a CUDA graph is not implemented")


class CUDAGraph:
    def __init__(self, keep_graph: bool = False) -> None:
        self._captured: Capture | None = None

    def capture_begin(self, pool: object = None, capture_error_mode: str = "global") -> None:
        global capture
        capture = self._captured = Capture()

    def capture_end(self) -> None:
        global capture
        ended, capture = capture, None
        if ended is not None:
            ended.undo()

    def replay(self) -> None:
        if self._captured is None:
            raise RuntimeError("Called CUDAGraph::replay without a preceding successful capture.")
        with torch.no_grad():
            for step, results in self._captured.steps:
                for kept, new in zip(results, _results_of(step()), strict=True):
                    if storage_of(kept) is not storage_of(new):
                        kept.data.copy_(new)

    def reset(self) -> None:
        self._captured = None

    def pool(self) -> tuple[int, int]:
        return graph_pool_handle()


def graph_pool_handle() -> tuple[int, int]:
    return (0, 0)


@contextlib.contextmanager
def graph(
    cuda_graph: CUDAGraph, pool: object = None, stream: object = None, capture_error_mode: str = "global"
) -> Iterator[None]:
    cuda_graph.capture_begin(pool, capture_error_mode)
    try:
        yield
    finally:
        cuda_graph.capture_end()
