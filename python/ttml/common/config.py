"""The sections of tt-train's YAML files. Each class takes a whole file's dict, or the name of a file."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml  # type: ignore[import-untyped]

Source = Mapping[str, Any] | str


def get_tt_metal_home() -> str:
    """The tree whose `tt-train` folder has the configurations and the data."""
    return os.environ.get("TT_METAL_HOME", str(Path.home() / ".tt-metal"))


def load_config(path: str | os.PathLike[str], configs_root: str | os.PathLike[str] | None = None) -> dict[str, Any]:
    """A relative path starts at `configs_root`, which by default is tt-train's `configs`."""
    file = Path(configs_root or Path(get_tt_metal_home(), "tt-train/configs"), path)
    with file.open("rb") as stream:
        config = yaml.safe_load(stream)
    if not isinstance(config, dict):
        raise ValueError(f"{file} holds no keys and values")
    return config


def yaml_deep_update(original: dict[str, Any], updates: Mapping[str, Any]) -> dict[str, Any]:
    """Merges into `original`, section by section."""
    for key, value in updates.items():
        nested = isinstance(value, Mapping) and isinstance(original.get(key), dict)
        original[key] = yaml_deep_update(original[key], value) if nested else value
    return original


class _Section:
    def __init__(self, source: Source | None, name: str) -> None:
        self.name = name
        config = load_config(source) if isinstance(source, str) else source or {}
        # A file may hold the section alone.
        self.given = config.get(name, config if isinstance(source, str) else None) or {}

    def __call__(self, key: str, default: Any = None) -> Any:
        """A number takes its default's type, since YAML reads 3e-4 as text."""
        value = self.given.get(key)
        if value is None or type(default) not in (int, float):
            return default if value is None else value
        try:
            return type(default)(float(value) if isinstance(value, str) else value)
        except (TypeError, ValueError):
            raise ValueError(f"{self.name}: {key} must be a number, but is {value!r}") from None


class DeviceConfig:
    """The mesh, and the one kind of parallelism over it."""

    def __init__(self, yaml_config: Source) -> None:
        get = _Section(yaml_config, "device_config")
        self.mesh_shape: list[int] = get("mesh_shape", [1, 1])
        self.device_ids: list[int] | None = get("device_ids")
        self.enable_tp: bool = get("enable_tp", False)
        self.enable_ddp: bool = get("enable_ddp", False)
        if self.enable_tp and self.enable_ddp:
            raise ValueError("device_config: only one of enable_tp and enable_ddp can be set")
        if len(self.mesh_shape) != 2 or self.mesh_shape[0] != 1:
            raise ValueError(f"device_config: mesh_shape must be [1, N], but is {self.mesh_shape}")

    def total_devices(self) -> int:
        """The chips of the mesh."""
        return self.mesh_shape[0] * self.mesh_shape[1]


class TrainingConfig:
    """How long to train, and on what batches."""

    def __init__(self, yaml_config: Source) -> None:
        get = _Section(yaml_config, "training_config")
        self.seed: int = get("seed", 42)
        self.batch_size: int = get("batch_size", 64)
        self.validation_batch_size: int = get("validation_batch_size", max(self.batch_size // 2, 1))
        self.steps: int = get("max_steps", 1000)
        self.epochs: int = get("num_epochs", 1)
        self.eval_every: int = get("eval_every", 200)
        self.save_every: int = get("model_save_interval", 500)
        self.gradient_accumulation_steps: int = get("gradient_accumulation_steps", 1)
        self.model_config: str | None = get("model_config")
        self.checkpoint_dir: str = get("checkpoint_dir", "checkpoints")
        tokenizer = get("tokenizer_type", "bpe")
        if tokenizer not in ("bpe", "char"):
            raise ValueError(f"training_config: tokenizer_type is {tokenizer!r}, not 'bpe' or 'char'")
        self.use_bpe: bool = tokenizer == "bpe"


class TransformerConfig:
    """The sizes of a GPT-2 or a Llama."""

    def __init__(self, yaml_config: Source) -> None:
        get = _Section(yaml_config, "transformer_config")
        self.model_type: str = get("model_type", "gpt2")
        self.runner_type: str = get("runner_type", "default")
        self.num_heads: int = get("num_heads", 6)
        self.num_groups: int = get("num_groups", 3)
        self.embedding_dim: int = get("embedding_dim", 384)
        self.intermediate_dim: int | None = get("intermediate_dim")
        self.dropout_prob: float = get("dropout_prob", 0.2)
        self.num_blocks: int = get("num_blocks", 6)
        self.vocab_size: int = get("vocab_size", 96)
        self.weight_tying: str | None = get("weight_tying")
        self.max_sequence_length: int = get("max_sequence_length", 128)
        self.theta: float | None = get("theta", 0.0) or None
        self.rope: dict[str, Any] | None = get("rope_scaling")
        scaling = _Section(get.given, "rope_scaling")
        self.scaling_factor: float | None = scaling("scaling_factor", 0.0) or None
        self.high_freq_factor: float | None = scaling("high_freq_factor", 0.0) or None
        self.low_freq_factor: float | None = scaling("low_freq_factor", 0.0) or None
        self.original_context_length: int | None = scaling("original_context_length", 0) or None


class SchedulerConfig:
    """The shape of `SpeedrunScheduler`'s rates."""

    def __init__(self, yaml_config: Source) -> None:
        get = _Section(yaml_config, "scheduler_config")
        self.max_lr: float = get("max_lr", 1e-3)
        self.min_lr: float = get("min_lr", 0.0)
        self.warmup_steps: int = get("warmup_steps", 100)
        self.hold_steps: int = get("hold_steps", 0)
        self.total_steps: int = _Section(yaml_config, "training_config")("total_steps", 1000)
        self.beta1_start: float = get("beta1_start", 0.85)
        self.beta1_end: float = get("beta1_end", 0.95)
        self.beta1_warmup_steps: int = get("beta1_warmup_steps", 0)


class PipelineParallelHostConfig:
    """How many of a model's blocks each rank has."""

    def __init__(self, cfg: Mapping[str, Any]) -> None:
        self.num_blocks = int(cfg.get("num_blocks", 0))
        self.blocks_per_rank = {int(rank): int(blocks) for rank, blocks in cfg.get("blocks_per_rank", {}).items()}


class MultiHostConfig:
    """The ranks that train together."""

    def __init__(self, yaml_config: Source) -> None:
        get = _Section(yaml_config, "multihost_config")
        self.enabled = bool(get("enabled"))
        self.num_workers: int = get("num_workers", 1)
        self.socket_type: str = get("socket_type", "mpi").strip().lower()
        stages = get("pipeline_parallel_config")
        self.pipeline_parallel_config = PipelineParallelHostConfig(stages) if stages else None


def _load_under(folder: str, name: str, root: str | None) -> dict[str, Any]:
    return load_config(name, root or Path(get_tt_metal_home(), "tt-train", folder))


def get_training_config(training_config_src: str, configs_root: str | None = None) -> TrainingConfig:
    """From a file in `configs/training_configs`."""
    return TrainingConfig(_load_under("configs/training_configs", training_config_src, configs_root))


def get_device_config(device_config_src: str, configs_root: str | None = None) -> DeviceConfig:
    """From a file in `configs/training_configs`."""
    return DeviceConfig(_load_under("configs/training_configs", device_config_src, configs_root))


def get_model_config(model_config_src: str, configs_root: str | None = None) -> TransformerConfig:
    """From a file as a training configuration's `model_config` names it."""
    return TransformerConfig(_load_under("", model_config_src, configs_root))


def get_multihost_config(multihost_config_src: str, configs_root: str | None = None) -> MultiHostConfig:
    """From a file in `configs/multihost_configs`."""
    return MultiHostConfig(_load_under("configs/multihost_configs", multihost_config_src, configs_root))
