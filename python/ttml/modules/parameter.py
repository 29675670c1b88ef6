"""What marks a module's tensors."""

from dataclasses import dataclass

from ttml._native import Tensor


@dataclass
class Parameter:
    """Marks a tensor that is trained."""

    tensor: Tensor


@dataclass
class Buffer:
    """Marks a tensor that belongs to a module and is not trained."""

    tensor: Tensor
