"""tt-train on Tilework's virtual device: upstream's names and signatures, with no card."""

import atexit as _atexit
import typing as _typing

import ttnn as _ttnn  # noqa: F401 (before the extension, which shares its types)
from ttml import _ttml as _ttml
from ttml import autograd as autograd
from ttml import checkpoints as checkpoints
from ttml import core as core
from ttml import datasets as datasets
from ttml import init as init
from ttml import models as models
from ttml import modules as modules
from ttml import ops as ops
from ttml import optimizers as optimizers
from ttml import schedulers as schedulers
from ttml import tokenizers as tokenizers

if _typing.TYPE_CHECKING:
    NamedParameters = dict[str, autograd.Tensor]
else:
    NamedParameters = dict  # for isinstance

# The graph may hold Python's functions, which must go before the interpreter does.
_atexit.register(autograd.AutoContext.get_instance().reset_graph)
