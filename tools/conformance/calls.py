"""A call as JSON, and what a device answers to it. This runs on Tilework and on the real stack alike.

A row is `{"id", "family", "intent", "op", "args", "kwargs"}`, with a card's answer under "real". An argument is plain
JSON, or an object with one of the keys `tensor`, `memory`, `name` (an attribute of `ttnn`), `call` (a function of
`ttnn`), `tuple` or `device`. A row may also have the "mesh" and the "fabric" to open. Tensors hold no useful values.
"""

import collections
import functools
import re
from typing import Any

import torch

import ttnn

Json = dict[str, Any]

L1_SMALL_SIZE = 32768
INTEGERS = ("int32", "uint32", "uint16", "uint8", "int8")
DTYPES = ("bfloat16", "float32", "bfloat8_b", "bfloat4_b", "fp8_e4m3", *INTEGERS)
LAYOUTS = {"tile": ttnn.TILE_LAYOUT, "row_major": ttnn.ROW_MAJOR_LAYOUT}
REFUSALS = (RuntimeError, ValueError, TypeError, IndexError, AssertionError, AttributeError, MemoryError)
BUFFER_NODES = ("circular_buffer_allocate", "dataflow_buffer_allocate", "scratchpad_allocate")


def attribute(path: str) -> Any:
    return functools.reduce(getattr, path.split("."), ttnn)


def build_memory(memory: Json) -> Any:
    buffer = attribute(f"BufferType.{memory['buffer']}")
    kind = attribute(f"TensorMemoryLayout.{memory.get('kind', 'ND_SHARDED')}")
    if "cores" not in memory:
        return ttnn.MemoryConfig(kind, buffer)
    cores = ttnn.CoreRangeSet(
        [ttnn.CoreRange(ttnn.CoreCoord(*box[:2]), ttnn.CoreCoord(*box[2:])) for box in memory["cores"]]
    )
    orientation = attribute(f"ShardOrientation.{memory['orientation']}")
    if "nd_shard" in memory:
        return ttnn.MemoryConfig(buffer, ttnn.NdShardSpec(ttnn.Shape(memory["nd_shard"]), cores, orientation))
    return ttnn.MemoryConfig(kind, buffer, ttnn.ShardSpec(cores, memory["shard"], orientation))


def build_tensor(spec: Json, device: Any) -> Any:
    """With no "in" it stays on the host. Integers may be indices, so they are zero."""
    shape, dtype, layout = spec["tensor"], attribute(spec["dtype"]), LAYOUTS[spec["layout"]]
    is_integer = spec["dtype"] in INTEGERS
    if "in" in spec and not is_integer:
        return ttnn.empty(shape, dtype, layout, device, build_memory(spec["in"]))
    element = torch.int32 if is_integer else torch.float32 if spec["dtype"] == "float32" else torch.bfloat16
    tensor = ttnn.from_torch(torch.zeros(shape, dtype=element), dtype=dtype, layout=layout)
    return ttnn.to_device(tensor, device, memory_config=build_memory(spec["in"])) if "in" in spec else tensor


def build(value: Any, device: Any) -> Any:
    if isinstance(value, list):
        return [build(item, device) for item in value]
    if not isinstance(value, dict):
        return value
    if "tensor" in value:
        return build_tensor(value, device)
    if "memory" in value:
        return build_memory(value["memory"])
    if "name" in value:
        return attribute(value["name"])
    if "tuple" in value:
        return tuple(build(value["tuple"], device))
    if "call" in value:
        return prepare(value["call"], value, device)()
    return device


def prepare(function: str, call: Json, device: Any) -> functools.partial[Any]:
    kwargs = {name: build(value, device) for name, value in call.get("kwargs", {}).items()}
    return functools.partial(attribute(function), *build(call.get("args", []), device), **kwargs)


def boxes_of(grid: Any) -> list[list[int]]:
    """One form for a set of cores, however it was cut into ranges."""
    cores = {
        (x, y) for r in grid.ranges() for x in range(r.start.x, r.end.x + 1) for y in range(r.start.y, r.end.y + 1)
    }
    boxes: list[list[int]] = []
    for y, first in sorted((y, x) for x, y in cores if (x - 1, y) not in cores):
        last = first
        while (last + 1, y) in cores:
            last += 1
        if above := next((box for box in boxes if (box[0], box[2], box[3]) == (first, last, y - 1)), None):
            above[3] = y
        else:
            boxes.append([first, y, last, y])
    return boxes


def describe_memory(config: Any) -> Json:
    memory: Json = {"kind": config.memory_layout.name, "buffer": config.buffer_type.name}
    if config.is_sharded() and (shard := config.shard_spec) is not None:
        memory |= {"cores": boxes_of(shard.grid), "shard": list(shard.shape), "orientation": shard.orientation.name}
    elif (shard := config.nd_shard_spec) is not None:
        memory |= {"cores": boxes_of(shard.grid), "nd_shard": list(shard.shard_shape)}
    return memory


def tensors_in(value: Any) -> list[Any]:
    if isinstance(value, list | tuple):
        return [tensor for item in value for tensor in tensors_in(item)]
    return [value] if isinstance(value, ttnn.Tensor) else []


def describe(tensor: Any) -> Json:
    return {
        "shape": list(tensor.shape),
        "padded_shape": list(tensor.padded_shape),
        "dtype": next((name for name in DTYPES if attribute(name) == tensor.dtype), str(tensor.dtype)),
        "layout": next(name for name, layout in LAYOUTS.items() if layout == tensor.layout),
        "memory": describe_memory(tensor.memory_config()) if ttnn.is_tensor_storage_on_device(tensor) else None,
    }


def place_of(tensor: Any) -> tuple[Any, int] | None:
    has_memory = ttnn.is_tensor_storage_on_device(tensor) and tensor.is_allocated() and 0 not in list(tensor.shape)
    return (tensor.memory_config().buffer_type, tensor.buffer_address()) if has_memory else None


def programs_in(nodes: list[Json]) -> list[tuple[str, int]]:
    """Each program's name, and the most that one core holds in its circular buffers."""
    programs: list[tuple[str, collections.Counter[tuple[int, int]]]] = []
    calls = [""]
    for node in nodes:
        kind, params = node["node_type"], node["params"] or {}
        if kind == "function_start":
            calls.append(params["name"])
        elif kind == "function_end":
            calls.pop()
        elif kind == "circular_buffer_deallocate_all":
            programs.append((calls[-1], collections.Counter()))
        elif kind in BUFFER_NODES and "1" not in (params.get("globally_allocated"), params.get("borrows_memory")):
            for box in re.findall(r"\[(.*?)\]", params["core_range_set"]):
                left, top, right, bottom = map(int, re.findall(r"\d+", box))
                for x in range(left, right + 1):
                    programs[-1][1].update({(x, y): int(params["size"]) for y in range(top, bottom + 1)})
    return [(name, max(cores.values(), default=0)) for name, cores in programs]


def captured(call: functools.partial[Any]) -> tuple[Any, list[tuple[str, int]]]:
    ttnn.graph.begin_graph_capture(ttnn.graph.RunMode.NO_DISPATCH)
    try:
        result = call()
    finally:
        nodes = ttnn.graph.end_graph_capture()
    return result, programs_in(nodes)


def reason_of(error: Exception) -> str:
    return " ".join(str(error).rpartition("info:")[2].partition("backtrace:")[0].split())[:240]


def answer(row: Json, device: Any, is_real: bool) -> Json:
    """The real stack's verdicts need an ordinary call, and its buffers a dry one. Tilework's dry run gives both."""
    device.clear_program_cache()  # what it holds of L1_SMALL would carry over
    try:
        call = prepare(row["op"], row, device)
    except REFUSALS as error:
        return {"accepted": False, "why": "an argument: " + reason_of(error)}
    inputs = tensors_in([*call.args, *call.keywords.values()])
    try:
        result, programs = (call(), None) if is_real else captured(call)
    except REFUSALS as error:
        return {"accepted": False, "why": reason_of(error)}
    places = [place_of(tensor) for tensor in inputs]
    found = {
        "accepted": True,
        "outputs": [describe(tensor) for tensor in tensors_in(result)],
        "aliases": [(place := place_of(tensor)) is not None and place in places for tensor in tensors_in(result)],
        "l1_small_bytes": ttnn.get_memory_view(device, ttnn.BufferType.L1_SMALL).total_bytes_allocated_per_bank,
    }
    del result, call, inputs
    if programs is None:
        device.clear_program_cache()
        try:
            programs = captured(prepare(row["op"], row, device))[1]
        except REFUSALS:
            return found
    return found | {"cb_bytes": max((size for _, size in programs), default=0), "programs": programs}


class Devices:
    """Keeps open the mesh that the last row asked for."""

    def __init__(self) -> None:
        self._opened: tuple[Json, Any] | None = None

    def for_row(self, row: Json) -> Any:
        wanted: Json = {name: row[name] for name in ("mesh", "fabric") if name in row}
        if self._opened is None or self._opened[0] != wanted:
            self.close()
            ttnn.set_fabric_config(attribute(f"FabricConfig.{wanted.get('fabric', 'DISABLED')}"))
            # With Ethernet dispatch, the mock checks some programs against another grid than it reports.
            dispatch = ttnn.DispatchCoreConfig(ttnn.DispatchCoreType.WORKER)
            shape = ttnn.MeshShape(*wanted.get("mesh", (1, 1)))
            self._opened = wanted, ttnn.open_mesh_device(shape, L1_SMALL_SIZE, dispatch_core_config=dispatch)
        return self._opened[1]

    def close(self) -> None:
        if self._opened is not None:
            ttnn.close_mesh_device(self._opened[1])
            ttnn.set_fabric_config(ttnn.FabricConfig.DISABLED)
        self._opened = None
