"""Upstream's names, so that one that Tilework lacks is told apart from a mistyped one."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tilework import NotSupported


@functools.cache
def upstream_names() -> dict[str, list[str]]:
    """Its "Modules", and without the leading "ttnn." its "Ops" and "Other names"."""
    sections: dict[str, list[str]] = {}
    names: list[str] = []
    for line in Path(__file__).with_name("upstream_names.txt").read_text().splitlines():
        if line.startswith("["):
            names = sections[line.strip("[]")] = []
        elif not line.startswith("#"):
            names += line.split()
    return sections


def missing(module: str, name: str) -> AttributeError:
    """The error for an attribute that a module of `ttnn` does not have."""
    dotted = f"{module}.{name}".removeprefix("ttnn.")
    is_upstreams = any(dotted in names for names in upstream_names().values())
    why = ": TT-NN has it, but it is not implemented in Tilework" if is_upstreams else ""
    return AttributeError(f"module '{module}' has no attribute '{name}'{why}")


@functools.cache
def lacking_keywords() -> dict[str, list[str]]:
    """By the full names of the ops that take them upstream."""
    lines = Path(__file__).with_name("lacking_keywords.txt").read_text().splitlines()
    keywords: dict[str, list[str]] = {}
    for op, *names in (line.split() for line in lines if not line.startswith("#")):
        keywords.setdefault(f"ttnn.{op}", []).extend(names)
    return keywords


def refusing_lacking_keywords(op: str, function: Callable[..., Any]) -> Callable[..., Any]:
    """The function, made to take those keywords only where they ask for nothing."""
    if op not in lacking_keywords():
        return function

    def call(*args: Any, **kwargs: Any) -> Any:
        for name in lacking_keywords()[op]:
            given = kwargs.pop(name, None)
            if given is not None and not (isinstance(given, int | list | tuple) and not given):
                raise NotSupported(f"{op.removeprefix('ttnn.')}: {name} is not implemented in Tilework")
        return function(*args, **kwargs)

    return call
