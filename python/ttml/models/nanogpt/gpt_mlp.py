"""GPT-2's MLP."""

from ttml import modules
from ttml.modules.linear import renew_linear_layers


class GPTMLP(modules.GPTMLP):
    """`fc1` and `fc2`, with GELU between them."""

    def __init__(self, embedding_dim: int, dropout: float = 0.0) -> None:
        super().__init__(embedding_dim, dropout)
        self.create_name(type(self).__name__)
        renew_linear_layers(self)
