"""Upstream's import paths. Those into its extension module lead to our names, and one that we lack fails by name."""

import importlib
import importlib.abc
import importlib.machinery
import sys
from types import ModuleType

from ttnn import _native
from ttnn._names import missing, upstream_names

# Where the names of each module, and of those under it, are found here.
_HOMES = {
    "ttnn._ttnn.operations.experimental": ["ttnn.experimental", "ttnn"],
    "ttnn._ttnn.operations.transformer": ["ttnn.transformer", "ttnn"],
    "ttnn._ttnn.operations.point_to_point": ["ttnn._point_to_point"],
    "ttnn._ttnn.reports": ["ttnn._reports"],
    "ttnn._ttnn": ["ttnn", "ttnn.device", "ttnn.distributed", "ttnn.core"],
    "ttnn.operations": ["ttnn"],
    "ttnn.distributed.distributed": ["ttnn.distributed"],
}


# Upstream's name for an argument that is one semaphore or several.
_ALIASES = {"GlobalSemaphoreArg": _native.global_semaphore | list}


def _is_upstreams(module: str) -> bool:
    return module in upstream_names()["Modules"]


def attribute_of(module: str, name: str) -> object:
    """For a module's `__getattr__`: a submodule, or a name that lies elsewhere here."""
    if not name.startswith("__"):
        if _is_upstreams(f"{module}.{name}"):
            try:
                return importlib.import_module(f"{module}.{name}")
            except ModuleNotFoundError as error:
                if error.name != f"{module}.{name}":
                    raise
        for home in next((homes for path, homes in _HOMES.items() if module.startswith(path)), []):
            if name in vars(importlib.import_module(home)):
                return getattr(sys.modules[home], name)
        if name in _ALIASES and module.endswith("ccl_experimental"):
            return _ALIASES[name]
    raise missing(module, name)


class Finder(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """It comes last, so it sees only the modules that have no file."""

    def find_spec(
        self, fullname: str, path: object = None, target: object = None
    ) -> importlib.machinery.ModuleSpec | None:
        if not fullname.startswith(("ttnn.", "tracy.", "tt_lib.")) or not _is_upstreams(fullname):
            return None
        if not fullname.startswith(tuple(_HOMES)):
            raise ModuleNotFoundError(
                f"No module named '{fullname}': TT-NN has it, but it is not implemented in Tilework", name=fullname
            )
        return importlib.machinery.ModuleSpec(fullname, self, is_package=True)

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = lambda name: attribute_of(module.__name__, name)
