"""Llama's attention."""

from ttml import modules
from ttml._native import RotaryEmbeddingParams
from ttml.modules.linear import renew_linear_layers


class GroupedQueryAttention(modules.GroupedQueryAttention):
    """Rotary self-attention whose heads share keys and values."""

    def __init__(
        self,
        embedding_size: int,
        num_heads: int,
        num_groups: int,
        dropout: float,
        rope_params: RotaryEmbeddingParams,
        bias_linears: bool = False,
    ) -> None:
        super().__init__(embedding_size, num_heads, num_groups, rope_params, dropout, bias_linears)
        renew_linear_layers(self)
