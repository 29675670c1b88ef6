"""GPT-2's attention."""

from ttml import modules
from ttml.modules.linear import renew_linear_layers


class MultiHeadAttention(modules.MultiHeadAttention):
    """Self-attention between `qkv_linear` and `out_linear`."""

    def __init__(self, embedding_dim: int, num_heads: int, dropout: float = 0.0) -> None:
        super().__init__(embedding_dim, num_heads, dropout)
        self.create_name(type(self).__name__)
        self.embedding_dim, self.num_heads, self.dropout_prob = embedding_dim, num_heads, dropout
        self.head_dim = embedding_dim // num_heads
        renew_linear_layers(self)
