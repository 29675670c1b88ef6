"""BERT's encoder in TT-NN, for sequences that need no mask."""

from typing import Any

import torch

import ttnn


class Encoder(torch.nn.Module):  # type: ignore[misc]
    """The same work for the peers: from embedded tokens to the last hidden states."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.layers = model.encoder.layer

    def forward(self, x: Any) -> Any:
        for layer in self.layers:
            x = layer(x)
        return x


class Layer:
    def __init__(self, layer: Any, device: ttnn.MeshDevice) -> None:
        def put(values: Any) -> ttnn.Tensor:
            return ttnn.from_torch(values.detach(), ttnn.bfloat16, layout=ttnn.TILE_LAYOUT, device=device)

        def dense(*parts: Any) -> tuple[ttnn.Tensor, ttnn.Tensor]:
            return put(torch.cat([part.weight for part in parts]).T), put(torch.cat([part.bias for part in parts]))

        attention = layer.attention.self
        self.heads = attention.num_attention_heads
        self.to_heads = dense(attention.query, attention.key, attention.value)
        self.from_heads, self.widen = dense(layer.attention.output.dense), dense(layer.intermediate.dense)
        self.narrow = dense(layer.output.dense)
        self.norms = [
            (put(end.LayerNorm.weight), put(end.LayerNorm.bias)) for end in (layer.attention.output, layer.output)
        ]

    def __call__(self, x: ttnn.Tensor) -> ttnn.Tensor:
        def linear(
            y: ttnn.Tensor, weights: tuple[ttnn.Tensor, ttnn.Tensor], activation: str | None = None
        ) -> ttnn.Tensor:
            return ttnn.linear(y, weights[0], bias=weights[1], activation=activation)

        def added(y: ttnn.Tensor, other: ttnn.Tensor, norm: tuple[ttnn.Tensor, ttnn.Tensor]) -> ttnn.Tensor:
            return ttnn.layer_norm(y, residual_input_tensor=other, weight=norm[0], bias=norm[1], epsilon=1e-12)

        query, key, value = ttnn.transformer.split_query_key_value_and_split_heads(
            linear(x, self.to_heads), num_heads=self.heads, transpose_key=False
        )
        heads = ttnn.transformer.scaled_dot_product_attention(query, key, value, is_causal=False)
        x = added(x, linear(ttnn.transformer.concatenate_heads(heads), self.from_heads), self.norms[0])
        return added(x, linear(linear(x, self.widen, "gelu"), self.narrow), self.norms[1])


class Bert:
    def __init__(self, model: Any, device: ttnn.MeshDevice) -> None:
        self.device = device
        self.layers = [Layer(layer, device) for layer in model.encoder.layer]

    def __call__(self, embedded: Any) -> Any:
        x = ttnn.from_torch(embedded, ttnn.bfloat16, layout=ttnn.TILE_LAYOUT, device=self.device)
        for layer in self.layers:
            x = layer(x)
        return ttnn.to_torch(x)
