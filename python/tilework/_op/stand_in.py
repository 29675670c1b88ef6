"""Puts the ops of `tilework op`'s modules in the place of the built-in ones."""

import atexit
import functools
import importlib.util
import os
import sys
from collections import Counter
from collections.abc import Callable
from enum import Enum
from pathlib import Path
from types import ModuleType
from typing import Any

_calls: Counter[str] = Counter()
_enums: list[type[Enum]] = []


def _as_theirs(value: object) -> object:
    """A member of one of our enums becomes that of the ops' enum with the same name, or else the same members."""
    if not isinstance(value, Enum) or type(value) in _enums:
        return value
    ours = type(value)
    namesakes = [theirs for theirs in _enums if theirs.__name__ == ours.__name__ and value.name in theirs.__members__]
    twins = namesakes or [theirs for theirs in _enums if theirs.__members__.keys() == ours.__members__.keys()]
    return twins[0][value.name] if twins else value


def bound(name: str, function: Callable[..., Any]) -> None:
    """Called by `ttnn::bind_function`, with a name such as "ttnn.experimental.dropout"."""
    from ttnn.decorators import Operation

    @functools.wraps(function)
    def counted(*args: Any, **kwargs: Any) -> Any:
        _calls[name] += 1
        return function(*map(_as_theirs, args), **{key: _as_theirs(value) for key, value in kwargs.items()})

    package, *path, last = name.split(".")
    home = sys.modules[package]
    for part in path:
        home = vars(home).setdefault(part, ModuleType(f"{home.__name__}.{part}"))
    if isinstance(builtin := vars(home).get(last), Operation):
        builtin._replace(counted)
    else:
        vars(home)[last] = made = Operation(name, counted)
        made._replace(counted)
    _calls[name] = 0


def _show_the_rest(module: ModuleType) -> None:
    """Its classes replace ours of the same names, since its ops take no others."""
    ttnn = vars(sys.modules["ttnn"])
    ours = [vars(loaded) for name, loaded in list(sys.modules.items()) if name.partition(".")[0] == "ttnn"]
    for name, item in vars(module).items():
        if name.startswith("_") or any(op.endswith(f".{name}") for op in _calls):
            continue
        if isinstance(item, type) and issubclass(item, Enum):
            _enums.append(item)
            ttnn.setdefault(name, item)
        elif isinstance(item, type):
            for names in ours:
                names.update(
                    {
                        key: item
                        for key, value in names.items()
                        if isinstance(value, type) and name in (key, value.__name__)
                    }
                )
            ttnn[name] = item
        elif callable(item):
            bound(f"ttnn.{name}", item)


def _report() -> None:
    if called := ", ".join(f"{name} ({count})" for name, count in sorted(_calls.items()) if count):
        print(f"tilework: calls that went to the ops that stand in: {called}", file=sys.stderr)
    else:
        print("tilework: warning: no op that stands in was called", file=sys.stderr)


def load_all() -> None:
    """Those that TILEWORK_OPS lists, once `ttnn` is whole."""
    for file in map(Path, filter(None, os.environ["TILEWORK_OPS"].split(os.pathsep))):
        spec = importlib.util.spec_from_file_location(file.stem, file)
        if spec is None or spec.loader is None or not file.is_file():
            raise ImportError(f"TILEWORK_OPS lists {file}, which is not a module that `tilework op` built")
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        _show_the_rest(module)
    atexit.register(_report)
