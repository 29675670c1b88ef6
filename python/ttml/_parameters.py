"""What `parameters()` returns: a dict from which a checkpoint can find the module's buffers."""

from collections.abc import Mapping
from typing import Any

import ttnn
from ttml._native import ModuleBase, Tensor
from ttml.modules.module_base import buffers_in


class _Listing(dict[str, Tensor]):
    module: ModuleBase


class _Name(str):
    """A key that still knows its module in a dict that was copied, filtered or merged from a listing."""

    module: ModuleBase

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)


def listed(module: ModuleBase, parameters: dict[str, Tensor]) -> dict[str, Tensor]:
    listing = _Listing()
    listing.module = module
    has_buffers = any(buffers_in(module))
    for name, tensor in parameters.items():
        if has_buffers:
            name = _Name(name)
            name.module = module
        listing[name] = tensor
    return listing


def buffers_beside(parameters: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """The buffers, as they are now, of the modules that listed the parameters; named as those are."""
    modules = {id(each.module): each.module for each in (parameters, *parameters) if isinstance(each, _Listing | _Name)}
    found = {}
    for module in modules.values():
        for path, buffer in buffers_in(module):
            tensor: Any = Tensor(buffer) if isinstance(buffer, ttnn.Tensor) else buffer
            if isinstance(tensor, Tensor) and tensor._has_value():
                found[f"{module.get_name()}/{path.replace('.', '/')}"] = tensor
    return found
