"""TT-NN on Tilework's virtual device: upstream's names and signatures, with no card."""

import typing as _typing
import warnings as _warnings

from tilework._upstream import conflict as _conflict

if _message := _conflict():
    _warnings.warn(_message, RuntimeWarning, stacklevel=2)

from ttnn import _native
from ttnn import device as device
from ttnn import transformer as transformer
from ttnn import types as types
from ttnn._native import *
from ttnn.core import *
from ttnn.device import *
from ttnn.program_descriptor import *
from ttnn.types import *

__version__ = _native._version()

sub = _native.subtract
sub_ = _native.subtract_
mul = _native.multiply
mul_ = _native.multiply_
div = _native.divide
div_ = _native.divide_
clip = _native.clamp
swish = _native.silu

if not _typing.TYPE_CHECKING:

    def __getattr__(name: str) -> _typing.NoReturn:
        raise AttributeError(
            f"module 'ttnn' has no attribute '{name}': it is not implemented in Tilework {__version__}"
        )
