"""Low-rank adaptation: training a small update to frozen linear layers."""

import math
import re
from dataclasses import dataclass, field
from typing import Any

from ttml import _native
from ttml._native import CppLinearLayer, ModuleBase, RunMode, Tensor
from ttml.modules.linear import LinearLayer
from ttml.modules.module_base import AbstractModuleBase, walk
from ttml.modules.parameter import Parameter


@dataclass
class LoraConfig:
    """`target_modules` are regular expressions for dotted names; `trainable_modules` are parts of parameters' names."""

    rank: int = 8
    alpha: float = 16.0
    target_modules: list[str] = field(default_factory=list)
    use_rslora: bool = False
    is_bias_trainable: bool = False
    trainable_modules: list[str] = field(default_factory=list)
    lora_dropout: float = 0.0


class LoraLinear(AbstractModuleBase):
    """A frozen linear layer plus a trained product of two thin matrices, which starts at zero."""

    def __init__(self, linear: ModuleBase, config: LoraConfig) -> None:
        super().__init__()
        frozen = linear._tensors()
        self.out_features, self.in_features = frozen["weight"].shape()[-2:]
        self.weight = Parameter(frozen["weight"])
        self.weight.tensor.set_requires_grad(False)
        self.bias = Parameter(frozen["bias"]) if "bias" in frozen else None
        if self.bias:
            self.bias.tensor.set_requires_grad(config.is_bias_trainable)
        self.lora_A = LinearLayer(self.in_features, config.rank, False).weight
        self.lora_B = Parameter(Tensor())
        _native.constant_init(self.lora_B.tensor, [1, 1, self.out_features, config.rank], 0)
        self.dropout_prob = config.lora_dropout
        self.scaling = config.alpha / (math.sqrt(config.rank) if config.use_rslora else config.rank)
        self.set_run_mode(linear.get_run_mode())

    def forward(self, x: Tensor) -> Tensor:
        """From [..., in_features] to [..., out_features]."""
        kept = _native.dropout(x, self.dropout_prob) if self.get_run_mode() == RunMode.TRAIN else x
        update = _native.linear(_native.linear(kept, self.lora_A.tensor), self.lora_B.tensor)
        return _native.linear(x, self.weight.tensor, self.bias.tensor if self.bias else None) + update * self.scaling


class LoraModel(AbstractModuleBase):
    """Freezes a model, and replaces the linear layers that the configuration names with `LoraLinear`."""

    def __init__(self, model: ModuleBase, config: LoraConfig) -> None:
        super().__init__()
        self.model = model
        for tensor in model.parameters().values():
            tensor.set_requires_grad(False)
        modules = dict(walk(model))
        for path, module in modules.items():
            wanted = path and any(re.search(pattern, path) for pattern in config.target_modules)
            if wanted and isinstance(module, LinearLayer | CppLinearLayer):
                parent_path, _, name = path.rpartition(".")
                modules[parent_path].override_module(LoraLinear(module, config), name)
        for path, tensor in model.parameters().items():
            if any(part in path for part in config.trainable_modules):
                tensor.set_requires_grad(True)

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        """Calls the model."""
        return self.model(*args, **kwargs)
