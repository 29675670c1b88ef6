"""Llama: the built-in model, and a Python module under Hugging Face's names for the sizes."""

import os
from dataclasses import dataclass, field

from ttml import _native, modules
from ttml._native import CppLlama as CppLlama
from ttml._native import CppLlamaConfig as CppLlamaConfig
from ttml._native import KvCache, RotaryEmbeddingParams, RunnerType, Tensor, WeightTyingType
from ttml.models.llama.transformer import LlamaBlock as LlamaBlock
from ttml.models.llama.transformer import RMSNormLayer as RMSNormLayer
from ttml.models.nanogpt.embedding import token_embedding
from ttml.models.runner import run_blocks

create_cpp_llama_model = CppLlama


@dataclass(frozen=True)
class LlamaRopeScalingConfig:
    """The rotary embedding is scaled if neither the factor nor the original length is 0."""

    scaling_factor: float = 0.0
    high_freq_factor: float = 4.0
    low_freq_factor: float = 1.0
    original_context_length: int = 0


@dataclass(frozen=True)
class LlamaConfig:
    """The sizes of a Llama."""

    hidden_size: int = 384
    intermediate_size: int | None = None
    num_hidden_layers: int = 6
    num_attention_heads: int = 6
    num_key_value_heads: int = 2
    vocab_size: int = 256
    max_position_embeddings: int = 256
    rope_theta: float = 10000.0
    attention_bias: bool = False
    attention_dropout: float = 0.0
    mlp_dropout: float = 0.0
    runner_type: RunnerType = RunnerType.Default
    weight_tying: WeightTyingType = WeightTyingType.Disabled
    rope_scaling: LlamaRopeScalingConfig = field(default_factory=LlamaRopeScalingConfig)

    def __post_init__(self) -> None:
        heads, groups = self.num_attention_heads, self.num_key_value_heads
        if heads <= 0 or groups <= 0 or self.hidden_size % heads or heads % groups:
            raise ValueError(
                f"a hidden size of {self.hidden_size} does not divide into {heads} heads in {groups} groups"
            )


def _rope(config: LlamaConfig) -> RotaryEmbeddingParams:
    scaling = _native.RopeScalingParams()
    if config.rope_scaling.scaling_factor and config.rope_scaling.original_context_length:
        for name, value in vars(config.rope_scaling).items():
            setattr(scaling, name, value)
    head_dim = config.hidden_size // config.num_attention_heads
    return _native.build_rope_params(config.max_position_embeddings, head_dim, config.rope_theta, scaling)


def _block(config: LlamaConfig, rope: RotaryEmbeddingParams) -> LlamaBlock:
    sizes = config.hidden_size, config.num_attention_heads, config.num_key_value_heads
    return LlamaBlock(
        *sizes, rope, config.attention_dropout, config.mlp_dropout, config.intermediate_size, config.attention_bias
    )


class Llama(modules.AbstractModuleBase):
    """Llama."""

    def __init__(self, config: LlamaConfig) -> None:
        super().__init__()
        self.config = config
        self.fc = modules.LinearLayer(config.hidden_size, config.vocab_size, False)
        self.tok_emb = token_embedding(self.fc, config.weight_tying)
        rope = _rope(config)
        self.blocks = modules.ModuleList(_block(config, rope) for _ in range(config.num_hidden_layers))
        self.ln_fc = modules.RMSNormLayer(config.hidden_size)
        _native.initialize_weights_gpt2(self)

    def forward(
        self, input: Tensor, mask: Tensor | None = None, kv_cache: KvCache | None = None, new_tokens: int | None = None
    ) -> Tensor:
        """From ids [B, 1, 1, S] to logits [B, 1, S, vocab_size]. With no mask, attention is causal.

        With a cache, the first `new_tokens` follow those in it, and the mask has a column for each key.
        """
        x = self.tok_emb(input)
        if kv_cache is None:
            x = run_blocks(self.blocks, self.config.runner_type, x, mask)
        else:
            for layer, block in enumerate(self.blocks):
                x = block(x, mask, kv_cache, layer, new_tokens)
        logits: Tensor = self.fc(self.ln_fc(x))
        return logits


def load_from_safetensors(
    model: modules.ModuleBase, safetensors_path: str | os.PathLike[str], config: LlamaConfig
) -> None:
    """Hugging Face's weights, from a file or a folder of them. Nothing changes unless they all fit."""
    _native._load_llama_weights(model.parameters(), safetensors_path, config.hidden_size // config.num_attention_heads)
