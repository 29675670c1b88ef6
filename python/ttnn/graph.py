"""Graph capture: the ops, tensors and buffers between two calls, as upstream's list of nodes."""

import enum
import json
import os
from pathlib import Path
from typing import Any, NamedTuple

from ttnn import _native

Node = dict[str, Any]


class RunMode(enum.Enum):
    """With NO_DISPATCH, ops are planned and their outputs allocated, but nothing runs."""

    NORMAL = 0
    NO_DISPATCH = 1


def begin_graph_capture(run_mode: RunMode = RunMode.NORMAL) -> None:
    """Starts to record, on the devices that are open."""
    _native._begin_graph_capture(run_mode == RunMode.NO_DISPATCH)


def is_graph_capture_active() -> bool:
    """Whether a capture has begun and not ended."""
    return _native._is_graph_capture_active()


def end_graph_capture() -> list[Node]:
    """The nodes since the latest `begin_graph_capture`."""
    nodes: list[Node] = json.loads(_native._end_graph_capture())
    return nodes


def end_graph_capture_to_file(report_path: str | os.PathLike[str]) -> list[Node]:
    """Also writes the nodes as JSON."""
    nodes = end_graph_capture()
    Path(report_path).write_text(json.dumps({"version": 1, "graph": nodes}))
    return nodes


def extract_calltrace(trace: list[Node]) -> list[str]:
    """The names of the calls, each before those that it made."""
    return [node["params"]["name"] for node in trace if node["node_type"] == "function_start"]


def extract_peak_L1_memory_usage(trace: list[Node]) -> int:
    """The most bytes at once of L1 buffers from the capture, over all cores, and of one program's circular buffers."""
    alive: dict[tuple[int, int], int] = {}
    circular = peak = 0
    for node in trace:
        kind, params = node["node_type"], node["params"]
        if kind.startswith("buffer_") and params["type"] == "L1":
            alive[params["device_id"], params["address"]] = params["size"] if kind == "buffer_allocate" else 0
        elif kind.startswith("circular_buffer_"):
            circular = circular + params["size"] if kind == "circular_buffer_allocate" else 0
        peak = max(peak, sum(alive.values()) + circular)
    return peak


class PeakMemoryUsagePerCore(NamedTuple):
    """The most bytes of one core's L1 at once: in circular buffers, in buffers, and in both."""

    peak_cb: int
    peak_l1: int
    peak_total: int


def extract_resource_usage_per_core(trace: list[Node], interleaved_storage_cores: int) -> PeakMemoryUsagePerCore:
    """An interleaved buffer's pages are dealt to that many cores."""
    circular = held = 0
    peaks = [0, 0, 0]
    for node in trace:
        kind, params = node["node_type"], node["params"]
        if kind.startswith("buffer_") and params["type"] == "L1":
            size = params["max_size_per_bank"]
            if params["layout"] == "INTERLEAVED":
                size = -(-params["size"] // (params["page_size"] * interleaved_storage_cores)) * params["page_size"]
            held += size if kind == "buffer_allocate" else -size
        elif kind.startswith("circular_buffer_"):
            circular = circular + params["size"] if kind == "circular_buffer_allocate" else 0
        peaks = [max(pair) for pair in zip(peaks, (circular, held, circular + held), strict=True)]
    return PeakMemoryUsagePerCore(*peaks)


def pretty_format(captured_graph: list[Node]) -> str:
    """One line for each call and buffer, indented by depth."""
    lines = []
    for node in captured_graph:
        params = node["params"] or {}
        if node["node_type"] not in ("function_end", "capture_start", "capture_end", "circular_buffer_deallocate_all"):
            detail = (
                params.get("name") or params.get("shape") or f"{params['size']} B of {params.get('type', 'each core')}"
            )
            lines.append(f"{'  ' * node['stacking_level']}{node['node_type']}: {detail}")
    return "\n".join(lines)


def pretty_print(captured_graph: list[Node]) -> None:
    """Prints `pretty_format`."""
    print(pretty_format(captured_graph))
