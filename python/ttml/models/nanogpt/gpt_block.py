"""GPT-2's block."""

from ttml import modules
from ttml.modules.linear import renew_linear_layers


class LayerNorm(modules.LayerNormLayer):
    """Layer norm over the last dimension."""

    def __init__(self, embedding_dim: int, bias: bool = True, use_composite_layernorm: bool = False) -> None:
        super().__init__(embedding_dim, use_composite_layernorm, bias)


class GPTBlock(modules.GPTBlock):
    """Attention and an MLP, each after a layer norm. `bias` says whether the norms have one."""

    def __init__(
        self,
        embedding_dim: int,
        num_heads: int,
        dropout: float = 0.0,
        bias: bool = True,
        use_composite_layernorm: bool = False,
    ) -> None:
        super().__init__(embedding_dim, num_heads, dropout)
        renew_linear_layers(self)
        for name in ("ln1", "ln2"):
            self.override_module(LayerNorm(embedding_dim, bias, use_composite_layernorm), name)
