"""PyTorch references for the ops, which programs ask for to check their results. No op computes with them."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from ttnn.golden import backward, elementwise, structured, vision

_REFERENCES: dict[str, Callable[..., Any]] = elementwise.REFERENCES | structured.REFERENCES | vision.REFERENCES


def golden_function_of(name: str) -> Callable[..., Any] | None:
    """The reference leaves out keywords that it has no use for, such as `device` and `memory_config`."""
    if (forward := name.removesuffix("_bw")) != name:
        found = backward.FORWARD.get(forward) or _REFERENCES.get(forward)
        return None if found is None or forward == "embedding" else backward.through_autograd(forward, found)
    reference = _REFERENCES.get(name) or _REFERENCES.get(name.removesuffix("_"))
    if reference is None:
        return None
    known = inspect.signature(reference).parameters

    @functools.wraps(reference)
    def golden(*args: Any, **kwargs: Any) -> Any:
        result = reference(*args, **{key: value for key, value in kwargs.items() if key in known})
        return args[0].copy_(result) if name.endswith("_") and name not in _REFERENCES else result

    return golden
