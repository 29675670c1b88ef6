"""The graph of the TT-NN ops and PyTorch functions that led to a tensor. It needs networkx, and graphviz to draw."""

import contextlib
import dataclasses
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import networkx
import torch

import ttnn


@dataclasses.dataclass(frozen=True)
class Node:
    name: str
    unique_id: int


class _Tracing(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.graph = networkx.MultiDiGraph()
        self.sources: dict[int, tuple[Any, Node, int]] = {}  # it keeps each tensor, so that no id comes again
        self.hooks = contextlib.ExitStack()

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = function(*args, **(kwargs or {}))
        self.add(f"torch.{function.__name__}", args, kwargs or {}, result)
        return result

    def add(self, operation: object, args: Any, kwargs: Any, result: Any) -> None:
        outputs = _tensors_in(result)
        if not outputs:
            return
        inputs = _tensors_in([args, list(kwargs.values())])
        for tensor in inputs:
            if id(tensor) not in self.sources:
                self.add("input", (), {}, tensor)
        node = Node(str(operation), len(self.graph))
        self.graph.add_node(
            node,
            operation=operation,
            shapes=[tuple(tensor.shape) for tensor in outputs],
            dtypes=[tensor.dtype for tensor in outputs],
        )
        for place, tensor in enumerate(inputs):
            _, source, output = self.sources[id(tensor)]
            self.graph.add_edge(source, node, source_output_index=output, sink_input_index=place)
        self.sources |= {id(tensor): (tensor, node, place) for place, tensor in enumerate(outputs)}


_latest: list[_Tracing] = []
_active: list[_Tracing] = []


def _tensors_in(value: Any) -> list[Any]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return [tensor for item in value for tensor in _tensors_in(item)]
    return [value] if isinstance(value, torch.Tensor | ttnn.Tensor) else []


def enable_tracing() -> None:
    """Starts a new graph. It holds its tensors until the next one starts."""
    if _active:
        raise ValueError("Tracing is already enabled")
    tracing = _Tracing()
    tracing.hooks.enter_context(tracing)
    tracing.hooks.enter_context(ttnn.register_post_operation_hook(tracing.add))
    _active[:] = _latest[:] = [tracing]


def disable_tracing() -> None:
    if _active:
        _active.pop().hooks.close()


def is_tracing_enabled() -> bool:
    return bool(_active)


@contextlib.contextmanager
def trace() -> Iterator[None]:
    """Records the calls inside the block."""
    enable_tracing()
    try:
        yield
    finally:
        disable_tracing()


def get_graph(output: Any) -> Any:
    """What the tensors in `output` came from. Nodes have an `operation`, and their results' `shapes` and `dtypes`."""
    found = [tracing.sources.get(id(tensor)) for tracing in _latest for tensor in _tensors_in(output)]
    if not found or None in found:
        raise ValueError("get_graph: needs tensors that were made inside the latest trace()")
    graph, ends = _latest[0].graph, {source[1] for source in found if source}
    return graph.subgraph(ends.union(*(networkx.ancestors(graph, end) for end in ends))).copy()


def visualize(output: Any, *, file_name: str | os.PathLike[str] | None = None) -> Any:
    """The graph as a `graphviz.Digraph`, which is also drawn to a file of the kind that its suffix names."""
    import graphviz

    graph, drawing = get_graph(output), graphviz.Digraph()
    for node, shapes in graph.nodes(data="shapes"):
        drawing.node(str(node.unique_id), graphviz.escape(f"{node.name} {' '.join(map(str, shapes))}"), shape="box")
    drawing.edges((str(source.unique_id), str(sink.unique_id)) for source, sink in graph.edges())
    if file_name is not None:
        Path(file_name).write_bytes(drawing.pipe(format=Path(file_name).suffix[1:] or "svg"))
    return drawing
