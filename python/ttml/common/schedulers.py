"""Rates as functions of the step."""

from ttml.common.config import SchedulerConfig
from ttml.optimizers import OptimizerBase


class SpeedrunScheduler:
    """The rate rises from zero, holds, and falls to `min_lr`, along straight lines."""

    def __init__(self, cfg: SchedulerConfig) -> None:
        self.cfg = cfg

    def lr_at(self, step: int) -> float:
        """After `total_steps` it stays."""
        cfg = self.cfg
        if step <= cfg.warmup_steps:
            return cfg.max_lr * step / max(cfg.warmup_steps, 1)
        held = cfg.warmup_steps + cfg.hold_steps
        fallen = max(min(step, cfg.total_steps) - held, 0) / max(cfg.total_steps - held, 1)
        return cfg.max_lr + (cfg.min_lr - cfg.max_lr) * fallen

    def beta1_at(self, step: int) -> float | None:
        """None unless it has a warm-up of its own."""
        cfg = self.cfg
        if cfg.beta1_warmup_steps <= 0:
            return None
        return cfg.beta1_start + (cfg.beta1_end - cfg.beta1_start) * min(step / cfg.beta1_warmup_steps, 1)


class OptimParamSetter:
    """Gives an optimizer a scheduler's rate."""

    def __init__(self, optim: OptimizerBase) -> None:
        self.optim = optim

    def set_lr(self, lr: float) -> None:
        """For the steps from now on."""
        self.optim.set_lr(float(lr))
