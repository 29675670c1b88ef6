"""Setting up a run, and watching it."""

import collections
import contextlib
import math
import random
import time
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

import ttnn
from ttml import optimizers
from ttml._native import AutoContext, GradMode, ModuleBase, Tensor, enable_fabric
from ttml.common.config import DeviceConfig
from ttml.common.config import get_tt_metal_home as get_tt_metal_home


def set_seed(seed: int = 42) -> None:
    """Seeds Python's, NumPy's and the context's generators."""
    random.seed(seed)
    np.random.seed(seed)
    AutoContext.get_instance().set_seed(seed)


def round_up_to_tile(value: int, tile: int = 32) -> int:
    """The next multiple."""
    return -(-int(value) // int(tile)) * int(tile)


def initialize_device(yaml_config: Mapping[str, Any]) -> None:
    """Opens the mesh of `device_config`, with the fabric if it has several chips."""
    config = DeviceConfig(yaml_config)
    if config.total_devices() > 1:
        enable_fabric(config.total_devices())
    AutoContext.get_instance().open_device(config.mesh_shape, config.device_ids)


def create_optimizer(model: ModuleBase, yaml_config: dict[str, Any]) -> optimizers.OptimizerBase:
    """From a whole configuration, or from its section `optimizer`."""
    section = yaml_config if "type" in yaml_config else yaml_config.get("training_config", {}).get("optimizer")
    if section is None:
        raise ValueError("create_optimizer: training_config has no section 'optimizer'")
    return optimizers.create_optimizer(section, model.parameters())


def get_loss_over_devices(loss: Tensor) -> float:
    """The mean of the chips' losses."""
    values = [value for part in ttnn.get_device_tensors(loss.get_value()) for value in part.cpu().to_numpy().flat]
    return math.fsum(values) / len(values)


def build_logits_mask(vocab_size: int, padded_vocab_size: int) -> Tensor:
    """For `sample_op`, so that it draws no token of the padding."""
    row = [0.0] * vocab_size + [1e4] * (padded_vocab_size - vocab_size)
    return Tensor.from_numpy(np.array([[[row]]], np.float32), ttnn.TILE_LAYOUT, ttnn.bfloat16)


class PerformanceMeter:
    """The host's pace over the latest steps."""

    def __init__(self, cfg: Any, window_size: int = 10) -> None:
        self.cfg = cfg
        self.steps: collections.deque[float] = collections.deque(maxlen=window_size)

    def step(self) -> None:
        """Call it once in each."""
        self.steps.append(time.perf_counter())

    def get_metrics(self) -> tuple[float, float]:
        """Samples and tokens a second; zeros until there are two steps."""
        if len(self.steps) < 2:
            return 0, 0
        samples = (len(self.steps) - 1) * self.cfg.batch_size * self.cfg.gradient_accumulation_steps
        pace = samples / (self.steps[-1] - self.steps[0])
        return pace, pace * self.cfg.seq_len


def summary(model: ModuleBase) -> None:
    """Prints each parameter's shape, the trained ones first, and how many values there are."""
    parameters = sorted(model.parameters().items(), key=lambda item: not item[1].get_requires_grad())
    width = max((len(name) for name, _ in parameters), default=0)
    counts = {"trained": 0, "frozen": 0}
    for name, tensor in parameters:
        kind = "trained" if tensor.get_requires_grad() else "frozen"
        counts[kind] += math.prod(tensor.shape())
        print(f"{name:{width}}  {kind:7}  {tensor.shape()}")
    print(f"{counts['trained']:,} values are trained, and {counts['frozen']:,} are frozen")


@contextlib.contextmanager
def no_grad() -> Iterator[None]:
    """Records no op inside a `with` block, or in a function that it decorates."""
    context = AutoContext.get_instance()
    before = context.get_gradient_mode()
    context.set_gradient_mode(GradMode.DISABLED)
    try:
        yield
    finally:
        context.set_gradient_mode(before)
