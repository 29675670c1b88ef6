"""TT-NN on Tilework's virtual device: upstream's names and signatures, with no card."""

import functools as _functools
import os as _os
import sys as _sys
import warnings as _warnings

from tilework._upstream import conflict as _conflict

if _message := _conflict():
    _warnings.warn(_message, RuntimeWarning, stacklevel=2)

from ttnn import _comparison_mode, _import_paths, _json, _native
from ttnn import cluster as cluster
from ttnn import device as device
from ttnn import distributed as distributed
from ttnn import experimental as experimental
from ttnn import graph as graph
from ttnn import kv_cache as kv_cache
from ttnn import operations as operations
from ttnn import transformer as transformer
from ttnn import types as types
from ttnn._native import *
from ttnn._topology import TensorTopology as TensorTopology
from ttnn.comparison import *
from ttnn.config import *
from ttnn.config import watch as _watch
from ttnn.convolution import *
from ttnn.core import *
from ttnn.decorators import *
from ttnn.decorators import Operation as _Operation
from ttnn.decorators import register_operations_of as _register_operations_of
from ttnn.device import *
from ttnn.distributed import *
from ttnn.fabric import *
from ttnn.normalization import *
from ttnn.profiler import *
from ttnn.program_descriptor import *
from ttnn.types import *

__version__ = _native._version()

sub = _native.subtract
sub_ = _native.subtract_
mul = _native.multiply
mul_ = _native.multiply_
div = _native.divide
div_ = _native.divide_
swish = _native.silu
index_fill_new = _native.index_fill


_subscript = _Operation("ttnn.Tensor.__getitem__", _native.Tensor.__getitem__, is_listed=False)
_json.add_to_configs()
_native.Tensor.__getitem__ = lambda self, key: _subscript(self, key)  # type: ignore[method-assign]


_with_ops = (
    transformer,
    experimental,
    experimental.deepseek_prefill,
    experimental.kda,
    kv_cache,
    _sys.modules[__name__],
)
for _module in _with_ops:
    _register_operations_of(_module)
for _module in (*_with_ops, device, distributed, graph, operations):
    vars(_module)["__getattr__"] = _functools.partial(_import_paths.attribute_of, _module.__name__)
vars(distributed)["__path__"] = []  # upstream's is a package
_sys.meta_path.append(_import_paths.Finder())
_watch("enable_comparison_mode", _comparison_mode.follow)
if "TILEWORK_OPS" in _os.environ:
    from tilework._op.stand_in import load_all as _load_ops

    _load_ops()
