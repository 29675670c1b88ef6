"""The built-in transformer that a configuration describes."""

from collections.abc import Mapping
from typing import Any

from ttml import _native
from ttml._native import BaseTransformer, RunnerType, WeightTyingType
from ttml.common.config import DeviceConfig, MultiHostConfig, TransformerConfig
from ttml.common.utils import round_up_to_tile

_SIZES = ("num_heads", "embedding_dim", "num_blocks", "max_sequence_length", "dropout_prob")
_ROPE_SCALING = ("scaling_factor", "high_freq_factor", "low_freq_factor", "original_context_length")


def adjust_vocab_size(vocab_size: int, enable_tp: bool, total_devices: int) -> int:
    """Rounded up so that each chip's part is whole tiles."""
    return round_up_to_tile(vocab_size, 32 * (total_devices if enable_tp else 1))


def map_runner_type(rt: str) -> RunnerType:
    """From its name in a configuration."""
    return RunnerType.from_string(str(rt).strip().lower())


class TransformerModelFactory:
    """Reads the sections for the transformer, the device and the ranks."""

    def __init__(self, yaml_config: Mapping[str, Any]) -> None:
        self.device_config = DeviceConfig(yaml_config)
        self.multihost_config = MultiHostConfig(yaml_config)
        self.transformer_config = TransformerConfig(yaml_config)
        self.model_type = self.transformer_config.model_type

    def _filled(self, config: Any, *names: str) -> Any:
        given, device = self.transformer_config, self.device_config
        for name in (*_SIZES, *names):
            if getattr(given, name) is not None:
                setattr(config, name, getattr(given, name))
        config.vocab_size = adjust_vocab_size(given.vocab_size, device.enable_tp, device.total_devices())
        config.runner_type = map_runner_type(given.runner_type)
        if given.weight_tying:
            config.weight_tying = WeightTyingType.from_string(given.weight_tying)
        return config

    def create_model(self) -> BaseTransformer:
        """Split over chips with `enable_tp`, and over ranks with `pipeline_parallel_config`."""
        is_split = self.device_config.enable_tp
        stages = self.multihost_config.pipeline_parallel_config
        if self.model_type == "gpt2":
            config = self._filled(_native.GPT2TransformerConfig())
            return (_native.DistributedGPT2Transformer if is_split else _native.GPT2Transformer)(config)
        if self.model_type != "llama":
            raise ValueError(f"transformer_config: model_type is {self.model_type!r}, not 'gpt2' or 'llama'")
        config = self._filled(_native.CppLlamaConfig(), "num_groups", "intermediate_dim", "theta", *_ROPE_SCALING)
        if stages is None:
            return (_native.DistributedLlama if is_split else _native.CppLlama)(config)
        pipeline = _native.PipelineParallelConfig()
        pipeline.num_blocks, pipeline.blocks_per_rank = stages.num_blocks, stages.blocks_per_rank
        return _native.PipelineParallelLlama(config, pipeline, is_split)
