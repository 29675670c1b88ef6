"""What updates parameters from their gradients."""

from collections.abc import Callable
from typing import Any

from ttml._native import SGD as SGD
from ttml._native import AdamW as AdamW
from ttml._native import AdamWConfig as AdamWConfig
from ttml._native import AdamWFullPrecision as AdamWFullPrecision
from ttml._native import NoOp as NoOp
from ttml._native import OptimizerBase as OptimizerBase
from ttml._native import RemoteOptimizer as RemoteOptimizer
from ttml._native import SGDConfig as SGDConfig
from ttml._native import Tensor

# On a card these differ only in their kernels.
MorehAdamW = AdamW
AdamWFullPrecisionConfig = AdamWConfig

_Creator = Callable[[dict[str, Any], dict[str, Tensor]], OptimizerBase]


def _built_in(optimizer: Any, config: Any) -> _Creator:
    def create(settings: dict[str, Any], parameters: dict[str, Tensor]) -> OptimizerBase:
        chosen = config()
        for key, value in settings.items():
            if key == "type":
                continue
            if not hasattr(chosen, key):
                raise ValueError(f"create_optimizer: {optimizer.__name__} has no setting {key!r}")
            # YAML reads 3e-4 as text.
            setattr(chosen, key, float(value) if isinstance(getattr(chosen, key), float) else value)
        made: OptimizerBase = optimizer(parameters, chosen)
        return made

    return create


_CREATORS: dict[str, _Creator] = {
    "NoOp": lambda _, parameters: NoOp(parameters),
    "AdamWFullPrecision": _built_in(AdamWFullPrecision, AdamWConfig),
    **dict.fromkeys(["AdamW", "AdamWComposite", "MorehAdamW"], _built_in(AdamW, AdamWConfig)),
    **dict.fromkeys(["SGD", "SGDComposite"], _built_in(SGD, SGDConfig)),
}


def register_optimizer(type: str, creator: _Creator) -> None:
    """Lets `create_optimizer` make another type, with `creator(config, params)`."""
    _CREATORS[type] = creator


def create_optimizer(config: dict[str, Any], params: dict[str, Tensor]) -> OptimizerBase:
    """The optimizer that `config["type"]` names, AdamW by default, with the config's other entries as settings."""
    name = config.get("type", "AdamW")
    if name not in _CREATORS:
        raise ValueError(f"create_optimizer: there is no optimizer {name!r}, only {', '.join(_CREATORS)}")
    return _CREATORS[name](config, params)
