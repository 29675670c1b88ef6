"""Process groups. NCCL needs a GPU's memory, so one that asks for it gets Gloo."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import torch


def _with_gloo(make_group: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(make_group)
    def make(*arguments: Any, **keywords: Any) -> Any:
        given = inspect.signature(make_group).bind(*arguments, **keywords).arguments
        is_default = given.get("backend") is None and make_group.__name__ == "init_process_group"
        if is_default or "nccl" in str(given.get("backend")).lower():
            given.update(backend="gloo", pg_options=None)
        return make_group(**given | {"device_id": None})

    return make


def install() -> None:
    if torch.distributed.is_available():
        for name in ("init_process_group", "new_group"):
            make = _with_gloo(getattr(torch.distributed, name))
            for module in (torch.distributed, torch.distributed.distributed_c10d):
                setattr(module, name, make)
