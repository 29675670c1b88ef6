"""Helpers for training loops."""

import ttnn as _ttnn
from ttml import _native
from ttml._native import clip_grad_norm as clip_grad_norm
from ttml.core import distributed as distributed
from ttml.core import utils as utils
from ttnn import ones_like as ones_like
from ttnn import zeros_like as zeros_like


def empty_like(tensor: _native.Tensor) -> _native.Tensor:
    """One of the same spec with no values yet, as for a socket to receive into."""
    return _native.create_tensor(_ttnn.empty_like(tensor.get_value()), False)
