"""GPT-2 under nanoGPT's names, as a Python module."""

from dataclasses import dataclass, field
from typing import Literal

from ttml import _native, modules
from ttml._native import Embedding as Embedding
from ttml._native import PositionalEmbedding as PositionalEmbedding
from ttml._native import RunnerType, Tensor, WeightTyingType
from ttml._native import TrainablePositionalEmbedding as TrainablePositionalEmbedding
from ttml.models.nanogpt.embedding import token_embedding
from ttml.models.nanogpt.gpt_block import GPTBlock as GPTBlock
from ttml.models.runner import run_blocks


@dataclass
class NanoGPTExperimentalConfig:
    """Choices that change no result here."""

    use_composite_layernorm: bool = False


@dataclass
class NanoGPTConfig:
    """The sizes of a NanoGPT. `bias` says whether its layer norms have one."""

    vocab_size: int = 50304
    block_size: int = 1024
    n_embd: int = 768
    n_layer: int = 12
    n_head: int = 12
    dropout: float = 0.2
    bias: bool = True
    runner_type: RunnerType = RunnerType.Default
    weight_tying: WeightTyingType = WeightTyingType.Disabled
    positional_embedding_type: Literal["trainable", "fixed"] = "trainable"
    experimental: NanoGPTExperimentalConfig = field(default_factory=NanoGPTExperimentalConfig)


class NanoGPT(modules.AbstractModuleBase):
    """GPT-2."""

    def __init__(self, config: NanoGPTConfig) -> None:
        super().__init__()
        kinds = {"trainable": TrainablePositionalEmbedding, "fixed": PositionalEmbedding}
        if config.positional_embedding_type not in kinds:
            raise ValueError(
                f"positional_embedding_type is {config.positional_embedding_type!r}, not one of {[*kinds]}"
            )
        self.config = config
        self.fc = modules.LinearLayer(config.n_embd, config.vocab_size, False)
        self.tok_emb = token_embedding(self.fc, config.weight_tying)
        self.pos_emb = kinds[config.positional_embedding_type](config.block_size, config.n_embd, config.dropout)
        self.blocks = modules.ModuleList(
            GPTBlock(config.n_embd, config.n_head, config.dropout, config.bias) for _ in range(config.n_layer)
        )
        norm = modules.LayerNormLayer(config.n_embd)
        self.ln_f_gamma = modules.Parameter(norm.gamma)
        self.ln_f_beta = modules.Parameter(norm.beta) if config.bias else None
        _native.initialize_weights_gpt2(self)

    def forward(self, idx: Tensor, mask: Tensor | None = None) -> Tensor:
        """From ids [B, 1, 1, S] to logits [B, 1, S, vocab_size]. With no mask, attention is causal."""
        x = run_blocks(self.blocks, self.config.runner_type, self.pos_emb(self.tok_emb(idx)), mask)
        beta = self.ln_f_beta.tensor if self.ln_f_beta else None
        logits: Tensor = self.fc(_native.layernorm(x, self.ln_f_gamma.tensor, beta))
        return logits


create_nanogpt = NanoGPT
