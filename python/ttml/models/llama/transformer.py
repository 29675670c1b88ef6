"""Llama's block."""

from ttml import modules
from ttml._native import RMSNormLayer as RMSNormLayer
from ttml._native import RotaryEmbeddingParams
from ttml.models.llama.gqattn import GroupedQueryAttention
from ttml.modules.linear import renew_linear_layers


class LlamaMLP(modules.LlamaMLP):
    """`w3` gated by the SiLU of `w1`, and then `w2`."""

    def __init__(self, embedding_size: int, intermediate_size: int | None = None, dropout: float = 0.0) -> None:
        super().__init__(embedding_size, intermediate_size, dropout)
        renew_linear_layers(self)


class LlamaBlock(modules.LlamaBlock):
    """Grouped-query attention and a gated MLP, each after an RMS norm."""

    def __init__(
        self,
        hidden_size: int,
        num_attention_heads: int,
        num_key_value_heads: int,
        rope_params: RotaryEmbeddingParams,
        attention_dropout: float = 0.0,
        mlp_dropout: float = 0.0,
        intermediate_size: int | None = None,
        attention_bias: bool = False,
    ) -> None:
        sizes = hidden_size, num_attention_heads, num_key_value_heads
        super().__init__(*sizes, rope_params, mlp_dropout, intermediate_size)
        renew_linear_layers(self)
        self.override_module(GroupedQueryAttention(*sizes, attention_dropout, rope_params, attention_bias), "attention")
