"""`to_json` and `from_json` of the configs that have them, with upstream's keys."""

import enum
import functools
import json
from collections.abc import Callable
from typing import Any

from ttnn import _native
from ttnn._native import CoreCoord, CoreRange, CoreRangeSet, MemoryConfig, NdShardSpec, ShardSpec, UnaryWithParam

_PRODUCTS = [kind for name, kind in vars(_native).items() if name.startswith("MatmulMultiCoreReuse")]
_FIELDS: dict[type, list[str]] = {
    CoreCoord: ["x", "y"],
    CoreRange: ["start", "end"],
    ShardSpec: ["grid", "shape", "orientation"],
    NdShardSpec: ["shard_shape", "grid", "orientation", "shard_distribution_strategy"],
    UnaryWithParam: ["op_type", "params"],
    **{kind: [name for name, field in vars(kind).items() if isinstance(field, property)] for kind in _PRODUCTS},
}


def _plain(value: Any) -> Any:
    if isinstance(value, MemoryConfig):
        is_nd = value.shard_spec is None and value.nd_shard_spec is not None
        shards = {"nd_shard_spec": value.nd_shard_spec} if is_nd else {"shard_spec": value.shard_spec}
        place = {"buffer_type": value.buffer_type, "memory_layout": value.memory_layout}
        kinds = {"created_with_nd_shard_spec": is_nd, "per_core_allocation": False}
        return place | kinds | {name: spec for name, spec in shards.items() if spec is not None}
    if type(value) in _FIELDS:
        return {name: getattr(value, name) for name in _FIELDS[type(value)]}
    if isinstance(value, enum.Enum):
        return value.value
    return value.ranges() if isinstance(value, CoreRangeSet) else list(value)


def _cores(ranges: list[Any]) -> CoreRangeSet:
    return CoreRangeSet([_built(CoreRange, each) for each in ranges])


# How to read each field that is not a number.
_READERS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(["start", "end", "compute_with_storage_grid_size"], lambda given: _built(CoreCoord, given)),
    **dict.fromkeys(["grid", "hop_cores", "allowed_worker_cores"], _cores),
    "orientation": _native.ShardOrientation,
    "shard_distribution_strategy": _native.ShardDistributionStrategy,
    "fused_activation": lambda given: UnaryWithParam(_native.UnaryOpType(given["op_type"]), *given["params"]),
}


def _built(kind: Any, given: Any) -> Any:
    if kind is CoreRangeSet:
        return _cores(given)
    if kind is MemoryConfig:
        buffer = _native.BufferType(given["buffer_type"])
        if given.get("created_with_nd_shard_spec"):
            return MemoryConfig(buffer, _built(NdShardSpec, given["nd_shard_spec"]))
        shards = [_built(ShardSpec, given["shard_spec"])] if given.get("shard_spec") else []
        return MemoryConfig(_native.TensorMemoryLayout(given["memory_layout"]), buffer, *shards)
    read = {name: _READERS.get(name, lambda x: x)(value) for name, value in given.items() if value is not None}
    return kind(**read) if kind in _PRODUCTS else kind(*[read[name] for name in _FIELDS[kind]])


def to_json(self: Any) -> str:
    """What `from_json` reads."""
    return json.dumps(self, default=_plain, sort_keys=True, separators=(",", ":"))


def from_json(kind: type, text: str, /) -> Any:
    """The inverse of `to_json`."""
    try:
        return _built(kind, json.loads(text))
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise RuntimeError(f"{kind.__name__}.from_json: the text is not of one: {error!r}") from None


def add_to_configs() -> None:
    """Gives each class the two methods."""
    for kind in (CoreCoord, CoreRange, CoreRangeSet, MemoryConfig, NdShardSpec, ShardSpec, *_PRODUCTS):
        for name, method in (("to_json", to_json), ("from_json", staticmethod(functools.partial(from_json, kind)))):
            setattr(kind, name, method)
