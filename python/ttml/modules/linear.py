"""The linear layer."""

from typing import Any

import ttnn
from ttml._native import CppLinearLayer, ModuleBase, Tensor, linear
from ttml.modules.module_base import AbstractModuleBase, walk
from ttml.modules.parameter import Parameter


class LinearLayer(AbstractModuleBase):
    """x @ weight.T + bias, with both drawn uniformly within 1 / sqrt(in_features)."""

    def __init__(self, in_features: int, out_features: int, has_bias: bool = True) -> None:
        super().__init__()
        drawn = CppLinearLayer(in_features, out_features, has_bias)
        self.in_features = in_features
        self.out_features = out_features
        self.weight = Parameter(drawn.weight)
        self.bias = Parameter(drawn.bias) if has_bias else None

    def __reduce__(self) -> tuple[Any, ...]:
        state = {name: getattr(self, name) and getattr(self, name).tensor.to_numpy() for name in ("weight", "bias")}
        return LinearLayer, (self.in_features, self.out_features, self.bias is not None), state

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, tensor in self._tensors().items():
            tensor.assign(Tensor.from_numpy(state[name], ttnn.TILE_LAYOUT, ttnn.bfloat16))

    def forward(self, x: Tensor) -> Tensor:
        """From [..., in_features] to [..., out_features]."""
        return linear(x, self.weight.tensor, self.bias.tensor if self.bias else None)


def renew_linear_layers(module: ModuleBase) -> None:
    """Puts a new `LinearLayer` in the place of each linear layer of a built-in module."""
    for _, parent in list(walk(module)):
        for name, child in parent._modules().items():
            if isinstance(child, CppLinearLayer):
                out_features, in_features = child.weight.shape()[-2:]
                parent.override_module(LinearLayer(in_features, out_features, "bias" in child._tensors()), name)
